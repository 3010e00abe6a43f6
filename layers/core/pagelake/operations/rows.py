"""A query's result as plain rows."""

from collections.abc import Iterator
from typing import Any

from pagelake.catalog.store import read_head, read_tables
from pagelake.ports import Deployment, Ports
from pagelake.tables.layout import FIXED_TABLES, RECORDS, Table
from pagelake.tables.segments import TIERS, prefix_of

Row = dict[str, Any]


def stream_rows(deployment: Deployment, sql: str) -> Iterator[Row]:
    for batch in deployment.query(sql):
        yield from batch.to_pylist()


def query_rows(deployment: Deployment, sql: str) -> list[Row]:
    return list(stream_rows(deployment, sql))


def filled_tables(ports: Ports) -> dict[str, Table]:
    """The tables of records that have any file. Most built-in ones have none, and need no query."""
    tables = {**read_tables(ports.objects, read_head(ports)), RECORDS: FIXED_TABLES[RECORDS]}
    return {
        name: table
        for name, table in tables.items()
        if any(next(ports.objects.list(prefix_of(name, tier)), None) for tier in TIERS)
    }
