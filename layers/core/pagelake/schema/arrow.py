"""Checked records as Arrow arrays."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from functools import cache
from typing import Any

import orjson
import pyarrow as pa

from pagelake.schema.columns import Column, ColumnType, ListOf, Struct

_Encoder = Callable[[Any], Any]

_TYPES = {
    "string": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("ms"),
    "json": pa.string(),
}
_ENCODERS: dict[str, _Encoder] = {
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
    # Sorted, so that a site's reordering of keys is no change.
    "json": lambda value: orjson.dumps(value, option=orjson.OPT_SORT_KEYS),
}


def arrow_type(type: ColumnType) -> pa.DataType:
    if isinstance(type, ListOf):
        return pa.list_(arrow_type(type.item))
    if isinstance(type, Struct):
        return pa.struct([(field.name, arrow_type(field.type)) for field in type.fields])
    return _TYPES[type]


def to_arrow(columns: Sequence[Column], records: Sequence[Mapping[str, Any]]) -> list[pa.Array]:
    """An array for each column. A field that a record lacks is null."""
    return [
        pa.array(
            _encoded(column.type, [record.get(column.name) for record in records]), arrow_type(column.type)
        )
        for column in columns
    ]


def _encoded(type: ColumnType, values: list[Any]) -> list[Any]:
    encode = _encoder(type)
    return [None if value is None else encode(value) for value in values] if encode else values


@cache
def _encoder(type: ColumnType) -> _Encoder | None:
    """What makes a JSON value fit for Arrow, or None if it already is."""
    if isinstance(type, ListOf):
        return (lambda items: _encoded(type.item, items)) if _encoder(type.item) else None
    if isinstance(type, Struct):
        encoders = [(field.name, encode) for field in type.fields if (encode := _encoder(field.type))]

        def encode_struct(value: dict[str, Any]) -> dict[str, Any]:
            return value | {name: each(value[name]) for name, each in encoders if value.get(name) is not None}

        return encode_struct if encoders else None
    return _ENCODERS.get(type)
