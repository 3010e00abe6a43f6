"""What is in force, as stored: a small head in the state, which names immutable objects."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from pagelake.ports import Item, ObjectStore, Ports
from pagelake.schema.columns import Column, ColumnType, ListOf, Struct
from pagelake.tables.layout import Table
from pagelake.tables.segments import FORMAT, NewerFormatError

CATALOG_PREFIX = "catalog/"
_GENERATIONS = f"{CATALOG_PREFIX}generations/"
_HEAD = ("catalog", "head")


class Head(NamedTuple):
    generation: int = 0
    config_key: str = ""
    tables_key: str = ""
    source: str = ""
    """A digest of the files that were checked, and of the installation that checked them."""
    redo_since: float | None = None
    """Set until the pages extracted since then have been queued again."""
    version: str | None = None


def read_head(ports: Ports) -> Head:
    if item := ports.state.get(*_HEAD):
        return _head(item.value, item.version)
    # A lake that was copied without its state keeps its tables, and its generations must not start again.
    last = max((stored.key for stored in ports.objects.list(_GENERATIONS)), default=None)
    return _head(json.loads(ports.objects.get(last)), None) if last else Head()


def replace_head(ports: Ports, head: Head) -> Head | None:
    """Store `head` unless another has replaced the one that it was made from."""
    value = {"format": FORMAT, **head._asdict()}
    del value["version"]
    ports.objects.put(f"{_GENERATIONS}{head.generation:010d}.json", json.dumps(value).encode())
    item = Item(*_HEAD, value)
    return head._replace(version=item.version) if ports.state.replace(item, head.version) else None


def content_key(kind: str, data: bytes) -> str:
    return f"{CATALOG_PREFIX}{kind}/{hashlib.sha256(data).hexdigest()}.json"


def read_tables(objects: ObjectStore, head: Head) -> dict[str, Table]:
    """Every table that was ever published, with every column it ever had."""
    stored = json.loads(objects.get(head.tables_key)) if head.tables_key else {}
    return {
        name: Table(_columns(columns), tuple(key), tuple(compared), _columns(declared))
        for name, (columns, key, compared, declared) in stored.items()
    }


def dump_tables(tables: Mapping[str, Table]) -> bytes:
    stored = {
        name: [_dump_type(Struct(columns)), key, compared, _dump_type(Struct(declared))]
        for name, (columns, key, compared, declared) in sorted(tables.items())
    }
    return json.dumps(stored).encode()


def _head(value: dict[str, Any], version: str | None) -> Head:
    if value["format"] > FORMAT:
        raise NewerFormatError("the lake's catalog", value["format"])
    return Head(**{name: each for name, each in value.items() if name != "format"}, version=version)


def _dump_type(type: ColumnType) -> object:
    if isinstance(type, Struct):
        return {field.name: _dump_type(field.type) for field in type.fields}
    return [_dump_type(type.item)] if isinstance(type, ListOf) else type


def _columns(stored: dict[str, Any]) -> tuple[Column, ...]:
    return tuple(Column(name, _load_type(type)) for name, type in stored.items())


def _load_type(stored: Any) -> ColumnType:
    if isinstance(stored, dict):
        return Struct(_columns(stored))
    return ListOf(_load_type(stored[0])) if isinstance(stored, list) else stored
