"""The SQL behind the health checks. Each text runs on DuckDB and on Athena."""

import json
from collections.abc import Sequence
from datetime import datetime

from pagelake.schema.columns import Column, ListOf
from pagelake.tables.sql import identifier, is_in, literal

REMEMBERED_FETCHES = 10
"""A URL's latest fetches are compared however old they are, so that a monthly job has a past too."""

MOST_LISTED_HOSTS = 300
"""Athena takes 256 KB of SQL."""

_EXTRACTED = "status IN ('ok', 'rejected')"
_SECTION = "coalesce(regexp_extract(page_url, '^https?://[^/]+/([^/?]*)/[^?]', 1), '')"


def outcomes(job_id: str) -> str:
    """Per host of the job: how its pages ended, whether other jobs had it, and a bound on their rows."""
    ours = f"job_id = {literal(job_id)}"
    counts = {
        "failed": "status = 'failed'",
        "rejected": "status = 'rejected'",
        "tried": "status <> 'skipped'",
        "mapped": "mapped AND status <> 'failed' AND http_status BETWEEN 200 AND 299",
    }
    columns = ", ".join(f"count(*) FILTER (WHERE {ours} AND {test}) AS {n}" for n, test in counts.items())
    return (
        f"SELECT page_host, {columns}, count(*) FILTER (WHERE {ours} AND row_count > 0) AS with_rows,"
        f" count(*) FILTER (WHERE NOT {ours} AND {_EXTRACTED}) AS others,"
        f" count(*) FILTER (WHERE {ours}) * greatest(max(row_count), 1) AS most_rows"
        f" FROM pages GROUP BY page_host HAVING bool_or({ours}) ORDER BY page_host"
    )


def column_is_filled(column: Column) -> str:
    name = identifier(column.name)
    if isinstance(column.type, ListOf):
        # The engines share no name for a list's length.
        return f"{name} <> ARRAY[]"
    return f"{name} IS NOT NULL"


def key_is_filled(name: str) -> str:
    """For `records`. The two engines' JSON functions disagree about null, so the text is searched."""
    key = json.dumps(name, ensure_ascii=False)
    text = f"replace(record, {literal(key + ': ')}, {literal(key + ':')})"
    found, null, empty = (f"strpos({text}, {literal(f'{key}:{value}')})" for value in ("", "null", "[]"))
    return f"{found} NOT IN (0, {null}, {empty})"


def sample_records(job_id: str, hosts: Sequence[str]) -> str:
    return (
        "SELECT page_host, max(record) AS record FROM records_history"
        f" WHERE job_id = {literal(job_id)} AND {_among(job_id, hosts)} GROUP BY page_host"
    )


def same_urls(job_id: str, hosts: Sequence[str], since: datetime, table: str, tests: Sequence[str]) -> str:
    """Per host and `age`: totals for the job's URLs, beside those of their age-th earlier fetch."""
    both = "t.job_id IS NOT NULL AND n.job_id IS NOT NULL"
    totals = ["count(*) AS pages"]
    for when, side in (("then", "t"), ("now", "n")):
        summed = {
            "rejected": f"CASE WHEN {when}_rejects > 0 THEN 1 ELSE 0 END",
            "rows": f"{side}.records",
            "paired": f"CASE WHEN {both} THEN {side}.records END",
            **{f"f{n}": f"CASE WHEN {both} THEN {side}.f{n} END" for n in range(len(tests))},
        }
        totals += [f"CAST(coalesce(sum({v}), 0) AS bigint) AS {when}_{name}" for name, v in summed.items()]
    same_url = "{0}.page_host = p.page_host AND {0}.page_url = p.page_url AND {0}.job_id = {1}"
    return (
        f"WITH fetches AS (SELECT page_host, page_url, job_id, fetched_at, reject_count FROM pages"
        f" WHERE {_among(job_id, hosts)} AND {_EXTRACTED}),"
        " pairs AS (SELECT n.page_host, n.page_url, t.job_id, t.fetched_at, t.reject_count AS then_rejects,"
        " n.reject_count AS now_rejects,"
        " row_number() OVER (PARTITION BY n.page_host, n.page_url ORDER BY t.fetched_at DESC) AS age"
        " FROM fetches AS n JOIN fetches AS t ON n.page_host = t.page_host AND n.page_url = t.page_url"
        f" WHERE n.job_id = {literal(job_id)} AND t.fetched_at < n.fetched_at),"
        f" filled AS (SELECT page_host, page_url, job_id, {_fills(tests)} {_history(table, job_id, hosts)}"
        " GROUP BY page_host, page_url, job_id)"
        f" SELECT p.page_host, age, {', '.join(totals)} FROM pairs AS p"
        f" LEFT JOIN filled AS t ON {same_url.format('t', 'p.job_id')}"
        f" LEFT JOIN filled AS n ON {same_url.format('n', literal(job_id))}"
        f" WHERE age <= {REMEMBERED_FETCHES} OR p.fetched_at >= {literal(since)}"
        " GROUP BY p.page_host, age ORDER BY p.page_host, age"
    )


def same_sections(
    job_id: str, hosts: Sequence[str], since: datetime, table: str, tests: Sequence[str]
) -> str:
    """Per host, first folder of the path, and job, newest first: how many rows fill each field."""
    return (
        f"SELECT page_host, {_SECTION} AS folder, job_id, {_fills(tests)} {_history(table, job_id, hosts)}"
        f" AND fetched_at >= {literal(since)} GROUP BY 1, 2, 3 ORDER BY 1, 2, min(fetched_at) DESC"
    )


def _fills(tests: Sequence[str]) -> str:
    counts = (f"count(*) FILTER (WHERE {test}) AS f{number}" for number, test in enumerate(tests))
    return ", ".join(["count(*) AS records", *counts])


def _history(table: str, job_id: str, hosts: Sequence[str]) -> str:
    return f"FROM {identifier(f'{table}_history')} WHERE {_among(job_id, hosts)}"


def _among(job_id: str, hosts: Sequence[str]) -> str:
    """Too many hosts to list stand for all of the job's, so the caller must pass over any others."""
    if len(hosts) <= MOST_LISTED_HOSTS:
        return is_in("page_host", hosts)
    return f"page_host IN (SELECT page_host FROM pages WHERE job_id = {literal(job_id)})"
