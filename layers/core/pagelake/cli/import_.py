import argparse
from pathlib import Path

from pagelake import urls
from pagelake.cli.attending import attend, publish_if_given
from pagelake.cli.progress import new_bar, print_summary, resumable, say
from pagelake.deployment import open_deployment
from pagelake.errors import UsageError
from pagelake.frontier.jobs import Job, has_ended, mark_ended
from pagelake.operations.importing.files import Files, find_files
from pagelake.operations.importing.sources import read_files
from pagelake.operations.importing.storing import store_arrivals
from pagelake.operations.importing.strays import adopt_strays
from pagelake.operations.summary import summarise
from pagelake.ports import Deployment

_MOST_SUMMARIES = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        type=Path,
        nargs="*",
        help="WARC files, saved pages, or folders of them (default: files put under the lake's raw/ by hand)",
    )
    parser.add_argument(
        "--base-url", type=_base, metavar="URL", help="the URL that a folder of pages stands for"
    )
    parser.add_argument("--job", metavar="NAME", help="a name for the job")


def run(args: argparse.Namespace) -> int:
    files = find_files(args.paths, None if args.stack else Path(args.lake))
    if args.base_url and not files.pages:
        raise UsageError(
            "--base-url is for saved HTML pages, and there are none: a WARC file has its own URLs"
        )
    deployment = open_deployment(args.config, args.lake, args.stack, create=bool(args.paths))
    publish_if_given(deployment, args)
    with resumable("The same command goes on from here."):
        jobs = _store(deployment, files, args) if args.paths else _adopt(deployment)
        for job in jobs:
            if job is jobs[0] or not has_ended(deployment.ports, job.id):
                attend(deployment, job)
            elif not deployment.ports.remote:
                mark_ended(deployment.ports, job.id)
    main = [job for job in jobs if "." not in job.id] or jobs
    summaries = [summarise(deployment, job.id) for job in main[:_MOST_SUMMARIES]]
    for summary in summaries:
        print_summary(summary)
    if further := [job.id for job in jobs if job not in main]:
        say(f"Further fetches of the same URLs are in {len(further):,} more job(s), such as {further[-1]}.")
    if len(main) > _MOST_SUMMARIES:
        say(f"For the other {len(main) - _MOST_SUMMARIES:,} jobs, see `pagelake status --jobs {len(jobs)}`.")
    return max((summary.exit_code for summary in summaries), default=0)


def _store(deployment: Deployment, files: Files, args: argparse.Namespace) -> list[Job]:
    if files.passed_over:
        say(f"Files that are neither WARC nor HTML: {len(files.passed_over):,}, e.g. {files.passed_over[0]}")
    arrivals = read_files(files, args.base_url, deployment.ports.now())
    with new_bar(desc="Reading", unit=" pages") as bar:
        result = store_arrivals(deployment, arrivals, args.job, bar.update)
    if not result.jobs:
        raise UsageError("the files hold no HTTP responses, so there is nothing to import")
    known = f", and {result.known:,} imported before" * bool(result.known)
    say(f"Pages read: {result.stored:,} new{known}." + " The job was then cancelled." * result.cancelled)
    return sorted(result.jobs.values(), key=lambda job: -job.created_at)


def _adopt(deployment: Deployment) -> list[Job]:
    if not (jobs := adopt_strays(deployment)):
        say("Every file under raw/ has been read. To import others, name them.")
    return jobs


def _base(text: str) -> str:
    try:
        url = urls.from_user(text)
    except urls.BadUrlError as error:
        raise argparse.ArgumentTypeError(f'"{text}": {error}') from None
    if "?" in url or "#" in url:
        raise argparse.ArgumentTypeError(f'"{text}" cannot stand for a folder, as it has a query or fragment')
    return url
