"""Jobs: one for each message, run, schedule tick, import or reprocess."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pagelake.config.job_options import JobOptions as JobOptions
from pagelake.frontier.work import has_open_work
from pagelake.ports import Item, Ports, State, scan_all

JobKind = Literal["fetch", "reprocess", "import"]

KEEP_JOB_SECONDS = 400 * 86400
_JOBS = "jobs"
_NEWEST_FIRST = "jobs-by-time"


@dataclass(slots=True)
class Job:
    id: str
    kind: JobKind
    created_at: float
    name: str | None = None
    options: JobOptions = field(default_factory=JobOptions)
    cancelled: bool = False
    ended_at: float | None = None
    """When it was first seen to have ended. `has_ended` is the truth."""
    notes: list[str] = field(default_factory=list)
    """What the user should be told, such as a title row that was passed over."""


def new_job_id(now: float) -> str:
    return f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime(now))}-{os.urandom(4).hex()}"


def new_job(
    ports: Ports,
    kind: JobKind,
    name: str | None = None,
    options: JobOptions | None = None,
    job_id: str | None = None,
) -> Job:
    """Store a job. If `job_id` is taken, as on a redelivery, the stored job is returned."""
    now = ports.now()
    job = Job(job_id or new_job_id(now), kind, now, name, options or JobOptions())
    if not ports.state.replace(_item(job), None):
        job = load_job(ports.state, job.id) or job
    key = f"{10**17 - round(job.created_at * 10**6):017}#{job.id}"
    ports.state.put_many([Item(_NEWEST_FIRST, key, {"id": job.id}, expires=now + KEEP_JOB_SECONDS)])
    return job


def load_job(state: State, job_id: str) -> Job | None:
    item = state.get(_JOBS, job_id)
    return _job(item) if item else None


def recent_jobs(state: State) -> Iterator[Job]:
    """Newest first."""
    for item in scan_all(state, _NEWEST_FIRST):
        if job := load_job(state, item.value["id"]):
            yield job


def open_jobs(state: State, after: str = "") -> Iterator[Job]:
    """Jobs not yet marked as ended, in order of id."""
    while items := state.scan_due(_JOBS, after, 200):
        yield from map(_job, items)
        after = items[-1].key


def has_ended(ports: Ports, job_id: str) -> bool:
    # A scan is no snapshot: work handed from one host to another could slip past a single one.
    return not has_open_work(ports.state, job_id) and not has_open_work(ports.state, job_id)


def cancel_job(ports: Ports, job_id: str) -> None:
    """Nothing more is requested; URLs still waiting end as `skipped`."""
    _change(ports.state, job_id, lambda job: {"cancelled": True})


def mark_ended(ports: Ports, job_id: str) -> None:
    """Unless it has work again. Whoever gives it some must call `reopen_job` after opening that work."""
    ended = {"ended_at": ports.now()}
    _change(ports.state, job_id, lambda job: None if has_open_work(ports.state, job_id) else ended)


def reopen_job(ports: Ports, job_id: str) -> None:
    _change(ports.state, job_id, lambda job: {"ended_at": None, "cancelled": False})


def add_note(ports: Ports, job_id: str, note: str) -> None:
    def noted(job: Job) -> dict[str, Any] | None:
        return {"notes": [*job.notes, note]} if note not in job.notes and len(job.notes) < 20 else None

    _change(ports.state, job_id, noted)


def _change(state: State, job_id: str, changes_to: Callable[[Job], dict[str, Any] | None]) -> None:
    while (stored := state.get(_JOBS, job_id)) and (changes := changes_to(job := _job(stored))):
        if state.replace(_item(replace(job, **changes)), stored.version):
            return


def _item(job: Job) -> Item:
    value = {name: getattr(job, name) for name in Job.__dataclass_fields__}
    value["options"] = job.options.model_dump(mode="json", exclude_defaults=True)
    if job.ended_at is None:
        return Item(_JOBS, job.id, value, due=job.id)
    return Item(_JOBS, job.id, value, expires=job.ended_at + KEEP_JOB_SECONDS)


def _job(item: Item) -> Job:
    return Job(**{**item.value, "options": JobOptions.model_validate(item.value["options"])})
