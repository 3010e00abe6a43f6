"""Queues a job's failed URLs again, in that job, so that each still has one `pages` row."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import batched

from pagelake.catalog.snapshots import Snapshots
from pagelake.errors import PagelakeError
from pagelake.frontier.entry import Entry
from pagelake.frontier.jobs import Job
from pagelake.frontier.policy import Policy
from pagelake.frontier.reopen import Unretried, reopen_failed
from pagelake.frontier.work import list_work
from pagelake.operations.finishing import resend_work
from pagelake.operations.rows import stream_rows
from pagelake.operations.run import check_job_secrets
from pagelake.operations.standing import standing_of
from pagelake.ports import Deployment
from pagelake.tables.sql import literal

_BATCH = 2000


@dataclass
class Retry:
    reopened: int = 0
    left: Counter[Unretried] = field(default_factory=Counter)
    resumed: bool = False
    """The job had work left from before."""


def start_retry(deployment: Deployment, job: Job, include_gone: bool = True) -> Retry:
    """`finish_job` does the work. A 404 or 410 is asked for again unless `include_gone` is false."""
    ports = deployment.ports
    standing = standing_of(ports, job)
    if standing.state == "running" and not ports.remote:
        raise PagelakeError(f"job {job.id} is still running; retry it when it has ended")
    if standing.state == "cancelling":
        raise PagelakeError(f"job {job.id} is being cancelled; `pagelake cancel {job.id}` sees that through")
    if job.kind == "fetch" and not ports.remote:
        check_job_secrets(ports, job.options, _hosts(deployment, job))
    retry = Retry(resumed=not standing.is_over)
    resend_work(ports, job.id)
    if job.kind != "fetch":
        return retry
    policy = Policy(job, Snapshots(ports).current(fresh=True).config)
    sql = f"SELECT page_url, context FROM pages WHERE job_id = {literal(job.id)} AND status = 'failed'"
    rows = stream_rows(deployment, sql if include_gone else f"{sql} AND effect <> 'remove'")
    for batch in batched(rows, _BATCH, strict=False):
        failed = [Entry(row["page_url"], context=json.loads(row["context"]) or None) for row in batch]
        left = reopen_failed(ports, policy, failed)
        retry.left += left
        retry.reopened += len(failed) - left.total()
    return retry


def _hosts(deployment: Deployment, job: Job) -> Iterator[str]:
    """Those with URLs that wait or have failed."""
    for work in list_work(deployment.ports.state, job.id):
        if work.value["queue"] in ("fetch", "render"):
            yield work.key.partition("#")[2]
    sql = f"SELECT DISTINCT page_host FROM pages WHERE job_id = {literal(job.id)} AND status = 'failed'"
    yield from filter(None, (row["page_host"] for row in stream_rows(deployment, sql)))
