"""Says which hosts of a job are unhealthy, by their own figures and against earlier runs."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import groupby
from typing import NamedTuple

from pagelake.catalog.snapshots import Snapshots
from pagelake.errors import ConfigError
from pagelake.frontier.jobs import Job, load_job
from pagelake.operations import health_queries as queries
from pagelake.operations.health_trends import (
    LEAST_SIGNIFICANT,
    Change,
    Share,
    emptied,
    halved,
    jumped,
    lasting,
    pooled,
    vanished,
)
from pagelake.operations.rows import Row, query_rows, stream_rows
from pagelake.ports import Deployment
from pagelake.tables.layout import RECORDS

MEMORY = timedelta(days=30)
_LEAST_PAIRED_ROWS = 5


class HostProblem(NamedTuple):
    host: str
    schema: str | None
    field: str | None
    message: str
    """Names the schema and the field, but not the host."""


class _Table(NamedTuple):
    name: str
    fields: tuple[str, ...]
    tests: tuple[str, ...]
    """For each field, SQL that is true where it has a value."""


def check_health(deployment: Deployment, job_id: str) -> list[HostProblem]:
    hosts = query_rows(deployment, queries.outcomes(job_id))
    # Lines that are no URL have no host. They make a job unhealthy only if they are all it had.
    hosts = [host for host in hosts if host["page_host"]] or hosts
    problems = [problem for host in hosts if (problem := _outright_problem(host))]
    failing = {problem.host for problem in problems}
    comparable = (h for h in hosts if h["mapped"] and h["others"] and h["most_rows"] >= LEAST_SIGNIFICANT)
    known = [host["page_host"] for host in comparable if host["page_host"] not in failing]
    if known and (job := load_job(deployment.ports.state, job_id)):
        for table, writers in _tables(deployment, job, known).items():
            problems += _collapses(deployment, job, table, writers)
    return sorted(dict.fromkeys(problems), key=lambda problem: problem.host)


def _outright_problem(host: Row) -> HostProblem | None:
    if 2 * (host["failed"] + host["rejected"]) > host["tried"]:
        counts = " and ".join(
            f"{host[status]:,} {status}" for status in ("failed", "rejected") if host[status]
        )
        message = f"most pages gave nothing: {counts} of {host['tried']:,}"
    elif host["mapped"] and not host["with_rows"]:
        message = f"it is mapped, but no row came from {host['mapped']:,} fetched page(s)"
    else:
        return None
    return HostProblem(host["page_host"] or "", None, None, message)


def _tables(deployment: Deployment, job: Job, hosts: Sequence[str]) -> dict[_Table, list[str]]:
    """The tables that the job's pipelines write, each with its hosts."""
    from pagelake.extraction.engine import Engine

    engine = Engine(Snapshots(deployment.ports).current().config)

    @cache
    def table_of(name: str) -> _Table:
        columns = engine.schema(name).columns
        return _Table(
            name, tuple(each.name for each in columns), tuple(map(queries.column_is_filled, columns))
        )

    tables: dict[_Table, dict[str, None]] = defaultdict(dict)
    schemaless = []
    for host in hosts:
        with suppress(ConfigError):  # the job's own pipelines may name a schema that has since gone
            actions = [a for each in engine.plan(host, job.options.pipelines).pipelines for a in each.actions]
            for schema in (schema for action in actions for schema in action.extractor.schemas):
                tables[table_of(schema.name)][host] = None
            if not all(action.extractor.schemas for action in actions):
                schemaless.append(host)
    for row in (
        _rows_of(schemaless, deployment, queries.sample_records(job.id, schemaless)) if schemaless else ()
    ):
        names = tuple(json.loads(row["record"]))
        tables[_Table(RECORDS, names, tuple(map(queries.key_is_filled, names)))][row["page_host"]] = None
    return {table: list(writers) for table, writers in tables.items()}


def _collapses(
    deployment: Deployment, job: Job, table: _Table, hosts: Sequence[str]
) -> Iterator[HostProblem]:
    since = datetime.fromtimestamp(job.created_at, UTC) - MEMORY
    paired = _rows_of(hosts, deployment, queries.same_urls(job.id, hosts, since, table.name, table.tests))
    unpaired = set(hosts)
    for host, group in groupby(paired, lambda row: row["page_host"]):
        ages = list(group)
        yield from _against_same_urls(host, table, ages)
        if max(age["now_paired"] for age in ages) >= _LEAST_PAIRED_ROWS:
            unpaired.remove(host)
    if unpaired:
        sql = queries.same_sections(job.id, sorted(unpaired), since, table.name, table.tests)
        sections = _rows_of(unpaired, deployment, sql)
        for (host, _), jobs in groupby(sections, lambda row: (row["page_host"], row["folder"])):
            yield from _against_same_section(host, table, job.id, list(jobs))


def _rows_of(hosts: Iterable[str], deployment: Deployment, sql: str) -> Iterator[Row]:
    wanted = set(hosts)
    return (row for row in stream_rows(deployment, sql) if row["page_host"] in wanted)


def _against_same_urls(host: str, table: _Table, ages: Sequence[Row]) -> Iterator[HostProblem]:
    def changes(part: str, then_whole: str = "pages", now_whole: str = "pages") -> list[Change]:
        return [
            Change(Share(age[f"then_{part}"], age[then_whole]), Share(age[f"now_{part}"], age[now_whole]))
            for age in ages
        ]

    if change := lasting(changes("rows"), halved):
        fall = f"from {change.then.part:,} to {change.now.part:,} on the same {change.now.whole:,} page(s)"
        yield HostProblem(host, table.name, None, f"the row count of {table.name} fell {fall}")
    if change := lasting(changes("rejected"), jumped):
        yield HostProblem(host, None, None, f"pages with rejects rose from {change.then} to {change.now}")
    for number, field in enumerate(table.fields):
        if change := lasting(changes(f"f{number}", "then_paired", "now_paired"), emptied):
            yield _fill_problem(host, table, field, change)


def _against_same_section(
    host: str, table: _Table, job_id: str, jobs: Sequence[Row]
) -> Iterator[HostProblem]:
    """For hosts whose URLs are new each time, as on a news site or a job board."""
    ids = [job["job_id"] for job in jobs]
    if job_id not in ids:
        return
    for number, field in enumerate(table.fields):
        now, *earlier = (Share(job[f"f{number}"], job["records"]) for job in jobs[ids.index(job_id) :])
        if change := lasting([Change(then, now) for then in pooled(earlier)], vanished):
            yield _fill_problem(host, table, field, change)


def _fill_problem(host: str, table: _Table, field: str, change: Change) -> HostProblem:
    message = f"the fill rate of {table.name}.{field} fell from {change.then} to {change.now}"
    return HostProblem(host, table.name, field, message)
