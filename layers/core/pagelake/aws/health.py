"""Checks each job's hosts once, after the job has ended, for the alarm."""

import itertools
from collections.abc import Iterator

from pagelake.frontier.jobs import has_ended, recent_jobs
from pagelake.operations.health import HostProblem, check_health
from pagelake.ports import Deployment, Item, Ports, scan_all

_WAITING = "health-waiting"
_SEEN = ("health", "seen")
_SETTLE_SECONDS = 60  # a job is stored before its first work is, and until then it looks ended


def check_ended_jobs(deployment: Deployment, deadline: float) -> Iterator[tuple[str, list[HostProblem]]]:
    """Each newly ended job's id and problems. What the deadline leaves waits for the next call."""
    ports = deployment.ports
    _note_new_jobs(ports)
    for item in scan_all(ports.state, _WAITING):
        if ports.now() > deadline:
            return
        if has_ended(ports, item.key):
            yield item.key, check_health(deployment, item.key)
            ports.state.delete_many([(_WAITING, item.key)])


def _note_new_jobs(ports: Ports) -> None:
    seen = ports.state.get(*_SEEN)
    since, until = seen.value["until"] if seen else 0, ports.now() - _SETTLE_SECONDS
    jobs = itertools.takewhile(lambda job: job.created_at > since, recent_jobs(ports.state))
    ports.state.put_many([Item(_WAITING, job.id, {}) for job in jobs if job.created_at <= until])
    ports.state.put_many([Item(*_SEEN, {"until": max(since, until)})])
