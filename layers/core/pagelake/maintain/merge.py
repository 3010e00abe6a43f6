"""Rewrites some segments as fewer, sorted ones without the extractions that lost.

The inputs stay in force until every output is committed, and a page in two segments shows once.
So a merge may stop anywhere, and may run beside writers, readers and other merges.
"""

import gc
import tempfile
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pagelake.catalog.store import read_head, read_tables
from pagelake.errors import PagelakeError
from pagelake.maintain.inventory import Inventory
from pagelake.maintain.retention import note_extracted
from pagelake.maintain.routing import route_past, route_recent
from pagelake.maintain.sources import Source, open_segments, read_slice, slices
from pagelake.ports import ObjectStore, Ports
from pagelake.tables.layout import stored_columns
from pagelake.tables.reader import FIRST, LAST, Place
from pagelake.tables.segments import (
    MERGED,
    NEW,
    PAGES,
    TABLES_PREFIX,
    Segment,
    live_segments,
    read_notes,
    retire,
    write_note,
)
from pagelake.tables.writer import SegmentWriter, arrow_schema

FILE_BYTES = 128 * 2**20
MAX_SCRATCH_BYTES = 2**30
_PLAN_PREFIX = f"{TABLES_PREFIX}_merging/"


class Plan(NamedTuple):
    run: str
    inputs: Sequence[Segment]
    cutoff: float | None = None
    """Fetches in `past` from before this time are dropped."""
    cursor: Place = FIRST
    """The URLs before this are done."""

    @property
    def key(self) -> str:
        return f"{_PLAN_PREFIX}{self.run}.json"


def unfinished_plan(objects: ObjectStore, inventory: Inventory) -> Plan | None:
    for key, note in read_notes(objects, _PLAN_PREFIX):
        if inventory.live.issuperset(note["inputs"]):
            host, url = note["cursor"]
            return Plan(note["run"], list(map(Segment, note["inputs"])), note["cutoff"], (host, url))
        objects.delete([key])
    return None


class Merge:
    def __init__(self, ports: Ports, inventory: Inventory, plan: Plan, sources: Sequence[Source]) -> None:
        self._ports, self._inventory, self._plan, self._sources = ports, inventory, plan, sources
        # Read after the listing, so it knows every column that a listed file has.
        columns = stored_columns(read_tables(ports.objects, read_head(ports)))
        if unknown := sorted({source.table for source in sources} - set(columns)):
            raise PagelakeError(f'the catalog does not know the table "{unknown[0]}": restore its schema')
        self._schemas = {table: arrow_schema(each) for table, each in columns.items()}
        self._writers: dict[str, SegmentWriter] = {}
        self._bundles: set[str] = set()

    def run(self, deadline: float) -> bool:
        """False if the deadline came first. The plan is then stored, further on by at least one slice."""
        with tempfile.TemporaryDirectory(prefix="pagelake-merge-") as folder:
            for low, high in slices(self._sources, self._plan.cursor):
                self._merge_slice(low, high, Path(folder))
                gc.collect()  # pyarrow's footers are large, and count as one object each.
                late = self._ports.now() >= deadline
                if high != LAST and (late or self._is_full()):
                    self._commit()
                    write_note(
                        self._ports.objects, self._plan.key, **self._plan._replace(cursor=high)._asdict()
                    )
                    if late:
                        return False
            self._commit()
        retire(self._ports.objects, self._plan.inputs, self._ports.now())
        self._inventory.live.difference_update(self._plan.inputs)
        self._ports.objects.delete([self._plan.key])
        return True

    def _merge_slice(self, low: Place, high: Place, folder: Path) -> None:
        pages = read_slice(self._sources, PAGES, self._schemas, low, high)
        borrowed: list[Source] = []
        if self._plan.inputs[0].tier == "recent":
            routed = route_recent(pages, partial(self._borrow, low, high, borrowed))
            new = pc.filter(pages["raw_key"], pc.ends_with(pages["_segment"], NEW))
            self._bundles.update(pc.unique(new).to_pylist())
        else:
            routed = route_past(pages, self._plan.cutoff)
        kinds, links = routed.kinds, _links(routed.pages)
        self._write(PAGES, routed.pages, kinds, folder)
        del pages, routed
        kept = links.filter(pc.is_valid(kinds)) if borrowed else None
        for table in sorted({source.table for source in [*self._sources, *borrowed]} - {PAGES}):
            parts = [read_slice(self._sources, table, self._schemas, low, high)]
            for source in borrowed:
                rows = read_slice([source], table, self._schemas, low, high)
                parts.append(rows.filter(pc.is_in(_links(rows), kept)))
                source.release()
            rows = pa.concat_tables(parts)
            self._write(table, rows, kinds.take(pc.index_in(_links(rows), links)), folder)

    def _borrow(self, low: Place, high: Place, borrowed: list[Source], urls: Sequence[str]) -> pa.Table:
        """The past of some URLs. One file at a time, since all of it would not fit in memory."""
        parts, wanted = [self._schemas[PAGES].empty_table()], pa.array(urls)
        for pages, *others in self._past:
            rows = read_slice([pages], PAGES, self._schemas, low, high)
            pages.release()
            if rows := rows.filter(pc.is_in(rows["page_url"], wanted)):
                parts.append(rows)
                borrowed += others
        return pa.concat_tables(parts)

    @cached_property
    def _past(self) -> list[list[Source]]:
        objects = self._ports.objects
        return open_segments(objects, self._inventory, live_segments(objects, ["past"]))

    def _write(self, table: str, rows: pa.Table, kinds: pa.ChunkedArray, folder: Path) -> None:
        for kind in pc.unique(kinds).drop_null().to_pylist():
            if kind not in self._writers:
                segment = Segment.new(self._plan.run, kind)
                self._writers[kind] = SegmentWriter(self._ports.objects, segment, folder)
            writer = self._writers[kind]
            part = rows.take(_order(rows, pc.equal(kinds, kind), by_day=kind != MERGED))
            name = pa.repeat(str(writer.segment), len(part))
            writer.write(table, part.set_column(part.schema.get_field_index("_segment"), "_segment", name))

    def _is_full(self) -> bool:
        sizes = [size for writer in self._writers.values() for size in writer.sizes]
        return max(sizes, default=0) >= FILE_BYTES or sum(sizes) >= MAX_SCRATCH_BYTES

    def _commit(self) -> None:
        # Months sort first: whoever sees a marked anchor can then find what it left behind.
        for kind in sorted(self._writers):
            self._inventory.add(self._writers.pop(kind).commit())
        note_extracted(self._ports, self._bundles)
        self._bundles.clear()


def _links(rows: pa.Table) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(rows["_segment"], rows["_extraction"], "/")


def _order(rows: pa.Table, wanted: pa.ChunkedArray, by_day: bool) -> pa.Array:
    """By host, so that filters on it skip row groups; and history next by day, for the same reason."""
    keys = {"host": rows["page_host"]}
    if by_day:
        keys["day"] = rows["fetched_at"].cast(pa.date32())
    keys |= {
        name: rows[name] for name in ("page_url", "fetched_at", "row_index") if name in rows.column_names
    }
    indices = pc.indices_nonzero(wanted)
    return indices.take(pc.sort_indices(pa.table(keys).take(indices), [(name, "ascending") for name in keys]))
