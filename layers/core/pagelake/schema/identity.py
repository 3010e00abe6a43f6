"""Which item a rejected record is, so that `_changes` does not take that item for removed."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from pagelake.schema.columns import Column

if TYPE_CHECKING:
    from pagelake.schema.schema import Schema

Record = Mapping[str, Any]


def can_identify(column: Column) -> bool:
    return isinstance(column.type, str) and column.type != "json"


def identities(schema: Schema, rejected: Sequence[Record], valid: Sequence[Record]) -> list[Record | None]:
    """For the converted fields of each of a page's rejected records, those by which it is known.

    That is its key. Failing that, it is a field that differs from item to item, such as a title or a link.
    """
    types = {column.name: column.type for column in schema.columns if can_identify(column)}
    by_likelihood = sorted(types, key=lambda name: (types[name] != "string", name not in schema.required))

    @cache
    def values_of(name: str) -> set[Any]:
        return {row[name] for row in valid} - {None}

    def identity_of(record: Record) -> Record | None:
        known = [name for name in by_likelihood if record.get(name) is not None]
        telling = (n for n in known if len(values_of(n)) == len(valid) and record[n] not in values_of(n))
        if schema.key and set(schema.key) <= set(known):
            names = list(schema.key)
        elif name := next(telling, None):
            names = [name]
        elif schema.key or not any(all(row[n] == record[n] for n in known) for row in valid):
            # Under a key, an item that merely changed is not mistaken for it, however little this says.
            names = known
        else:
            return None
        return {n: _as_sql_time(record[n]) if types[n] == "timestamp" else record[n] for n in names}

    return [identity_of(record) for record in rejected]


def _as_sql_time(text: str) -> str:
    """Athena casts no `T` or `Z` to a timestamp."""
    return text.replace("T", " ").removesuffix("Z")
