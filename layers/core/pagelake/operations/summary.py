"""What became of a job, from its `pages` rows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from pagelake.frontier.jobs import has_ended, load_job
from pagelake.model.usage import usage_lines
from pagelake.operations.health import HostProblem, check_health
from pagelake.ports import Deployment
from pagelake.tables.sql import literal

MOST_REASONS = 12
MOST_UNMAPPED = 5

# Reasons that differ only in a URL, a quoted value or a line number are one kind.
REASON_KIND = "regexp_extract(reason, '^(?:HTTP [0-9]+|[^\"''(0-9/])*')"


class Reason(NamedTuple):
    status: str
    pages: int
    reason: str
    example: str
    """One of the URLs."""


@dataclass
class Summary:
    job_id: str
    ended: bool
    pages: Counter[str] = field(default_factory=Counter)
    """By status."""
    rows: int = 0
    rejects: int = 0
    rendered: int = 0
    reasons: list[Reason] = field(default_factory=list)
    """The most frequent ones."""
    other_reasons: int = 0
    """Pages whose reason is not among those."""
    unmapped: list[str] = field(default_factory=list)
    """The first few hosts that had no file, and so gave `documents`."""
    unmapped_count: int = 0
    notes: list[str] = field(default_factory=list)
    model_usage: list[str] = field(default_factory=list)
    problems: list[HostProblem] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        return 0 if self.ended and not self.problems else 1


def summarise(deployment: Deployment, job_id: str) -> Summary:
    job = load_job(deployment.ports.state, job_id)
    summary = Summary(job_id, has_ended(deployment.ports, job_id), notes=job.notes if job else [])
    for row in deployment.query(_query(job_id)).read_all().to_pylist():
        if row["part"] == "status":
            summary.pages[row["name"]] = row["pages"]
            summary.rows += row["a"]
            summary.rejects += row["b"]
            summary.rendered += row["c"]
        elif row["part"] == "reason":
            summary.reasons.append(Reason(row["name"], row["pages"], row["reason"], row["example"]))
            summary.other_reasons = row["a"] - sum(each.pages for each in summary.reasons)
        else:
            summary.unmapped.append(row["name"])
            summary.unmapped_count = row["a"]
    summary.reasons.sort(key=lambda each: (each.status == "skipped", -each.pages, each.reason))
    summary.unmapped.sort()
    summary.model_usage = usage_lines(deployment.ports.state, job_id)
    summary.problems = check_health(deployment, job_id)
    return summary


def _query(job_id: str) -> str:
    nothing = "CAST(NULL AS VARCHAR)"
    return f"""
        WITH job AS (
            SELECT page_url, page_host, status, reason, mapped, rendered, row_count, reject_count
            FROM pages WHERE job_id = {literal(job_id)}
        )
        SELECT 'status' AS part, status AS name, count(*) AS pages, {nothing} AS reason, {nothing} AS example,
            CAST(coalesce(sum(row_count), 0) AS BIGINT) AS a,
            CAST(coalesce(sum(reject_count), 0) AS BIGINT) AS b,
            count(*) FILTER (WHERE rendered) AS c
        FROM job GROUP BY status
        UNION ALL (
            SELECT 'reason', status, count(*), min_by(reason, page_url), min(page_url),
                CAST(sum(count(*)) OVER () AS BIGINT), 0, 0
            FROM job WHERE reason IS NOT NULL GROUP BY status, {REASON_KIND}
            ORDER BY status = 'skipped', count(*) DESC LIMIT {MOST_REASONS}
        )
        UNION ALL (
            SELECT 'unmapped', page_host, count(*), {nothing}, {nothing}, count(*) OVER (), 0, 0
            FROM job WHERE NOT mapped AND status = 'ok' GROUP BY page_host
            ORDER BY page_host LIMIT {MOST_UNMAPPED}
        )"""
