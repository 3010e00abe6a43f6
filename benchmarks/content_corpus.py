"""A corpus of pages with their main content, and the word-level F1 that scores an extractor on it.

The folder holds truth.jsonl, with lines of {id, url, file, page_type, text}, and the gzipped pages it names.
"""

import gzip
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pagelake.extraction.page import Page

_ADDRESS = r"\((?:\\.|[^\\()\n]|\([^()\n]*\))*\)"
_MARKDOWN = re.compile(
    rf"!\[(?:\\.|[^\\\[\]]|\[[^\[\]]*\])*\]{_ADDRESS}"  # images
    rf"|(?<!\\)\]{_ADDRESS}"  # where links lead
    r"|^[ \t>]*(?:\d{1,9}\\?[.)](?=[ \t])|(?:```+|~~~+)[\w+#.-]*[ \t]*$)",  # item numbers and fences
    re.MULTILINE,
)
_WORD = re.compile(r"[^\W_](?:\w*[^\W_])?")


class Sample(NamedTuple):
    url: str
    page_type: str
    body: bytes
    text: str

    def page(self) -> Page:
        return Page(self.url, self.body, "text/html; charset=utf-8")


def read_corpus(folder: Path) -> list[Sample]:
    rows = map(json.loads, (folder / "truth.jsonl").read_text(encoding="utf-8").rstrip("\n").split("\n"))
    return [
        Sample(
            row["url"], row["page_type"], gzip.decompress((folder / row["file"]).read_bytes()), row["text"]
        )
        for row in rows
    ]


def words_of(text: str) -> list[str]:
    """The words, without those that are only markdown's syntax."""
    return _WORD.findall(_MARKDOWN.sub(" ", text).replace("\\_", "_").lower())


def f1(found: str, wanted: str) -> float:
    got, want = Counter(words_of(found)), Counter(words_of(wanted))
    return 2 * (got & want).total() / (got.total() + want.total()) if got or want else 1.0


def f1_by_type(samples: Sequence[Sample], texts: Sequence[str]) -> dict[str, float]:
    """The mean over all pages, then over those of each type."""
    scores = [(sample.page_type, f1(text, sample.text)) for sample, text in zip(samples, texts, strict=True)]
    by_type = {kind: fmean(score for each, score in scores if each == kind) for kind, _ in sorted(scores)}
    return {"all": fmean(score for _, score in scores), **by_type}
