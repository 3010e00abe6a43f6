"""Athena returns every value as text. These turn it back into typed values."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa

from pagelake.errors import UsageError

NESTED = ("array", "map", "row")

_TOKEN = re.compile(r'"(?:[^"]|"")*"|[(),]|[^\s(),]+')
_SCALARS = {
    "boolean": pa.bool_(),
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "integer": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "real": pa.float32(),
    "double": pa.float64(),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "timestamp": pa.timestamp("us"),
    "timestamp with time zone": pa.timestamp("us", "UTC"),
    "varbinary": pa.binary(),
    "unknown": pa.null(),
}


def scalar_type(name: str, precision: int = 38, scale: int = 0) -> pa.DataType:
    """Intervals, JSON and the like stay text."""
    return pa.decimal128(precision, scale) if name == "decimal" else _SCALARS.get(name, pa.string())


def parse_type(text: str) -> pa.DataType:
    """A type as `typeof` prints it, such as `array(row(sku varchar, seen timestamp(3)))`."""
    parsed: pa.DataType = _type(_group(iter(_TOKEN.findall(text)))[0])
    return parsed


def decode(text: str | None, type: pa.DataType) -> Any:
    """One cell. A nested one must have been cast to JSON, since Athena's own `[a, b]` is ambiguous."""
    if text is None:
        return None
    if pa.types.is_nested(type):
        # Pairs, since a row's fields may have no names; and text, since a decimal is no float.
        return _value(json.loads(text, object_pairs_hook=tuple, parse_float=str), type)
    return bytes.fromhex(text) if pa.types.is_binary(type) else _value(text, type)


def _group(tokens: Iterator[str]) -> list[list[Any]]:
    """The comma-separated parts up to a closing bracket; a bracketed group is a list within its part."""
    parts: list[list[Any]] = [[]]
    for token in tokens:
        if token == ")":
            break
        if token == ",":
            parts.append([])
        else:
            parts[-1].append(_group(tokens) if token == "(" else token)
    return parts


def _type(part: list[Any]) -> pa.DataType:
    name = " ".join(word for word in part if isinstance(word, str))
    arguments = next((word for word in part if isinstance(word, list)), [])
    if name == "json":
        # Once the whole is cast to JSON, such a part could not be told from what it holds.
        raise UsageError("a JSON value inside an array, map or row must be made text with json_format")
    if name == "array":
        return pa.list_(_type(arguments[0]))
    if name == "map":
        return pa.map_(*map(_type, arguments))
    if name == "row":
        return pa.struct([_field(number, field) for number, field in enumerate(arguments)])
    return scalar_type(name, *(int(argument[0]) for argument in arguments))


def _field(number: int, part: list[Any]) -> tuple[str, pa.DataType]:
    if len(part) == 1 or isinstance(part[1], list):
        return f"field{number}", _type(part)
    name = part[0][1:-1].replace('""', '"') if part[0].startswith('"') else part[0]
    return name, _type(part[1:])


def _value(value: Any, type: pa.DataType) -> Any:
    if value is None or pa.types.is_null(type):
        return None
    if pa.types.is_map(type):
        return [(_value(key, type.key_type), _value(item, type.item_type)) for key, item in value]
    if pa.types.is_list(type):
        return [_value(item, type.value_type) for item in value]
    if pa.types.is_struct(type):
        items = [item for _, item in value] if isinstance(value, tuple) else value
        return {field.name: _value(item, field.type) for field, item in zip(type, items, strict=True)}
    if pa.types.is_timestamp(type):
        return _moment(value)
    return next((read for fits, read in _READERS if fits(type)), str)(value)


def _moment(text: str) -> datetime:
    day, clock, *zone = text.split()
    if not zone:
        return datetime.fromisoformat(f"{day} {clock}")
    if zone[0][0] in "+-":
        return datetime.fromisoformat(f"{day} {clock}{zone[0]}")
    return datetime.fromisoformat(f"{day} {clock}").replace(
        tzinfo=UTC if zone == ["UTC"] else ZoneInfo(zone[0])
    )


_READERS: list[tuple[Any, Any]] = [
    (pa.types.is_boolean, lambda value: value in (True, "true")),
    (pa.types.is_integer, int),
    (pa.types.is_floating, float),
    (pa.types.is_decimal, Decimal),
    (pa.types.is_date, date.fromisoformat),
    (pa.types.is_time, time.fromisoformat),
]
