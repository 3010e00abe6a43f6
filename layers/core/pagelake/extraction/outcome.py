"""The output of extraction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(slots=True)
class Row:
    """A valid record. With no `schema` it lands in `records`."""

    record: dict[str, Any]
    schema: str | None
    extractor: str
    errors: Sequence[str] = ()
    """Why values were left out of it. Its Reject has them too."""


@dataclass(slots=True)
class Reject:
    """A record that failed validation, or one whose optional field could not be converted."""

    record: dict[str, Any]
    errors: list[str]
    schema: str | None
    kept: bool = False
    """The record still became a row, with null in place of the bad value."""
    identity: Mapping[str, Any] | None = None
    """If it did not: the converted fields that tell which item it is."""


@dataclass(frozen=True, slots=True)
class Question:
    """Something only a model can answer. `body` is JSON, and its hash finds the stored answer."""

    kind: str
    body: dict[str, Any]


class NeedsModelError(Exception):
    """Raised by an extractor that lacks these answers."""

    def __init__(self, *questions: Question) -> None:
        super().__init__("the page needs a model's answer")
        self.questions = questions


class ExtractionError(Exception):
    """This page cannot be extracted; the message becomes its reason."""


@dataclass(slots=True)
class Extraction:
    """All that a page's pipelines gave."""

    status: Literal["ok", "rejected", "skipped", "failed"] = "ok"
    reason: str | None = None
    rows: list[Row] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    mapped: bool = True
    """False if nothing said what to extract from the host, so that the page became a document."""
    lacks_fields: bool = False
    """A map ran and found no value for a required field, or nothing at all: a browser might."""
    unrecognised: list[str | None] = field(default_factory=list)
    """Schemas (None for `records`) whose extractor found nothing it knew, as on a block page: no removal."""
    blanks: list[dict[str, Any]] = field(default_factory=list)
    """The records of nulls of maps with no schema that found nothing. They are shown, but are no rows."""
    questions: list[Question] = field(default_factory=list)
    """If there are any, the rest is incomplete and must not be committed."""
