"""A compiled map is a tree of these: values, objects and lists.

Each reads all the items of a list at once. Running one selector many times, and then the next, is far
quicker than running each in turn on every item.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, islice, pairwise
from typing import Any

from pagelake import html
from pagelake.extraction.element_text import require_content
from pagelake.extraction.maps.lookups import Constant, FromContext, Lookup, Selected
from pagelake.extraction.maps.steps import Step
from pagelake.extraction.maps.visit import PAGE, Scope, Visit
from pagelake.extraction.outcome import ExtractionError

# Items are charged for as a whole, and of their values only the large ones.
_BYTES_PER_ITEM = 460
_SMALL_VALUE = 100
_ITEMS_AT_ONCE = 256  # their part of the tree stays in the processor's cache from field to field
_VALUES_PER_CHECK = 8  # of the time limit

Column = tuple[list[Any], set[int]]
"""A field's value in each scope, and the positions of the scopes where the page gave it none."""


class Attempt:
    """One place to look, and the steps that its values take."""

    def __init__(self, lookup: Lookup, steps: Sequence[Step]) -> None:
        self.lookup = lookup
        self.steps = steps
        self.reads_page = not isinstance(lookup, Constant | FromContext)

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


class _Columns:
    __slots__ = ()

    def column(self, scopes: Sequence[Scope], visit: Visit) -> Column:
        raise NotImplementedError

    def read(self, scope: Scope, visit: Visit) -> Any:
        return self.column((scope,), visit)[0][0]


class Value(_Columns):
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

    def column(self, scopes: Sequence[Scope], visit: Visit) -> Column:
        values: list[Any] = [None] * len(scopes)
        lacking: Sequence[int] = range(len(scopes))
        missed: set[int] = set()
        try:
            for attempt in self.attempts:
                tried, lacking = lacking, self._fill(values, lacking, attempt, scopes, visit)
                if not attempt.reads_page:
                    missed.update(tried)
                    missed.difference_update(lacking)
                elif len(lacking) < len(tried):
                    visit.found.add(self.path)
        except ValueError as error:
            raise _failure(self.path, error) from None
        for position in lacking:
            missed.add(position)
            if values[position] is None:
                values[position] = self._absent()
        return values, missed

    def _absent(self) -> Any:
        return self.default

    def _fill(
        self,
        values: list[Any],
        positions: Sequence[int],
        attempt: Attempt,
        scopes: Sequence[Scope],
        visit: Visit,
    ) -> list[int]:
        """Returns the positions for which the attempt has no value. Listings spend their time here."""
        lacking, lookup, read, steps = [], attempt.lookup, attempt.lookup.read, attempt.steps
        # Most values are in the first match, which a selector can find without the rest.
        first_match = lookup.selector.first if isinstance(lookup, Selected) else None
        for some in batched(positions, _VALUES_PER_CHECK, strict=False):
            for position in some:
                scope = scopes[position]
                if first_match:
                    match, later = first_match(visit.page.document if scope is PAGE else scope), None
                else:
                    match = next(later := iter(lookup.matches(scope, visit)), None)
                while match is not None:
                    value = read(match, visit)
                    if isinstance(value, str) and len(value) > _SMALL_VALUE:
                        visit.spend(len(value))
                    if steps:
                        value = next(iter(attempt.refined(value, visit)), None)
                    if value or value == 0:
                        values[position] = value
                        break
                    if values[position] is None and (self._keeps_blank or value != ""):
                        values[position] = value  # JSON's [] and {} say more than null does
                    visit.spend(0)
                    if self.first:
                        match = None
                    else:
                        later = later or islice(lookup.matches(scope, visit), 1, None)
                        match = next(later, None)
                else:
                    lacking.append(position)
            visit.spend(0)
        return lacking


class Values(Value):
    """Every value that is not empty, from the first attempt that has any."""

    def _absent(self) -> Any:
        return [] if self.default is None else self.default

    def _fill(
        self,
        values: list[Any],
        positions: Sequence[int],
        attempt: Attempt,
        scopes: Sequence[Scope],
        visit: Visit,
    ) -> list[int]:
        for position in positions:
            values[position] = list(attempt.values(scopes[position], visit)) or None
            visit.spend(0)
        return [position for position in positions if values[position] is None]


@dataclass(slots=True)
class Object(_Columns):
    path: str
    fields: dict[str, Field]
    omits_missing: bool

    @property
    def reads_page(self) -> bool:
        return any(field.reads_page for field in self.fields.values())

    def column(self, scopes: Sequence[Scope], visit: Visit) -> Column:
        records: list[dict[str, Any]] = [{} for _ in scopes]
        missed_by_all, keeps_missing = set(range(len(scopes))), not self.omits_missing
        for name, field in self.fields.items():
            values, missed = field.column(scopes, visit)
            missed_by_all &= missed
            for record, value in zip(records, values, strict=True):
                if value is not None or keeps_missing:
                    record[name] = value
        return records, missed_by_all


@dataclass(slots=True)
class Rooted(_Columns):
    """An item for each match of a root, or with `first`, the item of the first."""

    path: str
    roots: Sequence[Lookup]
    item: Field
    first: bool
    default: Any
    drops_blanks: bool = False
    """Items that become rows are left out if the page gave them nothing, as with a table's header row."""

    reads_page = True

    def column(self, scopes: Sequence[Scope], visit: Visit) -> Column:
        inner: list[Scope] = []
        ends = [0]
        for scope in scopes:
            inner += self.scopes(scope, visit)
            visit.spend(_BYTES_PER_ITEM * (len(inner) - ends[-1]))
            ends.append(len(inner))
        items, blanks = self._items(inner, visit)
        values, missed = [], set()
        for position, (start, end) in enumerate(pairwise(ends)):
            own = items[start:end]
            if self.drops_blanks and blanks:
                own = [item for number, item in enumerate(own, start) if number not in blanks]
            if blanks.issuperset(range(start, end)):
                missed.add(position)
            if self.first:
                values.append(own[0] if own else self.default)
            else:
                values.append(own if own or self.default is None else self.default)
        return values, missed

    def _items(self, scopes: Sequence[Scope], visit: Visit) -> Column:
        items: list[Any] = []
        blanks: set[int] = set()
        for some in batched(scopes, _ITEMS_AT_ONCE, strict=False):
            values, missed = self.item.column(some, visit)
            blanks.update(len(items) + position for position in missed)
            items += values
        return items, blanks

    def scopes(self, scope: Scope, visit: Visit) -> list[Scope]:
        limit = 1 if self.first else None
        try:
            for root in self.roots:
                matches = root.matches(scope, visit)
                if isinstance(root, Selected):
                    scopes = [match for match in matches if type(match) is html.Element][:limit]
                    if scopes:
                        require_content(scopes[-1])
                else:
                    scopes = list(islice((match for match in matches if match is not None), limit))
                if scopes:
                    return scopes
        except ValueError as error:
            raise _failure(self.path, error) from None
        return []


Field = Value | Object | Rooted


def _failure(path: str, error: ValueError) -> ExtractionError:
    return ExtractionError(f'field "{path}": {error}')
