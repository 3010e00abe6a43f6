"""How far a job has come. What is read and returned is bounded, however many hosts it has."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

from pagelake.frontier.frontier import count_waiting
from pagelake.frontier.jobs import Job, recent_jobs
from pagelake.frontier.tally import read_tally
from pagelake.frontier.work import list_work
from pagelake.operations.rows import query_rows
from pagelake.operations.standing import Standing, standing_of
from pagelake.operations.summary import Summary, summarise
from pagelake.ports import Deployment, Ports
from pagelake.tables.sql import is_in, literal

STATUSES = ("ok", "rejected", "skipped", "failed")
MOST_COUNTED = 2000
"""Open work, and each host's waiting URLs, are counted this far: past it a count means "at least"."""
_MOST_NAMED_HOSTS = 200


@dataclass
class HostProgress:
    host: str
    ok: int = 0
    rejected: int = 0
    skipped: int = 0
    failed: int = 0
    rows: int = 0
    waiting: int = 0


@dataclass
class Status:
    job: Job
    standing: Standing
    summary: Summary
    hosts: list[HostProgress]
    """Unhealthy ones first, then those with URLs waiting, then by failures and by size."""
    host_count: int
    """Of the hosts that have a `pages` row."""
    waiting: int
    """URLs not yet fetched. After a crash it is an estimate."""
    open_work: Counter[str]
    """By queue."""

    @property
    def exit_code(self) -> int:
        return self.summary.exit_code if self.standing.is_over else 1


def read_status(deployment: Deployment, job: Job, most_hosts: int, only_host: str | None = None) -> Status:
    ports = deployment.ports
    standing, summary = standing_of(ports, job), summarise(deployment, job.id)
    summary.ended = standing.is_over
    work = list(islice(list_work(ports.state, job.id), MOST_COUNTED))
    busy = [item.key.partition("#")[2] for item in work if item.value["queue"] in ("fetch", "render")]
    named = list(dict.fromkeys([*(problem.host for problem in summary.problems), *busy]))
    if only_host:
        named, most_hosts = [only_host], 1
    hosts, count = _hosts(deployment, job.id, named[: min(most_hosts, _MOST_NAMED_HOSTS)], most_hosts)
    for host in () if standing.is_over else hosts:
        host.waiting = min(count_waiting(ports.state, job.id, host.host, MOST_COUNTED), MOST_COUNTED)
    tally = read_tally(ports.state, job.id)
    waiting = max(tally["queued"] - tally["done"], sum(host.waiting for host in hosts))
    queues = Counter(item.value["queue"] for item in work)
    return Status(job, standing, summary, hosts, count, 0 if standing.is_over else waiting, queues)


def latest_jobs(ports: Ports, count: int) -> list[tuple[Job, Standing]]:
    return [(job, standing_of(ports, job)) for job in islice(recent_jobs(ports.state), count)]


def _hosts(
    deployment: Deployment, job_id: str, first: list[str], most: int
) -> tuple[list[HostProgress], int]:
    counts = ", ".join(f"count(*) FILTER (WHERE status = '{status}') AS {status}" for status in STATUSES)
    sql = (
        f"SELECT * FROM (SELECT page_host, {counts}, count(*) AS pages, count(*) OVER () AS hosts,"
        " CAST(coalesce(sum(row_count), 0) AS bigint) AS records"
        f" FROM pages WHERE job_id = {literal(job_id)} GROUP BY page_host) AS h"
        f" ORDER BY CASE WHEN {is_in('page_host', first)} THEN 0 ELSE 1 END, failed + rejected DESC,"
        f" pages DESC, page_host LIMIT {most}"
    )
    rows, hosts = query_rows(deployment, sql), {host: HostProgress(host) for host in first}
    for row in rows:
        by_status = {status: row[status] for status in STATUSES}
        hosts[row["page_host"]] = HostProgress(row["page_host"], **by_status, rows=row["records"])
    return list(hosts.values())[:most], rows[0]["hosts"] if rows else 0
