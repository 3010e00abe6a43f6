"""CPU time of the configuration, the engine, each condition and `parse`.

python -m benchmarks.config LIST.jsonl, where the list names saved pages as `parse --pages` takes them.
"""

import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from pagelake.catalog.check import check_config
from pagelake.cli.page_list import list_lines
from pagelake.config.config import Config
from pagelake.extract.duplicates import Duplicates
from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page
from pagelake.local.sqlite import SqliteState

STARTER = Path(__file__).parents[1] / "layers/core/pagelake/cli/starter"
CONDITIONS = {
    "url_patterns": {"deny": ["/cart/*"]},
    "regex_patterns": {"deny": ["/cart/"]},
    "expression": {"expression": "status == 200 && !path.startsWith('/cart/')"},
    "url_labels": {"deny": ["old"]},
    "heuristics": {"min_words": 1, "max_link_density": 1, "min_text_density": 0, "structured_data": True},
    "fingerprint": {},
}


def timed(work):
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def host_files(count):
    text = (STARTER / "maps/shop.example.yaml").read_bytes()
    files = {f"maps/shop{n}.example.yaml": text.replace(b"#price", b"#price%d" % n) for n in range(count)}
    files["schemas/product.yaml"] = (STARTER / "schemas/product.yaml").read_bytes()
    loading, config = timed(lambda: Config.load(files))
    checking, _ = timed(lambda: check_config(files))
    dump = config.dump()
    restoring, _ = timed(lambda: Config.restore(dump).host("shop0.example"))
    print(
        f"{count} host files: load {loading:.2f} s, check {checking:.2f} s, restore {restoring * 1e3:.1f} ms"
    )


def per_page(conditions, pages, memory=None):
    """Microseconds a page, with a map that reads nothing."""
    engine = Engine.from_file("f", {"conditions": conditions, "fields": [{"name": "a", "constant": 1}]})
    engine.extract(Page("https://warm.example/", b"<p>warm"))
    seconds, _ = timed(lambda: [engine.extract(replace(page), memory).status for page in pages])
    return seconds / len(pages) * 1e6


def command(*arguments):
    """CPU and elapsed seconds, the best of three."""
    runs = []
    for _ in range(3):
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "pagelake", "parse", *arguments], check=True, capture_output=True
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        runs.append((sum(after[:2]) - sum(before[:2]), time.perf_counter() - started))
    return "{:.2f} s of CPU, {:.2f} s elapsed".format(*map(min, zip(*runs, strict=True)))


def main(page_list):
    check_config({"maps/warm.example.yaml": b"fields: [{name: a, json: data.a}]"})
    for count in (100, 1000):
        host_files(count)
    pages = [line.page() for line in list_lines(page_list)]
    print(f"no condition: {per_page([], pages):.0f} µs a page")
    memory = Duplicates(SimpleNamespace(state=SqliteState(":memory:"), now=time.time))
    for kind, params in CONDITIONS.items():
        print(f"{kind}: {per_page([{'kind': kind, 'params': params}], pages, memory):.0f} µs a page")
    saved = STARTER / "maps/shop.example/lamp.html"
    print("parse, one page:", command("shop.example/products/a", "--content", saved, "--config", STARTER))
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        print(
            "fields: [{name: title, css: h1}, {name: link, css: a, attribute: href}]", file=file, flush=True
        )
        print(f"parse --pages, {len(pages)} pages:", command("--pages", page_list, "-f", file.name))


if __name__ == "__main__":
    main(sys.argv[1])
