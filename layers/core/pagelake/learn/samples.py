"""Sample pages, and how examples typed on a command line become their records."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pagelake.html import Element
from pagelake.learn.lists import candidate_roots, key_of
from pagelake.learn.regions import is_aside, lineage, twins_around
from pagelake.learn.rules import Case
from pagelake.learn.spots import find_spots
from pagelake.learn.values import PLAIN_NUMBER, possible_types
from pagelake.learn.view import View
from pagelake.learn.words import words_of

ROWS = "items"
"""The list field whose items become the rows, where examples are rows."""

_LEAST_ROWS = 3
_CODES = words_of(
    "id sku isbn ean upc gtin mpn zip postcode postal code phone number version model ref title name"
)


@dataclass(slots=True)
class Sample:
    view: View
    record: dict[str, Any] | None = None
    """None for a page with no examples, which can still break ties."""
    is_rows: bool = False
    """The record's ROWS field holds records of their own."""


class Example(NamedTuple):
    field: str
    text: str
    page: int | None = None
    """Its page's index, where the user named one."""


def with_examples(
    views: Sequence[View], examples: Sequence[Example], types: Mapping[str, Any]
) -> list[Sample]:
    """Each value goes to the page that holds it. `types` are those of a schema's columns, if there is one."""
    values: list[dict[str, list[Any]]] = [defaultdict(list) for _ in views]
    unplaced: dict[str, list[Any]] = defaultdict(list)
    for field, text, page in examples:
        (unplaced if page is None else values[page])[field].append(_typed(field, text, types.get(field)))
    for field, given in list(unplaced.items()):
        pairs = list(zip(views, given, strict=False))
        if 1 < len(given) == len(views) and all(v is None or _holds(view, field, v) for view, v in pairs):
            for own, value in zip(values, unplaced.pop(field), strict=True):
                own[field].append(value)
    _place_greedily(views, unplaced, values)
    order = list(dict.fromkeys(example.field for example in examples))
    return [
        _sample(view, {f: own[f] for f in order if f in own}) for view, own in zip(views, values, strict=True)
    ]


def _typed(field: str, text: str, column_type: Any) -> Any:
    if not text:
        return None
    is_number = column_type in ("number", "integer") or not (column_type or words_of(field) & _CODES)
    if is_number and PLAIN_NUMBER.fullmatch(text):
        return float(text) if "." in text or column_type == "number" else int(text)
    return text == "true" if text in ("true", "false") and column_type in (None, "boolean") else text


def _holds(view: View, field: str, value: Any) -> bool:
    return value is not None and any(find_spots(view, value, kind) for kind in possible_types(field, [value]))


def _place_greedily(
    views: Sequence[View], left: dict[str, list[Any]], values: list[dict[str, list[Any]]]
) -> None:
    """The page that holds the most values takes them, the first on a tie. What no page holds joins those."""
    first = None
    while any(left.values()):
        held = [[(f, v) for f, given in left.items() for v in given if _holds(view, f, v)] for view in views]
        page = max(range(len(views)), key=lambda number: len(held[number]))
        first = page if first is None else first
        taken = held[page] or [(field, value) for field, given in left.items() for value in given]
        for field, value in taken:
            values[page if held[page] else first][field].append(value)
            left[field].remove(value)


def _sample(view: View, values: Mapping[str, list[Any]]) -> Sample:
    if not values:
        return Sample(view)
    plain = {field: given[0] if len(given) == 1 else given for field, given in values.items()}
    count = max(map(len, values.values()))
    columns = {field: given for field, given in values.items() if len(given) == count}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if len(columns) > 1 and _are_rows(view, rows):
        return Sample(
            view, {**{f: v for f, v in plain.items() if f not in columns}, ROWS: rows}, is_rows=True
        )
    return Sample(view, plain)


def _are_rows(view: View, rows: list[dict[str, Any]]) -> bool:
    """One set of values is a row if it stands in one of several like elements, and nowhere else."""
    roots = candidate_roots(ROWS, [Case(view, rows)], loose=True)
    if not roots or roots[0].cost > 8:
        return False
    if len(rows) > 1:
        return True
    items = [item.scope for item, _ in roots[0].pairs[0]]
    own = next(item.scope for item, example in roots[0].pairs[0] if example)
    if not isinstance(own, Element) or own.tag == "h1" or own.select_one("h1") is not None:
        return False
    spots = find_spots(view, rows[0][key_of(rows) or ""])
    around = [lineage(spot.element) for spot in spots if spot.first_node and spot.element]
    outside = [chain[0] for chain in around if not any(each in items for each in chain)]
    has_twins = twins_around(own, own.parent) >= _LEAST_ROWS
    return has_twins and len(items) >= _LEAST_ROWS and all(is_aside(each, None, "") for each in outside)
