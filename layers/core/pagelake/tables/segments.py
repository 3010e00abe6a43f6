"""How table files are named and found.

A segment is one `pages` file and one file for each table that its pages have rows in, all under one name.
It is written once, its `pages` file last, and never changed. Views join rows to `pages` within a segment,
so a segment exists exactly when that file does, and a page stored in two segments still shows once.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from pagelake.errors import MissingObjectError, PagelakeError
from pagelake.ports import ObjectStore

FORMAT = 1
TABLES_PREFIX = "tables/"
RETIRED_PREFIX = f"{TABLES_PREFIX}_retired/"
PAGES = "pages"
ABANDONED_SECONDS = 86400
"""The age at which a file whose segment was never committed is deleted."""

Tier = Literal["recent", "past"]
TIERS: tuple[Tier, ...] = ("recent", "past")

NEW = "new"
"""The kind of a segment as the extract stage wrote it."""
MERGED = "merged"
"""The kind of a compacted segment in `recent`. In `past`, the kind is the month of its fetches."""

_KEY = re.compile(rf"{TABLES_PREFIX}([^/]+)/(?:recent|past)/([0-9a-f]{{20}}-[0-9a-f]+-\w+)\.v(\d+)\.parquet")


class NewerFormatError(PagelakeError):
    def __init__(self, what: str, version: int) -> None:
        super().__init__(
            f"{what} has format {version}, and this pagelake reads format {FORMAT}: upgrade pagelake"
        )


class Segment(str):
    """A name, `<run>-<part>-<kind>`. Names sort by age, and the parts of a run cover separate URLs."""

    __slots__ = ()

    @classmethod
    def new(cls, run: str, kind: str) -> Segment:
        return cls(f"{run}-{os.urandom(4).hex()}-{kind}")

    @property
    def run(self) -> str:
        return self.partition("-")[0]

    @property
    def began(self) -> float:
        return int(self[:12], 16) / 1000

    @property
    def kind(self) -> str:
        return self.rpartition("-")[2]

    @property
    def tier(self) -> Tier:
        return "recent" if self.kind in (NEW, MERGED) else "past"

    def key(self, table: str) -> str:
        return f"{prefix_of(table, self.tier)}{self}.v{FORMAT}.parquet"


class File(NamedTuple):
    key: str
    table: str
    segment: Segment
    size: int
    modified: float


class Retirement(NamedTuple):
    """Segments whose content is all in newer ones. They stay a while for queries already reading them."""

    key: str
    since: float
    segments: list[Segment]
    withdrawn: bool
    """Their `pages` files went at `since`, and the rest is still to go."""


def prefix_of(table: str, tier: Tier) -> str:
    return f"{TABLES_PREFIX}{table}/{tier}/"


def run_floor(now: float) -> str:
    """Text that sorts after the runs begun before `now`, and before all others."""
    return f"{int(now * 1000):012x}"


def new_run(now: float) -> str:
    return run_floor(now) + os.urandom(4).hex()


def list_files(objects: ObjectStore, prefix: str = TABLES_PREFIX, after: str = "") -> Iterator[File]:
    for stored in objects.list(prefix, after):
        if match := _KEY.fullmatch(stored.key):
            if int(match[3]) > FORMAT:
                raise NewerFormatError(stored.key, int(match[3]))
            yield File(stored.key, match[1], Segment(match[2]), stored.size, stored.modified)


def write_note(objects: ObjectStore, key: str, **content: object) -> None:
    objects.put(key, json.dumps({"format": FORMAT, **content}).encode())


def read_notes(objects: ObjectStore, prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for stored in objects.list(prefix):
        try:
            note = json.loads(objects.get(stored.key))
        except MissingObjectError:
            continue  # It has just been dealt with.
        if (version := note.pop("format")) > FORMAT:
            raise NewerFormatError(stored.key, version)
        yield stored.key, note


def retire(objects: ObjectStore, segments: Sequence[Segment], now: float, withdrawn: bool = False) -> None:
    key = f"{RETIRED_PREFIX}{new_run(now)}.json"
    write_note(objects, key, since=now, segments=segments, withdrawn=withdrawn)


def retirements(objects: ObjectStore) -> Iterator[Retirement]:
    for key, note in read_notes(objects, RETIRED_PREFIX):
        yield Retirement(key, note["since"], list(map(Segment, note["segments"])), note["withdrawn"])


def live_segments(objects: ObjectStore, tiers: Sequence[Tier] = TIERS) -> list[Segment]:
    """Committed segments that no others have replaced."""
    # In this order: a retirement is written after the segments that take over, so they will be listed.
    retired = {segment for note in retirements(objects) for segment in note.segments}
    files = (file for tier in tiers for file in list_files(objects, prefix_of(PAGES, tier)))
    return [file.segment for file in files if file.segment not in retired]
