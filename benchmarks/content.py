"""Main content beside its peers: `python -m benchmarks.content CORPUS` prints F1 by page type, and CPU time.

Our F1 is cross-validated: each page is judged by a model trained without its site. The tools take turns on
batches, so that all meet much the same load, and each sees every page once.
"""

import argparse
import gc
import pickle
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.content_corpus import Sample, f1_by_type, read_corpus
from benchmarks.content_training import fold_of, held_out_forests
from benchmarks.peers import QUIET_ENVIRONMENT, peer_python
from pagelake.config.config import Config
from pagelake.extraction.documents import hints
from pagelake.extraction.documents.convert import main_markdown
from pagelake.extraction.documents.forest import Forest
from pagelake.extraction.engine import Engine
from pagelake.extraction.outcome import ExtractionError
from pagelake.tuning import tune_process

PEERS = {"trafilatura": ("trafilatura", "lxml_html_clean"), "crawl4ai": ("crawl4ai==0.9.6",)}
OURS, WHOLE_ROW = "pagelake", "pagelake, whole row"
BATCH = 100
"""A tool's first pages after a pause are slow, so short turns count against the quickest tool."""
WARM_UP = Sample(
    "https://example.com/", "", b"<title>Tea</title><main><h1>Tea</h1><p>Boil the water.</p>", ""
)

Tool = Callable[[Sequence[Sample]], tuple[list[str], float]]


def markdown_of(sample: Sample, forest: Forest | None = None) -> str:
    try:
        return main_markdown(sample.page(), forest=forest)
    except ExtractionError:
        return ""


def row_of(engine: Engine, sample: Sample) -> str:
    """Markdown with its metadata and links, checked against the schema, as a job makes it."""
    return "".join(row.record["markdown"] for row in engine.extract(sample.page()).rows)


def timed(
    convert: Callable[[Sample], str], remembered: dict[str, int], batch: Sequence[Sample]
) -> tuple[list[str], float]:
    # Our two rows read the same pages, so each has its own cache of class names, as two workers would.
    hints.OF_NAMES.clear()
    hints.OF_NAMES.update(remembered)
    started = time.process_time()
    texts = [convert(sample) for sample in batch]
    spent = time.process_time() - started
    remembered.clear()
    remembered.update(hints.OF_NAMES)
    return texts, spent


@contextmanager
def peer(name: str) -> Iterator[Tool]:
    script = Path(__file__).with_name("content_peers.py")
    command = [str(peer_python(name, *PEERS[name])), "-P", str(script), name]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=QUIET_ENVIRONMENT
    ) as child:
        requests, replies = child.stdin, child.stdout
        assert requests and replies

        def ask(batch: Sequence[Sample]) -> tuple[list[str], float]:
            pickle.dump([(sample.url, sample.body) for sample in batch], requests)
            requests.flush()
            texts, seconds = pickle.load(replies)
            return texts, seconds

        yield ask
        pickle.dump([], requests)


def measure(samples: Sequence[Sample], peers: Sequence[str]) -> tuple[dict[str, list[str]], dict[str, float]]:
    """Each tool's texts, and its CPU seconds."""
    with ExitStack() as stack:
        tools: dict[str, Tool] = {
            OURS: partial(timed, markdown_of, {}),
            WHOLE_ROW: partial(timed, partial(row_of, Engine(Config())), {}),
            **{name: stack.enter_context(peer(name)) for name in peers},
        }
        texts: dict[str, list[str]] = {name: [] for name in tools}
        seconds = dict.fromkeys(tools, 0.0)
        for tool in tools.values():
            tool([WARM_UP])
        gc.freeze()  # As an extraction worker does once it has started.
        for start in range(0, len(samples), BATCH):
            for name, tool in tools.items():
                found, spent = tool(samples[start : start + BATCH])
                texts[name] += found
                seconds[name] += spent
    return texts, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description="Score and time main-content extraction.")
    parser.add_argument("corpus", type=Path, help="the folder that holds truth.jsonl")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument(
        "--shipped", action="store_true", help="score the shipped model, on pages it never saw"
    )
    args = parser.parse_args()
    tune_process()  # As the command line and the extraction workers do.
    samples = read_corpus(args.corpus)
    texts, seconds = measure(samples, args.peers)
    if not args.shipped:
        forests = held_out_forests(samples)
        texts[OURS] = texts[WHOLE_ROW] = [markdown_of(sample, forests[fold_of(sample)]) for sample in samples]
    scores = {name: f1_by_type(samples, found) for name, found in texts.items()}
    print(f"| F1, {len(samples)} pages | {' | '.join(scores[OURS])} | CPU ms a page | against ours |")
    print("|---" * (len(scores[OURS]) + 3) + "|")
    for name, by_type in scores.items():
        cells = " | ".join(f"{score:.3f}" for score in by_type.values())
        cost = f"{1000 * seconds[name] / len(samples):.2f} | {seconds[name] / seconds[OURS]:.1f}×"
        print(f"| {name} | {cells} | {cost} |")


if __name__ == "__main__":
    main()
