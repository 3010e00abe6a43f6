"""List prices, and a rough estimate of what a job costs at them."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pagelake.catalog.snapshots import Snapshots
from pagelake.frontier.jobs import Job
from pagelake.frontier.policy import Policy
from pagelake.model.usage import read_usage
from pagelake.operations.rows import query_rows
from pagelake.ports import Deployment, State
from pagelake.tables.sql import literal

PRICES = {
    "Lambda GB-seconds": 16.67,
    "Lambda requests": 0.20,
    "DynamoDB write units": 0.625,
    "DynamoDB read units": 0.125,
    "S3 PUT and LIST": 5.0,
    "S3 GET and HEAD": 0.40,
    "SQS requests": 0.40,
}
"""Dollars per million, in us-east-1."""
MODEL_PRICES = {
    "claude-sonnet-5-6": (2.0, 10.0),
    "claude-sonnet-5-5": (2.0, 10.0),
    "claude-sonnet-5": (2.0, 10.0),
    "claude-opus-5-5": (4.0, 20.0),
    "claude-opus-5": (5.0, 25.0),
    "claude-haiku-5-5": (0.1, 0.5),  # its lowest rate; very long prompts cost more
    "claude-haiku-4-5": (1.0, 5.0),
}
"""Dollars per million tokens in and out, on Anthropic's own API."""

# Per page and per host, from what benchmarks/aws_calls.py counts.
_WRITES, _READS = (5, 5), (3, 11)
# Assumed: the times depend on the sites.
_HOSTS_AT_ONCE, _LEAST_PAGE_SECONDS, _EXTRACT_GB_SECONDS, _RENDER_GB_SECONDS = 50, 0.1, 0.02, 4.0
_CALLS_PER_BUNDLE = {"S3 PUT and LIST": 4, "S3 GET and HEAD": 2, "SQS requests": 10, "Lambda requests": 2}


class Charge(NamedTuple):
    item: str
    amount: float
    dollars: float | None
    """None if the price is not known."""


def stack_charges(deployment: Deployment, job: Job) -> list[Charge]:
    """What a stack bills for the job's requests and time, or would. Storage and queries are left out."""
    [size] = query_rows(
        deployment,
        "SELECT count(*) AS hosts, CAST(sum(n) AS bigint) AS pages, CAST(sum(drawn) AS bigint) AS drawn,"
        " max(n) AS most, max_by(page_host, n) AS largest, (SELECT count(DISTINCT raw_key) FROM pages"
        f" WHERE job_id = {literal(job.id)}) AS bundles"
        " FROM (SELECT page_host, count(*) AS n, count(*) FILTER (WHERE rendered) AS drawn FROM pages"
        f" WHERE job_id = {literal(job.id)} GROUP BY page_host) AS h",
    )
    if not (pages := size["pages"]):
        return []
    units = {unit: float(calls * size["bundles"]) for unit, calls in _CALLS_PER_BUNDLE.items()}
    time, writes, reads = pages * _EXTRACT_GB_SECONDS, pages, pages
    if job.kind == "fetch":
        policy = Policy(job, Snapshots(deployment.ports).current().config)
        pause = max(policy.fetch(size["largest"]).interval, _LEAST_PAGE_SECONDS)
        # A worker of 1 GB waits out one host's pauses, and those of its other hosts meanwhile.
        time += pause * max(size["most"], pages / _HOSTS_AT_ONCE) + size["drawn"] * _RENDER_GB_SECONDS
        writes, reads = (page * pages + host * size["hosts"] for page, host in (_WRITES, _READS))
    units |= {"Lambda GB-seconds": time, "DynamoDB write units": writes, "DynamoDB read units": reads}
    return [Charge(unit, units[unit], units[unit] * price / 1e6) for unit, price in PRICES.items()]


def model_charges(state: State, job_id: str) -> Iterator[Charge]:
    tokens: Counter[tuple[str, int]] = Counter()
    for row in read_usage(state, job_id):
        tokens.update({(row["model"], 0): row["input_tokens"], (row["model"], 1): row["output_tokens"]})
    for (model, side), count in sorted(tokens.items()):
        prices = MODEL_PRICES.get(re.sub(r"-\d{8}$", "", model))
        yield Charge(f"{model}, tokens {('in', 'out')[side]}", count, prices and count * prices[side] / 1e6)
