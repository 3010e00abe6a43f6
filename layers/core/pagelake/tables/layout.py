"""The columns of the stored files."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pagelake.schema.columns import Column, ColumnType, ListOf
from pagelake.tables.segments import PAGES

RECORDS = "records"
REJECTS = "rejects"

Effect = Literal["replace", "remove", "none"]
"""What a fetch does to its URL's current rows."""


class Table(NamedTuple):
    columns: tuple[Column, ...]
    """The schema's, and any that it has dropped."""
    key: tuple[str, ...] = ()
    """The columns that identify a record."""
    compared: tuple[str, ...] = ()
    """The columns in which a difference is a change."""
    declared: tuple[Column, ...] = ()
    """The schema's columns as it last was."""


def _columns(**types: ColumnType) -> tuple[Column, ...]:
    return tuple(Column(name, type) for name, type in types.items())


PAGE_COLUMNS = _columns(
    page_url="string",
    page_host="string",
    job_id="string",
    job_name="string",
    status="string",
    reason="string",
    http_status="integer",
    final_url="string",
    content_type="string",
    not_modified="boolean",
    rendered="boolean",
    render_error="string",
    fetched_at="timestamp",
    depth="integer",
    mapped="boolean",
    row_count="integer",
    reject_count="integer",
    effect="string",
    labels=ListOf("string"),
    context="json",
    generation="integer",
    raw_key="string",
    raw_offset="integer",
    raw_length="integer",
)
PAGE_BOOKKEEPING = _columns(
    _answered="boolean",  # the site gave a page, or said that there is none
    _spared="string",  # ",a,b,": tables that keep their rows, as they got only rejects or no answer
    _anchor="boolean",  # it stands in for older fetches of its URL, which have moved to `past`
)
ROW_COLUMNS = _columns(
    page_url="string",
    page_host="string",
    fetched_at="timestamp",
    job_id="string",
    generation="integer",
    row_index="integer",
)
# Users' fields start with a letter, so these cannot collide with them.
LINK_COLUMNS = _columns(_extraction="string", _segment="string")

FIXED_TABLES = {
    RECORDS: Table(_columns(extractor="string", record="json")),
    REJECTS: Table(
        _columns(schema_id="string", record="json", errors=ListOf("string"), kept="boolean", _identity="json")
    ),
}

USAGE = "model_usage"
USAGE_PREFIX = "model/usage/"
USAGE_NAMES = ("job_id", "page_host", "purpose", "model")
USAGE_COUNTS = ("calls", "input_tokens", "output_tokens")

PRECEDENCE = ("_answered", "fetched_at", "raw_key", "raw_offset", "generation", "_extraction")
"""Among the `pages` rows of one fetch, the greatest by these wins: first its attempt, then the extraction."""


def stored_columns(tables: Mapping[str, Table]) -> dict[str, tuple[Column, ...]]:
    """Every table's columns on disk, given the schemas' tables."""
    rows = {**FIXED_TABLES, **tables}
    stored = {name: table.columns + ROW_COLUMNS + LINK_COLUMNS for name, table in rows.items()}
    return {PAGES: PAGE_COLUMNS + PAGE_BOOKKEEPING + LINK_COLUMNS, **stored}
