import argparse
from collections.abc import Iterator

from pagelake.cli.attending import add_job_argument, attend, publish_if_given
from pagelake.cli.progress import print_summary, resumable, say
from pagelake.deployment import open_deployment
from pagelake.frontier.frontier import KEEP_MARKS_SECONDS
from pagelake.frontier.jobs import Job
from pagelake.operations.job_names import NoJobError, find_job, find_job_with_pages
from pagelake.operations.retry import Retry, start_retry
from pagelake.operations.standing import standing_of
from pagelake.operations.summary import summarise

_LEFT = {
    "bad_line": "bad lines or messages, which need mending and a new run",
    "forgotten": f"URLs that failed over {KEEP_MARKS_SECONDS // 86400} days ago, which need a new run",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_argument(parser)
    parser.add_argument("--skip-gone", action="store_true", help="leave out URLs that answered 404 or 410")
    parser.add_argument(
        "--allow-private", action="store_true", help="allow private, loopback and link-local addresses"
    )


def run(args: argparse.Namespace) -> int:
    deployment = open_deployment(args.config, args.lake, args.stack, allow_private=args.allow_private)
    job = None if args.job is None else find_job(deployment, args.job)
    publish_if_given(deployment, args)
    try:
        # Chosen first, because a dead letter may start a newer one.
        job = job or find_job_with_pages(deployment)
    except NoJobError:
        if not _redrive(deployment.redrive()):
            raise
        return 0
    _redrive(deployment.redrive())
    retry = start_retry(deployment, job, include_gone=not args.skip_gone)
    for line in _plan(job, retry):
        say(line)
    with resumable(f"`pagelake retry {job.id}` goes on from here."):
        attend(deployment, job)
    summary, standing = summarise(deployment, job.id), standing_of(deployment.ports, job)
    summary.ended = standing.is_over
    print_summary(summary)
    if standing.advice:
        say(f"It is {standing.state}: {standing.advice}.")
    return summary.exit_code


def _redrive(count: int) -> int:
    if count:
        say(f"Dead letters returned to their queues: {count:,}.")
    return count


def _plan(job: Job, retry: Retry) -> Iterator[str]:
    if retry.resumed:
        yield f"Resuming job {job.id}."
    if retry.reopened:
        yield f"Failed URLs to fetch again: {retry.reopened:,}."
    elif not retry.resumed:
        why = "has nothing to retry" if job.kind == "fetch" else "did not fetch its pages, so none is retried"
        yield f"Job {job.id} {why}."
    for cause, count in retry.left.items():
        yield f"Left as they are: {count:,} {_LEFT[cause]}."
    if job.cancelled:
        yield "URLs that were skipped when the job was cancelled stay skipped."
