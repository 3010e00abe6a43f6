"""Virtual time. Processes and threads are greenlets, and only one runs, so a seed fixes their order."""

import asyncio
import heapq
from contextlib import suppress
from itertools import count

from greenlet import getcurrent, greenlet

EPOCH = 1_800_000_000


class Crashed(BaseException):
    """Raised by every call of a process that has died, so that it unwinds without doing anything."""


class Scheduler:
    def __init__(self):
        self.elapsed = 0.0
        self._events = []
        self._numbers = count()
        self._main = getcurrent()

    def now(self):
        return EPOCH + self.elapsed

    def later(self, seconds, call):
        heapq.heappush(self._events, (self.elapsed + seconds, next(self._numbers), call))

    def spawn(self, call):
        def live():
            with suppress(Crashed):
                call()

        self.later(0, greenlet(live, self._main).switch)

    def sleep(self, seconds):
        self.later(seconds, getcurrent().switch)
        self.pause()

    def pause(self):
        # asyncio keeps the running loop and task for each thread, and here all processes share one.
        loop = asyncio._get_running_loop()
        task = loop and asyncio.tasks._swap_current_task(loop, None)
        asyncio._set_running_loop(None)
        self._main.switch()
        asyncio._set_running_loop(loop)
        if task:
            asyncio.tasks._swap_current_task(loop, task)

    def run(self):
        while self._events:
            self.elapsed, _, call = heapq.heappop(self._events)
            call()


class Bell:
    def __init__(self, scheduler):
        self._scheduler = scheduler
        self._waiting = {}

    def wait(self, timeout=None):
        ticket = object()
        self._waiting[ticket] = getcurrent()
        if timeout is not None:
            self._scheduler.later(timeout, lambda: self._wake(ticket))
        self._scheduler.pause()

    def ring(self):
        for ticket in list(self._waiting):
            self._wake(ticket)

    def _wake(self, ticket):
        if waiter := self._waiting.pop(ticket, None):
            self._scheduler.later(0, waiter.switch)


class VirtualLoop(asyncio.BaseEventLoop):
    """One process's event loop. It lets the others run while it waits."""

    def __init__(self, scheduler):
        super().__init__()
        self._scheduler, self._bell, self._selector = scheduler, Bell(scheduler), self
        self._numbers = count()
        self.set_task_factory(lambda loop, work, **options: _Task(next(self._numbers), work, loop, **options))
        self.set_exception_handler(lambda loop, context: None)

    def time(self):
        return self._scheduler.elapsed

    def select(self, timeout):
        if timeout != 0:
            # A little more, or rounding could leave the timer forever just ahead.
            self._bell.wait(timeout and timeout + 1e-6)

    def run_in_executor(self, executor, function, *arguments):
        future = self.create_future()

        def thread():
            try:
                settle, result = future.set_result, function(*arguments)
            except BaseException as error:  # noqa: BLE001 - handed to the event loop
                settle, result = future.set_exception, error
            if not future.done() and not self.is_closed():
                settle(result)
                self._bell.ring()

        self._scheduler.spawn(thread)
        return future

    def close(self):
        if tasks := asyncio.all_tasks(self):
            for task in tasks:
                task.cancel()
            self.run_until_complete(asyncio.wait(tasks))
        super().close()

    def _process_events(self, events):
        pass


class _Task(asyncio.Task):
    """asyncio keeps tasks in sets, whose order would otherwise depend on memory addresses."""

    def __init__(self, number, work, loop, **options):
        self._number = number
        super().__init__(work, loop=loop, **options)

    def __hash__(self):
        return self._number
