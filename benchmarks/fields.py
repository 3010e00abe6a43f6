"""Scores `learn` on pages with published labels: python -m benchmarks.fields CORPUS

CORPUS holds score.py and fields/truth.jsonl. Each site's map is learned by the real command from its
example pages alone, and then applied by `parse` to the rest.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path


def pagelake(folder, *words):
    """The command's output, and the CPU seconds that it took, start-up included."""
    before = os.times()
    command = [sys.executable, "-m", "pagelake", *map(str, words)]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    after = os.times()
    if output.returncode:
        print(f"{words[0]} exited with {output.returncode}:\n{output.stderr}", file=sys.stderr)
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return output.stdout, seconds


def write_lines(path, lines):
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


def mark_examples(pages, count, seed):
    """The published examples, or with a seed, others."""
    published = [page for page in pages if page["example"]]
    chosen = published[:count] if seed is None else random.Random(seed).sample(pages, count)
    for page in pages:
        page["example"] = any(page is each for each in chosen)


def predict(folder, pages):
    examples = [
        {key: page[key] for key in ("id", "url", "file", "record")} for page in pages if page["example"]
    ]
    rest = [{key: page[key] for key in ("id", "url", "file")} for page in pages if not page["example"]]
    host_file, seconds = pagelake(
        folder, "learn", "--pages", write_lines(folder / "examples.jsonl", examples)
    )
    (folder / "map.yaml").write_text(host_file)
    parsed, _ = pagelake(
        folder, "parse", "--pages", write_lines(folder / "rest.jsonl", rest), "-f", "map.yaml"
    )
    lines = map(json.loads, parsed.splitlines())
    return [{"id": line["id"], "record": line.get("record", {})} for line in lines], seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--examples", type=int, choices=[1, 2, 3], default=3, help="pages to learn from")
    parser.add_argument("--seed", type=int, help="draw the example pages at random")
    args = parser.parse_args()
    truth = args.corpus.resolve() / "fields" / "truth.jsonl"
    sites = defaultdict(list)
    for page in map(json.loads, truth.read_text(encoding="utf-8").splitlines()):
        sites[page["site"]].append(page | {"file": str(truth.parent / page["file"])})
    with tempfile.TemporaryDirectory() as name:
        folder, predictions, times = Path(name), [], []
        for pages in sites.values():
            mark_examples(pages, args.examples, args.seed)
            lines, seconds = predict(folder, pages)
            predictions += lines
            times.append(seconds)
        labels = write_lines(folder / "truth.jsonl", [page for pages in sites.values() for page in pages])
        answers = write_lines(folder / "predictions.jsonl", predictions)
        subprocess.run([sys.executable, args.corpus / "score.py", "fields", labels, answers], check=True)
    print(f"learn took {sum(times) / len(times):.1f} s of CPU a site, and {max(times):.1f} s at most")


if __name__ == "__main__":
    main()
