"""A map, ready to be applied to any number of pages."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from pagelake import html
from pagelake.extraction.maps.explain import reports
from pagelake.extraction.maps.fields import Field, Object, Rooted, Value
from pagelake.extraction.maps.lookups import Selected
from pagelake.extraction.maps.rows import rows_of
from pagelake.extraction.maps.unless import unscreened
from pagelake.extraction.maps.visit import PAGE, Visit
from pagelake.extraction.outcome import ExtractionError

if TYPE_CHECKING:
    from pagelake.extraction.page import Page


class Reading(NamedTuple):
    records: list[dict[str, Any]]
    fields_found: int = 0
    """How many different fields the page gave a value for."""
    reason: str | None = None
    """Why there are no records, when there are none."""
    truly_empty: bool = False
    """The page is the listing that the map is for, and has no items."""
    blank: dict[str, Any] | None = None
    """The one record of a map with no `rows`, if the page gave it no value."""


@dataclass(frozen=True, slots=True)
class CompiledMap:
    top: Object
    rows: Sequence[str]
    when: html.Selector | None

    def records(self, page: Page) -> list[dict[str, Any]]:
        """The page's records as found, before any schema. Raises ExtractionError past a limit."""
        return self.read(page).records

    def read(self, page: Page) -> Reading:
        if self.when and not self.applies_to(page):
            return Reading([], reason=f"the map is for pages with {self.when.expression}, and this has none")
        visit = Visit(page)
        record = self.top.read(PAGE, visit)
        # Constants, context and defaults would make a record of any page, an error page too.
        if not visit.found and self.top.reads_page:
            reason = f"the map matched nothing on this page ({self._first_miss(page)})"
            truly_empty = bool(self.when) and self._has_no_items(page)
            return Reading([], 0, reason, truly_empty, blank=None if self.rows else record)
        records = list(rows_of(record, self.rows, visit)) if self.rows else [record]
        if not records:
            path = ".".join(self.rows)
            reason = f"the map found no items for rows: {path} ({self._first_miss(page, path)})"
            return Reading([], len(visit.found), reason, truly_empty=self._has_no_items(page))
        return Reading(records, len(visit.found))

    def applies_to(self, page: Page) -> bool:
        try:
            return self.when is None or any(self.when.all(page.document))
        except ValueError as error:
            raise ExtractionError(f"when: {error}") from None

    def explain(self, page: Page) -> list[dict[str, Any]]:
        """For each `field`: whether it was `found`, its first `value`, and in `detail` how or why not."""
        return list(reports(self.top, [PAGE], Visit(page)))

    def selectors(self, names: Iterable[str] | None = None) -> list[str]:
        """For each named field of a record, or for all, a selector that a browser can wait for."""
        wanted = None if names is None else set(names)
        groups = _selectors(self.top, self.rows, wanted)
        return list(dict.fromkeys(html.any_of(group) for group in groups if group))

    def _has_no_items(self, page: Page) -> bool:
        """Items that are there and give no values are a changed layout, not an emptied listing."""
        if not self.rows:
            return False
        field = self.top.fields[self.rows[0]]
        return not isinstance(field, Rooted) or len(self.rows) > 1 or not field.scopes(PAGE, Visit(page))

    def _first_miss(self, page: Page, path: str = "") -> str:
        for report in reports(self.top, [PAGE], Visit(page)):
            if not report["found"] and (path.startswith(report["field"]) or report["field"].startswith(path)):
                return f"{report['field']}: {report['detail']}"
        return "every value is empty"


def _selectors(top: Object, rows: Sequence[str], wanted: set[str] | None) -> Iterator[list[html.Selector]]:
    for name, field in top.fields.items():
        if wanted is None or name in wanted or name in rows[:1]:
            yield from _selectors_of(field)


def _selectors_of(field: Field) -> Iterator[list[html.Selector]]:
    """None for a field that may get its value some other way, since waiting could then be in vain."""
    if isinstance(field, Object):
        return
    if isinstance(field, Value) and field.default is not None:
        return
    lookups = (
        field.roots if isinstance(field, Rooted) else [unscreened(each.lookup) for each in field.attempts]
    )
    if all(isinstance(each, Selected) for each in lookups):
        yield [each.selector for each in lookups if isinstance(each, Selected)]
