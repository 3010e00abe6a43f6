"""Gives a new configuration to the pages that were extracted while it was on its way."""

from pagelake.extract.tasks import Task
from pagelake.ports import Ports
from pagelake.tables.segments import NEW, PAGES, list_files, prefix_of, run_floor

CLOCK_SLACK_SECONDS = 2
"""S3 rounds an upload's time to the second, and a worker's clock is another."""


def redo_since(ports: Ports, since: float, generation: int) -> None:
    """The generation must be in force: a worker that commits after this listing notices it by itself."""
    prefix = prefix_of(PAGES, "recent")
    for file in list_files(ports.objects, prefix, prefix + run_floor(since - CLOCK_SLACK_SECONDS)):
        if file.segment.kind == NEW:
            task = Task((), f"redo#{generation}#{file.segment}", segment=file.segment)
            ports.queues.send("extract", [task.body()])
