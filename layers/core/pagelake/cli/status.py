import argparse
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from pagelake import urls
from pagelake.cli.attending import add_job_argument, positive
from pagelake.cli.listing import add_format_arguments, as_json, clock, columns, print_lines
from pagelake.cli.progress import say, summary_lines
from pagelake.deployment import open_deployment
from pagelake.errors import UsageError
from pagelake.frontier.jobs import Job
from pagelake.operations.importing.strays import find_strays
from pagelake.operations.job_names import find_job_with_pages
from pagelake.operations.standing import Standing
from pagelake.operations.status import MOST_COUNTED, STATUSES, Status, latest_jobs, read_status

_QUEUES = {
    "urls": "lists to read",
    "fetch": "hosts to fetch from",
    "render": "hosts to render",
    "extract": "batches to extract",
    "model": "batches for the model",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_argument(parser)
    parser.add_argument("--hosts", type=positive, default=20, metavar="N", help="hosts to list (default: 20)")
    parser.add_argument("--host", help="list only this host")
    parser.add_argument(
        "--jobs", type=positive, metavar="N", help="jobs to list (default: 10, or with JOB none)"
    )
    add_format_arguments(parser)


def run(args: argparse.Namespace) -> int:
    deployment = open_deployment(args.config, args.lake, args.stack)
    # A stack hears of new files by itself, and listing its bucket would be slow.
    if not deployment.ports.remote and (strays := find_strays(deployment)):
        advice = "The next `run`, `reprocess` or `import` reads them."
        say(f"Files under raw/ not yet read: {len(strays):,}, e.g. {strays[0].key}. {advice}")
    dead_letters = deployment.dead_letters()
    try:
        job = find_job_with_pages(deployment, args.job)
    except UsageError:
        # The job's own message may be among them.
        for line in _dead_letter_lines(dead_letters):
            say(line)
        raise
    status = read_status(deployment, job, args.hosts, args.host and _host(args.host))
    jobs = latest_jobs(deployment.ports, args.jobs or (0 if args.job else 10))
    if args.format == "jsonl":
        of_lake = {"dead_letters": dead_letters, "jobs": [_job_data(*each) for each in jobs]}
        print(as_json(_data(status, args.hosts) | of_lake))
    else:
        print_lines(_dead_letter_lines(dead_letters))
        print_lines(_lines(status))
        print_lines(_job_lines(jobs) if len(jobs) > 1 or args.jobs else ())
    return status.exit_code


def _host(text: str) -> str:
    try:
        return urls.host_of(urls.from_user(text if "://" in text else f"https://{text.strip()}"))
    except urls.BadUrlError:
        raise UsageError(f'"{text}" is not a host name') from None


def _dead_letter_lines(counts: dict[str, int]) -> Iterator[str]:
    if counts:
        queues = ", ".join(f"{queue} {count:,}" for queue, count in counts.items())
        total = sum(counts.values())
        yield f"Dead letters, of all jobs: {total:,} ({queues}). `pagelake retry` returns them."


def _lines(status: Status) -> Iterator[str]:
    job, standing = status.job, status.standing
    name = f" ({job.name})" if job.name else ""
    yield f"Job {job.id}{name}: {standing.state}. Kind: {job.kind}. Started {clock(job.created_at)}."
    if standing.advice:
        yield f"Next: {standing.advice}."
    if status.open_work:
        parts = [f"{_QUEUES[queue]}: {count:,}" for queue, count in status.open_work.items()]
        urls_left = [f"URLs: about {status.waiting:,}"] * bool(status.waiting)
        more = ", and more" * (status.open_work.total() >= MOST_COUNTED)
        yield f"Waiting: {', '.join(urls_left + parts)}{more}."
    summary = list(summary_lines(status.summary))
    if job.kind == "reprocess":
        yield from summary[1:]
        return
    yield summary[0].partition(": ")[2]
    yield from summary[1:]
    if status.hosts:
        yield ""
        yield from _host_lines(status)


def _host_lines(status: Status) -> Iterator[str]:
    names = (*STATUSES, "rows") if status.standing.is_over else (*STATUSES, "rows", "waiting")
    rows = [
        [each.host or "(no host)", *(f"{getattr(each, name):,}" for name in names)] for each in status.hosts
    ]
    for row, each in zip(rows, status.hosts, strict=True):
        row[-1] += "+" * (each.waiting >= MOST_COUNTED)
    yield from columns(["host", *names], rows, len(names))
    if (
        more := status.host_count - sum(any(getattr(h, name) for name in STATUSES) for h in status.hosts)
    ) > 0:
        yield f"and {more:,} more; --hosts N lists more, and --host HOST one"


def _job_lines(jobs: list[tuple[Job, Standing]]) -> Iterator[str]:
    rows = [
        [job.id, job.kind, standing.state, clock(job.created_at), job.name or ""] for job, standing in jobs
    ]
    yield ""
    yield from columns(["recent jobs", "kind", "state", "started", "name"], rows)


def _job_data(job: Job, standing: Standing) -> dict[str, Any]:
    return {
        "job_id": job.id,
        "name": job.name,
        "kind": job.kind,
        "started_at": datetime.fromtimestamp(round(job.created_at), UTC),
        "state": standing.state,
        "finished": standing.is_over,
    }


def _data(status: Status, most: int) -> dict[str, Any]:
    summary = status.summary
    return _job_data(status.job, status.standing) | {
        "advice": status.standing.advice,
        "healthy": not summary.problems,
        "pages": {name: summary.pages[name] for name in STATUSES},
        "rows": summary.rows,
        "rejects": summary.rejects,
        "rendered": summary.rendered,
        "waiting": status.waiting,
        "open_work": dict(status.open_work),
        "host_count": status.host_count,
        "hosts": status.hosts,
        "reasons": [each._asdict() for each in summary.reasons],
        "other_reasons": summary.other_reasons,
        "problem_count": len(summary.problems),
        "problems": [each._asdict() for each in islice(summary.problems, most)],
        "notes": summary.notes,
    }
