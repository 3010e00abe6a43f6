"""Trains the main-content model: `python -m benchmarks.content_training CORPUS` rewrites content_model.json.

The shipped model was trained on 400 pages of WCXB, collected and labelled by Murrough Foley (CC BY 4.0).
It holds thresholds on the features in features.py, and no text or address from any page.
"""

import argparse
import json
import pickle
import subprocess
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.content_corpus import Sample, read_corpus, words_of
from benchmarks.content_labels import labels_of
from benchmarks.peers import peer_python
from pagelake import urls
from pagelake.extraction.documents.features import COLUMNS
from pagelake.extraction.documents.forest import FORMAT_VERSION, Forest
from pagelake.extraction.documents.main_content import MODEL_FILE, described
from pagelake.extraction.documents.outline import outline_of
from pagelake.extraction.documents.stated import Stated

CREDIT = (
    "Trained on a sample of WCXB, https://github.com/Murrough-Foley/web-content-extraction-benchmark, "
    "collected and labelled by Murrough Foley, CC BY 4.0"
)
FOLDS = 10
_SECOND_LEVELS = ("co", "com", "org", "net", "ac", "gov", "edu")


def fold_of(sample: Sample) -> int:
    """By the site's name, so that its subdomains and its shops in other countries share a fold."""
    labels = urls.host_of(sample.url).split(".")[:-1]
    name = next((label for label in reversed(labels) if label not in _SECOND_LEVELS), "")
    return zlib.crc32(name.encode()) % FOLDS


def held_out_forests(samples: Sequence[Sample]) -> list[Forest]:
    """For each fold, a model that saw no page of its sites."""
    splits = [[at for at, sample in enumerate(samples) if fold_of(sample) != fold] for fold in range(FOLDS)]
    return [Forest(model, COLUMNS) for model in train(samples, splits)]


def train(samples: Sequence[Sample], splits: Sequence[Sequence[int]]) -> list[dict[str, Any]]:
    pages = {at: page for at, sample in enumerate(samples) if (page := _examples(sample))}
    task = {
        "bits": [name.endswith("bits") for name in COLUMNS],
        "pages": pages,
        "splits": [[at for at in split if at in pages] for split in splits],
    }
    command = [
        peer_python("lightgbm", "lightgbm==4.7.0", "numpy"),
        Path(__file__).with_name("content_trees.py"),
    ]
    fitted = subprocess.run(command, input=pickle.dumps(task), stdout=subprocess.PIPE, check=True)
    return [
        {"version": FORMAT_VERSION, "columns": list(COLUMNS), **model} for model in json.loads(fitted.stdout)
    ]


def _examples(sample: Sample) -> dict[str, Any] | None:
    page = sample.page()
    outline = outline_of([page.document], furniture=False)
    if not outline.units or not sample.text:
        return None
    labels = labels_of([unit.text for unit in outline.units], sample.text)
    weights = _weights([unit.size for unit in outline.units], labels)
    return {
        "columns": described(outline, Stated(page))[1],
        "labels": labels,
        "weights": weights,
        "words": [len(words_of(unit.text)) + 1 for unit in outline.units],
        "wanted": len(words_of(sample.text)),
    }


def _weights(sizes: Sequence[int], labels: Sequence[float]) -> list[float]:
    """A unit counts by its share of the page's content, so that every page counts about the same."""
    content = max(sum(size * label for size, label in zip(sizes, labels, strict=True)), 300)
    shares = [min((size + 8) / content, 0.1) for size in sizes]
    # Clutter many times the size of the content cannot cost many times the page's score.
    clutter = sum(share * (1 - label) for share, label in zip(shares, labels, strict=True))
    discount = 1 / max(clutter, 1)
    return [
        100 * share * (discount if label < 0.5 else 1) for share, label in zip(shares, labels, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the main-content model.")
    parser.add_argument("corpus", type=Path, help="the folder that holds truth.jsonl")
    samples = read_corpus(parser.parse_args().corpus)
    [model] = train(samples, [range(len(samples))])
    MODEL_FILE.write_text(json.dumps({"credit": CREDIT, **model}, separators=(",", ":")) + "\n")
    print(f"{len(model['trees'])} trees and {len(model['tests'])} tests written to {MODEL_FILE}")


if __name__ == "__main__":
    main()
