"""A turn's view of the entries that wait on its host."""

from collections import deque
from collections.abc import Iterable, Sequence

from pagelake.frontier.entry import LAST, ready_at
from pagelake.frontier.marks import lower_to_known_depths
from pagelake.frontier.wakeups import WakeUp, wake
from pagelake.frontier.work import find_work
from pagelake.ports import Item, Ports


class Backlog:
    """Entries stay to-do while a turn holds them, so a crash loses none."""

    def __init__(self, ports: Ports, wake_up: WakeUp) -> None:
        self._ports = ports
        self._wake_up = wake_up
        self._lane = self._cursor = wake_up.lane[0]
        self._held: set[str] = set()
        self.ready: deque[Item] = deque()
        self.has_more = True
        self.ignores_delays = False
        self._last_waits = False

    def refill(self, limit: int, idle: bool) -> list[Item]:
        """Take up more entries. Those ranked last come only when the turn is `idle`."""
        items = self._ports.state.scan_due(self._wake_up.partition, self._cursor, limit)
        self.has_more = len(items) == limit
        taken: list[Item] = []
        for item in items:
            due = item.due or ""
            too_soon = not self.ignores_delays and ready_at(due) > self._ports.now()
            self._last_waits = due[:2] == self._lane + LAST and bool(taken or not idle)
            if due[0] != self._lane or too_soon or self._last_waits:
                self.has_more = False
                break
            self._cursor = due
            if item.key not in self._held:
                self._held.add(item.key)
                taken.append(item)
        lower_to_known_depths(self._ports.state, taken)
        self.ready += taken
        return taken

    def look_for_last(self) -> bool:
        """Call when idle. True if an entry was passed over to wait for that."""
        self.has_more, self._last_waits = self._last_waits, False
        return self.has_more

    def notice(self, items: Iterable[Item]) -> None:
        """Make sure that the next refill sees these, which may sort before the entries already taken."""
        for item in items:
            due = item.due or "-"
            if (
                item.partition == self._wake_up.partition
                and due[0] == self._lane
                and item.key not in self._held
            ):
                self._cursor, self.has_more = min(self._cursor, due[:-1]), True

    def store(self, items: Sequence[Item]) -> None:
        """Write held entries back, as done or as due again. One with a version yields to a newer entry."""
        state, contestable = self._ports.state, [item for item in items if item.version]
        state.put_many([item for item in items if not item.version])
        for item in contestable:
            if not state.replace(item, item.version):
                self._cursor, self.has_more = self._lane, True
        self._held.difference_update(item.key for item in items)
        self.notice(items)

    def first_ready_at(self) -> float | None:
        """As `close_if_empty`, in fewer reads where there is work."""
        due = self._first_due(self._lane)
        return ready_at(due) if due[:1] == self._lane else self.close_if_empty()

    def close_if_empty(self) -> float | None:
        """End the job's work on this host and lane, or else say when there will be some."""
        state, wake_up = self._ports.state, self._wake_up
        work = find_work(state, wake_up.job, wake_up.work)
        # The fetch lane sorts first, so that one read often answers for both.
        first = self._first_due("")
        due = first if first[:1] >= self._lane or not first else self._first_due(self._lane)
        if due[:1] == self._lane:
            return ready_at(due)
        if work is None:
            return None
        if first:
            # A turn that moved entries to the other lane may have died before waking it.
            wake(self._ports, [wake_up._replace(lane="render" if wake_up.lane == "fetch" else "fetch")])
        return None if state.delete_if(work.partition, work.key, work.version) else 0

    def _first_due(self, after: str) -> str:
        first = self._ports.state.scan_due(self._wake_up.partition, after, 1)
        return (first[0].due or "") if first else ""
