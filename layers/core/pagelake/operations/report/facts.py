"""What a report shows beyond a job's status. Each query returns a bounded number of rows."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from pagelake.frontier.jobs import Job
from pagelake.operations.cost import Charge, model_charges, stack_charges
from pagelake.operations.health_queries import column_is_filled, key_is_filled
from pagelake.operations.rows import Row, filled_tables, query_rows
from pagelake.operations.show import record_of, reject_of
from pagelake.operations.status import Status, read_status
from pagelake.ports import Deployment
from pagelake.tables.layout import RECORDS, REJECTS, Table
from pagelake.tables.sql import identifier, is_in, literal

MOST_HOSTS, MOST_JOBS, MOST_REJECTS, SAMPLE_ROWS = 50, 30, 25, 6
_MOST_PLOTTED_HOSTS, _MOST_FIELDS = 4, 100
_LOOK_BACK = timedelta(days=366)


class Point(NamedTuple):
    """One job's rows in a table."""

    at: datetime
    job_id: str
    rows: int
    filled: Sequence[int]
    """By field."""


@dataclass
class TableFacts:
    name: str
    fields: list[str]
    samples: list[tuple[str, Row]]
    """Page URL and record."""
    trends: dict[str | None, list[Point]]
    """Oldest first. Under None are all of the job's hosts together, and then each unhealthy one."""


@dataclass
class Facts:
    status: Status
    tables: list[TableFacts]
    rejects: list[Row]
    """One of each of the most frequent kinds, with its `page_url` and how many are `alike`."""
    stack_charges: list[Charge]
    model_charges: list[Charge]
    on_stack: bool


def gather(deployment: Deployment, job: Job) -> Facts:
    ports, status = deployment.ports, read_status(deployment, job, MOST_HOSTS)
    unhealthy = list(dict.fromkeys(problem.host for problem in status.summary.problems))
    tables = list(_tables(deployment, job.id, unhealthy[:_MOST_PLOTTED_HOSTS] * (status.host_count > 1)))
    rejects = _rejects(deployment, job.id) if status.summary.rejects else []
    charges = stack_charges(deployment, job), list(model_charges(ports.state, job.id))
    return Facts(status, tables, rejects, *charges, ports.remote)


def _tables(deployment: Deployment, job_id: str, singled_out: Sequence[str]) -> Iterator[TableFacts]:
    for name, table in filled_tables(deployment.ports).items():
        if rows := _samples(deployment, name, job_id):
            samples = [(row["page_url"], record_of(name, table, row)) for row in rows]
            tests = dict(list(_fill_tests(name, table, rows).items())[:_MOST_FIELDS])
            since = min(row["fetched_at"] for row in rows) - _LOOK_BACK
            sql = _fill_query(name, job_id, list(tests.values()), singled_out, since)
            yield TableFacts(
                name, list(tests), samples, _trends(query_rows(deployment, sql), job_id, len(tests))
            )


def _samples(deployment: Deployment, name: str, job_id: str) -> list[Row]:
    # Ordered by what looks arbitrary but repeats, so that the rows are of different hosts and pages.
    return query_rows(
        deployment,
        f"SELECT * FROM {identifier(f'{name}_history')} WHERE job_id = {literal(job_id)}"
        f" ORDER BY row_index, reverse(page_url) LIMIT {SAMPLE_ROWS}",
    )


def _fill_tests(name: str, table: Table, samples: Sequence[Row]) -> dict[str, str]:
    if name == RECORDS:
        return {key: key_is_filled(key) for row in samples for key in json.loads(row["record"])}
    return {column.name: column_is_filled(column) for column in table.declared}


def _fill_query(name: str, job_id: str, tests: Sequence[str], hosts: Sequence[str], since: datetime) -> str:
    counts = "".join(f", count(*) FILTER (WHERE {test}) AS f{number}" for number, test in enumerate(tests))
    by_job = (
        f"SELECT CASE WHEN {is_in('page_host', hosts)} THEN page_host END AS part, job_id,"
        f" min(fetched_at) AS first_at, count(*) AS records{counts} FROM {identifier(f'{name}_history')}"
        f" WHERE fetched_at >= {literal(since)}"
        f" AND page_host IN (SELECT page_host FROM pages WHERE job_id = {literal(job_id)}) GROUP BY 1, 2"
    )
    dated = (
        "SELECT *, min(first_at) OVER (PARTITION BY job_id) AS job_at,"
        f" min(CASE WHEN job_id = {literal(job_id)} THEN first_at END) OVER () AS our_at FROM ({by_job}) AS j"
    )
    ranked = (
        "SELECT *, dense_rank()"
        f" OVER (ORDER BY job_at DESC, job_id = {literal(job_id)} DESC, job_id DESC) AS age"
        f" FROM ({dated}) AS j WHERE job_at <= our_at"
    )
    return f"SELECT * FROM ({ranked}) AS j WHERE age <= {MOST_JOBS} ORDER BY age DESC"


def _trends(rows: Sequence[Row], job_id: str, fields: int) -> dict[str | None, list[Point]]:
    totals: dict[str | None, dict[str, Point]] = defaultdict(dict, {None: {}})
    for row in rows:
        for part in {None, row["part"]}:
            sofar = totals[part].get(row["job_id"]) or Point(row["job_at"], row["job_id"], 0, [0] * fields)
            filled = [count + row[f"f{number}"] for number, count in enumerate(sofar.filled)]
            totals[part][row["job_id"]] = sofar._replace(rows=sofar.rows + row["records"], filled=filled)
    return {part: list(points.values()) for part, points in totals.items() if job_id in points}


def _rejects(deployment: Deployment, job_id: str) -> list[Row]:
    # Errors that differ only in the value that they quote are one kind.
    kind = "page_host, schema_id, kept, regexp_extract(errors[1], '^[^:]*:?[^\"''0-9]*')"
    rows = query_rows(
        deployment,
        "SELECT * FROM (SELECT page_url, schema_id, record, errors, kept,"
        f" count(*) OVER (PARTITION BY {kind}) AS alike,"
        f" row_number() OVER (PARTITION BY {kind} ORDER BY page_url, row_index) AS place"
        f" FROM {REJECTS} WHERE job_id = {literal(job_id)}) AS r"
        f" WHERE place = 1 ORDER BY alike DESC, page_url LIMIT {MOST_REJECTS}",
    )
    return [reject_of(row) | {"page_url": row["page_url"], "alike": row["alike"]} for row in rows]
