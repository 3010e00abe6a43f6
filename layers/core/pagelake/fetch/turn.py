"""One worker's turn on one host, bounded in pages, bytes and seconds."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from pagelake.fetch.archive import Archive
from pagelake.fetch.client import HostClient
from pagelake.fetch.copies import find_copies, variant_of
from pagelake.fetch.errands import Errands, Outcome
from pagelake.fetch.fetcher import Fetcher, FetchError
from pagelake.fetch.ledger import Ledger
from pagelake.fetch.offload import offload
from pagelake.fetch.pacer import Pacer, PostponedError
from pagelake.frontier.backlog import Backlog
from pagelake.frontier.entry import Entry
from pagelake.frontier.leases import Lease
from pagelake.frontier.policy import Policy
from pagelake.frontier.tally import Tally
from pagelake.frontier.wakeups import WakeUp
from pagelake.ports import Item, Ports
from pagelake.render.sections import Sections

TURN_PAGES, TURN_BYTES, TURN_SECONDS = 20_000, 2**31, 20.0
MAX_CRASHES = 20
"""Each unfinished turn shrinks the next, until one page is left to blame."""
_PATIENCE_SECONDS = 5.0
_REFILL = 500


@dataclass(frozen=True, slots=True)
class Equipment:
    """What a worker's turns share."""

    ports: Ports
    http: Fetcher
    archive: Archive
    tally: Tally


class Turn:
    def __init__(
        self,
        equipment: Equipment,
        fetcher: Fetcher,
        wake_up: WakeUp,
        policy: Policy,
        lease: Lease,
        backlog: Backlog,
    ) -> None:
        ports = self._ports = equipment.ports
        self._archive, self._wake_up, self._policy, self._backlog = (
            equipment.archive,
            wake_up,
            policy,
            backlog,
        )
        settings = self._settings = policy.fetch(wake_up.host)
        self._ends_at = ports.now() + TURN_SECONDS
        pacer = Pacer(lease.pace, settings.interval, ports.now, _PATIENCE_SECONDS, self._ends_at)
        client = HostClient(settings, pacer, ports.read_secret)
        self._errands = Errands(ports, policy, client, equipment.http, fetcher)
        self._variant = variant_of(settings)
        self._ledger = Ledger(
            ports, wake_up, policy, backlog, equipment.archive, equipment.tally, self._variant
        )
        self._sections = Sections(ports.state, wake_up.host)
        self._crashes = lease.crashes
        self._pages_left = 1 if lease.crashes >= MAX_CRASHES else max(TURN_PAGES >> 2 * lease.crashes, 1)
        self._bytes_left = TURN_BYTES
        self._copies: dict[str, dict[str, Any]] = {}
        self._in_flight: dict[str, tuple[Item, Entry]] = {}
        self._choosing = asyncio.Lock()
        self._landed = asyncio.Event()
        self._timeout: asyncio.Timeout | None = None
        self._stopped = False

    async def run(self, deadline: float) -> None:
        """Requests still unanswered at `deadline` are given up. Whatever was fetched is then stored."""
        with self._archive.producing():
            try:
                with _first_error():
                    async with (
                        asyncio.timeout(deadline - self._ports.now()) as self._timeout,
                        asyncio.TaskGroup() as group,
                    ):
                        for _ in range(self._settings.concurrency):
                            group.create_task(self._work())
            except TimeoutError as error:
                # A store's own timeout may have lost links, so their pages must stay to-do.
                if not isinstance(error.__cause__, asyncio.CancelledError):
                    raise
            self._timeout = None
            for item, entry in () if self._stopped else self._in_flight.values():
                late = FetchError("timed out: its requests took longer than a worker may run", transient=True)
                self._ledger.note(item, entry, await self._errands.failed(entry, late))
        await self._ledger.write_all()

    def stop(self) -> None:
        """Drop the requests in flight without counting them against their URLs."""
        self._stopped, self._ends_at = True, 0
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(0)

    async def _work(self) -> None:
        while chosen := await self._choose():
            item, entry = chosen
            copy = self._copies.pop(entry.url, None)
            try:
                outcome = self._without_request(entry) or await self._errands.run(entry, copy)
            except PostponedError:
                self._ends_at = 0
            else:
                self._ledger.note(item, entry, outcome, copy is not None)
                self._bytes_left -= len(outcome.capture.body) if outcome.capture else 0
            del self._in_flight[item.key]
            self._landed.set()

    def _without_request(self, entry: Entry) -> Outcome | None:
        if self._policy.job.cancelled and entry.kind not in ("skipped", "failed"):
            return self._errands.give_up(entry, "the job was cancelled", skipped=True)
        if self._crashes >= MAX_CRASHES:
            return self._errands.give_up(entry, f"fetching it ended the worker {MAX_CRASHES} times")
        may_move = entry.kind == "page" and entry.lane == "fetch" and not entry.render_error
        if may_move and self._settings.render == "auto" and self._sections.needs_browser(entry.url):
            return Outcome(again=replace(entry, lane="render", peek=True))
        return None

    async def _choose(self) -> tuple[Item, Entry] | None:
        backlog, ledger = self._backlog, self._ledger
        async with self._choosing:
            await self._archive.room()
            while self._pages_left > 0 and self._bytes_left > 0 and self._ports.now() < self._ends_at:
                self._landed.clear()
                if ledger.is_due or (not backlog.ready and ledger.has_news):
                    await ledger.write()
                if not backlog.ready and backlog.has_more:
                    await offload(self._ports, self._refill, not self._in_flight and not ledger.has_news)
                    # Entries that need no request would otherwise keep the other hosts waiting.
                    await asyncio.sleep(0)
                elif backlog.ready and self._may_start(entry := Entry.of(backlog.ready[0])):
                    item = backlog.ready.popleft()
                    self._pages_left -= 1
                    self._in_flight[item.key] = item, entry
                    return item, entry
                elif self._in_flight:
                    await self._landed.wait()
                elif not ledger.has_news and not backlog.look_for_last():
                    break
            self._ends_at = 0
        return None

    def _may_start(self, entry: Entry) -> bool:
        """Under a depth limit, a level waits for the one above, or a link could be found too deep first."""
        if not entry.crawl or not self._in_flight or not self._policy.limits_depth(entry):
            return True
        return all(other.depth >= entry.depth for _, other in self._in_flight.values())

    def _refill(self, idle: bool) -> None:
        # No more is read than the host's pace lets this turn use.
        usable = round(TURN_SECONDS * self._settings.rate) + 1 if self._settings.rate else _REFILL
        taken = self._backlog.refill(min(max(usable, 20), _REFILL, self._pages_left), idle)
        if taken and self._wake_up.lane == "fetch":
            self._copies |= find_copies(
                self._ports.state, [item.value["url"] for item in taken], self._variant
            )
            # The first answer reads the store, which is better done off the event loop.
            self._sections.needs_browser(taken[0].value["url"])


@contextmanager
def _first_error() -> Iterator[None]:
    try:
        yield
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
