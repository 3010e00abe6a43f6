import argparse
import sys
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from pagelake import urls
from pagelake.deployment import open_deployment
from pagelake.errors import UsageError
from pagelake.ports import Deployment
from pagelake.tables.lean import import_lean_pyarrow

if TYPE_CHECKING:
    from pagelake.operations.reprocess import Reprocessing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", type=_site, action="append", default=[], help="only this host; may be repeated"
    )
    parser.add_argument(
        "--job", action="append", default=[], help="only this job, by id, its start, or name; may be repeated"
    )
    parser.add_argument("--since", type=_time, metavar="TIME", help="only pages fetched at or after it (UTC)")
    parser.add_argument("--until", type=_time, metavar="TIME", help="only pages fetched before it (UTC)")


def run(args: argparse.Namespace) -> int:
    if args.since is not None and args.until is not None and args.since >= args.until:
        raise UsageError("--since must be earlier than --until")
    deployment = open_deployment(args.config, args.lake, args.stack, extractors=2)

    from pagelake.cli.attending import attend, publish_if_given
    from pagelake.cli.progress import print_imports
    from pagelake.extract.tasks import Selection
    from pagelake.model.usage import usage_lines
    from pagelake.operations.importing.strays import adopt_strays
    from pagelake.operations.reprocess import outcomes, start_reprocess

    publish_if_given(deployment, args)
    if args.host or args.job or args.since or args.until:
        import_lean_pyarrow()
    only = Selection(
        tuple(args.host), tuple(_job(deployment, text) for text in args.job), args.since, args.until
    )
    started = start_reprocess(deployment, only)
    _work(deployment, started)
    # Options find pages through the tables, which know nothing of a new file.
    imports = [] if args.stack else adopt_strays(deployment)
    for job in imports:
        attend(deployment, job)
    print_imports(deployment, imports)
    print(_summary(outcomes(deployment, started), started.generation), file=sys.stderr)
    for line in usage_lines(deployment.ports.state, started.job.id):
        print(f"Model: {line}", file=sys.stderr)
    return 0


def _work(deployment: Deployment, started: Reprocessing) -> None:
    if not sys.stderr.isatty():
        deployment.work(started.job.id, lambda: None)
        return
    from pagelake.cli.progress import new_bar
    from pagelake.operations.reprocess import tasks_done

    with new_bar(total=started.tasks, desc="Reprocessing", unit="batch") as bar:

        def show() -> None:
            bar.update(tasks_done(deployment, started) - bar.n)

        deployment.work(started.job.id, show)


def _summary(tally: Counter[str], generation: int) -> str:
    rows = tally.pop("rows", 0)
    if not tally:
        return "No stored page matches, so nothing was extracted."
    statuses = ", ".join(f"{count:,} {status}" for status, count in tally.most_common())
    summary = f"Pages extracted again: {statuses}. Rows: {rows:,}."
    if tally["rejected"] or tally["failed"]:
        sql = f"SELECT page_url, reason FROM pages WHERE generation = {generation} AND status <> 'ok'"
        summary += f'\nFor the reasons: pagelake query "{sql}"'
    return summary


def _job(deployment: Deployment, text: str) -> str:
    """A name means all its jobs. An unknown one may yet be in raw/, if the tables are being rebuilt."""
    from pagelake.operations.job_names import find_job

    with suppress(UsageError):
        job = find_job(deployment, text)
        return text if job.name == text else job.id
    return text


def _site(text: str) -> str:
    try:
        return urls.site_of(
            urls.host_of(urls.from_user(text if "://" in text else f"https://{text.strip()}"))
        )
    except urls.BadUrlError:
        raise argparse.ArgumentTypeError(f'"{text}" is not a host name') from None


def _time(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise argparse.ArgumentTypeError(f'"{text}" is not like 2027-01-31 or 2027-01-31T18:00') from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
