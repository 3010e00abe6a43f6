"""The names that tables and columns may have, in Athena and DuckDB alike."""

import re
from collections.abc import Iterable

from pagelake.config.problems import Problem

OWN_COLUMNS = frozenset(
    {"page_url", "page_host", "fetched_at", "job_id", "generation", "row_index", "change", "previous"}
)
_OWN_TABLES = frozenset({"pages", "records", "rejects", "documents", "chunks", "model_usage"})
_OWN_SUFFIXES = ("_history", "_changes")
_MAX_LENGTH = 200  # Glue holds 255, and tables get suffixes.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


def check_table_name(name: str) -> None:
    fault = _spelling_fault(name)
    if not fault and name != name.lower():
        fault = f'has capitals, which Athena folds away; call it "{name.lower()}"'
    if not fault and (name in _OWN_TABLES or name.startswith("schema_org_")):
        fault = "belongs to a built-in table"
    if not fault and name.endswith(_OWN_SUFFIXES):
        fault = "ends like the _history and _changes tables that every schema gets"
    if fault:
        raise Problem(f'the schema name "{name}" {fault}', ())


def check_field_names(names: Iterable[str], path: tuple[str | int, ...], *, top_level: bool) -> None:
    seen: dict[str, str] = {}
    for name in names:
        fault = _spelling_fault(name)
        if not fault and top_level and name.lower() in OWN_COLUMNS:
            fault = f"is a column that pagelake adds itself ({', '.join(sorted(OWN_COLUMNS))}); rename it"
        if not fault and seen.setdefault(name.lower(), name) != name:
            fault = f'differs from "{seen[name.lower()]}" only in case, and Athena would fold them together'
        if fault:
            raise Problem(f'the field name "{name}" {fault}', (*path, name))


def _spelling_fault(name: str) -> str | None:
    if len(name) > _MAX_LENGTH:
        return f"is longer than {_MAX_LENGTH} characters"
    if _NAME.fullmatch(name):
        return None
    better = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    example = f', such as "{better}"' if name.isascii() and _NAME.fullmatch(better) else ""
    return f"is not one Athena can hold: start with a letter, then use letters, digits and _{example}"
