"""Athena's answers as typed Arrow batches."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from pagelake.aws.athena import Athena
from pagelake.aws.athena_types import NESTED, decode, parse_type, scalar_type
from pagelake.aws.clients import in_parallel
from pagelake.errors import UsageError

_TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|(?P<comment>--[^\n]*|/\*.*?\*/)|\w+|\S""", re.DOTALL)


def query(athena: Athena, sql: str) -> pa.RecordBatchReader:
    tokens = [token for token in _TOKEN.finditer(sql) if not token["comment"] and token[0] != ";"]
    if not tokens:
        raise UsageError("the query is empty")
    sql = sql[: tokens[-1].end()]
    pages = athena.results(athena.execute(sql))
    first = next(pages)
    columns = first.get("ResultSetMetadata", {}).get("ColumnInfo", [])
    types = [scalar_type(each["Type"], each.get("Precision", 0), each.get("Scale", 0)) for each in columns]
    pages = itertools.chain([first], pages)
    if nested := [number for number, column in enumerate(columns) if column["Type"].startswith(NESTED)]:
        if _is_sorted_without_limit([token[0].lower() for token in tokens]):
            # Athena drops a subquery's ORDER BY unless an OFFSET or LIMIT follows.
            sql += " OFFSET 0"
        nested_types, pages = _again_as_json(athena, sql, len(columns), nested)
        types = [nested_types.get(number, type) for number, type in enumerate(types)]
    schema = pa.schema(zip((column["Name"] for column in columns), types, strict=True))
    return pa.RecordBatchReader.from_batches(schema, (_batch(page["Rows"], schema) for page in pages))


def _again_as_json(
    athena: Athena, sql: str, width: int, nested: list[int]
) -> tuple[dict[int, pa.DataType], Iterator[dict[str, Any]]]:
    """A result names no type inside an array, map or row, and prints them without quoting: ask for both."""
    # By position, since a result's names may repeat.
    names = [f"c{number}" for number in range(width)]
    source = f"(\n{sql}\n) AS t ({', '.join(names)})"
    cells = [f"CAST({name} AS JSON)" if number in nested else name for number, name in enumerate(names)]
    kinds = [f"typeof({names[number]})" for number in nested]
    no_rows = f"(SELECT * FROM {source} LIMIT 0) AS t"
    statements = [
        f"SELECT {', '.join(kinds)} FROM (SELECT 1 AS one) AS one LEFT JOIN {no_rows} ON TRUE",
        f"SELECT {', '.join(cells)} FROM {source}",
    ]
    described, values = map(athena.results, in_parallel(athena.execute, statements))
    types = [parse_type(cell["VarCharValue"]) for cell in next(described)["Rows"][0]["Data"]]
    return dict(zip(nested, types, strict=True)), values


def _is_sorted_without_limit(words: list[str]) -> bool:
    depth, is_sorted = 0, False
    for word, following in itertools.pairwise(words):
        depth += (word == "(") - (word == ")")
        if depth == 0 and (word, following) == ("order", "by"):
            is_sorted = True
        elif (
            depth == 0
            and word in ("limit", "offset", "fetch")
            and re.fullmatch(r"\d+|all|first|next", following)
        ):
            is_sorted = False
    return is_sorted


def _batch(rows: list[dict[str, Any]], schema: pa.Schema) -> pa.RecordBatch:
    # DESCRIBE and its like put a whole line in the first cell, and leave out the others.
    cells: list[list[dict[str, str]]] = [
        [*row["Data"], *[{}] * (len(schema) - len(row["Data"]))] for row in rows
    ]
    arrays = [
        pa.array([decode(row[number].get("VarCharValue"), field.type) for row in cells], field.type)
        for number, field in enumerate(schema)
    ]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)
