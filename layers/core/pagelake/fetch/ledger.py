"""Writes a turn's outcomes to the frontier, in the order that lets a crash cost only a refetch."""

from collections import deque
from typing import Any, NamedTuple

from pagelake.fetch import copies
from pagelake.fetch.archive import Archive, Batch
from pagelake.fetch.errands import Outcome
from pagelake.fetch.offload import offload
from pagelake.frontier.backlog import Backlog
from pagelake.frontier.entry import Entry, deferred_due, fresh_due
from pagelake.frontier.frontier import Frontier, seen_mark, wake_up_for
from pagelake.frontier.marks import may_be_outranked
from pagelake.frontier.policy import Policy
from pagelake.frontier.tally import Tally
from pagelake.frontier.wakeups import WakeUp, wake
from pagelake.ports import Item, Key, Ports

_MOST_FOUND = 5000


class _Stored(NamedTuple):
    """An entry whose capture is in a bundle. It does not keep the page's body alive."""

    item: Item
    entry: Entry
    batch: Batch
    position: int
    outcome: str
    gone: bool
    conditions: dict[str, str]
    not_modified: bool
    had_copy: bool


class Ledger:
    """An entry is cleared only after its bundle is stored and its links are added."""

    def __init__(
        self,
        ports: Ports,
        wake_up: WakeUp,
        policy: Policy,
        backlog: Backlog,
        archive: Archive,
        tally: Tally,
        variant: str,
    ) -> None:
        self._ports = ports
        self._wake_up = wake_up
        self._policy = policy
        self._frontier = Frontier(ports, policy, tally)
        self._backlog = backlog
        self._archive = archive
        self._tally = tally
        self._variant = variant
        self._found: list[Entry] = []
        self._rewritten: list[Item] = []
        self._in_bundles: deque[_Stored] = deque()

    @property
    def has_news(self) -> bool:
        """Whether writing now might give the backlog more."""
        return bool(self._found or self._rewritten)

    @property
    def is_due(self) -> bool:
        is_stored = bool(self._in_bundles) and self._in_bundles[0].batch.addresses is not None
        return is_stored or len(self._found) > _MOST_FOUND

    def note(self, item: Item, entry: Entry, outcome: Outcome, had_copy: bool = False) -> None:
        self._found += outcome.found
        now = self._ports.now()
        if capture := outcome.capture:
            batch, position = self._archive.add(capture)
            facts = (
                capture.outcome,
                capture.gone,
                copies.conditions_of(capture),
                capture.not_modified,
                had_copy,
            )
            self._in_bundles.append(_Stored(item, entry, batch, position, *facts))
            self._tally.count(capture.job_id, "done")
            self._tally.count(capture.job_id, "failed", capture.outcome == "failed")
        elif again := outcome.again:
            later = deferred_due(again, now + outcome.delay, item.key)
            due = later if outcome.delay else fresh_due(again, now, 0, item.key)
            due_again = Item(item.partition, item.key, again.to_value(), due)
            self._rewritten.append(self._in_place_of(item, entry, due_again))
        else:
            self._rewritten.append(self._mark(item, entry, keep_entry=False))

    async def write(self) -> None:
        found, self._found = self._found, []
        rewritten, self._rewritten = self._rewritten, []
        stored = []
        while self._in_bundles and self._in_bundles[0].batch.addresses is not None:
            stored.append(self._in_bundles.popleft())
        if found or rewritten or stored:
            await offload(self._ports, self._write, found, rewritten, stored)

    async def write_all(self) -> None:
        for batch in dict.fromkeys(each.batch for each in self._in_bundles):
            await self._archive.stored(batch)
        await self.write()

    def _write(self, found: list[Entry], rewritten: list[Item], stored: list[_Stored]) -> None:
        if found:
            self._backlog.notice(self._frontier.add(found, self._wake_up))
        self._remember(stored)
        marks = [self._mark(each.item, each.entry, each.outcome == "failed") for each in stored]
        self._backlog.store(rewritten + marks)
        lanes = (wake_up_for(self._wake_up.job, item) for item in rewritten if item.due)
        wake(self._ports, (lane for lane in lanes if lane != self._wake_up))

    def _mark(self, item: Item, entry: Entry, keep_entry: bool) -> Item:
        return self._in_place_of(item, entry, seen_mark(item, entry, self._ports.now(), keep_entry))

    def _in_place_of(self, held: Item, entry: Entry, item: Item) -> Item:
        # Conditional writes cannot be batched, so only entries that need one get one.
        if may_be_outranked(entry, self._policy.limits_depth):
            item.version = held.version
        return item

    def _remember(self, stored: list[_Stored]) -> None:
        kept: list[Item] = []
        dropped: list[Key] = []
        expires = self._ports.now() + copies.KEEP_SECONDS
        for each in stored:
            entry, addresses = each.entry, each.batch.addresses
            if each.conditions and addresses:
                value: dict[str, Any] = {
                    "conditions": each.conditions,
                    "address": list(addresses[each.position]),
                    "variant": self._variant,
                    "news_in": None if each.not_modified else self._wake_up.job,
                }
                kept.append(Item(*copies.copy_key(entry.url), value, expires=expires))
            elif each.had_copy and (each.gone or each.outcome == "fetched"):
                dropped.append(copies.copy_key(entry.url))
            if entry.crawl and each.outcome == "fetched":
                value = {"url": entry.url, "depth": entry.depth, "job": self._wake_up.job}
                kept.append(Item(*copies.crawled_key(entry), value, expires=expires))
            elif entry.crawl and each.gone:
                dropped.append(copies.crawled_key(entry))
        self._ports.state.put_many(kept)
        self._ports.state.delete_many(dropped)
