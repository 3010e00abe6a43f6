"""Reads a segment's files a row group at a time, by byte ranges."""

import io
import json
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from pagelake.errors import MissingObjectError
from pagelake.ports import ObjectStore
from pagelake.tables.segments import Segment
from pagelake.tables.writer import NOTES_KEY

Place = tuple[str, str]
"""A host and a URL: the order of compacted files."""
FIRST: Place = ("", "")
LAST: Place = ("\U0010ffff" * 2, "")

_WHOLE_BYTES = 2**18


class Group(NamedTuple):
    """A row group, whose rows all lie between `low` and `high`."""

    number: int
    low: Place
    high: Place
    size: int


class SegmentFile:
    def __init__(self, objects: ObjectStore, segment: Segment, table: str, size: int | None = None) -> None:
        key = segment.key(table)
        if size is None:
            stored = next(objects.list(key), None)
            if stored is None:
                raise MissingObjectError(f"the lake has no {key}")
            size = stored.size
        source = pa.BufferReader(objects.get(key)) if size <= _WHOLE_BYTES else _Ranges(objects, key, size)
        self._file = pq.ParquetFile(source, pre_buffer=size > _WHOLE_BYTES)
        self._notes = json.loads(self._file.metadata.metadata[NOTES_KEY.encode()])

    @property
    def tables(self) -> list[str]:
        """In a `pages` file: the other tables of its segment."""
        return list(self._notes["tables"])

    @cached_property
    def groups(self) -> list[Group]:
        sizes = self._notes["group_bytes"]
        return [Group(number, *self._bounds(number), size) for number, size in enumerate(sizes)]

    @property
    def earliest(self) -> float:
        """The time of its first fetch."""
        groups = map(self._file.metadata.row_group, range(self._file.num_row_groups))
        return (
            float(min(group.column(self._leaves["fetched_at"]).statistics.min_raw for group in groups)) / 1000
        )

    def read(self, columns: Sequence[str] | None = None, group: int | None = None) -> pa.Table:
        if group is None:
            return self._file.read(columns, use_threads=False)
        return self._file.read_row_group(group, columns, use_threads=False)

    def _bounds(self, number: int) -> tuple[Place, Place]:
        group = self._file.metadata.row_group(number)
        hosts, urls = (group.column(self._leaves[name]).statistics for name in ("page_host", "page_url"))
        # Parquet keeps no minimum or maximum that is very long.
        if not hosts or not hosts.has_min_max:
            return FIRST, LAST
        if not urls or not urls.has_min_max:
            return (hosts.min, ""), (hosts.max + "\0", "")
        return (hosts.min, urls.min), (hosts.max, urls.max)

    @cached_property
    def _leaves(self) -> dict[str, int]:
        # Not through `schema`, which would tie the footer into a cycle that only the collector frees.
        group = self._file.metadata.row_group(0)
        return {group.column(index).path_in_schema: index for index in range(group.num_columns)}


class _Ranges(io.RawIOBase):
    def __init__(self, objects: ObjectStore, key: str, size: int) -> None:
        self._objects, self._key, self._size = objects, key, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = self._size - self._position
        length = left if size < 0 else min(size, left)
        data = self._objects.get(self._key, self._position, length) if length > 0 else b""
        self._position += len(data)
        return data
