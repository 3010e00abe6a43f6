"""A query's result as text, written as it arrives."""

import base64
import csv
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TextIO

import orjson
import pyarrow as pa

MEASURED_ROWS = 1000
"""A table's columns are as wide as its first rows need."""
MAX_PADDING = 80

_JSON = orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z | orjson.OPT_NON_STR_KEYS
# What a terminal would obey: control codes, and changes of writing direction.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def write_jsonl(result: pa.RecordBatchReader, out: TextIO) -> None:
    names = _distinct(result.schema.names)
    for rows in _batches(result):
        out.write("".join(_json(dict(zip(names, row, strict=True))) + "\n" for row in rows))


def write_csv(result: pa.RecordBatchReader, out: TextIO) -> None:
    writer = csv.writer(_Lines(out))
    writer.writerow(map(_csv_cell, result.schema.names))
    for rows in _batches(result):
        writer.writerows(map(_csv_cell, row) for row in rows)


class _Lines:
    """Ends rows with LF. Told to do so itself, an older `csv` would leave a CR in a value unquoted."""

    def __init__(self, out: TextIO) -> None:
        self._out = out

    def write(self, row: str) -> None:
        self._out.write(row[:-2] + "\n")


def write_table(result: pa.RecordBatchReader, out: TextIO) -> None:
    header = [_table_cell(name) for name in result.schema.names]
    rows = ([_table_cell(value) for value in row] for row in chain.from_iterable(_batches(result)))
    first = list(islice(rows, MEASURED_ROWS))
    widths = [min(MAX_PADDING, max(map(_width, column))) for column in zip(header, *first, strict=True)]
    numeric = [_is_numeric(field.type) for field in result.schema]
    for cells in chain([header, ["-" * width for width in widths]], first, rows):
        out.write("  ".join(map(_padded, cells, widths, numeric, strict=True)).rstrip() + "\n")


WRITERS: dict[str, Callable[[pa.RecordBatchReader, TextIO], None]] = {
    "table": write_table,
    "jsonl": write_jsonl,
    "csv": write_csv,
}


def _batches(result: pa.RecordBatchReader) -> Iterator[Iterable[tuple[Any, ...]]]:
    for batch in result:
        yield zip(*(column.to_pylist(maps_as_pydicts="lossy") for column in batch.columns), strict=True)


def _distinct(names: Sequence[str]) -> list[str]:
    """A JSON object cannot hold a name twice, as `SELECT a.price, b.price` would have it."""
    distinct: list[str] = []
    for name in names:
        candidate, number = name, 0
        while candidate in distinct or (number and candidate in names):
            number += 1
            candidate = f"{name}_{number}"
        distinct.append(candidate)
    return distinct


def _json(value: object) -> str:
    return orjson.dumps(value, _json_default, _JSON).decode()


def _json_default(value: object) -> object:
    if isinstance(value, Decimal):
        return orjson.Fragment(format(value, "f"))
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, pa.MonthDayNano):
        return f"P{value.months}M{value.days}DT{Decimal(value.nanoseconds) / 10**9:f}S"
    return str(value)


def _text(value: object) -> str:
    if isinstance(value, str | float):
        return str(value)
    text = _json(value)
    return text[1:-1] if text.startswith('"') else text


def _csv_cell(value: object) -> str:
    if isinstance(value, str):
        # A spreadsheet would run a page's text as a formula.
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return "" if value is None else _text(value)


def _table_cell(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, datetime):
        moment = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
        return moment.isoformat(" ", "milliseconds")
    return _UNPRINTABLE.sub(lambda match: json.dumps(match[0])[1:-1].replace("\x7f", r"\u007f"), _text(value))


def _is_numeric(type: pa.DataType) -> bool:
    return bool(pa.types.is_integer(type) or pa.types.is_floating(type) or pa.types.is_decimal(type))


def _padded(text: str, width: int, to_right: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if to_right else text + padding


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))
