"""Tries a model's map on pages, and words what is wrong with it."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pagelake import html
from pagelake.extraction.asking.merging import is_blank
from pagelake.extraction.asking.params import Target
from pagelake.extraction.asking.proposals import Proposal
from pagelake.extraction.extractor import Result
from pagelake.extraction.maps.compiled import CompiledMap
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.page import Page
from pagelake.schema.names import check_field_names

_MOST_ERRORS = 5


class Fit(NamedTuple):
    """What a map makes of a page."""

    result: Result
    records: list[dict[str, Any]]
    """As found, before the schema."""
    gaps: frozenset[str]
    """The schema's fields that no row has a value for."""

    @property
    def holds(self) -> bool:
        """Most of a listing must be valid. Its odd advertisement is an ordinary reject."""
        lost = sum(not reject.kept for reject in self.result.rejects)
        return len(self.result.rows) > lost

    @property
    def errors(self) -> list[str]:
        errors = dict.fromkeys(error for reject in self.result.rejects for error in reject.errors)
        return list(errors)[:_MOST_ERRORS] or ([] if self.holds else [self.result.reason or "no record"])


def fit_of(data_map: CompiledMap, target: Target, page: Page) -> Fit:
    try:
        reading = data_map.read(page)
    except ExtractionError as error:
        return Fit(Result(reason=str(error)), [], frozenset())
    if not reading.records:
        return Fit(Result(reason=reading.reason), [], frozenset())
    result = target.checked(reading.records, page, "learned")
    names = [column.name for column in target.schema.columns] if target.schema else reading.records[0]
    gaps = frozenset(name for name in names if all(is_blank(row.record.get(name)) for row in result.rows))
    return Fit(result, reading.records, gaps)


def faults_of_map(proposal: Proposal, target: Target, fits: Sequence[Fit]) -> Iterator[str]:
    """What makes the map wrong, not merely incomplete. `fits[0]` is of the examples' page."""
    columns = {column.name for column in target.schema.columns} if target.schema else None
    # With none at all, the model has skipped them, which is no claim that the page is empty.
    has_examples = any(field.example.strip() for field in proposal.fields)
    for field in proposal.fields:
        path = proposal.record_path(field)
        try:
            check_field_names(path[-1:], (), top_level=len(path) == 1 and field.name != proposal.rows)
        except ValueError as error:
            yield str(error)
        if field.name == proposal.rows or any(
            each.name.startswith(f"{field.name}.") for each in proposal.fields
        ):
            continue
        if columns is not None and path[0] not in columns:
            yield f"{field.name}: the schema has no such field"
            continue
        firsts = [_first(fit.records, path) for fit in fits]
        if all(first is None for first in firsts):
            yield f"{field.name}: finds nothing on any page"
        elif has_examples and not _is_example(firsts[0], field.example):
            found, expected = _quoted(firsts[0]), _quoted(field.example or None)
            yield f"{field.name}: gives {found}, where you expected {expected}"


def is_constant(fits: Sequence[Fit], pages: Sequence[Page]) -> bool:
    """Pages that say different things and all give one record: it was read from their common frame."""
    held = [(fit, page) for fit, page in zip(fits, pages, strict=True) if fit.holds]
    if len({json.dumps(fit.records, default=str) for fit, _ in held}) > 1:
        return False
    return len({html.text_of(page.document) for _, page in held}) >= 3


def _first(value: Any, path: Sequence[str]) -> Any:
    if isinstance(value, list):
        return next((found for item in value if (found := _first(item, path)) is not None), None)
    if path:
        return _first(value.get(path[0]), path[1:]) if isinstance(value, dict) else None
    return None if is_blank(value) else value


def _is_example(value: Any, example: str) -> bool:
    """The model saw text shortened and addresses relative, and may have written a number in its own way."""
    if value is None or not example.strip():
        return value is None and not example.strip()
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    given, parts = _squeezed(text), [_squeezed(part) for part in example.split("…")]
    if len(parts) > 1 or given.startswith(("http://", "https://")):
        return all(part.lstrip("./") in given for part in parts)
    return given == parts[0] or (_digits(given) != "" and _digits(given) == _digits(parts[0]))


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split()).strip('"')


def _digits(text: str) -> str:
    """Of an amount, such as $12.50 or 12.5. Empty for other text."""
    if sum(map(str.isalpha, text)) > 3:
        return ""
    return "".join(filter(str.isdigit, text)).rstrip("0")


def _quoted(value: Any) -> str:
    return "nothing" if value is None else json.dumps(value, ensure_ascii=False, default=str)[:200]
