"""Remembers each URL's imported versions, so that a page is stored once however it comes again.

A version is entered, with its job, before its bundle is stored, and the bundle is confirmed afterwards. An
unconfirmed version is stored again under that same job, which the views take for one fetch. So neither a
crash nor a second import at the same time doubles a row.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pagelake.frontier.entry import url_key
from pagelake.operations.importing.sources import Arrival
from pagelake.ports import Item, Key, State
from pagelake.raw.capture import Capture
from pagelake.urls import host_of

MOST_VERSIONS = 2500
"""Of one URL: what fits in an item."""
_BATCHES = "imported-batches"


class _Version(NamedTuple):
    time: float
    digest: str
    job_id: str
    batch: str
    is_answer: bool


class Admission:
    """Decides which of some arrivals must be stored, and sets their jobs."""

    def __init__(self, state: State, job_id: str, arrivals: Sequence[Arrival]) -> None:
        self.captures: list[Capture] = []
        self.earlier_jobs: set[str] = set()
        """The jobs that already have the others."""
        self._state, self._job_id, self._batch = state, job_id, os.urandom(6).hex()
        self._stored = {self._batch: True}
        waiting: dict[Key, list[Arrival]] = defaultdict(list)
        for arrival in arrivals:
            waiting[f"imported#{host_of(arrival.capture.url)}", url_key(arrival.capture.url)].append(arrival)
        while waiting:
            waiting = {key: waiting[key] for key in self._enter(waiting)}

    def confirm(self) -> None:
        """Call when `captures` are stored."""
        self._state.put_many([Item(_BATCHES, self._batch, {})])

    def _enter(self, waiting: dict[Key, list[Arrival]]) -> set[Key]:
        """Returns the URLs for which another import wrote first."""
        state, known = self._state, self._state.get_many(waiting)
        admitted: dict[Key, list[Capture]] = {}
        items: dict[Key, Item] = {}
        for key, arrivals in waiting.items():
            versions = [_Version(*each) for each in known[key].value["versions"]] if key in known else []
            if captures := [each.capture for each in arrivals if self._admits(each, versions)]:
                admitted[key] = captures
                items[key] = Item(*key, {"versions": [list(each) for each in versions[-MOST_VERSIONS:]]})
        written = state.create_many([item for key, item in items.items() if key not in known])
        written += [
            item for key, item in items.items() if key in known and state.replace(item, known[key].version)
        ]
        for item in written:
            self.captures += admitted.pop((item.partition, item.key))
        return set(admitted)

    def _admits(self, arrival: Arrival, versions: list[_Version]) -> bool:
        capture = arrival.capture
        digest = hashlib.sha256(
            f"{capture.http_status} {capture.reason!a}\n".encode() + capture.body
        ).hexdigest()
        is_answer = capture.outcome == "fetched" or capture.gone
        version = _Version(capture.fetched_at, digest[:16], self._job_id, self._batch, is_answer)
        if same := _same_as(version, versions, arrival.dated):
            if self._is_stored(same.batch):
                self.earlier_jobs.add(same.job_id)
                return False
            versions.remove(same)
            version = same._replace(batch=self._batch)
        elif is_answer:
            # A job has one fetch of a URL, so a further one goes to a job of its own and stays as history.
            ours = sum(each.is_answer and each.job_id.startswith(self._job_id) for each in versions)
            version = version._replace(job_id=f"{self._job_id}.{ours + 1}") if ours else version
        versions.append(version)
        capture.job_id, capture.fetched_at = version.job_id, version.time
        return True

    def _is_stored(self, batch: str) -> bool:
        if batch not in self._stored:
            self._stored[batch] = self._state.get(_BATCHES, batch) is not None
        return self._stored[batch]


def _same_as(new: _Version, versions: Sequence[_Version], dated: bool) -> _Version | None:
    """An undated page is also known if it says what its URL said at the time, or at first."""
    candidates = [each for each in versions if each.time == new.time]
    if versions and not dated:
        before = [each for each in versions if each.time <= new.time]
        candidates.append(max(before) if before else min(versions))
    return next((each for each in candidates if each.digest == new.digest), None)
