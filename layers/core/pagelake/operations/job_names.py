"""Finds the job that a user means: by id, by name, by the start of an id, or else the latest."""

from collections.abc import Callable
from datetime import UTC
from itertools import islice

from pagelake.errors import UsageError
from pagelake.frontier.jobs import Job, has_ended, load_job, recent_jobs
from pagelake.operations.rows import query_rows
from pagelake.ports import Deployment
from pagelake.tables.sql import literal

_RECENT = 100
"""Each costs a read. Older jobs are found through their `pages` rows."""
_MOST_LISTED = 5


class NoJobError(UsageError):
    def __init__(self) -> None:
        super().__init__("there is no job yet: `pagelake run` or `pagelake import` starts one")


def find_job(deployment: Deployment, text: str | None = None) -> Job:
    """A name stands for the latest job that has it."""
    if text is None:
        return _latest(deployment, lambda job: True)
    state, text = deployment.ports.state, text.strip()
    if not text:
        raise UsageError("the job's name is empty")
    if job := load_job(state, text):
        return job
    matches = {}
    for job in islice(recent_jobs(state), _RECENT):
        if job.name == text:
            return job
        if job.id.startswith(text):
            matches[job.id] = job
    wanted = literal(text)
    exact = f"job_id = {wanted} OR job_name = {wanted}"
    if found := _from_pages(deployment, exact):
        return found[0]
    matches |= {job.id: job for job in _from_pages(deployment, f"strpos(job_id, {wanted}) = 1")}
    if len(matches) == 1:
        return matches.popitem()[1]
    if matches:
        raise UsageError(
            f'"{text}" starts several jobs\' ids, such as {", ".join(list(matches)[:_MOST_LISTED])}'
        )
    raise UsageError(f'no job has the id or name "{text}"; `pagelake status` lists the recent ones')


def find_job_with_pages(deployment: Deployment, text: str | None = None) -> Job:
    """As `find_job`, but the latest is never a finished reprocess, whose rows belong to other jobs."""
    if text is not None:
        return find_job(deployment, text)
    return _latest(deployment, lambda job: job.kind != "reprocess" or not has_ended(deployment.ports, job.id))


def _latest(deployment: Deployment, suits: Callable[[Job], bool]) -> Job:
    if job := next(filter(suits, recent_jobs(deployment.ports.state)), None):
        return job
    if found := _from_pages(deployment, "TRUE"):
        return found[0]
    raise NoJobError


def _from_pages(deployment: Deployment, condition: str) -> list[Job]:
    """Newest first. A file put under raw/, or a lake rebuilt from there, has jobs that were never stored."""
    sql = (
        "SELECT job_id, max(job_name) AS job_name, min(fetched_at) AS began FROM pages"
        f" WHERE {condition} GROUP BY job_id ORDER BY began DESC LIMIT {_MOST_LISTED}"
    )
    return [
        load_job(deployment.ports.state, row["job_id"])
        or Job(row["job_id"], "import", row["began"].replace(tzinfo=UTC).timestamp(), row["job_name"])
        for row in query_rows(deployment, sql)
    ]
