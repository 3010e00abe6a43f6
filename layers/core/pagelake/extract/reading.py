"""Streams a task's captures from where it left off."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from typing import NamedTuple

from pagelake.errors import MissingObjectError
from pagelake.extract.tasks import Progress, Span, Task
from pagelake.ports import ObjectStore
from pagelake.raw.capture import Address, Capture
from pagelake.raw.reader import read_bundle
from pagelake.tables.reader import SegmentFile
from pagelake.tables.segments import PAGES, Segment


class Found(NamedTuple):
    span: int
    number: int
    address: Address
    capture: Capture


def spans_of(objects: ObjectStore, task: Task) -> tuple[Span, ...]:
    if not task.segment:
        return task.spans
    offsets: dict[str, list[int]] = defaultdict(list)
    # If it has been compacted and deleted, the message is hours late, and its pages wait for a reprocess.
    with suppress(MissingObjectError):
        for row in (
            SegmentFile(objects, Segment(task.segment), PAGES).read(["raw_key", "raw_offset"]).to_pylist()
        ):
            offsets[row["raw_key"]].append(row["raw_offset"])
    return tuple(Span.covering(key, min(found), max(found)) for key, found in sorted(offsets.items()))


def read_spans(objects: ObjectStore, spans: Sequence[Span], progress: Progress) -> Iterator[Found]:
    offset, count = progress.offset, progress.count
    for index in range(progress.span, len(spans)):
        # Retention may have deleted the bundle since the message was sent.
        with suppress(MissingObjectError):
            for number, found in enumerate(_resume(objects, spans[index], offset, count), count):
                yield Found(index, number, *found)
        offset = count = 0


def _resume(objects: ObjectStore, span: Span, offset: int, count: int) -> Iterator[tuple[Address, Capture]]:
    if offset:
        for address, capture in _read(objects, span._replace(start=offset)):
            if address.offset < 0:
                break  # Records that share a gzip member are numbered from the start of the file.
            yield address, capture
            count += 1
        else:
            return
    yield from islice(_read(objects, span), count, None)


def _read(objects: ObjectStore, span: Span) -> Iterator[tuple[Address, Capture]]:
    with closing(objects.open(span.key, span.start)) as stream:
        for address, capture in read_bundle(stream, span.key, span.start):
            if span.stop is not None and address.offset >= span.stop:
                return
            yield address, capture
