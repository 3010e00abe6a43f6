"""A compiled map is a tree of these: values, objects and lists."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pagelake import html
from pagelake.extraction.element_text import require_content
from pagelake.extraction.maps.lookups import Constant, FromContext, Lookup, Selected
from pagelake.extraction.maps.steps import Step
from pagelake.extraction.maps.visit import PAGE, Scope, Visit
from pagelake.extraction.outcome import ExtractionError

# Items are charged for as a whole, and of their values only the large ones.
_BYTES_PER_ITEM = 400
_SMALL_VALUE = 100


@dataclass(slots=True)
class Attempt:
    """One place to look, and the steps that its values take."""

    lookup: Lookup
    steps: Sequence[Step]

    @property
    def reads_page(self) -> bool:
        return not isinstance(self.lookup, Constant | FromContext)

    def values(self, scope: Scope, visit: Visit) -> Iterator[Any]:
        for match in self.lookup.matches(scope, visit):
            value = self.lookup.read(match, visit)
            visit.spend(len(value) if isinstance(value, str) else 0)
            yield from self.refined(value, visit)

    def refined(self, value: Any, visit: Visit) -> list[Any]:
        values = [value] if value or value == 0 else []
        for step in self.steps:
            values = [result for each in values for result in step(each, visit)]
        return values


class Value:
    """The first value that is not empty, from the first attempt that has one."""

    def __init__(
        self,
        path: str,
        attempts: Sequence[Attempt],
        default: Any = None,
        first: bool = False,
        keeps_blank: bool = False,
    ) -> None:
        self.path = path
        self.attempts = attempts
        self.default = default
        self.first = first
        self._keeps_blank = keeps_blank
        self.reads_page = any(attempt.reads_page for attempt in attempts)
        self._unpacked = [(each.lookup.matches, each.lookup.read, each, each.reads_page) for each in attempts]

    def read(self, scope: Scope, visit: Visit) -> Any:
        """Runs for every field of every row, which is why it is one function."""
        blank = None
        try:
            for matches, read, attempt, reads_page in self._unpacked:
                for match in matches(scope, visit):
                    value = read(match, visit)
                    if isinstance(value, str) and len(value) > _SMALL_VALUE:
                        visit.spend(len(value))
                    if attempt.steps:
                        value = next(iter(attempt.refined(value, visit)), None)
                    if value or value == 0:
                        if reads_page:
                            visit.found.append(self.path)
                        return value
                    if blank is None and (self._keeps_blank or value != ""):
                        blank = value  # JSON's [] and {} say more than null does
                    if self.first:
                        break
                    visit.spend(0)
        except ValueError as error:
            raise _failure(self.path, error) from None
        return self.default if blank is None else blank


class Values(Value):
    """Every value that is not empty, from the first attempt that has any."""

    def read(self, scope: Scope, visit: Visit) -> Any:
        try:
            for attempt in self.attempts:
                if values := list(attempt.values(scope, visit)):
                    if attempt.reads_page:
                        visit.found.append(self.path)
                    return values
        except ValueError as error:
            raise _failure(self.path, error) from None
        return [] if self.default is None else self.default


@dataclass(slots=True)
class Object:
    path: str
    fields: dict[str, Field]
    omits_missing: bool

    @property
    def reads_page(self) -> bool:
        return any(field.reads_page for field in self.fields.values())

    def read(self, scope: Scope, visit: Visit) -> dict[str, Any]:
        record = {}
        for name, field in self.fields.items():
            value = field.read(scope, visit)
            if value is not None or not self.omits_missing:
                record[name] = value
            if scope is PAGE:
                visit.spend(0)
        return record


@dataclass(slots=True)
class Rooted:
    """An item for each match of a root, or with `first`, the item of the first."""

    path: str
    roots: Sequence[Lookup]
    item: Field
    first: bool
    default: Any
    drops_blanks: bool = False
    """Items that become rows are left out if the page gave them nothing, as with a table's header row."""

    reads_page = True

    def read(self, scope: Scope, visit: Visit) -> Any:
        items, read, found = [], self.item.read, visit.found
        for each in self.scopes(scope, visit):
            before = len(found)
            visit.spend(_BYTES_PER_ITEM)
            item = read(each, visit)
            if not self.drops_blanks or len(found) > before:
                items.append(item)
        if self.first:
            return items[0] if items else self.default
        return items if items or self.default is None else self.default

    def scopes(self, scope: Scope, visit: Visit) -> list[Scope]:
        try:
            for root in self.roots:
                if scopes := list(
                    islice(_usable(root, root.matches(scope, visit)), 1 if self.first else None)
                ):
                    if isinstance(root, Selected):
                        require_content(scopes[-1])
                    return scopes
        except ValueError as error:
            raise _failure(self.path, error) from None
        return []


Field = Value | Object | Rooted


def _usable(root: Lookup, matches: Iterable[Any]) -> Iterator[Scope]:
    if not isinstance(root, Selected):
        return (match for match in matches if match is not None)
    return (match for match in matches if isinstance(match, html.Element))


def _failure(path: str, error: ValueError) -> ExtractionError:
    return ExtractionError(f'field "{path}": {error}')
