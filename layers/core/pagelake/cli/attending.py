"""What the commands that name a job, or see one to its end, have in common."""

import argparse

from pagelake.catalog.store import read_head
from pagelake.cli.progress import progress, say
from pagelake.frontier.jobs import Job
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
    with progress(deployment, job.id) as on_tick:
        finish_job(deployment, job, on_tick)
