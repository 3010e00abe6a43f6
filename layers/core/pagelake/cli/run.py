import argparse
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pagelake.deployment import open_deployment
from pagelake.errors import PagelakeError, UsageError
from pagelake.ports import Deployment

if TYPE_CHECKING:
    from pagelake.config.job_options import JobOptions

_OPTIONS = (
    "crawl", "depth", "max_pages", "allow_external", "sitemap", "include", "exclude", "render",
    "wait_time", "rate", "concurrency", "labels",
)  # fmt: skip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", metavar="URL", nargs="*")
    add("--urls", metavar="FILE", help="a list: a URL a line, or CSV with a url column; - is standard input")
    add("--job", metavar="NAME", help="a name for the job; with no URLs, runs that job of pagelake.yaml")
    add("--label", dest="labels", metavar="LABEL", action="append", help="for url_labels conditions")
    add("--output-dir", help=argparse.SUPPRESS)
    again = parser.add_mutually_exclusive_group().add_argument
    again("--fresh", action="store_true", help="start a new job even if this command was interrupted")
    again("--resume", action="store_true", help="resume it even if that was over 12 hours ago")

    add = parser.add_argument_group("crawling").add_argument
    add("--crawl", action="store_true", default=None, help="follow links under the start URL's directory")
    add("--depth", "--max-depth", type=int, metavar="N", help="links to follow from a start URL (default: 0)")
    add(
        "--max-pages", type=int, metavar="N", help="the most pages to fetch (a crawl's default: 10000 a site)"
    )
    add("--sitemap", action="store_true", default=None, help="also fetch the URLs in the site's sitemaps")
    add("--include", action="append", metavar="PATTERN", help="follow only URLs like this, such as '/docs/*'")
    add("--exclude", action="append", metavar="PATTERN", help="follow no URL like this")
    add("--allow-external", action="store_true", default=None, help="follow links to other hosts")

    add = parser.add_argument_group("fetching").add_argument
    add("--render", choices=["auto", "always", "never"], help="when to use a browser (default: auto)")
    add("--wait-time", type=float, metavar="SECONDS", help="render, and wait this long before reading a page")
    add("--rate", type=float, metavar="PER_SECOND", help="requests to each host (default: 2; 0 is unlimited)")
    add("--concurrency", type=int, metavar="N", help="requests to each host at one time (default: 1)")
    add("--allow-private", action="store_true", help="allow private, loopback and link-local addresses")


def run(args: argparse.Namespace) -> int:
    _refuse_slips(args)
    try:
        return _run(args)
    except KeyboardInterrupt:
        raise PagelakeError("Interrupted. Nothing is lost. Run the same command to go on.") from None


def _run(args: argparse.Namespace) -> int:
    deployment = open_deployment(
        args.config, args.lake, args.stack, create=True, allow_private=args.allow_private, extractors=1
    )
    deployment.publish_config()

    from pagelake.cli.progress import print_imports, print_summary, progress, resumable, say
    from pagelake.operations.run import RESUME_SECONDS, start_run
    from pagelake.operations.summary import summarise

    urls, options = _request(args, deployment)
    is_file = args.urls and not args.urls.startswith("s3://")
    url_file = None if not is_file else sys.stdin.buffer if args.urls == "-" else Path(args.urls)
    within = 0 if args.fresh else math.inf if args.resume else RESUME_SECONDS
    job_run = start_run(deployment, urls, url_file, options, args.job, within)
    job_id = job_run.job.id
    if job_run.resumed:
        say(f"Resuming job {job_id}; --fresh starts a new one instead.")
    if args.stack and args.allow_private:
        say("On a stack, --allow-private has no effect: the stack's parameter or the host's file decides.")
    going_on = f"The stack goes on; `pagelake cancel {job_id}` stops it. " if args.stack else ""
    with resumable(f"{going_on}Run the same command to resume job {job_id}."):
        with progress(deployment, job_id) as on_tick:
            job_run.work(on_tick)
        summary = summarise(deployment, job_id)
    print_imports(deployment, job_run.imports)
    print_summary(summary)
    job_run.finish()
    return summary.exit_code


def _refuse_slips(args: argparse.Namespace) -> None:
    if args.output_dir:
        raise UsageError(
            "pages go to the lake (--lake DIR); `pagelake export DIR` then writes a folder for each"
        )
    if not (args.url or args.urls or args.job):
        raise UsageError("no URLs: name some, or a list of them with --urls FILE")
    for text in args.url:
        named_like_list = "/" not in text and text.lower().endswith((".txt", ".csv", ".tsv"))
        if named_like_list or Path(text[:60]).is_file():
            raise UsageError(f"{text} looks like a file: a list is given as --urls {text}")


def _request(args: argparse.Namespace, deployment: Deployment) -> tuple[list[str], JobOptions]:
    from pagelake.catalog.snapshots import Snapshots
    from pagelake.config.job_options import JobOptions
    from pagelake.config.strict import validated
    from pagelake.intake.messages import describe_fault

    urls = [*args.url, *([args.urls] if (args.urls or "").startswith("s3://") else [])]
    stated: dict[str, Any] = {}
    if not args.url and not args.urls:
        jobs = Snapshots(deployment.ports).current().config.settings.jobs
        if args.job not in jobs:
            raise UsageError(f'pagelake.yaml has no job "{args.job}"; it has {", ".join(jobs) or "none"}')
        stated = jobs[args.job].model_dump(mode="json", exclude={"schedule"}, exclude_defaults=True)
        urls = list(stated.pop("urls"))
    stated |= {name: value for name in _OPTIONS if (value := getattr(args, name)) is not None}
    try:
        return urls, validated(JobOptions, stated)
    except ValueError as error:
        raise UsageError(describe_fault(error, lambda key: f"--{key.replace('_', '-')}")) from None
