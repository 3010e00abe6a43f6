"""Stores imported pages in bundles like the fetch stage's, so that any number of workers can extract them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from pagelake.fetch.archive import BUNDLE_BYTES, BUNDLE_CAPTURES, store_bundle
from pagelake.frontier.jobs import Job, load_job, new_job, new_job_id, reopen_job
from pagelake.operations.importing.register import Admission
from pagelake.operations.importing.sources import Arrival
from pagelake.operations.run import RUNS, Run
from pagelake.ports import Deployment, Ports


@dataclass
class Import:
    job_id: str
    """It is stored only if there is something new."""
    jobs: dict[str, Job] = field(default_factory=dict)
    """All that have any of the pages, earlier imports too. Each must be finished."""
    stored: int = 0
    known: int = 0
    cancelled: bool = False


def store_arrivals(
    deployment: Deployment,
    arrivals: Iterable[Arrival],
    name: str | None = None,
    on_batch: Callable[[int], object] = lambda count: None,
) -> Import:
    ports = deployment.ports
    result = Import(new_job_id(ports.now()))
    for batch in _batches(arrivals):
        admission = Admission(ports.state, result.job_id, batch)
        for job_id in sorted(admission.earlier_jobs | {each.job_id for each in admission.captures}):
            if job_id not in result.jobs:
                result.jobs[job_id] = _job(ports, job_id, name)
        for capture in admission.captures:
            capture.job_name = result.jobs[capture.job_id].name
        if admission.captures:
            store_bundle(ports, admission.captures)
            admission.confirm()
        result.stored += len(admission.captures)
        result.known += len(batch) - len(admission.captures)
        on_batch(len(batch))
        if own := load_job(ports.state, result.job_id):
            if own.cancelled:
                result.cancelled = True
                return result
            Run(deployment, own, _request(own.id)).note(queued=False)
    for job_id in result.jobs:
        # A stack may have caught up between two bundles, and called the job ended.
        reopen_job(ports, job_id)
    ports.state.delete_many([(RUNS, _request(job_id)) for job_id in result.jobs])
    return result


def _job(ports: Ports, job_id: str, name: str | None) -> Job:
    if first := load_job(ports.state, job_id.partition(".")[0]):
        # A job for further fetches is listed just before its import's own, which stays the latest.
        ports = replace(ports, now=lambda: first.created_at - 0.001)
    return new_job(ports, "import", name, job_id=job_id)


def _request(job_id: str) -> str:
    return f"import#{job_id}"


def _batches(arrivals: Iterable[Arrival]) -> Iterator[list[Arrival]]:
    batch: list[Arrival] = []
    size = 0
    for arrival in arrivals:
        batch.append(arrival)
        size += len(arrival.capture.body)
        if size >= BUNDLE_BYTES or len(batch) >= BUNDLE_CAPTURES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
