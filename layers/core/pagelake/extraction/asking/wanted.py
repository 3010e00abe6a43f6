"""A user's schema in the forms that a model is given."""

import json
from typing import Any

from pagelake.extraction.asking.questions import object_schema
from pagelake.schema.columns import ColumnType, ListOf, Struct
from pagelake.schema.schema import Schema

_MOST_UNIONS = 16
"""Structured output refuses a schema with more keys that may be of two types, null among them."""
_NATIVE = ("integer", "number", "boolean")


def shown(schema: Schema) -> str:
    """Whole, for its descriptions and constraints."""
    return json.dumps(schema.body, ensure_ascii=False, default=str)


def records_schema(schema: Schema) -> dict[str, Any] | None:
    """The shape of an answer, or None if structured output cannot express it.

    Nothing is demanded, not even a required field: a model that must give a value makes one up.
    """
    try:
        record = _shape(Struct(schema.columns))
    except TypeError:
        return None
    if json.dumps(record).count('"null"]') > _MOST_UNIONS:
        return None
    return object_schema(records={"type": "array", "items": record})


def _shape(type: ColumnType) -> dict[str, Any]:
    if isinstance(type, Struct):
        return object_schema(**{field.name: _shape(field.type) for field in type.fields})
    if isinstance(type, ListOf):
        return {"type": "array", "items": _shape(type.item)}
    if type == "json":
        raise TypeError("a value of any shape")
    # Empty text stands for none, which spares the unions for the types that have no such value.
    return {"type": [type, "null"]} if type in _NATIVE else {"type": "string"}
