"""Extracts stored pages again under the configuration in force. No site is asked for anything."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice, pairwise
from typing import NamedTuple

from pagelake.catalog.publish import advance
from pagelake.extract.tasks import Selection, Span, Task, is_own_bundle, tally_of
from pagelake.frontier.jobs import Job, new_job
from pagelake.frontier.work import close_work, list_work, open_work, send_work
from pagelake.operations.rows import stream_rows
from pagelake.ports import Deployment, Item, Ports, StoredObject
from pagelake.raw.capture import RAW_PREFIX
from pagelake.tables.segments import PAGES, TIERS, prefix_of
from pagelake.tables.sql import is_in, literal

TASK_BYTES = 4 * 2**20
"""Of stored pages: enough to make a task's own cost small, and little enough to share among workers."""
MAX_TASK_SPANS = 200
_SPLIT_FROM_BYTES = 8 * TASK_BYTES
_WORK = "reprocess#{:08}"
_PARTLY_REBUILT = ("reprocess", "partly-rebuilt")
_RECORD_STARTS = (b"\x1f\x8b\x08", b"WARC/")


class Reprocessing(NamedTuple):
    job: Job
    generation: int
    tasks: int


def start_reprocess(deployment: Deployment, only: Selection | None = None) -> Reprocessing:
    """Queue the work as a job for `deployment.work` to drive. With no selection, all of raw/ is read."""
    ports, only = deployment.ports, only or Selection()
    generation, job, count = advance(ports), new_job(ports, "reprocess"), 0
    is_indexed = only != Selection() and _pages_know_raw(ports)
    parts = _selected(deployment, only) if is_indexed else _everything(deployment)
    tasks = (Task(spans, _WORK.format(n), (job.id,), only) for n, spans in enumerate(_packed(parts)))
    # Workers may be quicker than the listing, and the job must not look finished meanwhile.
    open_work(ports, job.id, "extract", {"planning": Task((), "planning", (job.id,)).body()})
    while messages := {task.work: task.body() for task in islice(tasks, 100)}:
        send_work(ports, job.id, "extract", messages)
        count += len(messages)
    if only == Selection():
        ports.state.delete_many([_PARTLY_REBUILT])
    close_work(ports, job.id, ["planning"])
    return Reprocessing(job, generation, count)


def outcomes(deployment: Deployment, started: Reprocessing) -> Counter[str]:
    """The stored pages that were extracted, by status, and under "rows" their rows."""
    return tally_of(deployment.ports, started.job.id, map(_WORK.format, range(started.tasks)))


def tasks_done(deployment: Deployment, started: Reprocessing) -> int:
    """Roughly, from one read: tasks are numbered, and finish about in order."""
    first = next(list_work(deployment.ports.state, started.job.id, _WORK.partition("{")[0]), None)
    return int(first.key.partition("#")[2]) if first else started.tasks


def _pages_know_raw(ports: Ports) -> bool:
    """Not once the tables have been found empty, until all of raw/ has been read again."""
    if not any(next(ports.objects.list(prefix_of(PAGES, tier)), None) for tier in TIERS):
        ports.state.put_many([Item(*_PARTLY_REBUILT, {})])
    return ports.state.get(*_PARTLY_REBUILT) is None


def _everything(deployment: Deployment) -> Iterator[tuple[Span, int]]:
    for stored in deployment.ports.objects.list(RAW_PREFIX):
        yield from _split(deployment, stored)


def _selected(deployment: Deployment, only: Selection) -> Iterator[tuple[Span, int]]:
    sql = (
        "SELECT raw_key, min(raw_offset) AS low, max(raw_offset) AS high FROM pages"
        f" WHERE {' AND '.join(_conditions(only))} GROUP BY raw_key ORDER BY raw_key"
    )
    for row in stream_rows(deployment, sql):
        key = row["raw_key"]
        if is_own_bundle(key):
            yield Span.covering(key, row["low"], row["high"]), row["high"] - row["low"]
        elif (stored := next(deployment.ports.objects.list(key), None)) and stored.key == key:
            yield from _split(deployment, stored)


def _conditions(only: Selection) -> Iterator[str]:
    if only.sites:
        yield is_in("page_host", [prefix + site for site in only.sites for prefix in ("", "www.")])
    if only.jobs:
        yield f"({is_in('job_id', only.jobs)} OR {is_in('job_name', only.jobs)})"
    for operator, moment in ((">=", only.since), ("<", only.until)):
        if moment is not None:
            yield f"fetched_at {operator} {literal(datetime.fromtimestamp(moment, UTC))}"


def _split(deployment: Deployment, stored: StoredObject) -> Iterator[tuple[Span, int]]:
    """A large file in parts, cut where the tables know that a record begins."""
    cuts: list[int] = []
    if stored.size > _SPLIT_FROM_BYTES:
        sql = (
            f"SELECT min(raw_offset) AS cut FROM pages WHERE raw_key = {literal(stored.key)}"
            f" GROUP BY floor(raw_offset / {float(max(TASK_BYTES, stored.size // 1000))}) ORDER BY 1"
        )
        known = [row["cut"] for row in stream_rows(deployment, sql)]
        # The file may have been replaced since, or have records that share a gzip member.
        if all(0 <= cut < stored.size and _begins_record(deployment, stored.key, cut) for cut in known):
            cuts = known[1:]
    for start, stop in pairwise([0, *cuts, stored.size]):
        yield Span(stored.key, start, stop if stop < stored.size else None), stop - start


def _begins_record(deployment: Deployment, key: str, offset: int) -> bool:
    return deployment.ports.objects.get(key, offset, 5).startswith(_RECORD_STARTS)


def _packed(parts: Iterable[tuple[Span, int]]) -> Iterator[tuple[Span, ...]]:
    spans: list[Span] = []
    total = 0
    for span, size in parts:
        spans.append(span)
        total += size
        if total >= TASK_BYTES or len(spans) == MAX_TASK_SPANS:
            yield tuple(spans)
            spans, total = [], 0
    if spans:
        yield tuple(spans)
