"""`rows`: one record for each item of a list, with the fields around it."""

from collections.abc import Iterator, Sequence
from typing import Any

from pagelake.config.wording import unknown
from pagelake.extraction.maps.fields import Field, Object, Rooted, Value, Values
from pagelake.extraction.maps.lookups import Labelled, Selected
from pagelake.extraction.maps.unless import unscreened
from pagelake.extraction.maps.visit import Visit


def prepare_rows(top: Object, path: str) -> list[str]:
    """The names along the path, which must lead to a list. Marks its items as rows."""
    names = [path] if path in top.fields else path.split(".")
    field: Field = top
    is_list = False
    for name in names:
        if isinstance(field, Value):
            break  # the rest of the path is inside a JSON value
        assert isinstance(field, Object)
        if name not in field.fields:
            raise ValueError(unknown("field", name, field.fields))
        field, is_list = field.fields[name], False
        while isinstance(field, Rooted):
            field.drops_blanks = not field.first and field.item.reads_page and not top.omits_missing
            is_list |= not field.first
            field = field.item
    if not is_list and not (isinstance(field, Value) and _may_give_list(field)):
        raise ValueError(f'rows needs a list, and "{path}" has no root, no json and no all: true')
    return names


def _may_give_list(value: Value) -> bool:
    return isinstance(value, Values) or not all(
        isinstance(unscreened(each.lookup), Selected | Labelled) for each in value.attempts
    )


def row_names(field: Field, path: Sequence[str]) -> list[str]:
    """The fields of a row, as far as the map names them: JSON brings its own."""
    while isinstance(field, Rooted):
        field = field.item
    if not isinstance(field, Object):
        return []
    inner = row_names(field.fields[path[0]], path[1:]) if path else []
    return [name for name in field.fields if name not in path[:1]] + inner


def rows_of(record: dict[str, Any], path: Sequence[str], visit: Visit) -> Iterator[dict[str, Any]]:
    """An item's field takes the place of an enclosing one of the same name, even if it is null."""
    name, rest = path[0], path[1:]
    items = record.get(name)
    around = {key: value for key, value in record.items() if key != name}
    size = _size(around)
    for item in items if isinstance(items, list) else [items]:
        if around:
            visit.spend(size)
        if not isinstance(item, dict):
            if item is not None and not rest:
                yield around | {name: item}
        elif rest:
            yield from (around | row for row in rows_of(item, rest, visit))
        elif item:
            yield around | item if around else item


def _size(value: Any) -> int:
    if isinstance(value, dict | list):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    return 8 + len(value) if isinstance(value, str) else 8
