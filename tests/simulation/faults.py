"""What goes wrong in one run, all drawn from its seed."""

import random
import zlib
from collections import Counter
from typing import NamedTuple

SHARES = 8
"""Each seed aims crashes at one share of the points, so that this many seeds in a row aim at them all."""
_MOST_CRASHES_AT_A_POINT = 2
_MOST_CRASHES = 50
_MOST_ACCIDENTS = 6


class Point(NamedTuple):
    stage: str
    call: str
    target: str
    moment: str
    """before, halfway or after"""


class Faults:
    """With no seed, the run is clean. Given the points `hit` so far, crashes aim at all others instead."""

    def __init__(self, seed=None, hit=None):
        self.is_clean = seed is None
        self.random = random.Random(seed or 0)
        self.passed = set()
        self.crashes = Counter()
        self.events = Counter()
        self._seed, self._hit = seed, hit
        self._eagerness = self.pick(0, 1, 0.4, 0.15)
        self._accidents = self.pick(0, 0, 0.003, 0.01)
        self._stalls = self.pick(0, 0.01, 0.05, 0.2)
        self._duplicates = self.pick(0, 0.1, 0.3, 0.5)
        self._lateness = self.pick(0, 0.05, 0.3)
        self._losses = self.pick(0, 0, 0.03, 0.15)

    def pick(self, clean, *faulty):
        return clean if self.is_clean else self.random.choice(faulty)

    def latency(self):
        return (
            self.random.uniform(0.1, 3)
            if self._befalls("stalls", self._stalls)
            else self.pick(0.002, 0.002, 0.02)
        )

    def strikes(self, point):
        """Returns "crash", "error" for a call that raises in a process that lives on, or None."""
        self.passed.add(point)
        if self.is_clean:
            return None
        if self._aims_at(point):
            self.crashes[point] += 1
            return "crash"
        if self.events["errors"] < _MOST_ACCIDENTS and self._befalls("errors", self._accidents):
            return "error"
        return None

    def deliveries(self, delay, may_be_lost):
        """When each copy of a message arrives."""
        if may_be_lost and self._befalls("lost messages", self._losses):
            return []
        delays = [delay + (self._wait() if self._befalls("late messages", self._lateness) else 0)]
        # A delay is only a hint, so a copy may come early too.
        return delays + ([self._wait()] if self._befalls("duplicates", self._duplicates) else [])

    def _aims_at(self, point):
        if self.crashes.total() >= _MOST_CRASHES:
            return False
        if self._hit is not None:
            return point not in self._hit and not self.crashes[point] and self._befalls("crashes", 1)
        in_share = (zlib.crc32(" ".join(point).encode()) + self._seed) % SHARES == 0
        has_room = self.crashes[point] < _MOST_CRASHES_AT_A_POINT
        return in_share and has_room and self._befalls("crashes", self._eagerness)

    def _wait(self):
        return self.random.uniform(0, self.random.choice([1, 5, 20, 60, 2000, 100_000]))

    def _befalls(self, event, chance):
        happens = self.random.random() < chance
        self.events[event] += happens
        return happens
