"""Which of a URL's fetches stay in `recent`, where the current tables read them.

The last good fetch stays, with all that the site answered after it. If it spared a table, so does the last
fetch that decided that table. These are the anchors; if no fetch was good, the last removal is. The rest
moves to `past`. Anchors that left something behind are marked, so that when a later extraction puts one
in doubt, the views and the next merge know to look there.
"""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby
from operator import attrgetter
from typing import NamedTuple


class Commit(NamedTuple):
    """A `pages` row."""

    row: int
    page_url: str
    job_id: str
    fetched_at: int
    answered: bool
    effect: str
    spared: str | None
    anchor: bool
    segment: str


COLUMNS = ("page_url", "job_id", "fetched_at", "_answered", "effect", "_spared", "_anchor", "_segment")

_age = attrgetter("fetched_at", "job_id")
_job = attrgetter("job_id")


class Fates:
    """By row. One that neither stays nor moves has lost its fetch to another, and is dropped."""

    def __init__(self, rows: int) -> None:
        self.stays: list[bool] = []
        self.moves: list[bool] = []
        self.marks: list[bool] = []
        self.extend(rows)

    def extend(self, rows: int) -> None:
        for column in (self.stays, self.moves, self.marks):
            column += [False] * rows

    def decide(self, commits: Sequence[Commit]) -> None:
        fetches = sorted(winners(commits), key=_age, reverse=True)
        marked = {commit.job_id for commit in commits if commit.anchor}
        anchors, has_past, behind = list(_anchors(fetches)), bool(marked), False
        for fetch in fetches:
            if fetch in anchors:
                self.stays[fetch.row] = behind = True
            elif behind or not fetch.answered:
                self.moves[fetch.row] = True
                has_past |= fetch.answered
            else:
                self.stays[fetch.row] = True
                self.marks[fetch.row] = fetch.job_id in marked
        for anchor in anchors:
            self.marks[anchor.row] = has_past


def winners(commits: Sequence[Commit]) -> list[Commit]:
    """`commits` are one URL's, by job and then by falling precedence."""
    return [next(rivals) for _, rivals in groupby(commits, _job)]


def needs_past(commits: Sequence[Commit]) -> bool:
    """The test that the view of a current table makes in SQL."""
    return any(_puts_in_doubt(other, mark) for mark in commits if mark.anchor for other in commits)


def _puts_in_doubt(other: Commit, mark: Commit) -> bool:
    if other.segment == mark.segment or not other.answered:
        return False
    if (other.effect, other.spared) == (mark.effect, mark.spared):
        return False
    # An older fetch could decide a table that the anchor spared, unless `past` has a rival that beats it.
    could_decide = mark.spared and other.effect != "none" and other.fetched_at <= mark.fetched_at
    return other.job_id == mark.job_id or bool(could_decide)


def _anchors(newest_first: Sequence[Commit]) -> Iterator[Commit]:
    deciding = [fetch for fetch in newest_first if fetch.effect != "none"]
    undecided: set[str] | None = None
    for fetch in list(dropwhile(lambda fetch: fetch.effect != "replace", deciding)) or deciding:
        spared = set(fetch.spared.strip(",").split(",")) if fetch.spared else set()
        if undecided is None or not undecided <= spared:
            yield fetch
            undecided = spared if undecided is None else undecided & spared
        if not undecided:
            return
