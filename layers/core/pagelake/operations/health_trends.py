"""Tells a collapse from noise, given a job's figures beside earlier ones."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

# A Poisson test at about 1.5%, which five lost values out of five just pass.
_DEVIATIONS = 2.2
LEAST_SIGNIFICANT = math.ceil(_DEVIATIONS**2)
"""No change among fewer rows or pages than this passes."""
_LEAST_UNPAIRED_ROWS = 10


class Share(NamedTuple):
    part: int
    whole: int

    @property
    def rate(self) -> float:
        return self.part / self.whole if self.whole else 0.0

    def __str__(self) -> str:
        return f"{self.rate:.0%} ({self.part:,} of {self.whole:,})"


class Change(NamedTuple):
    then: Share
    now: Share

    @property
    def expected(self) -> float:
        """What `now.part` would be at the earlier rate."""
        return self.then.rate * self.now.whole

    @property
    def is_significant(self) -> bool:
        spread = math.sqrt(self.expected + self.now.part)
        return spread > 0 and abs(self.expected - self.now.part) >= _DEVIATIONS * spread


def halved(change: Change) -> bool:
    return change.is_significant and change.now.rate <= change.then.rate / 2


def emptied(change: Change) -> bool:
    """A rare field, such as a discount, comes and goes by the handful."""
    return halved(change) and (change.then.rate >= 0.3 or change.expected >= 20)


def vanished(change: Change) -> bool:
    """For different URLs, where only all against nothing cannot be put down to the choice of pages."""
    enough = min(change.then.whole, change.now.whole) >= _LEAST_UNPAIRED_ROWS
    return enough and change.then.rate >= 0.9 and change.now.rate <= 0.1


def jumped(change: Change) -> bool:
    then, now = change.then.rate, change.now.rate
    return change.is_significant and now >= max(2 * then, then + 0.2)


def lasting(changes: Sequence[Change], is_bad: Callable[[Change], bool]) -> Change | None:
    """The comparison with the last good run, out of those with each earlier run, newest first.

    Runs as bad as this one are passed over, so a fault does not become normal by lasting. But if the
    runs before them were mostly like this one too, the good run was the exception, as a sale is.
    """
    first = next((index for index, change in enumerate(changes) if is_bad(change)), None)
    if first is None:
        return None
    earlier = changes[first:]
    against = sum(change.then.whole for change in earlier if is_bad(change))
    usual = 2 * against >= sum(change.then.whole for change in earlier)
    return earlier[0] if usual or is_bad(earlier[-1]) else None


def pooled(shares: Iterable[Share]) -> Iterator[Share]:
    """Consecutive jobs, joined until each group is large enough to judge by."""
    part = whole = 0
    for share in shares:
        part, whole = part + share.part, whole + share.whole
        if whole >= _LEAST_UNPAIRED_ROWS:
            yield Share(part, whole)
            part = whole = 0
