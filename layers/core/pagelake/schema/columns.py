"""Column types, and their names in Glue and DuckDB."""

from dataclasses import dataclass
from typing import Literal

type Scalar = Literal["string", "integer", "number", "boolean", "date", "timestamp", "json"]
"""A `timestamp` is UTC in milliseconds, stored without a zone as Athena expects. `json` is JSON text."""


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: ColumnType


@dataclass(frozen=True, slots=True)
class ListOf:
    item: ColumnType


@dataclass(frozen=True, slots=True)
class Struct:
    fields: tuple[Column, ...]


type ColumnType = Scalar | ListOf | Struct

_GLUE = {"integer": "bigint", "number": "double", "json": "string"}
_DUCKDB = {"string": "VARCHAR", "integer": "BIGINT", "number": "DOUBLE", "json": "VARCHAR"}


def glue_type(type: ColumnType) -> str:
    if isinstance(type, ListOf):
        return f"array<{glue_type(type.item)}>"
    if isinstance(type, Struct):
        return f"struct<{','.join(f'{field.name.lower()}:{glue_type(field.type)}' for field in type.fields)}>"
    return _GLUE.get(type, type)


def duckdb_type(type: ColumnType) -> str:
    if isinstance(type, ListOf):
        return f"{duckdb_type(type.item)}[]"
    if isinstance(type, Struct):
        fields = ", ".join(f'"{field.name}" {duckdb_type(field.type)}' for field in type.fields)
        return f"STRUCT({fields})"
    return _DUCKDB.get(type, type.upper())
