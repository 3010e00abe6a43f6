"""Calls and tokens, counted in the state store and published as the table `model_usage`."""

import json
from collections.abc import Iterable
from typing import Any

from pagelake.extraction.asking.questions import Reply, digest
from pagelake.frontier.jobs import KEEP_JOB_SECONDS
from pagelake.ports import Ports, State, scan_all, update
from pagelake.tables.layout import USAGE_COUNTS, USAGE_PREFIX


def count_call(ports: Ports, job_id: str, host: str, purpose: str, reply: Reply) -> None:
    names = {"job_id": job_id, "page_host": host, "purpose": purpose, "model": reply.model}
    added = dict(zip(USAGE_COUNTS, (1, reply.input_tokens, reply.output_tokens), strict=True))

    def add(row: dict[str, Any]) -> dict[str, Any]:
        return names | {name: row.get(name, 0) + count for name, count in added.items()}

    key = f"{host}#{purpose}#{reply.model}"
    update(ports.state, _partition(job_id), key, add, ports.now() + KEEP_JOB_SECONDS)


def read_usage(state: State, job_id: str, host: str | None = None) -> list[dict[str, Any]]:
    return [item.value for item in scan_all(state, _partition(job_id), "" if host is None else f"{host}#")]


def publish_usage(ports: Ports, job_id: str, hosts: Iterable[str]) -> None:
    """Files hold running totals and the view takes the highest, so neither repeats nor order matter."""
    rows = [row for host in sorted(hosts) for row in read_usage(ports.state, job_id, host)]
    if rows:
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        ports.objects.put(f"{USAGE_PREFIX}{digest(rows)}.v1.json", lines.encode())


def usage_lines(state: State, job_id: str) -> list[str]:
    """For people: a line for each purpose and model."""
    totals: dict[tuple[str, str], list[int]] = {}
    for row in read_usage(state, job_id):
        total = totals.setdefault((row["purpose"], row["model"]), [0, 0, 0])
        total[:] = [before + row[name] for before, name in zip(total, USAGE_COUNTS, strict=True)]
    return [
        f"{purpose}: {calls:,} call{'s' * (calls != 1)} to {model}, {taken:,} tokens in and {given:,} out"
        for (purpose, model), (calls, taken, given) in sorted(totals.items())
    ]


def _partition(job_id: str) -> str:
    return f"model-usage#{job_id}"
