import argparse

from pagelake.cli.attending import add_job_argument, attend
from pagelake.cli.progress import print_summary, resumable, say
from pagelake.deployment import open_deployment
from pagelake.operations.finishing import cancel
from pagelake.operations.job_names import find_job
from pagelake.operations.standing import standing_of
from pagelake.operations.summary import summarise


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_argument(parser)


def run(args: argparse.Namespace) -> int:
    deployment = open_deployment(args.config, args.lake, args.stack)
    job = find_job(deployment, args.job)
    if standing_of(deployment.ports, job).is_over:
        say(f"Job {job.id} has already ended. `pagelake status` lists the others.")
        return 0
    cancel(deployment, job)
    say(f"Cancelled job {job.id}." + " Its waiting URLs end as skipped." * (job.kind == "fetch"))
    with resumable(f"`pagelake cancel {job.id}` goes on from here."):
        attend(deployment, job)
    if job.kind != "reprocess":
        print_summary(summarise(deployment, job.id))
    return 0
