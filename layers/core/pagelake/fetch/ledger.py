"""Writes a turn's outcomes to the frontier, in the order that lets a crash cost only a refetch."""

from collections import deque
from typing import NamedTuple

from pagelake.fetch import copies
from pagelake.fetch.archive import Archive, Batch
from pagelake.fetch.errands import Outcome
from pagelake.fetch.offload import offload
from pagelake.frontier.backlog import Backlog
from pagelake.frontier.entry import Entry, deferred_due, fresh_due
from pagelake.frontier.frontier import Frontier, seen_mark, wake_up_for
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
    had_copy: bool


class Ledger:
    """An entry is cleared only after its bundle is stored and its links are added."""

    def __init__(
        self,
        ports: Ports,
        wake_up: WakeUp,
        frontier: Frontier,
        backlog: Backlog,
        archive: Archive,
        tally: Tally,
        variant: str,
    ) -> None:
        self._ports = ports
        self._wake_up = wake_up
        self._frontier = frontier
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
            facts = capture.outcome, capture.gone, copies.conditions_of(capture), had_copy
            self._in_bundles.append(_Stored(item, entry, batch, position, *facts))
            self._tally.count(capture.job_id, "done")
            self._tally.count(capture.job_id, "failed", capture.outcome == "failed")
        elif again := outcome.again:
            later = deferred_due(again, now + outcome.delay, item.key)
            due = later if outcome.delay else fresh_due(again, now, 0, item.key)
            self._rewritten.append(Item(item.partition, item.key, again.to_value(), due))
        else:
            self._rewritten.append(seen_mark(item, entry, now, keep_entry=False))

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
            self._backlog.notice(self._frontier.add(found))
        self._remember(stored)
        now = self._ports.now()
        other_lanes = {wake_up_for(self._wake_up.job, item) for item in rewritten if item.due} - {
            self._wake_up
        }
        marks = [seen_mark(each.item, each.entry, now, each.outcome == "failed") for each in stored]
        # Before, so that a crash strands no entry in a lane without open work; after, so that it is seen.
        wake(self._ports, other_lanes)
        self._backlog.store(rewritten + marks)
        wake(self._ports, other_lanes)

    def _remember(self, stored: list[_Stored]) -> None:
        kept: list[Item] = []
        dropped: list[Key] = []
        expires = self._ports.now() + copies.KEEP_SECONDS
        for each in stored:
            entry, addresses = each.entry, each.batch.addresses
            if each.conditions and addresses:
                value = {
                    "conditions": each.conditions,
                    "address": list(addresses[each.position]),
                    "variant": self._variant,
                }
                kept.append(Item(*copies.copy_key(entry.url), value, expires=expires))
            elif each.had_copy and (each.gone or each.outcome == "fetched"):
                dropped.append(copies.copy_key(entry.url))
            if entry.crawl and each.outcome == "fetched":
                kept.append(
                    Item(
                        *copies.crawled_key(entry), {"url": entry.url, "depth": entry.depth}, expires=expires
                    )
                )
            elif entry.crawl and each.gone:
                dropped.append(copies.crawled_key(entry))
        self._ports.state.put_many(kept)
        self._ports.state.delete_many(dropped)
