"""Takes up a job that another command started, to finish it or to cancel it."""

from collections.abc import Callable

from pagelake.frontier.jobs import Job, cancel_job
from pagelake.frontier.work import bundle_of
from pagelake.maintain.sweep import is_overdue, restore_work
from pagelake.operations.run import RUNS, Run
from pagelake.operations.standing import run_notes
from pagelake.ports import Deployment, Item, Ports


def finish_job(deployment: Deployment, job: Job, on_tick: Callable[[], None] = lambda: None) -> None:
    """Return when the job has ended."""
    ports = deployment.ports
    run = Run(deployment, job, f"finish#{job.id}")
    run.note(queued=True)
    run.work(on_tick)
    # An interrupted run's note would make the next such run "resume" this job, and fetch nothing.
    done = [note for note in run_notes(ports, job.id) if note.value["queued"]]
    ports.state.delete_many([(RUNS, note.key) for note in done])


def cancel(deployment: Deployment, job: Job) -> None:
    """`finish_job` then gives the waiting URLs their rows, with no request."""
    cancel_job(deployment.ports, job.id)
    deployment.ports.state.delete_many([(RUNS, note.key) for note in run_notes(deployment.ports, job.id)])
    resend_work(deployment.ports, job.id)


def resend_work(ports: Ports, job_id: str) -> None:
    """Spare a stack the wait for delayed messages and for its sweep. A laptop does this whenever it works."""

    def may_resend(work: Item) -> bool:
        # A bundle that is not there yet may still be on its way.
        key = bundle_of(work.key)
        return key is None or is_overdue(ports, work) or ports.objects.exists(key)

    if ports.remote:
        restore_work(ports, job_id, may_resend)
