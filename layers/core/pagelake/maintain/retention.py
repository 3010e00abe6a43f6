"""What retention may delete. It takes only from `past`, and only bundles that `recent` no longer uses."""

import time
from collections.abc import Collection

from pagelake.maintain.inventory import Inventory, Run
from pagelake.ports import Ports
from pagelake.raw.capture import RAW_PREFIX
from pagelake.tables.reader import SegmentFile
from pagelake.tables.segments import (
    MERGED,
    PAGES,
    TABLES_PREFIX,
    Segment,
    new_run,
    read_notes,
    write_note,
)

DAY = 86400
_EXTRACTED_PREFIX = f"{TABLES_PREFIX}_extracted/"


def cutoff_of(days: int | None, now: float) -> float | None:
    """A midnight, so that a month's files are rewritten once a day at most."""
    return None if days is None else (now // DAY - days) * DAY


def expired_runs(ports: Ports, inventory: Inventory, cutoff: float) -> list[Run]:
    """The runs with fetches from before `cutoff`, in the earliest month that has any."""
    last = time.strftime("%Y%m", time.gmtime(max(cutoff, 0)))
    for month, runs in sorted(inventory.runs().items()):
        if month != MERGED and int(month) <= int(last):
            files = ((run, _pages(ports, inventory, segment)) for run in runs for segment in run.segments)
            if expired := {run.segments[0]: run for run, file in files if file.earliest < cutoff}:
                return list(expired.values())
    return []


def note_extracted(ports: Ports, keys: Collection[str]) -> None:
    """Record that these bundles reached the tables. No other is ever deleted, however old."""
    if keys:
        write_note(ports.objects, f"{_EXTRACTED_PREFIX}{new_run(ports.now())}.json", bundles=sorted(keys))


def expire_bundles(ports: Ports, cutoff: float) -> int:
    """Delete the bundles stored before `cutoff` whose pages have all been superseded, and count them."""
    notes = dict(read_notes(ports.objects, _EXTRACTED_PREFIX))
    inventory = Inventory(ports.objects)  # After the notes, so that it has what they speak of.
    extracted = {key for note in notes.values() for key in note["bundles"]}
    stored = {each.key: each.modified for each in ports.objects.list(RAW_PREFIX) if each.key in extracted}
    expired = {key for key, modified in stored.items() if modified < cutoff}
    for segment in inventory.live:
        if expired and segment.tier == "recent":
            expired.difference_update(
                _pages(ports, inventory, segment).read(["raw_key"])[0].unique().to_pylist()
            )
    ports.objects.delete(sorted(expired))
    note_extracted(ports, stored.keys() - expired)
    ports.objects.delete(list(notes))
    return len(expired)


def _pages(ports: Ports, inventory: Inventory, segment: Segment) -> SegmentFile:
    return SegmentFile(ports.objects, segment, PAGES, inventory.files[segment][PAGES].size)
