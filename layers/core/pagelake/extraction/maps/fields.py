"""A compiled map is a tree of these: values, objects and lists."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pagelake import html
from pagelake.extraction.maps.lookups import Constant, FromContext, Lookup, Selected
from pagelake.extraction.maps.steps import Step
from pagelake.extraction.maps.visit import Scope, Visit
from pagelake.extraction.outcome import ExtractionError

_BYTES_PER_ITEM = 200


@dataclass(slots=True)
class Attempt:
    """One place to look, and the steps that its values take."""

    lookup: Lookup
    steps: Sequence[Step]

    @property
    def reads_page(self) -> bool:
        return not isinstance(self.lookup, Constant | FromContext)

    def refined(self, value: Any, visit: Visit) -> list[Any]:
        values = [value]
        for step in self.steps:
            values = [result for each in values for result in step(each, visit)]
        return values


class Value:
    def __init__(
        self, path: str, attempts: Sequence[Attempt], *, every: bool, first: bool, default: Any
    ) -> None:
        self.path = path
        self.attempts = attempts
        self.every = every
        self.first = first
        self.default = default
        self.reads_page = any(attempt.reads_page for attempt in attempts)
        self._unpacked = [(each.lookup.matches, each.lookup.read, each, each.reads_page) for each in attempts]

    def read(self, scope: Scope, visit: Visit) -> Any:
        try:
            value = self._read(scope, visit)
        except ValueError as error:
            raise ExtractionError(f'field "{self.path}": {error}') from None
        if value is not None:
            return value
        return [] if self.every and self.default is None else self.default

    def _read(self, scope: Scope, visit: Visit) -> Any:
        blank = None
        for matches, read, attempt, reads_page in self._unpacked:
            values = []
            for match in matches(scope, visit):
                value = read(match, visit)
                visit.spend(len(value) if isinstance(value, str) else 0)
                if value or value == 0:
                    values += attempt.refined(value, visit) if attempt.steps else [value]
                    if values and not self.every:
                        break
                elif blank is None and not attempt.steps and (self.first or value != ""):
                    blank = value  # JSON's [] and {} say more than null does
                if self.first:
                    break
            if values:
                if reads_page:
                    visit.found.append(self.path)
                return values if self.every else values[0]
        return None if self.every else blank


@dataclass(slots=True)
class Object:
    path: str
    fields: dict[str, Field]
    omits_missing: bool

    @property
    def reads_page(self) -> bool:
        return any(field.reads_page for field in self.fields.values())

    def read(self, scope: Scope, visit: Visit) -> dict[str, Any]:
        record = {name: field.read(scope, visit) for name, field in self.fields.items()}
        if self.omits_missing:
            return {name: value for name, value in record.items() if value is not None}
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
                    return scopes
        except ValueError as error:
            raise ExtractionError(f'field "{self.path}": {error}') from None
        return []


Field = Value | Object | Rooted


def _usable(root: Lookup, matches: Iterable[Any]) -> Iterator[Scope]:
    if not isinstance(root, Selected):
        return (match for match in matches if match is not None)
    return (match for match in matches if isinstance(match, html.Element))


def values_in(field: Field) -> Iterator[Value]:
    if isinstance(field, Value):
        yield field
    else:
        for inner in field.fields.values() if isinstance(field, Object) else [field.item]:
            yield from values_in(inner)
