"""Compaction and retention, for the schedule and for `compact`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from pagelake.catalog.snapshots import Snapshots
from pagelake.config.retention import Retention
from pagelake.maintain import policy
from pagelake.maintain.deletion import delete_unused
from pagelake.maintain.inventory import Inventory, Run
from pagelake.maintain.merge import FILE_BYTES, Merge, Plan, unfinished_plan
from pagelake.maintain.retention import cutoff_of, expire_bundles, expired_runs
from pagelake.maintain.sources import Source, open_segments
from pagelake.ports import Item, Ports
from pagelake.tables.segments import MERGED, NEW, Segment, new_run

MAX_HELD_BYTES = 128 * 2**20
"""What a merge may keep of its inputs between slices, which limits how many it takes."""
MAX_RUNS = 1000
_OPENED_TOGETHER = 32
_LEASE = ("upkeep", "lease")
_LEASE_SECONDS = 3600
_RETAINED = ("upkeep", "retention")


@dataclass
class Report:
    finished: bool = False
    busy: bool = False
    """Another process is at it."""
    files_before: int = 0
    files_after: int = 0
    files_waiting: int = 0
    """Replaced, and kept for queries that may still be reading them."""
    bundles_deleted: int = 0


def upkeep(
    ports: Ports,
    deadline: float = math.inf,
    *,
    thorough: bool = False,
    retention: Retention | None = None,
    unread: Callable[[], bool] = lambda: False,
) -> Report:
    """Work until `deadline`; the next call goes on from there.

    `thorough` merges all that can be merged, not only what pays. `retention` is by default that of the
    configuration in force. `unread` tells that no query is running.
    """
    retention = retention or Snapshots(ports).current().config.settings.retention
    lease = _Lease(ports, deadline)
    if not lease.take():
        return Report(busy=True)
    try:
        return _Upkeep(ports, deadline, thorough, lease).run(retention, unread)
    finally:
        lease.release()


class _Lease:
    """It only saves work: two merges at once would both be right."""

    def __init__(self, ports: Ports, deadline: float) -> None:
        self._ports, self._deadline = ports, deadline
        self._version: str | None = None

    def take(self) -> bool:
        held = self._ports.state.get(*_LEASE)
        if held and held.value["until"] > self._ports.now() and self._ports.is_alive(held.value["owner"]):
            return False
        self._version = held.version if held else None
        return self.renew()

    def renew(self) -> bool:
        until = min(self._deadline + 60, self._ports.now() + _LEASE_SECONDS)
        lease = Item(*_LEASE, {"owner": self._ports.owner, "until": until})
        if written := self._ports.state.replace(lease, self._version):
            self._version = lease.version
        return written

    def release(self) -> None:
        self._ports.state.delete_if(*_LEASE, self._version or "")


class _Upkeep:
    def __init__(self, ports: Ports, deadline: float, thorough: bool, lease: _Lease) -> None:
        self._ports, self._deadline, self._thorough, self._lease = ports, deadline, thorough, lease
        # Segments that come later are left for the next call, or busy writers would keep this one going.
        self._inventory = Inventory(ports.objects)
        self._rewritten: set[str] = set()
        self._merges = 0

    def run(self, retention: Retention, unread: Callable[[], bool]) -> Report:
        report = Report(files_before=self._live_files())
        report.finished = (
            self._resume() and self._retain(retention, report) and self._merge_all(self._next_runs)
        )
        if self._merges:
            self._inventory = Inventory(self._ports.objects)
        report.files_waiting = delete_unused(self._ports, self._inventory, unread)
        report.files_after = self._live_files()
        return report

    def _resume(self) -> bool:
        plan = unfinished_plan(self._ports.objects, self._inventory)
        return not plan or self._carry_out(plan, list(chain.from_iterable(self._open(plan.inputs))))

    def _retain(self, retention: Retention, report: Report) -> bool:
        now, state = self._ports.now(), self._ports.state
        history, raw = cutoff_of(retention.history_days, now), cutoff_of(retention.raw_days, now)
        if history is None and raw is None:
            return True
        today = state.get(*_RETAINED)
        if self._thorough or not today or today.value["cutoffs"] != [history, raw]:
            today = Item(*_RETAINED, {"cutoffs": [history, raw], "began": now, "done": False})
            state.put_many([today])
        if today.value["done"]:
            return True
        # Merging the whole of `recent` brings back from `past` whatever has become current again.
        if not self._merge_all(lambda: self._recent_up_to(today.value["began"])):
            return False
        if history is not None and not self._merge_all(
            lambda: expired_runs(self._ports, self._inventory, history), history
        ):
            return False
        if raw is not None:
            report.bundles_deleted = expire_bundles(self._ports, raw)
        state.put_many([Item(*_RETAINED, {**today.value, "done": True})])
        return True

    def _merge_all(self, choose: Callable[[], list[Run]], cutoff: float | None = None) -> bool:
        while runs := choose():
            if not self._merge(runs, cutoff):
                return False
        return True

    def _recent_up_to(self, moment: float) -> list[Run]:
        runs = self._inventory.runs().get(MERGED, [])
        return policy.everything([run for run in runs if not run.is_new or run.segments[0].began <= moment])

    def _next_runs(self) -> list[Run]:
        for _, runs in sorted(self._inventory.runs().items(), reverse=True):
            if self._thorough:
                chosen = policy.everything(runs) or [run for run in runs if self._is_in_crumbs(run)]
            else:
                chosen = policy.worthwhile(runs, self._ports.now())
            if chosen:
                return chosen
        return []

    def _is_in_crumbs(self, run: Run) -> bool:
        """A merge cuts all its outputs when one is full, which can leave the others small."""
        crumbs = len(run.segments) > 1 + 1.5 * run.size / FILE_BYTES
        return crumbs and run.segments[0].run not in self._rewritten

    def _merge(self, runs: Sequence[Run], cutoff: float | None) -> bool:
        if self._merges and self._ports.now() >= self._deadline:
            return False
        inputs, sources = self._those_that_fit(runs[:MAX_RUNS])
        plan = Plan(new_run(self._ports.now()), inputs, cutoff)
        if len(runs) == 1 and inputs[0].kind != NEW:
            self._rewritten.add(plan.run)
        return self._carry_out(plan, sources)

    def _those_that_fit(self, runs: Sequence[Run]) -> tuple[list[Segment], list[Source]]:
        inputs: list[Segment] = []
        sources: list[Source] = []
        held = 0
        for start in range(0, len(runs), _OPENED_TOGETHER):
            some = runs[start : start + _OPENED_TOGETHER]
            opened = iter(self._open([segment for run in some for segment in run.segments]))
            for number, run in enumerate(some, start):
                parts = [next(opened) for _ in run.segments]
                held += max(sum(source.held_bytes for source in part) for part in parts)
                if held > MAX_HELD_BYTES and number >= 2:
                    return inputs, sources
                inputs += run.segments
                sources += chain.from_iterable(parts)
        return inputs, sources

    def _open(self, segments: Sequence[Segment]) -> list[list[Source]]:
        return open_segments(self._ports.objects, self._inventory, segments)

    def _carry_out(self, plan: Plan, sources: Sequence[Source]) -> bool:
        finished = Merge(self._ports, self._inventory, plan, sources).run(self._deadline)
        self._merges += 1
        self._lease.renew()
        return finished

    def _live_files(self) -> int:
        return sum(len(self._inventory.files[segment]) for segment in self._inventory.live)
