"""The scheduled work. The event's `task` says which."""

import time
from collections.abc import Callable

from pagelake.aws.health import check_ended_jobs, note_ended
from pagelake.aws.lambdas import Context, Event, Function, deadline
from pagelake.aws.stack import Stack
from pagelake.catalog.snapshots import Snapshots
from pagelake.maintain.schedule import start_due_jobs
from pagelake.maintain.sweep import sweep
from pagelake.maintain.upkeep import upkeep

# Each is done before its schedule fires again.
SWEEP_SECONDS = 45
HEALTH_SECONDS = 200

function = Function("maintain")
stack = Stack()
snapshots = Snapshots(stack.ports)


def tick(_: float) -> None:
    started = start_due_jobs(stack.ports, snapshots.current().config.settings.jobs)
    function.count("ScheduledJobs", len(started))
    verdict = stack.uploads.verdict()
    function.count("ConfigRefused", int(verdict is not None and verdict.outcome != "accepted"))
    # No upload announces a new stack or an upgrade.
    if not (verdict and verdict.settles(stack.uploads.listing())):
        stack.uploads.wake_catalog()
    sweep(stack.ports, time.time() + SWEEP_SECONDS, lambda job: note_ended(stack.ports.state, job))


def health(until: float) -> None:
    function.count("UnhealthyHosts", 0)
    for job_id, problems in check_ended_jobs(stack, min(until, time.time() + HEALTH_SECONDS)):
        function.count("EndedJobs", 1)
        function.count("UnhealthyHosts", len({problem.host for problem in problems}))
        for problem in problems:
            function.logger.warning(f"{problem.host} is unhealthy: {problem.message}", job_id=job_id)


def compact(until: float) -> None:
    function.count("TableFiles", upkeep(stack.ports, until).files_after)


TASKS: dict[str, Callable[[float], None]] = {"tick": tick, "health": health, "upkeep": compact}


@function.handler
def handler(event: Event, context: Context) -> None:
    TASKS[event["task"]](deadline(context, spare_seconds=60))
