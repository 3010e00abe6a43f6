"""Writes one segment."""

import json
import time
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from pagelake.errors import PagelakeError
from pagelake.ports import ObjectStore
from pagelake.schema.arrow import arrow_type
from pagelake.schema.columns import Column
from pagelake.tables.segments import ABANDONED_SECONDS, NEW, PAGES, File, Segment

GROUP_BYTES = 4 * 2**20
"""A row group's size in memory. Small groups let filters skip more, and bound what a merge holds."""
NOTES_KEY = "pagelake"


def arrow_schema(columns: Iterable[Column]) -> pa.Schema:
    return pa.schema([(column.name, arrow_type(column.type)) for column in columns])


class SegmentWriter:
    """Collects files in `folder`, or in memory, and stores them on `commit`."""

    def __init__(self, objects: ObjectStore, segment: Segment, folder: Path | None = None) -> None:
        self.segment = segment
        self._objects = objects
        self._folder = folder
        self._files: dict[str, _File] = {}

    @property
    def sizes(self) -> list[int]:
        return [file.sink.tell() for file in self._files.values()]

    def write(self, table: str, rows: pa.Table) -> None:
        """Add rows, which come in order of host, and always with the same columns."""
        if table not in self._files:
            path = self._folder / f"{self.segment}-{table}" if self._folder else None
            # For a batch of a few pages, starting zstd costs as much as all the rest.
            compression = "snappy" if self.segment.kind == NEW else "zstd"
            self._files[table] = _File(rows.schema, path, compression)
        self._files[table].write(rows)

    def commit(self) -> list[File]:
        began, others = time.time(), [table for table in self._files if table != PAGES]
        stored = []
        for table in [*others, PAGES]:
            key = self.segment.key(table)
            # A listing taken meanwhile can miss a table's file, so the commit itself says which there are.
            size = self._files[table].store(self._objects, key, tables=others)
            stored.append(File(key, table, self.segment, size, began))
        if time.time() - began > ABANDONED_SECONDS / 2:
            # A laptop slept in mid-commit, and upkeep may have taken the first files for abandoned.
            self._objects.delete([self.segment.key(PAGES)])
            raise PagelakeError("storing a table's files took too long; run the command again")
        return stored


class _File:
    def __init__(self, schema: pa.Schema, path: Path | None, compression: str) -> None:
        self._path = path
        self._group_bytes: list[int] = []
        self.sink = pa.OSFile(str(path), "wb") if path else pa.BufferOutputStream()
        self._writer = pq.ParquetWriter(self.sink, schema, compression=compression, store_schema=False)

    def write(self, rows: pa.Table) -> None:
        size = rows.nbytes
        if size > GROUP_BYTES and len(rows) > 1:
            # Halving, since rows can differ in size a thousandfold.
            self.write(rows.slice(0, len(rows) // 2))
            self.write(rows.slice(len(rows) // 2))
        else:
            self._writer.write_table(rows, row_group_size=len(rows))
            self._group_bytes.append(size)

    def store(self, objects: ObjectStore, key: str, **notes: object) -> int:
        self._writer.add_key_value_metadata(
            {NOTES_KEY: json.dumps({"group_bytes": self._group_bytes, **notes})}
        )
        self._writer.close()
        size: int = self.sink.tell()
        if self._path:
            self.sink.close()
            objects.put_file(key, self._path)
            self._path.unlink(missing_ok=True)
        else:
            objects.put(key, self.sink.getvalue().to_pybytes())
        return size
