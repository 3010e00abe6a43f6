"""Where each `pages` row of a slice goes: to `recent`, to a month of `past`, or nowhere."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pagelake.maintain import ageing
from pagelake.maintain.ageing import Commit, Verdict
from pagelake.tables.layout import PRECEDENCE
from pagelake.tables.segments import MERGED

_ORDER = [
    ("page_url", "ascending"),
    ("job_id", "ascending"),
    *((name, "descending") for name in PRECEDENCE),
    ("_segment", "ascending"),
]


class Routed(NamedTuple):
    pages: pa.Table
    kinds: pa.Array
    """The kind of segment that each goes to."""


def route_recent(pages: pa.Table, past_of: Callable[[Sequence[str]], pa.Table]) -> Routed:
    """`past_of` gives the `pages` rows that `past` has for some URLs."""
    verdicts: list[Verdict] = []
    doubtful = []
    for commits in _by_url(pages):
        if ageing.needs_past(commits):
            doubtful += commits
        else:
            verdicts += ageing.verdicts(commits)
    if doubtful:
        past = past_of(sorted({commit.page_url for commit in doubtful}))
        rows = [commit.row for commit in doubtful] + list(range(len(pages), len(pages) + len(past)))
        own, pages = len(pages), pa.concat_tables([pages, past])
        for commits in _by_url(pages.take(rows)):
            found = (each._replace(row=rows[each.row]) for each in ageing.verdicts(commits, whole=True))
            verdicts += (each for each in found if each.stays or each.row < own)
    kept = pages.take(pa.array([each.row for each in verdicts], pa.int64()))
    marks = pa.array([each.anchor for each in verdicts], pa.bool_())
    kept = kept.set_column(kept.schema.get_field_index("_anchor"), "_anchor", marks)
    stays = pa.array([each.stays for each in verdicts], pa.bool_())
    return Routed(kept, pc.if_else(stays, MERGED, _months(kept)))


def route_past(pages: pa.Table, cutoff: float | None) -> Routed:
    """Fetches from before `cutoff` are dropped."""
    fetches = (fetch for commits in _by_url(pages) for fetch in ageing.winners(commits))
    rows = [fetch.row for fetch in fetches if cutoff is None or fetch.fetched_at >= cutoff * 1000]
    kept = pages.take(pa.array(rows, pa.int64()))
    return Routed(kept, _months(kept))


def _months(pages: pa.Table) -> pa.ChunkedArray:
    times = pages["fetched_at"]
    return pc.add(pc.multiply(pc.year(times), 100), pc.month(times)).cast(pa.string())


def _by_url(pages: pa.Table) -> Iterator[list[Commit]]:
    order = pc.sort_indices(pages, _ORDER)
    thin = pages.select(ageing.COLUMNS).take(order)
    columns = [(c.cast(pa.int64()) if pa.types.is_timestamp(c.type) else c).to_pylist() for c in thin.columns]
    commits = map(Commit._make, zip(order.to_pylist(), *columns, strict=True))
    return (list(group) for _, group in groupby(commits, attrgetter("page_url")))
