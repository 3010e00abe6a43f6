import argparse
import json
import shlex
import sys
from collections.abc import Iterator

from pagelake.cli.attending import positive
from pagelake.cli.listing import add_format_arguments, as_json, clock, columns, print_lines
from pagelake.cli.progress import say
from pagelake.deployment import open_deployment
from pagelake.errors import PagelakeError
from pagelake.operations.job_names import find_job
from pagelake.operations.rows import Row
from pagelake.operations.show import (
    Records,
    find_fetches,
    find_records,
    find_rejects,
    redirect_target,
    stored_body,
)
from pagelake.ports import Deployment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--job", help="this job's fetch, not the latest: an id, the start of one, or a name")
    parser.add_argument("--raw", action="store_true", help="write the stored page, byte for byte")
    parser.add_argument("--limit", type=positive, default=20, metavar="N", help="rows a table (default: 20)")
    add_format_arguments(parser)


def run(args: argparse.Namespace) -> int:
    deployment = open_deployment(args.config, args.lake, args.stack)
    job_id = None if args.job is None else find_job(deployment, args.job).id
    fetch, *earlier = find_fetches(deployment, args.url, job_id)
    if args.raw:
        return _write_raw(deployment, fetch, earlier)
    records = find_records(deployment, fetch, job_id is None, args.limit)
    rejects = find_rejects(deployment, fetch, args.limit)
    if args.format == "jsonl":
        tables = {
            name: {"job_id": r.job_id, "count": r.count, "rows": r.first} for name, r in records.items()
        }
        more = {"redirects_to": redirect_target(fetch), "records": tables, "rejects": rejects}
        print(as_json(_data(fetch) | more | {"earlier": list(map(_data, earlier))}))
    else:
        print_lines(_outcome(fetch))
        print_lines(_results(fetch, records, rejects))
        print_lines(_earlier(earlier))
    return 0


def _write_raw(deployment: Deployment, fetch: Row, earlier: list[Row]) -> int:
    try:
        body = stored_body(deployment, fetch)
    except PagelakeError as error:
        if good := next((each for each in earlier if each["status"] in ("ok", "rejected")), None):
            raise PagelakeError(f"{error}. For an earlier copy, add --job {good['job_id']}") from None
        raise
    if fetch["status"] == "failed":
        say(f"This fetch failed: {fetch['reason']}")
    sys.stdout.buffer.write(body)
    return 0


def _data(fetch: Row) -> Row:
    return fetch | {"context": json.loads(fetch["context"])}


def _outcome(fetch: Row) -> Iterator[str]:
    target = redirect_target(fetch)
    answer = [f"HTTP {fetch['http_status']}", fetch["content_type"], fetch["rendered"] and "rendered"]
    facts = {
        "status": fetch["status"],
        "reason": fetch["reason"],
        "see": target and f"pagelake show {shlex.quote(target)}",
        "ended at": not target and fetch["final_url"] != fetch["page_url"] and fetch["final_url"],
        "answer": fetch["http_status"] and ", ".join(filter(None, answer)),
        "fetched": clock(fetch["fetched_at"]) + ", unchanged since an earlier fetch" * fetch["not_modified"],
        "job": " ".join(filter(None, [fetch["job_id"], fetch["job_name"] and f"({fetch['job_name']})"])),
        "depth": fetch["depth"],
        "labels": ", ".join(fetch["labels"]),
        "context": fetch["context"] != "{}" and fetch["context"],
        "stored in": fetch["raw_key"],
    }
    yield fetch["page_url"]
    yield from (f"  {name:<10}{value}" for name, value in facts.items() if value)


def _results(fetch: Row, records: dict[str, Records], rejects: list[Row]) -> Iterator[str]:
    for name, found in records.items():
        source = "" if found.job_id == fetch["job_id"] else f", kept from job {found.job_id}"
        yield from ("", f"Rows in {name}: {_some_of(len(found.first), found.count)}{source}")
        yield from (f"  {as_json(record)}" for record in found.first)
    if rejects:
        yield from ("", f"Rejects: {_some_of(len(rejects), fetch['reject_count'])}")
    for reject in rejects:
        yield f"  {as_json(reject['record'])}" + " (kept, without the bad value)" * reject["kept"]
        yield from (f"    {error}" for error in reject["errors"])


def _some_of(shown: int, count: int) -> str:
    return f"{count:,}" if shown == count else f"the first {shown:,} of {count:,}"


def _earlier(fetches: list[Row]) -> Iterator[str]:
    rows = [
        [
            clock(each["fetched_at"]),
            each["job_id"],
            each["status"],
            str(each["row_count"]),
            each["reason"] or "",
        ]
        for each in fetches
    ]
    if rows:
        yield ""
        yield from columns(["earlier fetches", "job", "status", "rows", "reason"], rows)
