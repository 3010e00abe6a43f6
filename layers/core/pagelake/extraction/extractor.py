"""What every kind of extractor implements.

A kind is a module with a `Params` model and `build(params, scope) -> Extractor`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from pagelake.extraction.outcome import Question, Reject, Row

if TYPE_CHECKING:
    from pagelake.extraction.page import Page
    from pagelake.schema.schema import Schema


class Memory(Protocol):
    """What is known beyond one page. Extraction stays pure by being handed it."""

    def answer(self, question: Question) -> Any | None:
        """The model's stored answer, or None if it has not been asked."""

    def original_of(self, page: Page, group: str, signature: Sequence[int], threshold: float) -> str | None:
        """The URL of another page in the job that came first with a near-equal MinHash signature."""


@dataclass(frozen=True, slots=True)
class Scope:
    """What an extractor may look up while it is built."""

    schema: Callable[[str], Schema]
    """By `schema_id`; raises a Problem at `schema_id` that names the nearest one."""
    locale: str | None = None
    host_file: Mapping[str, Any] | None = None
    """For `host_data_map`: the `map`, `variants` and `schema_id` of the host's file, if it has a map."""


@dataclass(frozen=True, slots=True)
class Passage:
    """Markdown that `markdown`, `chunks` and `cosine` hand to the next step."""

    text: str
    headings: tuple[str, ...] = ()


@dataclass(slots=True)
class Result:
    rows: list[Row] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    passages: list[Passage] | None = None
    lacks_fields: bool = False
    reason: str | None = None
    """Why there are no rows, when there are none."""
    truly_empty: bool = False
    """Despite `lacks_fields`, the page is of the expected kind, and only its list has no items."""
    blank: dict[str, Any] | None = None
    """What a map with no schema made of a page that gave it no value."""


class Extractor(Protocol):
    @property
    def schemas(self) -> Sequence[Schema]:
        """The schemas of the tables it writes."""

    def extract(self, page: Page, passages: Sequence[Passage] | None, memory: Memory) -> Result:
        """`passages` come from the step before. May raise ExtractionError or NeedsModelError."""
