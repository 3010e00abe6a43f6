"""The tables that users query, as SQL over the stored files, for DuckDB and for Athena.

Each view reads only physical tables, and every window and join leads with `page_host`, so that a filter
on the host reaches the files. Subqueries are repeated rather than named, since DuckDB materialises a
named one that is used twice, before any filter.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from pagelake.schema.columns import Column, ColumnType, ListOf, Struct, duckdb_type
from pagelake.schema.identity import can_identify
from pagelake.tables import layout
from pagelake.tables.layout import (
    FIXED_TABLES,
    PAGE_COLUMNS,
    PRECEDENCE,
    RECORDS,
    REJECTS,
    ROW_COLUMNS,
    Table,
)
from pagelake.tables.segments import PAGES, TIERS, Tier, prefix_of
from pagelake.tables.sql import identifier, literal

Dialect = Literal["duckdb", "athena"]

_URL = "page_host, page_url"
_WINNER = ", ".join(f"{name} DESC" for name in PRECEDENCE)
_DECIDING = f"{_URL}, job_id, effect, _spared, _segment, {', '.join(PRECEDENCE)}"
_OF_FETCH = ("fetched_at", "job_id", "generation")
_TRINO = {"string": "varchar", "json": "varchar", "integer": "bigint", "number": "double"}


class PhysicalTable(NamedTuple):
    """All files under `prefix`, read by column name. There are no partitions."""

    name: str
    prefix: str
    columns: tuple[Column, ...]
    table: str
    tier: Tier
    format: Literal["parquet", "json"] = "parquet"


class View(NamedTuple):
    name: str
    sql: str
    """A SELECT."""
    table: str
    others: tuple[str, ...] = ()
    """The tables that it reads besides its own and `pages`."""


_USAGE = PhysicalTable(
    f"_recent_{layout.USAGE}",
    layout.USAGE_PREFIX,
    (
        *(Column(name, "string") for name in layout.USAGE_NAMES),
        *(Column(name, "integer") for name in layout.USAGE_COUNTS),
    ),
    layout.USAGE,
    "recent",
    "json",  # The model function has no room for a Parquet library.
)


def physical_tables(tables: Mapping[str, Table]) -> list[PhysicalTable]:
    return [
        PhysicalTable(_physical(name, tier), prefix_of(name, tier), columns, name, tier)
        for name, columns in layout.stored_columns(tables).items()
        for tier in TIERS
    ] + [_USAGE]


def views(tables: Mapping[str, Table], dialect: Dialect, settled: bool = False) -> Iterator[View]:
    """`settled` promises that `recent` is a single run, in which no anchor can be in doubt."""
    everything = f"{_names(PAGE_COLUMNS)}, _answered, _extraction, _segment"
    yield View(
        PAGES, f"SELECT {_names(PAGE_COLUMNS)} FROM ({_winners(_both(PAGES, everything))}) AS p", PAGES
    )
    shown = tuple(column for column in FIXED_TABLES[REJECTS].columns if not column.name.startswith("_"))
    yield View(REJECTS, _history(REJECTS, Table(shown)), REJECTS)
    yield View(layout.USAGE, _usage(), layout.USAGE)
    for name, table in {RECORDS: FIXED_TABLES[RECORDS], **tables}.items():
        yield View(name, _current(name, table, settled), name)
        yield View(f"{name}_history", _history(name, table), name)
        if name != RECORDS:
            yield View(f"{name}_changes", _changes(name, table, dialect), name, (REJECTS,))


def trino_type(type: ColumnType) -> str:
    if isinstance(type, ListOf):
        return f"array({trino_type(type.item)})"
    if isinstance(type, Struct):
        return f"row({', '.join(f'{identifier(f.name.lower())} {trino_type(f.type)}' for f in type.fields)})"
    return _TRINO.get(type, type)


def _usage() -> str:
    """The files hold running totals."""
    names = ", ".join(map(identifier, layout.USAGE_NAMES))
    counts = ", ".join(f"max({name}) AS {name}" for name in map(identifier, layout.USAGE_COUNTS))
    return f"SELECT {names}, {counts} FROM {identifier(_USAGE.name)} GROUP BY {names}"


def _history(name: str, table: Table) -> str:
    return _rows(table, _both(name), _winners(_both(PAGES, _DECIDING)))


def _current(name: str, table: Table, settled: bool) -> str:
    """Reads `past` only for URLs whose anchor is in doubt, and usually there are none."""
    recent = f"SELECT {_DECIDING} FROM {_quoted(PAGES, 'recent')}"
    if settled:
        return _rows(table, _quoted(name, "recent"), _latest(name, recent))
    past = f"SELECT {_DECIDING} FROM {_quoted(PAGES, 'past')}"
    usual = _latest(name, f"{recent} UNION ALL {_in_doubt(past)}")
    fallback = _latest(name, _in_doubt(f"{recent} UNION ALL {past}"))
    return (
        f"{_rows(table, _quoted(name, 'recent'), usual)}\n"
        f"UNION ALL\n{_rows(table, _quoted(name, 'past'), fallback)}"
    )


def _in_doubt(pages: str) -> str:
    """The pages of URLs whose anchors may no longer stand in for their past, as `maintain.ageing` has it."""
    recent = _quoted(PAGES, "recent")
    doubts = (
        f"SELECT DISTINCT a.page_host AS doubt_host, a.page_url AS doubt_url FROM {recent} AS a"
        f" JOIN {recent} AS o ON a.page_host = o.page_host AND a.page_url = o.page_url"
        " WHERE a._anchor AND o._answered AND a._segment <> o._segment"
        " AND (a.effect <> o.effect OR a._spared IS DISTINCT FROM o._spared) AND (a.job_id = o.job_id"
        " OR (a._spared IS NOT NULL AND o.effect <> 'none' AND o.fetched_at <= a.fetched_at))"
    )
    return (
        f"SELECT {_DECIDING} FROM ({pages}) AS p JOIN ({doubts}) AS d"
        " ON page_host = doubt_host AND page_url = doubt_url"
    )


def _winners(pages: str) -> str:
    # Of two copies the older wins: its rows were stored long before any query that can see it began.
    rank = f"row_number() OVER (PARTITION BY {_URL}, job_id ORDER BY {_WINNER}, _segment)"
    source = pages if pages.startswith("(") else f"({pages})"
    return f"SELECT * FROM (SELECT *, {rank} AS _rank FROM {source} AS p) AS p WHERE _rank = 1"


def _deciding(name: str, pages: str) -> str:
    """The FROM and WHERE of the fetches that replace or remove this table's rows."""
    spared = f"strpos(coalesce(_spared, ''), {literal(f',{name},')}) > 0"
    return f"FROM ({_winners(pages)}) AS p WHERE effect <> 'none' AND NOT {spared}"


def _latest(name: str, pages: str) -> str:
    age = f"row_number() OVER (PARTITION BY {_URL} ORDER BY fetched_at DESC, job_id DESC)"
    return f"SELECT * FROM (SELECT *, {age} AS _age {_deciding(name, pages)}) AS p WHERE _age = 1"


def _rows(table: Table, rows: str, pages: str, more: str = "") -> str:
    linked = " AND ".join(
        f"r.{name} = p.{name}" for name in ("page_host", "page_url", "_segment", "_extraction")
    )
    columns = _names(table.columns + ROW_COLUMNS, "r.")
    return f"SELECT {columns}{more} FROM {rows} AS r JOIN ({pages}) AS p ON {linked}"


def _changes(name: str, table: Table, dialect: Dialect) -> str:
    """Between two fetches, a record that leaves and one that arrives with the same key make one change."""
    between = f"PARTITION BY {_url_and(table.key, table, dialect)}, _gap"
    # Records with equal keys, or with none, pair up in the order of the page.
    numbered = (
        f"SELECT *, row_number() OVER ({between}, _leaving ORDER BY row_index, _step) AS _twin"
        f" FROM ({_without_returns(name, table, dialect)}) AS r"
    )
    pair = f"OVER ({between}, _twin ORDER BY _leaving)"
    paired = (
        f"SELECT *, lead(_record) {pair} AS _before, lead(_leaving) {pair} AS _replaces,"
        f" row_number() {pair} AS _place FROM ({numbered}) AS r"
    )
    # An item that is still rejected leaves in a gap that no fetch ends yet, and so is not joined.
    return (
        f"SELECT {_names(table.columns, 'r.')}, r.page_url, r.page_host,"
        f" {', '.join(f'p.{column}' for column in _OF_FETCH)}, r.row_index,"
        " CAST(CASE WHEN _leaving THEN 'removed' WHEN _replaces THEN 'changed' ELSE 'added' END AS varchar)"
        ' AS "change", CASE WHEN _leaving THEN _record ELSE _before END AS "previous"'
        f" FROM ({paired}) AS r JOIN ({_steps(name)}) AS p"
        " ON r.page_host = p.page_host AND r.page_url = p.page_url AND r._gap = p._step WHERE _place = 1"
    )


def _steps(name: str) -> str:
    """The fetches that decided the table, numbered for each URL. Gap N lies before step N."""
    order = f"OVER (PARTITION BY {_URL} ORDER BY fetched_at, job_id)"
    return (
        f"SELECT *, row_number() {order} AS _step, lead(job_id) {order} IS NULL AS _latest"
        f" {_deciding(name, _both(PAGES, _DECIDING))}"
    )


def _moves(name: str, table: Table, dialect: Dialect) -> str:
    """A row arrives unless the fetch before has its like, and is `_leaving` unless the next one has."""
    alike = _alike(table, dialect)
    numbered = (
        f"SELECT *, row_number() OVER (PARTITION BY {alike}, _step ORDER BY row_index) AS _copy"
        f" FROM ({_rows(table, _both(name), _steps(name), ', _step, _latest')}) AS r"
    )
    life = f"OVER (PARTITION BY {alike}, _copy ORDER BY _step)"
    followed = (
        f"SELECT *, coalesce(lag(_step) {life} = _step - 1, FALSE) AS _known,"
        f" coalesce(lead(_step) {life} = _step + 1, _latest) AS _stays FROM ({numbered}) AS r"
    )
    return (
        "SELECT *, CASE WHEN _leaving THEN _step + 1 ELSE _step END AS _due"
        f" FROM ({followed}) AS r CROSS JOIN (VALUES (FALSE), (TRUE)) AS sides (_leaving)"
        " WHERE CASE WHEN _leaving THEN NOT _stays ELSE NOT _known END"
    )


def _spells(name: str, table: Table, dialect: Dialect) -> str:
    """Each run of steps in which one item was rejected, with the values by which it is known."""
    identity = Table(tuple(c for c in FIXED_TABLES[REJECTS].columns if c.name == "_identity"))
    ours = (
        f"(SELECT * FROM {_both(REJECTS)} AS r WHERE schema_id = {literal(name)} AND _identity IS NOT NULL)"
    )
    numbered = (
        f"SELECT *, row_number() OVER (PARTITION BY {_URL}, _identity, _step ORDER BY row_index) AS _copy"
        f" FROM ({_rows(identity, ours, _steps(name), ', _step')}) AS r"
    )
    runs = (
        f"SELECT *, _step - row_number() OVER (PARTITION BY {_URL}, _identity, _copy ORDER BY _step) AS _run"
        f" FROM ({numbered}) AS r"
    )
    read, type_of = (
        ("json_extract_scalar", trino_type) if dialect == "athena" else ("json_extract_string", duckdb_type)
    )
    values = "".join(
        f", TRY_CAST({read}(_identity, '$.{c.name}') AS {type_of(c.type)}) AS {identifier(c.name)}"
        for c in filter(can_identify, table.columns)
    )
    return (
        f"SELECT {_URL}, min(_step) AS _first, max(_step) AS _last{values}"
        f" FROM ({runs}) AS r GROUP BY {_URL}, _identity, _copy, _run"
    )


def _postponed(name: str, table: Table, dialect: Dialect) -> str:
    """The moves, where a row whose item is rejected leaves only when that ends, or when it is valid again."""
    names = (identifier(column.name) for column in filter(can_identify, table.columns))
    is_same_item = "".join(f" AND (s.{each} IS NULL OR s.{each} = r.{each})" for each in names)
    item = _url_and(table.key or table.compared, table, dialect)
    back = (
        f"min(CASE WHEN NOT _leaving THEN _due END) OVER (PARTITION BY {item}"
        " ORDER BY _due DESC, _leaving ROWS UNBOUNDED PRECEDING)"
    )
    joined = (
        f"SELECT r.*, coalesce(s._last + 1, _due) AS _end, row_number() OVER (PARTITION BY r.page_host,"
        " r.page_url, _step, row_index, _leaving ORDER BY s._last DESC) AS _match"
        f" FROM ({_moves(name, table, dialect)}) AS r LEFT JOIN ({_spells(name, table, dialect)}) AS s"
        " ON r.page_host = s.page_host AND r.page_url = s.page_url AND r._due = s._first"
        f" AND _leaving{is_same_item}"
    )
    return f"SELECT *, least(_end, coalesce({back}, _end)) AS _gap FROM ({joined}) AS r WHERE _match = 1"


def _without_returns(name: str, table: Table, dialect: Dialect) -> str:
    """An item that comes back from being rejected just as it was has not changed."""
    alike = f"PARTITION BY {_alike(table, dialect)}, _gap"
    counted = (
        f"SELECT *, row_number() OVER ({alike}, _leaving ORDER BY row_index) AS _number,"
        f" count(*) OVER ({alike}) - count(*) OVER ({alike}, _leaving) AS _opposite"
        f" FROM ({_postponed(name, table, dialect)}) AS r"
    )
    struct = (trino_type if dialect == "athena" else duckdb_type)(Struct(table.columns))
    return (
        f"SELECT *, CAST(ROW({_names(table.columns)}) AS {struct}) AS _record"
        f" FROM ({counted}) AS r WHERE _number > _opposite"
    )


def _alike(table: Table, dialect: Dialect) -> str:
    return _url_and(dict.fromkeys(table.key + table.compared), table, dialect)


def _url_and(names: Iterable[str], table: Table, dialect: Dialect) -> str:
    """A window's partition. Trino sorts by it, and cannot sort an array or row that holds a null."""
    nested = {column.name for column in table.columns if not isinstance(column.type, str)}
    as_text = "json_format(CAST({} AS JSON))" if dialect == "athena" else "{}"
    return ", ".join([_URL, *((as_text if n in nested else "{}").format(identifier(n)) for n in names)])


def _both(name: str, columns: str = "*") -> str:
    return "(" + " UNION ALL ".join(f"SELECT {columns} FROM {_quoted(name, tier)}" for tier in TIERS) + ")"


def _physical(name: str, tier: Tier) -> str:
    return f"_{tier}_{name}"


def _quoted(name: str, tier: Tier) -> str:
    return identifier(_physical(name, tier))


def _names(columns: Iterable[Column], prefix: str = "") -> str:
    return ", ".join(prefix + identifier(column.name) for column in columns)
