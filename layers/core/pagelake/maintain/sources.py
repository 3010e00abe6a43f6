"""Reads many segments together, a slice of the URLs at a time."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from pagelake.maintain.inventory import Inventory
from pagelake.ports import ObjectStore
from pagelake.tables.reader import LAST, Group, Place, SegmentFile
from pagelake.tables.segments import PAGES, Segment

SLICE_BYTES = 32 * 2**20
# Small files on S3 cost their latency and little else. One pool, as each new thread gets a heap of its own.
_openers = ThreadPoolExecutor(8)


class Source:
    """One file. It holds only the row groups that reach beyond the slice last read."""

    def __init__(self, objects: ObjectStore, inventory: Inventory, segment: Segment, table: str) -> None:
        listed = inventory.files[segment].get(table)
        self._open = partial(SegmentFile, objects, segment, table, listed.size if listed else None)
        file = self._open()
        self.table, self.groups = table, file.groups
        self.others = file.tables if table == PAGES else []
        # The footers of a large merge would not all fit in memory.
        self._file = file if len(self.groups) == 1 else None
        self._held: dict[int, pa.Table] = {}

    @property
    def held_bytes(self) -> int:
        """The most that it can hold between slices."""
        return max(sum(g.size for g in self.groups if g.low <= at.low <= g.high) for at in self.groups)

    def read(self, low: Place, high: Place) -> Iterator[pa.Table]:
        """The rows from `low` to before `high`. Slices are asked for in order."""
        held, self._held = self._held, {}
        for group in self.groups:
            if group.low < high and group.high >= low:
                rows = held.pop(group.number) if group.number in held else self._load(group)
                if group.high >= high:
                    self._held[group.number] = rows
                yield rows if low <= group.low and group.high < high else _between(rows, low, high)
        if all(group.high < high for group in self.groups):
            self.release()

    def release(self) -> None:
        self._file, self._held = None, {}

    def _load(self, group: Group) -> pa.Table:
        self._file = self._file or self._open()
        return self._file.read(group=group.number)


def open_segments(
    objects: ObjectStore, inventory: Inventory, segments: Sequence[Segment]
) -> list[list[Source]]:
    def sources_of(segment: Segment) -> list[Source]:
        pages = Source(objects, inventory, segment, PAGES)
        return [pages, *(Source(objects, inventory, segment, table) for table in pages.others)]

    return list(_openers.map(sources_of, segments))


def slices(sources: Sequence[Source], start: Place) -> Iterator[tuple[Place, Place]]:
    """Ranges that cover every URL from `start`, each finishing about SLICE_BYTES of row groups."""
    groups = sorted((g for source in sources for g in source.groups if g.high >= start), key=lambda g: g.low)
    unfinished: list[tuple[Place, int]] = []
    size = 0
    for group in groups:
        while unfinished and unfinished[0][0] < group.low:
            size += heapq.heappop(unfinished)[1]
        if size >= SLICE_BYTES:
            yield start, group.low
            start, size = group.low, 0
        heapq.heappush(unfinished, (group.high, group.size))
    yield start, LAST


def read_slice(
    sources: Sequence[Source], table: str, schemas: Mapping[str, pa.Schema], low: Place, high: Place
) -> pa.Table:
    """One table's rows, with today's columns."""
    schema = schemas[table]
    parts = (rows for source in sources if source.table == table for rows in source.read(low, high))
    # In one piece, since `take` would otherwise join the pieces anew each time.
    return pa.concat_tables(
        [schema.empty_table(), *(_conformed(rows, schema) for rows in parts)]
    ).combine_chunks()


def _conformed(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    if rows.schema == schema:
        return rows
    # A cast matches a struct's fields by name, and fills in those that are missing.
    present = set(rows.column_names)
    columns = [
        rows[f.name].cast(f.type) if f.name in present else pa.nulls(len(rows), f.type) for f in schema
    ]
    return pa.table(columns, schema)


def _between(rows: pa.Table, low: Place, high: Place) -> pa.Table:
    return rows.filter(pc.and_not(_from(rows, low), _from(rows, high)))


def _from(rows: pa.Table, place: Place) -> pa.ChunkedArray:
    host, url = place
    in_host = pc.and_(pc.equal(rows["page_host"], host), pc.greater_equal(rows["page_url"], url))
    return pc.or_(pc.greater(rows["page_host"], host), in_host)
