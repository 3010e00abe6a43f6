"""Adds URLs to a job. One conditional write both marks a URL as seen and makes it to-do."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import orjson

from pagelake.frontier.entry import Entry, fresh_due
from pagelake.frontier.jobs import add_note
from pagelake.frontier.policy import Budget, Policy
from pagelake.frontier.tally import Tally
from pagelake.frontier.wakeups import WakeUp, urls_partition, wake
from pagelake.ports import Item, Ports, State
from pagelake.urls import host_of

KEEP_MARKS_SECONDS = 14 * 86400
"""As long as a queue can hold a message that might add the same URLs again."""

_RESERVATION_BYTES = 200_000


class Frontier:
    """`own` is the turn that is adding, which needs no wake-up."""

    def __init__(self, ports: Ports, policy: Policy, tally: Tally, own: WakeUp | None = None) -> None:
        self._ports = ports
        self._policy = policy
        self._job_id = policy.job.id
        self._tally = tally
        self._own = own
        self._noted: set[str] = set()

    def add(self, entries: Iterable[Entry]) -> list[Item]:
        """Queue those not seen before, as far as the page limits go. Returns the ones now waiting."""
        groups: dict[Budget | None, list[Entry]] = defaultdict(list)
        for entry in entries:
            groups[self._policy.budget(entry)].append(entry)
        waiting: list[Item] = []
        for budget, group in groups.items():
            items = new_items(self._job_id, group, self._ports.now())
            if budget is None:
                waiting += self._create(self._unseen(items, waiting))
            else:
                for batch in _reservations(items):
                    self._refuse(self._add_within(budget, batch, waiting), budget, waiting)
        wake_ups = dict.fromkeys(wake_up_for(self._job_id, item) for item in waiting)
        wake(self._ports, [wake_up for wake_up in wake_ups if wake_up != self._own])
        return waiting

    def _unseen(self, items: Sequence[Item], waiting: list[Item]) -> list[Item]:
        stored = self._ports.state.get_many((item.partition, item.key) for item in items)
        unseen, nearer = [], []
        for item in items:
            known = stored.get((item.partition, item.key))
            if known is None:
                unseen.append(item)
                continue
            if known.due:
                # Whoever added it may have died before waking its host.
                waiting.append(known)
            depth = item.value.get("depth", 0)
            if depth < known.value.get("depth", 0) and self._policy.depth_limit(Entry.of(item)) is not None:
                # A shorter way to a page puts more of its links within the limit.
                nearer.append(replace(Entry.of(item), again=f"-depth{depth}"))
        if nearer:
            waiting += self._create(self._unseen(new_items(self._job_id, nearer, self._ports.now()), waiting))
        return unseen

    def _create(self, items: list[Item]) -> list[Item]:
        created = self._ports.state.create_many(items)
        self._tally.count(
            self._job_id, "queued", sum(item.value.get("kind") != "recheck" for item in created)
        )
        return items

    def _add_within(self, budget: Budget, items: list[Item], waiting: list[Item]) -> list[Item]:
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
                waiting += self._create(self._unseen([Item(*row) for row in pending], waiting))
            unseen = self._unseen(items, waiting)
            admitted = unseen[: max(budget.limit - used, 0)]
            if not admitted:
                return unseen
            rows = [(item.partition, item.key, item.value, item.due) for item in admitted]
            counted = Item(partition, budget.name, {"used": used + len(rows), "pending": rows}, None, expires)
            if state.replace(counted, record.version if record else None):
                waiting += self._create(admitted)
                state.replace(replace(counted, value={**counted.value, "pending": []}), counted.version)
                return unseen[len(admitted) :]

    def _refuse(self, items: list[Item], budget: Budget, waiting: list[Item]) -> None:
        if items and budget.name not in self._noted:
            add_note(self._ports, self._job_id, budget.when_full)
            self._noted.add(budget.name)
        # Links past the limit are dropped, but a URL that the user named gets its row.
        named = [entry for entry in map(Entry.of, items) if entry.start]
        skipped = [Entry(entry.url, "skipped", budget.when_full, context=entry.context) for entry in named]
        waiting += self._create(new_items(self._job_id, skipped, self._ports.now()))


def new_items(job_id: str, entries: Iterable[Entry], now: float) -> list[Item]:
    """Of two entries for one URL the shallower stays, or else the first."""
    items: dict[str, Item] = {}
    for position, entry in enumerate(entries):
        key = entry.key
        if key not in items or entry.depth < items[key].value.get("depth", 0):
            partition = urls_partition(job_id, host_of(entry.url))
            items[key] = Item(partition, key, entry.to_value(), fresh_due(entry, now, position, key))
    return list(items.values())


def wake_up_for(job_id: str, item: Item) -> WakeUp:
    return WakeUp(job_id, host_of(item.value["url"]), item.value.get("lane", "fetch"))


def seen_mark(item: Item, entry: Entry, now: float, keep_entry: bool) -> Item:
    """What stays of a finished entry. A failed one stays whole, for `retry`."""
    value = entry.to_value() if keep_entry else {"depth": entry.depth}
    return Item(item.partition, item.key, value, expires=now + KEEP_MARKS_SECONDS)


def count_waiting(state: State, job_id: str, host: str) -> int:
    count, after = 0, ""
    while items := state.scan_due(urls_partition(job_id, host), after):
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
