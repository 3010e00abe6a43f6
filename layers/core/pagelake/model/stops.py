"""Tells the command that watches a stack why a job's model steps have stopped."""

from pagelake.frontier.work import list_work
from pagelake.model.errands import ERRAND_WORK
from pagelake.model.errors import ModelStoppedError
from pagelake.ports import Item, Ports, State

_STOPS = "model-stops"
_KEEP_SECONDS = 30 * 86400


def note_stop(ports: Ports, job_id: str, reason: str) -> None:
    ports.state.put_many([Item(_STOPS, job_id, {"reason": reason}, expires=ports.now() + _KEEP_SECONDS)])


def raise_if_stopped(state: State, job_id: str) -> None:
    if stop := state.get(_STOPS, job_id):
        raise ModelStoppedError(stop.value["reason"])


def resume(ports: Ports, job_id: str) -> None:
    """Try a stopped job's errands now, without waiting for the queue to deliver them again."""
    if ports.state.get(_STOPS, job_id):
        ports.state.delete_many([(_STOPS, job_id)])
        if bodies := [work.value["body"] for work in list_work(ports.state, job_id, ERRAND_WORK)]:
            ports.queues.send("model", bodies)
