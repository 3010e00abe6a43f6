"""Checks each job's hosts after it has ended, for the alarm. Queries are slow, so the sweep only notes it."""

from collections.abc import Iterator

from pagelake.frontier.jobs import Job
from pagelake.operations.health import HostProblem, check_health
from pagelake.ports import Deployment, Item, State, scan_all

_WAITING = "health-waiting"


def note_ended(state: State, job: Job) -> None:
    state.put_many([Item(_WAITING, job.id, {})])


def check_ended_jobs(deployment: Deployment, deadline: float) -> Iterator[tuple[str, list[HostProblem]]]:
    """Each noted job's id and problems. What the deadline leaves waits for the next call."""
    state = deployment.ports.state
    for item in scan_all(state, _WAITING):
        if deployment.ports.now() > deadline:
            return
        # First, or a job whose query passes the scan limit would be paid for again and block the rest.
        # Such a failure sets off the function's own alarm.
        if state.delete_if(_WAITING, item.key, item.version):
            yield item.key, check_health(deployment, item.key)
