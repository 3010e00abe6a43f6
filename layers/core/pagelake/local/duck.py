"""The views on a laptop: an in-memory DuckDB for each query, so that any number can run at once."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from pagelake.catalog.store import read_head, read_tables
from pagelake.errors import PagelakeError, UsageError
from pagelake.local.duck_readers import reading
from pagelake.ports import Ports
from pagelake.schema.columns import duckdb_type
from pagelake.tables.segments import PAGES, Segment, list_files, live_segments, new_run
from pagelake.tables.sql import identifier, literal
from pagelake.tables.views import PhysicalTable, physical_tables, views

if TYPE_CHECKING:
    import pyarrow as pa

BATCH_ROWS = 10_000
# DuckDB makes a MULTI of a PIVOT.
_USEFUL = [getattr(duckdb.StatementType, n) for n in ("SELECT", "EXPLAIN", "COPY", "PRAGMA", "CALL", "MULTI")]
# A query with one of these may mean any table without naming it.
_INTROSPECTION = re.compile(
    r"^\W*(show|pragma|describe\W*$)|information_schema|duckdb_|pg_|sqlite_|query_table"
)


def query(ports: Ports, lake: Path, sql: str) -> pa.RecordBatchReader:
    import pyarrow as pa

    with _explained(), ExitStack() as stack:
        stack.enter_context(reading(lake))
        connection = stack.enter_context(_connect())
        _check_statements(connection, sql)
        names = _define_views(connection, ports, lake.resolve(), sql)
        try:
            relation: duckdb.DuckDBPyRelation | None = connection.sql(sql)
        except duckdb.CatalogException as error:
            if str(error).startswith("Catalog Error: Table"):
                missing = str(error).removeprefix("Catalog Error: ").partition("\n")[0].removesuffix("!")
                raise UsageError(f"{missing}. The tables are: {', '.join(names)}") from None
            raise
        if relation is None:  # A statement with no result, such as COPY.
            return pa.RecordBatchReader.from_batches(pa.schema([]), [])
        reader = relation.to_arrow_reader(BATCH_ROWS)
        return pa.RecordBatchReader.from_batches(reader.schema, _batches(reader, stack.pop_all()))


def _check_statements(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    kinds = [statement.type for statement in connection.extract_statements(sql)]
    if len(kinds) > 1:
        raise UsageError("give one query at a time")
    if not kinds or kinds[0] not in _USEFUL:
        raise UsageError("give a query, such as SELECT * FROM pages; the tables are read-only")


def _batches(reader: pa.RecordBatchReader, held: ExitStack) -> Iterator[pa.RecordBatch]:
    with held:
        try:
            yield from reader
        except OSError as error:  # How an error in a later row comes through Arrow.
            raise UsageError(str(error)) from None


def _connect() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(Path(tempfile.gettempdir(), f"pagelake-{new_run(0)}")),
        }
    )
    # The tables' times are UTC with no zone, so now() and current_date must be too, as on Athena.
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def _define_views(connection: duckdb.DuckDBPyConnection, ports: Ports, lake: Path, sql: str) -> list[str]:
    """Define the views that the query names, and return the names of all but the derived ones."""
    # `pages` first, then the catalog, then rows: whatever a commit depends on is there before it is.
    segments = set(live_segments(ports.objects))
    tables = read_tables(ports.objects, read_head(ports))
    words = set(re.findall(r"\w+", sql.lower()))
    everything = _INTROSPECTION.search(sql.lower())
    runs = {segment.run for segment in segments if segment.tier == "recent"}
    known = list(views(tables, "duckdb", settled=len(runs) <= 1))
    wanted = [view for view in known if everything or view.name in words]
    needed = {table for view in wanted for table in (view.table, PAGES, *view.others)}
    connection.execute("ATTACH ':memory:' AS stored")
    for table in physical_tables(tables):
        if table.table in needed:
            files = _files(ports, lake, table, segments)
            connection.execute(f"CREATE VIEW stored.{identifier(table.name)} AS {_scan(table, files)}")
    for view in wanted:
        connection.execute(f"CREATE VIEW {identifier(view.name)} AS {_in_stored(view.sql)}")
    return [view.name for view in known if view.name == view.table]


def _in_stored(sql: str) -> str:
    """Kept apart, the physical tables stay out of SHOW TABLES."""
    return re.sub(r'"_(recent|past)_', r"stored.\g<0>", sql)


def _files(ports: Ports, lake: Path, table: PhysicalTable, segments: set[Segment]) -> list[str]:
    if table.format == "json":
        keys = [stored.key for stored in ports.objects.list(table.prefix)]
    elif table.table == PAGES:
        keys = [segment.key(PAGES) for segment in sorted(segments) if segment.tier == table.tier]
    else:
        keys = [file.key for file in list_files(ports.objects, table.prefix) if file.segment in segments]
    folder = re.sub(r"[*?\[]", r"[\g<0>]", str(lake))  # DuckDB takes each path as a pattern.
    return [f"{folder}/{key}" for key in keys]


def _scan(table: PhysicalTable, files: Sequence[str]) -> str:
    types = [(column.name, duckdb_type(column.type)) for column in table.columns]
    if not files:
        return (
            f"SELECT {', '.join(f'NULL::{type} AS {identifier(name)}' for name, type in types)} WHERE FALSE"
        )
    paths = ", ".join(map(literal, files))
    if table.format == "json":
        columns = ", ".join(f"{literal(name)}: {literal(type)}" for name, type in types)
        options = f"columns = {{{columns}}}, format = 'newline_delimited', hive_partitioning = false"
        return f"SELECT * FROM read_json([{paths}], {options})"
    # A stated schema fills in fields that older files lack, without opening every file to find out.
    schema = ", ".join(
        f"{literal(name)}: {{name: {literal(name)}, type: {literal(type)}, default_value: NULL}}"
        for name, type in types
    )
    return f"SELECT * FROM read_parquet([{paths}], schema = MAP {{{schema}}}, hive_partitioning = false)"


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (duckdb.IOException, duckdb.OutOfMemoryException, duckdb.InternalException) as error:
        raise PagelakeError(str(error)) from None
    except duckdb.Error as error:
        raise UsageError(str(error)) from None
