"""Spaces the requests to one host, and backs off when the host asks."""

import asyncio
import math
import time
from collections.abc import Callable
from datetime import UTC
from email.utils import parsedate_to_datetime
from weakref import WeakSet

from pagelake.fetch.fetcher import FetchError, Response
from pagelake.frontier.leases import Pace

SLOW_DOWN_STATUSES = (429, 503)
MAX_WAIT_SECONDS = 600
"""A host that asks for a longer pause is obeyed, but the job does not wait: its URLs fail, for `retry`."""
MAX_REFUSALS = 20
_LEAST_SLOWDOWN, _MOST_SLOWDOWN, _RECOVERY = 0.25, 8.0, 0.75
_LONGEST_RETRY_AFTER = 86400


class PostponedError(Exception):
    """The host's next request is too far off to wait for in this turn."""


class Pacer:
    """A request may be postponed if it would wait more than `patience` seconds, or past `until`."""

    def __init__(
        self,
        pace: Pace,
        interval: float,
        now: Callable[[], float],
        patience: float = MAX_WAIT_SECONDS,
        until: float = math.inf,
    ) -> None:
        self.pace = pace
        self._interval = interval
        self._now = now
        self._patience = patience
        self._until = until
        self._line = asyncio.Lock()
        self._under_way: WeakSet[asyncio.Task[object]] = WeakSet()
        self._slowed_at = 0.0
        self._retune()

    async def wait(self, may_postpone: bool) -> float:
        """Return, with the time, when a request may start."""
        pace, task = self.pace, asyncio.current_task()
        assert task
        if pace.refusals >= MAX_REFUSALS:
            raise FetchError(
                f"the host answered 429 or 503 to {MAX_REFUSALS} requests in a row", transient=False
            )
        async with self._line:
            while (delay := pace.not_before - self._now()) > 0:
                if delay > MAX_WAIT_SECONDS:
                    until = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(pace.not_before))
                    reason = f"the host's Retry-After or Crawl-delay forbids requests until {until}"
                    raise FetchError(reason, transient=False)
                is_far = delay > self._patience or pace.not_before > self._until
                if is_far and may_postpone and task not in self._under_way:
                    raise PostponedError
                await asyncio.sleep(max(delay, 0.001))
            started = pace.last_sent = self._now()
            pace.not_before = started + pace.interval
            self._under_way.add(task)
            return started

    def checkpoint(self) -> None:
        """This task's requests so far would not be made again, so its next may be postponed.

        Otherwise every turn would repeat the first of two requests, and never come to the second.
        """
        if task := asyncio.current_task():
            self._under_way.discard(task)

    def answered(self, response: Response, started: float) -> None:
        pace = self.pace
        pace.silences = 0
        if response.status in SLOW_DOWN_STATUSES:
            # Requests that were already on their way do not slow the host again.
            if started >= self._slowed_at:
                most = max(_MOST_SLOWDOWN, min(2 * self._interval, MAX_WAIT_SECONDS))
                pace.slowdown = min(max(2 * pace.interval, _LEAST_SLOWDOWN), most)
                pace.refusals += 1
                self._slowed_at = self._now()
            self.hold(max(pace.slowdown, self._retry_after(response)))
        else:
            pace.refusals = 0
            pace.slowdown = pace.slowdown * _RECOVERY if pace.slowdown > 0.002 else 0
        pace.last_sent = max(pace.last_sent, response.sent_at or self._now())
        self._retune()

    def unanswered(self) -> None:
        self.pace.silences += 1
        self.hold(self.pace.interval)

    def hold(self, seconds: float) -> None:
        self.pace.not_before = max(self.pace.not_before, self._now() + seconds)

    def at_least(self, crawl_delay: float) -> None:
        self._interval = max(self._interval, min(crawl_delay, _LONGEST_RETRY_AFTER))
        self._retune()

    def _retune(self) -> None:
        pace = self.pace
        pace.interval = max(self._interval, pace.slowdown)
        pace.not_before = max(pace.not_before, pace.last_sent + pace.interval)

    def _retry_after(self, response: Response) -> float:
        """RFC 9110, 10.2.3: seconds, or a date, which is read against the server's own clock."""
        value = response.headers.get("retry-after", "").strip()
        if value.replace(".", "", 1).isdecimal():
            return min(float(value), _LONGEST_RETRY_AFTER)
        server_now = http_date(response.headers.get("date", "")) or self._now()
        return min((http_date(value) or 0) - server_now, _LONGEST_RETRY_AFTER)


def http_date(text: str) -> float | None:
    try:
        date = parsedate_to_datetime(text)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except ValueError, OverflowError:
        return None
