"""Where each `pages` row of a slice goes: to `recent`, to a month of `past`, or nowhere."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pagelake.maintain import ageing
from pagelake.maintain.ageing import Commit, Fates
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
    """The kind of segment that each row goes to, or null."""


def route_recent(pages: pa.Table, past_of: Callable[[Sequence[str]], pa.Table]) -> Routed:
    """`past_of` gives the `pages` rows that `past` has for some URLs."""
    fates = Fates(len(pages))
    doubtful = []
    for commits in _by_url(pages):
        if ageing.needs_past(commits):
            doubtful += commits
        else:
            fates.decide(commits)
    if doubtful:
        past = past_of(sorted({commit.page_url for commit in doubtful}))
        own, pages = len(pages), pa.concat_tables([pages, past])
        rows = [*(commit.row for commit in doubtful), *range(own, len(pages))]
        fates.extend(len(past))
        for commits in _by_url(pages.take(rows)):
            fates.decide([commit._replace(row=rows[commit.row], anchor=False) for commit in commits])
        fates.moves[own:] = [False] * len(past)  # They are in `past` already.
    marks, stays, moves = (pa.array(each, pa.bool_()) for each in (fates.marks, fates.stays, fates.moves))
    pages = pages.set_column(pages.schema.get_field_index("_anchor"), "_anchor", marks)
    return Routed(pages, pc.if_else(stays, MERGED, pc.if_else(moves, _months(pages), None)))


def route_past(pages: pa.Table, cutoff: float | None) -> Routed:
    """Fetches from before `cutoff` are dropped."""
    kept = [False] * len(pages)
    for commits in _by_url(pages):
        for fetch in ageing.winners(commits):
            kept[fetch.row] = cutoff is None or fetch.fetched_at >= cutoff * 1000
    return Routed(pages, pc.if_else(pa.array(kept, pa.bool_()), _months(pages), None))


def _months(pages: pa.Table) -> pa.ChunkedArray:
    times = pages["fetched_at"]
    return pc.add(pc.multiply(pc.year(times), 100), pc.month(times)).cast(pa.string())


def _by_url(pages: pa.Table) -> Iterator[list[Commit]]:
    return (list(group) for _, group in groupby(_commits(pages), attrgetter("page_url")))


def _commits(pages: pa.Table) -> Iterator[Commit]:
    order, thin = pc.sort_indices(pages, _ORDER), pages.select(ageing.COLUMNS)
    thin = thin.set_column(ageing.COLUMNS.index("fetched_at"), "time", thin["fetched_at"].cast(pa.int64()))
    # A few at a time: as Python objects they take several times the room.
    for batch in thin.take(order).add_column(0, "row", order).to_batches(4096):
        yield from map(Commit, *(column.to_pylist() for column in batch.columns), strict=True)
