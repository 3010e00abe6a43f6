"""What the lake knows of one URL."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from pagelake import urls
from pagelake.errors import MissingObjectError, PagelakeError
from pagelake.operations.rows import Row, filled_tables, query_rows
from pagelake.ports import Deployment
from pagelake.raw.capture import Address
from pagelake.raw.reader import read_capture
from pagelake.raw.screening import REDIRECTS
from pagelake.tables.layout import RECORDS, REJECTS, Table
from pagelake.tables.sql import identifier, is_in, literal

MOST_FETCHES = 20


@dataclass
class Records:
    job_id: str
    """Of the fetch that they came from."""
    count: int
    first: list[Row]


def find_fetches(deployment: Deployment, text: str, job_id: str | None = None) -> list[Row]:
    """The `pages` rows of the URL that the user means, newest first."""
    meant, similar = _spellings(text)
    every = [*meant, *similar]
    in_job = f" AND job_id = {literal(job_id)}" if job_id else ""
    rows = query_rows(
        deployment,
        "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY page_host, page_url"
        " ORDER BY fetched_at DESC, job_id DESC) AS age FROM pages"
        f" WHERE {is_in('page_host', sorted(set(map(urls.host_of, every))))}{in_job}"
        f" AND ({is_in('page_url', every)} OR {is_in('final_url', meant)})) AS p WHERE age <= {MOST_FETCHES}"
        f" ORDER BY CASE WHEN {is_in('page_url', every)} THEN 0 ELSE 1 END, age, page_url LIMIT 1000",
    )
    # A temporary redirect's target has no row of its own: its page is under the URL that led there.
    leading = [row["page_url"] for row in rows if row["final_url"] in meant and not redirect_target(row)]
    for url in [*meant, *leading[:1]]:
        if fetches := [_without_age(row) for row in rows if row["page_url"] == url]:
            return fetches
    where = f"job {job_id}" if job_id else "the lake"
    near = ", ".join(list(dict.fromkeys(row["page_url"] for row in rows))[:3])
    raise PagelakeError(f"{where} has no page {meant[0]}" + (f", but it has {near}" if near else ""))


def redirect_target(fetch: Row) -> str | None:
    """Where to look for the page, if a redirect ended this URL."""
    if fetch["http_status"] not in REDIRECTS or fetch["status"] != "skipped":
        return None
    # The reason has the target of every kind of redirect; a WARC's may be relative.
    location = (fetch["reason"] or "").removeprefix("redirected to ").partition(", ")[0]
    with suppress(urls.BadUrlError):
        return urls.normalise(urls.resolve(fetch["page_url"], location) or "")
    return None


def find_records(deployment: Deployment, fetch: Row, current: bool, most: int) -> dict[str, Records]:
    """By table: the URL's current rows, or else those of this fetch."""
    found = {}
    for name, table in filled_tables(deployment.ports).items():
        source = f"{identifier(name)} WHERE" if current else f"{identifier(f'{name}_history')} WHERE"
        if rows := query_rows(deployment, _select(source, fetch, not current, most)):
            records = [record_of(name, table, row) for row in rows]
            found[name] = Records(rows[0]["job_id"], rows[0]["_count"], records)
    return found


def find_rejects(deployment: Deployment, fetch: Row, most: int) -> list[Row]:
    rows = (
        query_rows(deployment, _select(f"{REJECTS} WHERE", fetch, True, most))
        if fetch["reject_count"]
        else []
    )
    return [reject_of(row) for row in rows]


def record_of(name: str, table: Table, row: Row) -> Row:
    """The row without our columns."""
    if name == RECORDS:
        record: Row = json.loads(row["record"])
        return record
    # Athena gives names in lower case.
    values = {column.lower(): value for column, value in row.items()}
    return {column.name: values[column.name.lower()] for column in table.columns}


def reject_of(row: Row) -> Row:
    return {
        **{name: row[name] for name in ("schema_id", "errors", "kept")},
        "record": json.loads(row["record"]),
    }


def stored_body(deployment: Deployment, fetch: Row) -> bytes:
    url = fetch["page_url"]
    if target := redirect_target(fetch):
        raise PagelakeError(f"{url} has no page of its own: it redirects to {target}")
    address = Address(fetch["raw_key"], fetch["raw_offset"], fetch["raw_length"])
    try:
        capture = read_capture(deployment.ports.objects, address)
    except MissingObjectError:
        raise PagelakeError(f"the page is no longer stored: {address.key} was deleted or replaced") from None
    if capture.url != url:
        raise PagelakeError(f"the page is no longer stored: {address.key} was replaced")
    if not capture.body:
        raise PagelakeError(f"job {fetch['job_id']} stored no page for {url}: {fetch['reason']}")
    return capture.body


def _select(source: str, fetch: Row, in_job: bool, most: int) -> str:
    names = ("page_host", "page_url", "job_id") if in_job else ("page_host", "page_url")
    condition = " AND ".join(f"{name} = {literal(fetch[name])}" for name in names)
    return f'SELECT *, count(*) OVER () AS "_count" FROM {source} {condition} ORDER BY row_index LIMIT {most}'


def _without_age(row: Row) -> Row:
    return {name: value for name, value in row.items() if name != "age"}


def _spellings(text: str) -> tuple[list[str], list[str]]:
    """The `page_url`s that the text can mean, best first, and others that are only like it."""
    # A bad line of a list is stored as its text.
    typed = urls.without_credentials(text.strip().encode(errors="replace").decode())
    try:
        url = urls.from_user(text)
    except urls.BadUrlError:
        return [typed], []
    plain = url.partition("#")[0]
    either = [] if typed.lower().startswith(("http:", "https:")) else [_other_scheme(url)]
    meant = list(dict.fromkeys([url, *either, plain, typed]))
    return meant, [each for each in _like(plain) if each not in meant]


def _other_scheme(url: str) -> str:
    scheme, _, rest = url.partition("://")
    return f"{'http' if scheme == 'https' else 'https'}://{rest}"


def _like(url: str) -> Iterator[str]:
    place, mark, query = url.partition("://")[2].removeprefix("www.").partition("?")
    for start in ("https://", "https://www.", "http://", "http://www."):
        for slash in ("", "/"):
            yield f"{start}{place.removesuffix('/')}{slash}{mark}{query}"
