"""Queues inside one process. They may lose anything, since open work restores it."""

import heapq
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence

from pagelake.ports import MAX_DELAY_SECONDS, QueueName

# Keeps a list of a million different hosts out of memory.
CAPACITY = 20_000


class MemoryQueues:
    """Equal messages that wait together are delivered once, at the earlier time."""

    def __init__(self, now: Callable[[], float] = time.time) -> None:
        self.on_send: Callable[[], object] = lambda: None
        self.overflowed = False
        self._now = now
        self._lock = threading.Lock()
        self._due: dict[QueueName, dict[str, float]] = defaultdict(dict)
        self._order: dict[QueueName, list[tuple[float, str]]] = defaultdict(list)

    def send(self, queue: QueueName, bodies: Sequence[str], delay: float = 0) -> None:
        due = self._now() + min(delay, MAX_DELAY_SECONDS)
        with self._lock:
            waiting = self._due[queue]
            for body in bodies:
                if body not in waiting and len(waiting) >= CAPACITY:
                    self.overflowed = True
                elif due < waiting.get(body, float("inf")):
                    waiting[body] = due
                    heapq.heappush(self._order[queue], (due, body))
        self.on_send()

    def take(self, queue: QueueName, limit: int = CAPACITY) -> list[str]:
        """Remove and return messages whose delay has passed."""
        taken: list[str] = []
        with self._lock:
            now, order, waiting = self._now(), self._order[queue], self._due[queue]
            while order and len(taken) < limit and order[0][0] <= now:
                due, body = heapq.heappop(order)
                if waiting.get(body) == due:
                    del waiting[body]
                    taken.append(body)
        return taken

    def waiting(self, queue: QueueName) -> int:
        with self._lock:
            return len(self._due[queue])

    def __len__(self) -> int:
        with self._lock:
            return sum(map(len, self._due.values()))
