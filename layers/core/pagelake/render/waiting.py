"""When a page has settled. Nothing here sleeps for a set time: a page with no work left is read at once."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple


class Look(NamedTuple):
    """What sensors.js reports."""

    empty: bool
    """A required field has no value yet; with no map, the page has no text."""
    placeholder: bool
    changes: int
    progress: int
    growth: int
    loaded: bool
    next_timer: float | None
    streaming: bool
    """A socket, worker or animation is alive, and may bring something at any moment."""
    needs_frames: bool = False
    unread: Collection[str] = ()
    """URLs whose answers came and were left unread."""


class Patience(NamedTuple):
    horizon: float
    """Seconds after the last progress in which a timer, new request or stream is still waited for."""
    request: float
    """Seconds that one request is waited for. A long poll never ends."""
    unseen: float
    """Seconds after the last progress that are left for work which no sensor sees."""


FILLED = Patience(horizon=3, request=8, unseen=0)
PLACEHOLDER = Patience(horizon=6, request=15, unseen=1)
EMPTY = Patience(horizon=10, request=float("inf"), unseen=1)


@dataclass
class Settling:
    """Follows one wait, look by look. Times are in seconds."""

    progressed_at: float
    _progress: int = -1
    _idle_at: tuple[int, int] | None = None
    _loading_since: float | None = None

    def is_over(self, look: Look, requests: Collection[float], request_events: int, now: float) -> bool:
        """`requests` are the start times of those still open."""
        if look.progress != self._progress:
            self._progress, self.progressed_at = look.progress, now
        if self._loading_since is None:
            self._loading_since = now
        patience = EMPTY if look.empty else PLACEHOLDER if look.placeholder else FILLED
        horizon = self.progressed_at + patience.horizon
        starts = [*requests] if look.loaded else [*requests, self._loading_since]
        busy = (
            any(start <= horizon and now < start + patience.request for start in starts)
            or (look.next_timer is not None and now + look.next_timer <= horizon)
            or (look.streaming and now < horizon)
            or now < self.progressed_at + patience.unseen
        )
        # An answer is acted on a moment after it arrives, so it takes two looks with nothing between them.
        # Past the horizon, only progress counts: a page that polls is never without something between them.
        state = (look.progress, 0) if now > horizon else (look.changes, request_events)
        over = not busy and self._idle_at == state
        self._idle_at = None if busy else state
        return over

    def is_growing(self, now: float) -> bool:
        return not self.confirming and now < self.progressed_at + FILLED.horizon

    @property
    def confirming(self) -> bool:
        return self._idle_at is not None
