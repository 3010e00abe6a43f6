"""State in one SQLite file, shared by the threads and processes that use a lake."""

import json
import os
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from pagelake.errors import PagelakeError
from pagelake.ports import Item, Key

FORMAT_VERSION = 1

_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS items (
    partition TEXT, key TEXT, value BLOB, due TEXT, expires REAL, version TEXT, PRIMARY KEY (partition, key)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS items_due ON items (partition, due) WHERE due IS NOT NULL;
CREATE INDEX IF NOT EXISTS items_expires ON items (expires) WHERE expires IS NOT NULL;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_PUT = "INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?)"
_CREATE = "INSERT OR IGNORE INTO items VALUES (?, ?, ?, ?, ?, ?)"
_DELETE = "DELETE FROM items WHERE partition = ? AND key = ?"
_LAST_CHARACTER = "\U0010ffff"


class SqliteState:
    def __init__(self, path: Path | str) -> None:
        self._path = path
        self._lock = threading.Lock()
        with self._errors():
            self._db = sqlite3.connect(path, timeout=120, isolation_level=None, check_same_thread=False)
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise PagelakeError(f"{path} has format version {version}: upgrade pagelake to use this lake")
            # A power cut may lose the last commits but never their order, which costs only a refetch.
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            # Keys are hashes, so a long list writes all over the file.
            self._db.executescript("PRAGMA cache_size = -32000; PRAGMA wal_autocheckpoint = 16000")
            if not version:
                self._db.executescript(_TABLES)

    def get(self, partition: str, key: str) -> Item | None:
        found = self._select("partition = ? AND key = ?", partition, key)
        return found[0] if found else None

    def get_many(self, keys: Iterable[Key]) -> dict[Key, Item]:
        by_partition = defaultdict(list)
        for partition, key in keys:
            by_partition[partition].append(key)
        condition = "partition = ? AND key IN (SELECT value FROM json_each(?))"
        return {
            (partition, item.key): item
            for partition, wanted in by_partition.items()
            for item in self._select(condition, partition, json.dumps(wanted))
        }

    def scan(self, partition: str, prefix: str = "", after: str = "", limit: int = 1000) -> list[Item]:
        condition = (
            f"partition = ? AND key {'>' if after >= prefix else '>='} ? AND key < ? ORDER BY key LIMIT ?"
        )
        return self._select(condition, partition, max(prefix, after), prefix + _LAST_CHARACTER, limit)

    def scan_due(self, partition: str, after: str = "", limit: int = 1000) -> list[Item]:
        return self._select("partition = ? AND due > ? ORDER BY due LIMIT ?", partition, after, limit)

    def put_many(self, items: Sequence[Item]) -> None:
        if items:
            with self._transaction() as db:
                db.executemany(_PUT, _rows(items))

    def create_many(self, items: Sequence[Item]) -> list[Item]:
        if not items:
            return []
        with self._transaction() as db:
            rows = zip(items, _rows(items), strict=True)
            return [item for item, row in rows if db.execute(_CREATE, row).rowcount]

    def replace(self, item: Item, version: str | None) -> bool:
        with self._transaction() as db:
            query = "SELECT version FROM items WHERE partition = ? AND key = ?"
            (stored,) = db.execute(query, (item.partition, item.key)).fetchone() or (None,)
            if stored != version:
                return False
            db.executemany(_PUT, _rows([item]))
            return True

    def delete_many(self, keys: Sequence[Key]) -> None:
        if keys:
            with self._transaction() as db:
                db.executemany(_DELETE, keys)

    def delete_if(self, partition: str, key: str, version: str) -> bool:
        with self._transaction() as db:
            return bool(db.execute(f"{_DELETE} AND version = ?", (partition, key, version)).rowcount)

    def drop_expired(self, now: float, spared_jobs: Sequence[str] = ()) -> None:
        """A job's items are in partitions that bear its id."""
        spared = "SELECT 1 FROM json_each(?) WHERE instr(items.partition, json_each.value)"
        with self._transaction() as db:
            db.execute(
                f"DELETE FROM items WHERE expires < ? AND NOT EXISTS ({spared})",
                (now, json.dumps(spared_jobs)),
            )

    def _select(self, condition: str, *values: object) -> list[Item]:
        with self._lock, self._errors():
            rows = self._db.execute(f"SELECT * FROM items WHERE {condition}", values).fetchall()
        return [Item(row[0], row[1], orjson.loads(row[2]), *row[3:]) for row in rows]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._errors(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield self._db

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise PagelakeError(f"{self._path}: {error}") from error


def _rows(items: Sequence[Item]) -> list[tuple[Any, ...]]:
    version = os.urandom(8).hex()
    for item in items:
        item.version = version
    return [
        (item.partition, item.key, orjson.dumps(item.value), item.due, item.expires, version)
        for item in items
    ]
