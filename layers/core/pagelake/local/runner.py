"""Does on a laptop what queues and functions do on AWS, until one job has ended."""

import asyncio
import math
import os
import resource
import threading
from collections import Counter
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

import uvloop

from pagelake.frontier.jobs import has_ended, load_job, mark_ended, open_jobs
from pagelake.frontier.wakeups import WakeUp
from pagelake.frontier.work import bundle_of
from pagelake.local.queues import CAPACITY, MemoryQueues
from pagelake.local.sqlite import SqliteState
from pagelake.maintain.sweep import restore_work
from pagelake.ports import Item, Ports, QueueName

if TYPE_CHECKING:
    from pagelake.extract.worker import ExtractWorker
    from pagelake.fetch.worker import FetchWorker

_CORES = os.process_cpu_count() or 1
_AT_ONCE: dict[QueueName, int] = {"urls": 1, "fetch": 512, "render": 8, "extract": min(_CORES, 8), "model": 4}
# Another extractor takes as long to start as several bundles take to extract, and fetching needs a core.
_BACKLOG = 6
_TICK_SECONDS = 0.1
_TURN_LIMIT_SECONDS = 900
_BUSY_HOST_SECONDS = 0.25
_STOP_SECONDS = 1.0


class Runner:
    def __init__(
        self,
        ports: Ports,
        queues: MemoryQueues,
        job_id: str,
        new_extractor: Callable[[], ExtractWorker],
        allow_private: bool,
    ) -> None:
        self._ports = ports
        self._queues = queues
        self._job_id = job_id
        self._new_extractor = new_extractor
        self._allow_private = allow_private
        self._extractors: list[ExtractWorker] = []
        self._idle_extractors: list[ExtractWorker] = []
        self._tasks: dict[asyncio.Task[None], QueueName] = {}
        self._running: Counter[QueueName] = Counter()
        self._changed = asyncio.Event()
        self._while_waiting: Callable[[], None] | None = None
        self._error: BaseException | None = None

    def run(self, on_tick: Callable[[], None], while_waiting: Callable[[], None] | None = None) -> None:
        """`while_waiting` is called once, when only extraction is left and this process would be idle."""
        self._while_waiting = while_waiting
        _allow_many_sockets()
        try:
            uvloop.run(self._run(on_tick))
        finally:
            self._queues.on_send = lambda: None
            for extractor in self._extractors:
                extractor.close()
        mark_ended(self._ports, self._job_id)
        self._drop_expired()

    async def _run(self, on_tick: Callable[[], None]) -> None:
        loop = asyncio.get_running_loop()
        self._queues.on_send = partial(loop.call_soon_threadsafe, self._changed.set)
        self._restore(idle=True)
        self._adopt_bundles()
        ticked = restored = loop.time()
        try:
            while self._dispatch() or not has_ended(self._ports, self._job_id):
                idle = not self._tasks and not self._queues
                if (idle and loop.time() - restored > 0.5) or (
                    self._queues.overflowed and len(self._queues) < 1000
                ):
                    self._restore(idle)
                    restored = loop.time()
                if loop.time() - ticked >= _TICK_SECONDS:
                    self._tick(on_tick)
                    ticked = loop.time()
                if self._while_waiting and set(self._tasks.values()) == {"extract"} and self._has_fetched:
                    self._while_waiting()
                    self._while_waiting = None
                timer = loop.call_later(_TICK_SECONDS / 4, self._changed.set)
                await self._changed.wait()
                timer.cancel()
                self._changed.clear()
                if self._error:
                    raise self._error
        finally:
            await self._stop()
        self._tick(on_tick)

    def _dispatch(self) -> bool:
        """Start what there is room for. False if nothing is running."""
        for queue, most in _AT_ONCE.items():
            if queue == "extract" and self._has_fetched and self._queues.waiting("extract") < _BACKLOG:
                most = max(len(self._extractors), 1)
            for body in self._queues.take(queue, most - self._running[queue]):
                task = asyncio.create_task(self._handle(queue, body))
                self._tasks[task] = queue
                self._running[queue] += 1
                task.add_done_callback(self._finished)
        return bool(self._tasks)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._running[self._tasks.pop(task)] -= 1
        if not task.cancelled() and (error := task.exception()):
            self._error = self._error or error
        self._changed.set()

    def _handle(self, queue: QueueName, body: str) -> Coroutine[None, None, None]:
        if queue == "extract":
            return self._extract(body)
        if queue == "urls":
            from pagelake.intake.stage import take_in

            return _in_thread(partial(take_in, self._ports, self._job_id, body, math.inf))
        if queue == "model":
            from pagelake.model.stage import ModelStage

            return _in_thread(partial(ModelStage(self._ports).handle, body))
        return self._take_turn(body)

    async def _take_turn(self, body: str) -> None:
        wake_up = WakeUp.from_json(body)
        # Another run's wake-up cannot reach that run from here, so each asks again for itself.
        if wake_up.job == self._job_id:
            deadline = self._ports.now() + _TURN_LIMIT_SECONDS
            if not await self._fetcher.take_turn(body, deadline):
                self._queues.send(wake_up.lane, [body], _BUSY_HOST_SECONDS)

    async def _extract(self, body: str) -> None:
        if not self._idle_extractors:
            self._extractors.append(self._new_extractor())
            self._idle_extractors.append(self._extractors[-1])
        extractor = self._idle_extractors.pop()
        await _in_thread(partial(extractor.handle, body))
        self._idle_extractors.append(extractor)

    @cached_property
    def _fetcher(self) -> FetchWorker:
        from pagelake.fetch.worker import FetchWorker

        return FetchWorker(self._ports, allow_private=self._allow_private)

    @property
    def _has_fetched(self) -> bool:
        return "_fetcher" in vars(self)

    def _tick(self, on_tick: Callable[[], None]) -> None:
        if self._has_fetched:
            self._fetcher.tally.flush()
            if job := load_job(self._ports.state, self._job_id):
                self._fetcher.stop_if_cancelled(job)
        on_tick()

    def _restore(self, idle: bool) -> None:
        def is_lost(work: Item) -> bool:
            owner = work.value["owner"]
            if not idle:
                return work.value["queue"] in ("fetch", "render")
            return not bundle_of(work.key) or owner == self._ports.owner or not self._ports.is_alive(owner)

        self._queues.overflowed = False
        if restore_work(self._ports, self._job_id, is_lost, CAPACITY) == CAPACITY:
            self._queues.overflowed = True

    def _adopt_bundles(self) -> None:
        """Pages that an abandoned run fetched still get their rows."""
        for job in open_jobs(self._ports.state):
            if job.id != self._job_id and job.kind == "fetch":
                restore_work(
                    self._ports,
                    job.id,
                    lambda work: bool(bundle_of(work.key)) and not self._ports.is_alive(work.value["owner"]),
                )

    async def _stop(self) -> None:
        """Keep what has been fetched, if that can be done at once."""
        if self._has_fetched:
            self._fetcher.stop()
            if turns := [task for task, queue in self._tasks.items() if queue in ("fetch", "render")]:
                await asyncio.wait(turns, timeout=_STOP_SECONDS)
            await self._fetcher.close()

    def _drop_expired(self) -> None:
        # An interrupted job can be resumed at any age, so what it may still need is kept.
        state, now = self._ports.state, self._ports.now()
        assert isinstance(state, SqliteState)
        state.drop_expired(now, [job.id for job in open_jobs(state)])


async def _in_thread(call: Callable[[], None]) -> None:
    """Unlike a pool's threads, these do not delay an exit: all that they do is safe to kill."""
    done: Future[None] = Future()

    def run() -> None:
        if done.set_running_or_notify_cancel():
            try:
                call()
                done.set_result(None)
            except BaseException as error:  # noqa: BLE001 - handed to the event loop
                done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    await asyncio.wrap_future(done)


def _allow_many_sockets() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(10_240, hard % 2**63)), hard))
