"""The `chunks` extractor: markdown cut into passages, each with its headings and a stable id."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from pagelake import regexes
from pagelake.config.problems import Problem, within
from pagelake.config.strict import Strict
from pagelake.extraction.documents import splitting
from pagelake.extraction.documents.convert import to_markdown
from pagelake.extraction.documents.schemas import CHUNKS
from pagelake.extraction.documents.tokens import estimated_tokens
from pagelake.extraction.extractor import Extractor, Memory, Passage, Result, Scope
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.page import Page
from pagelake.extraction.records import checked_result

MAX_CHUNKS = 100_000
MAX_COPIES = 100
"""How many windows one word may be in."""

Strategy = Literal["headings", "regex", "sliding_window", "overlapping_window"]

_DEFAULTS: dict[Strategy, dict[str, Any]] = {
    "headings": {"window_size": 1000},
    "regex": {"patterns": (r"\n\n",)},
    "sliding_window": {"window_size": 100, "step": 50},
    "overlapping_window": {"window_size": 1000, "overlap": 100},
}
_IMPLIED: dict[str, Strategy] = {
    "patterns": "regex",
    "step": "sliding_window",
    "overlap": "overlapping_window",
}
_CRAWL4AI_NAMES = {
    "RegexChunking": "regex",
    "SlidingWindowChunking": "sliding_window",
    "OverlappingWindowChunking": "overlapping_window",
}
_LEADING_HEADINGS = re.compile(r"\s*(?:#{1,6} .*\n+(?=#{1,6} ))*")


class Params(Strict):
    strategy: Strategy | None = None
    """How to cut. Left out, it is the one that `patterns`, `step` or `overlap` belongs to, else headings."""
    patterns: tuple[str, ...] | None = Field(None, min_length=1)
    """For regex: each pattern in turn splits the text. The default is a blank line."""
    window_size: int | None = Field(None, ge=1)
    """The most words in a chunk: by default 100 for sliding_window, otherwise 1000."""
    step: int | None = Field(None, ge=1)
    """For sliding_window: words from the start of one chunk to the start of the next. The default is 50."""
    overlap: int | None = Field(None, ge=0)
    """For overlapping_window: words that a chunk shares with the next. The default is 100."""

    @field_validator("strategy", mode="before")
    @classmethod
    def _from_class_name(cls, name: Any) -> Any:
        return _CRAWL4AI_NAMES.get(name, name) if isinstance(name, str) else name

    @property
    def chosen(self) -> Strategy:
        implied = (strategy for name, strategy in _IMPLIED.items() if getattr(self, name) is not None)
        return self.strategy or next(implied, "headings")

    def setting(self, name: str) -> Any:
        value = getattr(self, name)
        return _DEFAULTS[self.chosen][name] if value is None else value

    @property
    def stride(self) -> int:
        """Words between the starts of two windows."""
        if self.chosen == "sliding_window":
            return int(self.setting("step"))
        return int(self.setting("window_size") - self.setting("overlap"))

    @model_validator(mode="after")
    def _fits_the_strategy(self) -> Self:
        taken = _DEFAULTS[self.chosen]
        for name in ("window_size", *_IMPLIED):
            if getattr(self, name) is not None and name not in taken:
                raise Problem(f"the {self.chosen} strategy takes {' and '.join(taken)}, not {name}", (name,))
        if self.chosen.endswith("_window"):
            size, name = self.setting("window_size"), list(taken)[1]
            given = f"{name} {self.setting(name)} with window_size {size}"
            if self.stride > size:
                raise Problem(f"{given} would leave words out; make step no more than window_size", (name,))
            if self.stride * MAX_COPIES < size:
                raise Problem(f"{given} moves each window by less than 1/{MAX_COPIES} of its size", (name,))
        return self


class ChunksExtractor:
    schemas = (CHUNKS,)

    def __init__(self, params: Params) -> None:
        self._params = params
        self._patterns = []
        for index, source in enumerate(params.setting("patterns") if params.chosen == "regex" else ()):
            with within("patterns", index):
                self._patterns.append(regexes.Pattern(source))

    def extract(self, page: Page, passages: Sequence[Passage] | None, memory: Memory) -> Result:
        chunks: list[Passage] = []
        for passage in [Passage(to_markdown(page))] if passages is None else passages:
            for chunk in self._cut(passage):
                if len(chunks) == MAX_CHUNKS:
                    raise ExtractionError(f"the page has more than {MAX_CHUNKS} chunks; make them larger")
                chunks.append(chunk)
        result = checked_result(_records(page.page_url or page.url, chunks), CHUNKS, page, "chunks")
        result.passages = chunks
        if not chunks:
            result.reason = "there was no text to cut into chunks"
        return result

    def _cut(self, passage: Passage) -> Iterator[Passage]:
        text = passage.text
        sections = splitting.Sections(text, passage.headings)
        for start, end in self._spans(text, sections):
            if chunk := text[start:end].strip("\n").rstrip():
                opening = _LEADING_HEADINGS.match(text, start, end)
                yield Passage(chunk, sections.headings_at(opening.end() if opening else start))

    def _spans(self, text: str, sections: splitting.Sections) -> Iterable[splitting.Span]:
        params = self._params
        if params.chosen == "regex":
            return splitting.by_patterns(text, self._patterns)
        if params.chosen == "headings":
            return splitting.by_headings(text, sections, params.setting("window_size"))
        return splitting.by_windows(text, params.setting("window_size"), params.stride)


def build(params: Params, scope: Scope) -> Extractor:
    return ChunksExtractor(params)


def _records(url: str, chunks: Sequence[Passage]) -> Iterator[dict[str, Any]]:
    """An id comes from the page, the text, and how often that text came before: never from a position."""
    seen: Counter[str] = Counter()
    for index, chunk in enumerate(chunks):
        identity = f"{url}\n{seen[chunk.text]}\n{chunk.text}"
        seen[chunk.text] += 1
        yield {
            "chunk_id": hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:32],
            "chunk_index": index,
            "headings": list(chunk.headings),
            "text": chunk.text,
            "estimated_tokens": estimated_tokens(chunk.text),
        }
