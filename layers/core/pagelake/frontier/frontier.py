"""Adds URLs to a job. One conditional write both marks a URL as seen and makes it to-do."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import orjson

from pagelake.frontier.entry import Entry, fresh_due
from pagelake.frontier.jobs import add_note
from pagelake.frontier.marks import Marks
from pagelake.frontier.policy import Budget, Policy
from pagelake.frontier.tally import Tally
from pagelake.frontier.wakeups import WakeUp, urls_partition, wake
from pagelake.ports import Item, Ports, State
from pagelake.urls import host_of

KEEP_MARKS_SECONDS = 14 * 86400
"""As long as a queue can hold a message that might add the same URLs again."""

_RESERVATION_BYTES = 200_000
_PLACE = ("depth", "bare", "crawl", "scope", "start", "trail", "via")


class Frontier:
    def __init__(self, ports: Ports, policy: Policy, tally: Tally) -> None:
        self._ports = ports
        self._policy = policy
        self._job_id = policy.job.id
        self._tally = tally
        self._noted: set[str] = set()

    def add(self, entries: Iterable[Entry], own: WakeUp | None = None) -> list[Item]:
        """Queue those not seen before, as far as the page limits go. Returns the ones now waiting."""
        waiting = self.store(entries)
        wake(self._ports, (wake_up_for(self._job_id, item) for item in waiting), own)
        return waiting

    def store(self, entries: Iterable[Entry]) -> list[Item]:
        """As `add`, but the caller must wake their hosts before it closes its own work."""
        groups: dict[Budget | None, list[Entry]] = defaultdict(list)
        for entry in entries:
            groups[self._policy.budget(entry)].append(entry)
        marks = Marks(self._ports.state, self._policy.limits_depth)
        for budget, group in groups.items():
            items = new_items(self._job_id, group, self._ports.now())
            if budget is None:
                marks.create(marks.unseen(items))
            else:
                for batch in _reservations(items):
                    self._refuse(self._add_within(budget, batch, marks), budget, marks)
        self._tally.count(self._job_id, "queued", marks.queued)
        return marks.waiting

    def _add_within(self, budget: Budget, items: list[Item], marks: Marks) -> list[Item]:
        """Returns the items that did not fit.

        The budget's record holds the batch that was last counted until it is surely created, and the
        next adder completes it. So no crash or race can overshoot the limit or waste a place.
        """
        state, partition = self._ports.state, f"budgets#{self._job_id}"
        expires = self._ports.now() + KEEP_MARKS_SECONDS
        while True:
            record = state.get(partition, budget.name)
            used, pending = (record.value["used"], record.value["pending"]) if record else (0, [])
            if pending:
                marks.create(marks.unseen([Item(*row) for row in pending]))
            unseen = marks.unseen(items)
            admitted = unseen[: max(budget.limit - used, 0)]
            if not admitted:
                return unseen
            rows = [(item.partition, item.key, item.value, item.due) for item in admitted]
            counted = Item(partition, budget.name, {"used": used + len(rows), "pending": rows}, None, expires)
            if state.replace(counted, record.version if record else None):
                marks.create(admitted)
                state.replace(replace(counted, value={**counted.value, "pending": []}), counted.version)
                return unseen[len(admitted) :]

    def _refuse(self, items: list[Item], budget: Budget, marks: Marks) -> None:
        if items and budget.name not in self._noted:
            add_note(self._ports, self._job_id, budget.when_full)
            self._noted.add(budget.name)
        # Links past the limit are dropped, but a URL that the user named gets its row.
        named = [entry for entry in map(Entry.of, items) if entry.start]
        skipped = [Entry(entry.url, "skipped", budget.when_full, context=entry.context) for entry in named]
        marks.create(new_items(self._job_id, skipped, self._ports.now()))


def new_items(job_id: str, entries: Iterable[Entry], now: float) -> list[Item]:
    """Of two entries for one URL the shallower stays, then one that no redirect led to, then the first."""
    items: dict[str, Item] = {}
    for position, entry in enumerate(entries):
        key = entry.key
        first = items[key].value if key in items else None
        if first is None or (entry.depth, bool(entry.via)) < (first.get("depth", 0), "via" in first):
            partition = urls_partition(job_id, host_of(entry.url))
            items[key] = Item(partition, key, entry.to_value(), fresh_due(entry, now, position, key))
    return list(items.values())


def wake_up_for(job_id: str, item: Item) -> WakeUp:
    return WakeUp(job_id, host_of(item.value["url"]), item.value.get("lane", "fetch"))


def place_of(entry: Entry) -> dict[str, Any]:
    """How the job came to the URL, which any further visit carries on from."""
    return {name: value for name in _PLACE if (value := getattr(entry, name))}


def seen_mark(item: Item, entry: Entry, now: float, keep_entry: bool) -> Item:
    """What stays of a finished entry. For `retry`, that is its place, and the whole of a failed one."""
    value = entry.to_value() if keep_entry else place_of(entry)
    return Item(item.partition, item.key, value, expires=now + KEEP_MARKS_SECONDS)


def count_waiting(state: State, job_id: str, host: str, most: float = math.inf) -> int:
    """Stops counting once it has reached `most`."""
    count, after = 0, ""
    while count < most and (items := state.scan_due(urls_partition(job_id, host), after)):
        count += sum(item.value.get("kind") != "recheck" for item in items)
        after = items[-1].due or ""
    return count


def _reservations(items: list[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        item_size = len(orjson.dumps(item))
        if batch and size + item_size > _RESERVATION_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += item_size
    yield batch
