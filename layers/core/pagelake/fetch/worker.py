"""The fetch and render stages: answers wake-ups by taking turns on many hosts at once."""

import asyncio
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from pagelake.catalog.snapshots import Snapshots
from pagelake.fetch.archive import Archive
from pagelake.fetch.fetcher import Fetcher
from pagelake.fetch.guard import AddressGuard
from pagelake.fetch.http import HttpFetcher
from pagelake.fetch.offload import offload
from pagelake.fetch.pacer import MAX_WAIT_SECONDS
from pagelake.fetch.turn import Equipment, Turn
from pagelake.frontier.backlog import Backlog
from pagelake.frontier.jobs import Job, load_job
from pagelake.frontier.leases import YIELD_SECONDS, Lease
from pagelake.frontier.policy import Policy
from pagelake.frontier.tally import Tally
from pagelake.frontier.wakeups import WakeUp
from pagelake.ports import Ports

if TYPE_CHECKING:
    from pagelake.render.browser import BrowserFetcher

# Of the time before a deadline, this much is kept for storing what was fetched.
_CLOSING_SECONDS = 15
# A lease outlasts the worker that holds it.
_LEASE_MARGIN_SECONDS = 60
_JOB_CACHE_SECONDS = 2
_MOST_JOBS = 1000


class FetchWorker:
    """Serves both lanes, since each wake-up names its own. Use it in one event loop."""

    def __init__(
        self,
        ports: Ports,
        allow_private: bool = False,
        http: Fetcher | None = None,
        browser: Fetcher | None = None,
    ) -> None:
        self._ports = ports
        self._snapshots = Snapshots(ports)
        self._guard = AddressGuard(lambda host: allow_private or self._config.host(host).fetch.allow_private)
        self._config = self._snapshots.current().config
        self.tally = Tally(ports)
        # On AWS a bundle costs requests, and a batch's turns are billed until the last one ends anyway.
        archive = Archive(ports, linger=5 if ports.remote else 0.4)
        self._equipment = Equipment(ports, http or HttpFetcher(self._guard), archive, self.tally)
        self._browser = browser
        self._own_browser: BrowserFetcher | None = None
        self._jobs: dict[str, tuple[float, Job | None]] = {}
        self._reading_job: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._reading_config = asyncio.Lock()
        self._config_read_at = -math.inf
        self._turns: dict[Turn, Job] = {}
        self._stopped = False

    async def serve(self, bodies: Sequence[str], deadline: float) -> dict[str, BaseException]:
        """Take a turn for each wake-up, and return the errors of those that must be delivered again."""
        distinct = list(dict.fromkeys(bodies))
        results = await asyncio.gather(
            *(self.take_turn(body, deadline) for body in distinct), return_exceptions=True
        )
        await offload(self._ports, self.tally.flush)
        return {
            body: error
            for body, error in zip(distinct, results, strict=True)
            if isinstance(error, BaseException)
        }

    async def take_turn(self, body: str, deadline: float) -> bool:
        """False if the host was busy."""
        ports, wake_up = self._ports, WakeUp.from_json(body)
        # One read of a job serves all its turns in a batch.
        async with self._reading_job.setdefault(wake_up.job, asyncio.Lock()):
            policy = await self._policy(wake_up.job)
        if policy is None:
            return True
        backlog, lease = Backlog(ports, wake_up), Lease(ports, wake_up)
        ready_at = await offload(ports, backlog.first_ready_at)
        if ready_at is None or (ready_at > ports.now() and not policy.job.cancelled):
            await offload(ports, lease.pass_on)
            await self._come_back(wake_up, ready_at)
            return True
        interval = policy.fetch(wake_up.host).interval
        if not await offload(ports, lease.take, deadline + _LEASE_MARGIN_SECONDS, interval):
            return False
        finished = False
        try:
            await self._run(wake_up, policy, lease, backlog, deadline)
            finished = True
        finally:
            others_wait = await offload(ports, lease.release, finished)
        ready_at = await offload(ports, backlog.close_if_empty)
        if ready_at is not None:
            paced = lease.pace.not_before if lease.pace.not_before < ports.now() + MAX_WAIT_SECONDS else 0
            ready_at = max(ready_at, paced, ports.now() + YIELD_SECONDS * others_wait)
        await self._come_back(wake_up, ready_at)
        return True

    def stop(self) -> None:
        """End every turn now, keeping what has been fetched."""
        self._stopped = True
        for turn in self._turns:
            turn.stop()

    def stop_if_cancelled(self, job: Job) -> None:
        """End the turns that began before this job was cancelled."""
        for turn, known in self._turns.items():
            if job.cancelled and known.id == job.id and not known.cancelled:
                self._jobs.pop(job.id, None)
                turn.stop()

    async def close(self) -> None:
        if self._own_browser:
            await self._own_browser.close()

    async def _run(
        self, wake_up: WakeUp, policy: Policy, lease: Lease, backlog: Backlog, deadline: float
    ) -> None:
        http = self._equipment.http
        fetcher = self._open_browser() if wake_up.lane == "render" else http
        backlog.ignores_delays = policy.job.cancelled
        turn = Turn(self._equipment, fetcher, wake_up, policy, lease, backlog)
        self._turns[turn] = policy.job
        if self._stopped:
            turn.stop()
        try:
            await turn.run(deadline - _CLOSING_SECONDS)
        finally:
            del self._turns[turn]
            for each in dict.fromkeys([http, fetcher]):
                await each.release(wake_up.host)

    async def _come_back(self, wake_up: WakeUp, at: float | None) -> None:
        if at is not None:
            delay = max(at - self._ports.now(), 0)
            await offload(self._ports, self._ports.queues.send, wake_up.lane, [wake_up.to_json()], delay)

    async def _policy(self, job_id: str) -> Policy | None:
        ports, now = self._ports, self._ports.now()
        read_at, job = self._jobs.get(job_id, (0, None))
        is_new = job is None
        if is_new or now - read_at > _JOB_CACHE_SECONDS:
            read_at, job = now, await offload(ports, load_job, ports.state, job_id)
        # One at a time: Snapshots is not for several threads, and one read can serve a whole batch.
        async with self._reading_config:
            # A job that follows an upload must not be fetched under the settings from before it.
            fresh, began = is_new and self._config_read_at <= now, ports.now()
            self._config = (await offload(ports, self._snapshots.current, fresh=fresh)).config
            self._config_read_at = began if fresh else self._config_read_at
        if len(self._jobs) >= _MOST_JOBS:
            self._jobs.clear()
        self._jobs[job_id] = read_at, job
        return Policy(job, self._config) if job else None

    def _open_browser(self) -> Fetcher:
        if self._browser is None:
            from pagelake.extraction.engine import Engine
            from pagelake.render.browser import BrowserFetcher

            engine_for = lru_cache(maxsize=1)(Engine)
            self._browser = self._own_browser = BrowserFetcher(
                self._guard, lambda host: engine_for(self._config).required_selectors(host)
            )
        return self._browser
