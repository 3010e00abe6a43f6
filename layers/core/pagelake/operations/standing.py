"""Whether a job is over, and if it is not, whether anyone is working on it."""

from itertools import islice
from typing import Literal, NamedTuple

from pagelake.frontier.jobs import Job, has_ended
from pagelake.frontier.work import list_work
from pagelake.model.errors import ModelStoppedError
from pagelake.model.stops import raise_if_stopped
from pagelake.operations.run import RUNS
from pagelake.ports import Item, Ports, scan_all

_OWNERS_SAMPLED = 1000
_SILENT_SECONDS = 300


class Standing(NamedTuple):
    state: Literal["running", "interrupted", "stopped", "cancelling", "cancelled", "finished"]
    advice: str | None = None
    """What the user can do about it."""

    @property
    def is_over(self) -> bool:
        return self.state in ("cancelled", "finished")


def standing_of(ports: Ports, job: Job) -> Standing:
    notes = run_notes(ports, job.id)
    # A command that died while it queued its URLs may have left no open work, and yet is not done.
    half_queued = any(not note.value["queued"] for note in notes)
    if has_ended(ports, job.id) and (job.cancelled or not half_queued):
        return Standing("cancelled" if job.cancelled else "finished")
    owners = {
        item.value["owner"] for item in (*notes, *islice(list_work(ports.state, job.id), _OWNERS_SAMPLED))
    }
    attended = ports.remote or any(ports.is_alive(owner) for owner in owners - {ports.owner})
    if job.cancelled:
        advice = f"`pagelake cancel {job.id}` gives its waiting URLs their rows"
        return Standing("cancelling", None if attended else advice)
    if (ports.remote or not attended) and (reason := _model_stop(ports, job.id)):
        return Standing("stopped", f"{reason}; then `pagelake retry {job.id}` resumes it")
    # A stack does the work by itself, but only the command can finish queueing it.
    abandoned = half_queued and all(ports.now() - note.value["at"] > _SILENT_SECONDS for note in notes)
    if attended and not (ports.remote and abandoned):
        return Standing("running")
    how = "the command that started it" if half_queued else f"`pagelake retry {job.id}`"
    return Standing("interrupted", f"{how} resumes it, and `pagelake cancel {job.id}` ends it")


def run_notes(ports: Ports, job_id: str) -> list[Item]:
    """One for each command that began work on the job and has not seen it end."""
    return [note for note in scan_all(ports.state, RUNS) if note.value["job"] == job_id]


def _model_stop(ports: Ports, job_id: str) -> str | None:
    try:
        raise_if_stopped(ports.state, job_id)
    except ModelStoppedError as error:
        return str(error)
    return None
