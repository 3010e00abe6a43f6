"""Counts for progress bars. A crash can lose some, so nothing else relies on them."""

import threading
from collections import Counter, defaultdict
from functools import partial
from typing import Any, Literal

from pagelake.ports import Ports, State, scan_all, update

_KEEP_SECONDS = 14 * 86400


class Tally:
    def __init__(self, ports: Ports) -> None:
        self._ports = ports
        self._lock = threading.Lock()
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    def count(self, job_id: str, what: Literal["queued", "done", "failed"], number: int = 1) -> None:
        if number:
            with self._lock:
                self._counts[job_id][what] += number

    def flush(self) -> None:
        with self._lock:
            counts, self._counts = self._counts, defaultdict(Counter)
        # One item for each process, so that workers never contend.
        for job_id, more in counts.items():
            expires = self._ports.now() + _KEEP_SECONDS
            update(self._ports.state, f"tally#{job_id}", self._ports.owner, partial(_sum, more), expires)


def read_tally(state: State, job_id: str) -> Counter[str]:
    return sum((Counter(item.value) for item in scan_all(state, f"tally#{job_id}")), Counter())


def _sum(more: Counter[str], stored: dict[str, Any]) -> dict[str, Any]:
    return dict(Counter(stored) + more)
