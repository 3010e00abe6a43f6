"""Which of a URL's fetches stay in `recent`, where the current tables read them.

The anchor is the URL's last good fetch, or its last removal if none was good. It stays, with all that the
site answered after it; the rest moves to `past`. An anchor that left something behind is marked, so that
if it is later extracted again and is no longer good, the views and the next merge know to look there.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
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


COLUMNS = ("page_url", "job_id", "fetched_at", "_answered", "effect", "_spared", "_anchor")


class Verdict(NamedTuple):
    row: int
    stays: bool
    anchor: bool = False


_age = attrgetter("fetched_at", "job_id")
_job = attrgetter("job_id")


def winners(commits: Sequence[Commit]) -> list[Commit]:
    """`commits` are one URL's, by job and then by falling precedence."""
    return [next(rivals) for _, rivals in groupby(commits, _job)]


def needs_past(commits: Sequence[Commit]) -> bool:
    """Whether a marked anchor has lost to something that cannot stand in for it."""
    marked = {commit.job_id: commit.effect for commit in commits if commit.anchor}
    return bool(marked) and any(
        fetch.job_id in marked and (fetch.effect != marked[fetch.job_id] or fetch.spared)
        for fetch in winners(commits)
    )


def verdicts(commits: Sequence[Commit], whole: bool = False) -> Iterator[Verdict]:
    """One for each fetch's winner. With `whole`, `commits` include the past, and marks are made afresh."""
    fetches = winners(commits)
    marked = set() if whole else {commit.job_id for commit in commits if commit.anchor}
    anchor = _anchor(fetches)
    horizon = _age(anchor) if anchor else None
    behind = [fetch.answered and horizon is not None and _age(fetch) < horizon for fetch in fetches]
    has_past = bool(marked) or any(behind)
    for fetch, is_behind in zip(fetches, behind, strict=True):
        if is_behind or not fetch.answered:
            yield Verdict(fetch.row, stays=False)
        else:
            yield Verdict(fetch.row, True, fetch.job_id in marked or (fetch is anchor and has_past))


def _anchor(fetches: Sequence[Commit]) -> Commit | None:
    good = [fetch for fetch in fetches if fetch.effect == "replace"]
    # A fetch that left one table's rows as they were cannot stand in for older ones.
    able = [f for f in good if not f.spared] if good else [f for f in fetches if f.effect == "remove"]
    return max(able, key=_age, default=None)
