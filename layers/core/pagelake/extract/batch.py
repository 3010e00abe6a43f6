"""Turns extracted pages into one segment."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from pagelake.extraction.outcome import Extraction
from pagelake.ports import Ports
from pagelake.raw.capture import Address, Capture
from pagelake.schema.arrow import to_arrow
from pagelake.schema.columns import Column
from pagelake.tables.layout import (
    FIXED_TABLES,
    LINK_COLUMNS,
    RECORDS,
    REJECTS,
    ROW_COLUMNS,
    Effect,
    stored_columns,
)
from pagelake.tables.segments import NEW, PAGES, Segment, new_run
from pagelake.tables.writer import SegmentWriter, arrow_schema
from pagelake.urls import host_of

MAX_WEIGHT = 128 * 2**20
"""Bytes of pages in a batch. Rows are seldom larger than their page, so this bounds the memory."""
MAX_REASON_LENGTH = 2000
_ROW_WEIGHT = 2048
_PAGE_SCHEMA = arrow_schema(stored_columns({})[PAGES])
_ROW_SCHEMA = arrow_schema(ROW_COLUMNS + LINK_COLUMNS)
_UNSTORABLE = (pa.ArrowException, ValueError, TypeError, OverflowError)


class _Entry(NamedTuple):
    page: dict[str, Any]
    """The capture's part of the `pages` row."""
    extraction: Extraction


class Batch:
    def __init__(self, generation: int, columns_of: Callable[[str], tuple[Column, ...]]) -> None:
        self._generation = generation
        self._columns_of = columns_of
        self._entries: list[_Entry] = []
        self._weight = 0

    @property
    def is_full(self) -> bool:
        return self._weight >= MAX_WEIGHT

    @property
    def tally(self) -> Counter[str]:
        counts = Counter[str](entry.extraction.status for entry in self._entries)
        return counts + Counter(rows=sum(len(entry.extraction.rows) for entry in self._entries))

    def add(self, capture: Capture, address: Address, extraction: Extraction) -> None:
        self._entries.append(_Entry(_capture_columns(capture, address), extraction))
        self._weight += len(capture.body) + _ROW_WEIGHT * (1 + len(extraction.rows) + len(extraction.rejects))

    def commit(self, ports: Ports) -> None:
        if not self._entries:
            return
        segment = Segment.new(new_run(ports.now()), NEW)
        self._entries.sort(key=lambda entry: (entry.page["page_host"], entry.page["page_url"]))
        try:
            tables = self._tables(self._entries, segment)
        except _UNSTORABLE:
            self._entries = [self._storable(entry, segment) for entry in self._entries]
            tables = self._tables(self._entries, segment)
        writer = SegmentWriter(ports.objects, segment)
        for name, rows in tables.items():
            writer.write(name, rows)
        writer.commit()

    def _storable(self, entry: _Entry, segment: Segment) -> _Entry:
        try:
            self._tables([entry], segment)
        except _UNSTORABLE as error:
            return _Entry(entry.page, Extraction("failed", f"its rows cannot be stored: {error}"))
        return entry

    def _tables(self, entries: list[_Entry], segment: Segment) -> dict[str, pa.Table]:
        pages: list[dict[str, Any]] = []
        records: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
        owners: dict[str, list[tuple[dict[str, Any], int]]] = defaultdict(list)
        for number, (captured, extraction) in enumerate(entries):
            page = captured | _outcome_columns(captured, extraction)
            page.update(generation=self._generation, _segment=segment, _extraction=f"{segment.run}.{number}")
            pages.append(page)
            counts: dict[str, int] = defaultdict(int)
            for table, record in _records(extraction):
                records[table].append(record)
                owners[table].append((page, counts[table]))
                counts[table] += 1
        tables = {name: self._table(name, records[name], owners[name]) for name in records}
        return {PAGES: pa.Table.from_pylist(pages, _PAGE_SCHEMA), **tables}

    def _table(
        self, name: str, records: list[Mapping[str, Any]], owners: list[tuple[dict[str, Any], int]]
    ) -> pa.Table:
        columns = FIXED_TABLES[name].columns if name in FIXED_TABLES else self._columns_of(name)
        arrays = dict(zip([column.name for column in columns], to_arrow(columns, records), strict=True))
        for field in _ROW_SCHEMA:
            key = field.name
            values = (
                [index for _, index in owners] if key == "row_index" else [page[key] for page, _ in owners]
            )
            arrays[key] = pa.array(values, field.type)
        return pa.table(arrays)


def _records(extraction: Extraction) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for row in extraction.rows:
        if row.schema:
            yield row.schema, row.record
        else:
            yield RECORDS, {"extractor": row.extractor, "record": row.record}
    for each in extraction.rejects:
        shown = {"schema_id": each.schema, "record": each.record, "errors": each.errors, "kept": each.kept}
        yield REJECTS, shown | {"_identity": each.identity}


def _capture_columns(capture: Capture, address: Address) -> dict[str, Any]:
    url = _text(capture.url)
    return {
        "page_url": url,
        "page_host": host_of(url),
        "job_id": capture.job_id,
        "job_name": capture.job_name and _text(capture.job_name),
        "http_status": capture.http_status,
        "final_url": capture.final_url and _text(capture.final_url),
        "content_type": _text(capture.headers.get("content-type", "")) or None,
        "not_modified": capture.not_modified,
        "rendered": capture.rendered,
        "render_error": capture.render_error and _text(capture.render_error),
        "fetched_at": round(capture.fetched_at * 1000),
        "depth": capture.depth,
        "effect": "remove" if capture.gone else "none",
        "labels": [_text(label) for label in capture.labels],
        "context": _text(json.dumps(capture.context, ensure_ascii=False)) if capture.context else "{}",
        "raw_key": address.key,
        "raw_offset": address.offset,
        "raw_length": address.length,
        "_answered": capture.outcome == "fetched" or capture.gone,
        "_anchor": False,
    }


def _outcome_columns(captured: Mapping[str, Any], extraction: Extraction) -> dict[str, Any]:
    effect: Effect = captured["effect"]
    if captured["_answered"] and extraction.status in ("ok", "skipped"):
        effect = "replace" if extraction.status == "ok" else "remove"
    spared = {name or RECORDS for name in [*extraction.unrecognised, *(r.schema for r in extraction.rejects)]}
    if spared:
        spared -= {row.schema or RECORDS for row in extraction.rows}
    unrendered = captured["render_error"] and f"not rendered: {captured['render_error']}"
    return {
        "status": extraction.status,
        "reason": _text("; ".join(filter(None, [extraction.reason, unrendered])))[:MAX_REASON_LENGTH] or None,
        "mapped": extraction.mapped,
        "row_count": len(extraction.rows),
        "reject_count": len(extraction.rejects),
        "effect": effect,
        "_spared": f",{','.join(sorted(spared))}," if spared and effect == "replace" else None,
    }


def _text(text: str) -> str:
    """Parquet holds UTF-8, which has no lone surrogates."""
    return text if text.isascii() else text.encode(errors="replace").decode()
