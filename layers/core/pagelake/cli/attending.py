"""What the commands that name a job, or see one to its end, have in common."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pagelake.catalog.store import read_head
from pagelake.cli.progress import new_bar, progress, say
from pagelake.frontier.jobs import Job
from pagelake.frontier.work import list_work
from pagelake.operations.finishing import finish_job
from pagelake.ports import Deployment


def add_job_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "job", metavar="JOB", nargs="?", help="an id, the start of one, or a name (default: the latest job)"
    )


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number above 0')
    return int(text)


def publish_if_given(deployment: Deployment, args: argparse.Namespace) -> None:
    """Run from the wrong folder, publishing would turn every mapped page into a plain document."""
    if args.stack or deployment.read_config() or not read_head(deployment.ports).generation:
        deployment.publish_config()
    else:
        say(f"There is no configuration in {args.config}; the lake's last one applies.")


def attend(deployment: Deployment, job: Job) -> None:
    with (progress if job.kind == "fetch" else _batch_progress)(deployment, job.id) as on_tick:
        finish_job(deployment, job, on_tick)


@contextmanager
def _batch_progress(deployment: Deployment, job_id: str) -> Iterator[Callable[[], None]]:
    """Only fetching counts pages, so other jobs show their open work."""

    def left() -> int:
        return sum(1 for _ in list_work(deployment.ports.state, job_id))

    total = left()
    with new_bar(desc="Extracting", unit=" batches", total=total) as bar:

        def tick() -> None:
            if not bar.disable:
                bar.update(max(total - left() - bar.n, 0))

        yield tick
