"""Scores `schema_org` on pages with published labels: python -m benchmarks.embedded CORPUS

CORPUS holds score.py and embedded/truth.jsonl.
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page


def engine_for(type):
    step = {"kind": "extractor", "params": {"kind": "schema_org", "params": {"type": type}}}
    return Engine.from_file("pipelines.yaml", {"pipelines": [{"steps": [step]}]})


def predictions(truth):
    """A line for the scorer and the CPU seconds that it took, for each labelled page."""
    engines = {"product": engine_for("Product"), "recipe": engine_for("Recipe")}
    for line in truth.read_text(encoding="utf-8").splitlines():
        label = json.loads(line)
        body = gzip.decompress((truth.parent / label["file"]).read_bytes())
        started = time.process_time()
        rows = engines[label["page_type"]].extract(Page(label["url"], body, "text/html; charset=utf-8")).rows
        seconds = time.process_time() - started
        record = rows[0].record if rows else {}
        yield {"id": label["id"], "record": record | {"title": record.get("name")}}, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    truth = corpus / "embedded" / "truth.jsonl"
    lines, seconds = zip(*predictions(truth), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "predictions.jsonl"
        path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        subprocess.run([sys.executable, corpus / "score.py", "fields", truth, path], check=True)
    print(f"{1000 * sum(seconds) / len(seconds):.1f} ms of CPU a page, parsing included")


if __name__ == "__main__":
    main()
