"""Quoting, so that one query text means the same to DuckDB and to Athena."""

from collections.abc import Iterable
from datetime import UTC, datetime

Value = str | int | float | bool | datetime | None


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: Value) -> str:
    """A constant. A datetime becomes a UTC timestamp, as the tables hold them; a naive one is UTC already."""
    if value is None:
        return "NULL"
    if isinstance(value, datetime):
        moment = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
        return f"TIMESTAMP '{moment.isoformat(' ', 'milliseconds')}'"
    if isinstance(value, str):
        # DuckDB's parser stops at a NUL.
        text = "'" + value.replace("'", "''") + "'"
        return "(" + text.replace("\0", "' || chr(0) || '") + ")" if "\0" in text else text
    return str(value).upper()


def is_in(column: str, values: Iterable[Value]) -> str:
    """The condition `column IN (…)`, which is valid for no values too."""
    listed = ", ".join(map(literal, values))
    return f"{column} IN ({listed})" if listed else "FALSE"
