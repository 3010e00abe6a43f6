"""Relearns a host's maps from the pages in the lake."""

import difflib
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from pagelake import urls
from pagelake.config.config import Config
from pagelake.errors import MissingObjectError, UsageError
from pagelake.extract.pages import page_of
from pagelake.extract.tasks import Selection
from pagelake.extraction.page import Page
from pagelake.learn.host_file import host_data, stored_maps
from pagelake.learn.repair.relearn import Repair, relearn
from pagelake.learn.writing import rewritten
from pagelake.operations.learning import with_backups
from pagelake.operations.reprocess import Reprocessing, start_reprocess
from pagelake.operations.rows import query_rows
from pagelake.ports import Deployment
from pagelake.raw.capture import Address
from pagelake.raw.reader import read_capture
from pagelake.tables.sql import is_in

MOST_URLS = 1500
"""Looked at for each map, of which only some may be its kind of page."""

# Doubling reaches back past a fault of any age in a few reads.
_AGES = [1, 2, 3, *(2**power for power in range(2, 16))]


class Proposal(NamedTuple):
    file: str
    repairs: list[Repair]
    before: bytes
    after: bytes

    @property
    def difference(self) -> str:
        before, after = (
            text.decode(errors="replace").splitlines(keepends=True) for text in (self.before, self.after)
        )
        return "".join(difflib.unified_diff(before, after, self.file, self.file))


def propose_repair(deployment: Deployment, host: str) -> Proposal:
    """Changes nothing, and asks no site for anything."""
    files = deployment.read_config()
    config = Config.load(files)
    file, data = config.host(host).file, host_data(config, host)
    maps = [stored for stored in stored_maps(data) if stored.params.get("map")]
    if file is None or not maps:
        raise UsageError(f"{host} has no map to repair; `pagelake learn` writes one")
    fetches = query_rows(deployment, _fetches_sql(host))
    by_url = [list(rows) for _, rows in groupby(fetches, lambda row: row["page_url"])]
    repairs = []
    for stored in maps:
        repairs.append(relearn(stored, (_history(deployment, rows) for rows in by_url), config))
        stored.params.update(repairs[-1].params)
    changed = any(repair.params for repair in repairs)
    after = rewritten(config.document(file), data).encode() if changed else files[file]
    return Proposal(file, repairs, files[file], after)


def apply_repair(deployment: Deployment, host: str, proposal: Proposal) -> Reprocessing:
    """Save the host's file, and queue the pages of every host that shares it to be extracted again."""
    deployment.write_config(with_backups({proposal.file: proposal.before}, {proposal.file: proposal.after}))
    config = Config.load(deployment.read_config())
    known = [row["page_host"] for row in query_rows(deployment, "SELECT DISTINCT page_host FROM pages")]
    sharing = [each for each in known if each and config.host(each).file == proposal.file]
    return start_reprocess(deployment, Selection(tuple(dict.fromkeys(map(urls.site_of, [host, *sharing])))))


def _fetches_sql(host: str) -> str:
    """Some stored fetches of each URL that has had rows, the most recently fetched URLs first."""
    site = urls.site_of(host)
    of_url = "PARTITION BY page_host, page_url"
    fetches = (
        "SELECT page_url, raw_key, raw_offset, raw_length,"
        f" row_number() OVER ({of_url} ORDER BY fetched_at DESC) AS age, count(*) OVER ({of_url}) AS fetches,"
        f" max(row_count) OVER ({of_url}) AS most_rows, max(fetched_at) OVER ({of_url}) AS latest FROM pages"
        f" WHERE {is_in('page_host', [site, f'www.{site}'])} AND status IN ('ok', 'rejected')"
    )
    # By day and then by reversed URL, the sample is recent yet spread over the site's sections.
    ranked = (
        "SELECT *, dense_rank() OVER (ORDER BY CAST(latest AS date) DESC, reverse(page_url)) AS place"
        f" FROM ({fetches}) AS f WHERE fetches > 1 AND most_rows > 0"
        f" AND ({is_in('age', _AGES)} OR age = fetches)"
    )
    return f"SELECT * FROM ({ranked}) AS f WHERE place <= {MOST_URLS} ORDER BY place, age"


def _history(deployment: Deployment, rows: Sequence[dict[str, Any]]) -> Iterator[Page]:
    for row in rows:
        address = Address(row["raw_key"], row["raw_offset"], row["raw_length"])
        try:
            yield page_of(read_capture(deployment.ports.objects, address))
        except MissingObjectError:
            return  # retention has removed it, and all before it
