import argparse
import re
import sys
from pathlib import Path

from pagelake.cli.attending import add_job_argument
from pagelake.cli.progress import say
from pagelake.deployment import open_deployment
from pagelake.errors import UsageError
from pagelake.operations.job_names import find_job_with_pages
from pagelake.operations.report.facts import gather
from pagelake.operations.report.page import render


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_argument(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="default: standard output, or on a terminal report-JOB.html",
    )


def run(args: argparse.Namespace) -> int:
    if args.output and (Path(args.output).is_dir() or not Path(args.output).parent.is_dir()):
        raise UsageError(f"cannot write {args.output}: name a file in a folder that exists")
    deployment = open_deployment(args.config, args.lake, args.stack)
    job = find_job_with_pages(deployment, args.job)
    if job.kind == "reprocess":
        raise UsageError(f"job {job.id} is a reprocess, whose rows belong to the jobs that fetched them")
    page = render(gather(deployment, job)).encode(errors="replace")
    if args.output == "-" or not (args.output or sys.stdout.isatty()):
        sys.stdout.buffer.write(page)
    else:
        path = Path(args.output or f"report-{re.sub(r'[^A-Za-z0-9._-]', '_', job.id)}.html")
        path.write_bytes(page)
        say(f"Wrote {path}.")
    return 0
