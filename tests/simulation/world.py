"""Runs the stages as a stack does: several workers on each queue, redelivery, timeouts and a schedule."""

from contextlib import suppress
from functools import partial
from itertools import count
from typing import NamedTuple

from pagelake.extract.stage import ExtractStage
from pagelake.fetch.worker import FetchWorker
from pagelake.intake.stage import take_in
from pagelake.maintain.sweep import sweep
from pagelake.maintain.upkeep import upkeep
from pagelake.raw.capture import RAW_PREFIX
from tests.simulation.process import OutageError, Process
from tests.simulation.scheduler import Bell, Crashed, Scheduler, VirtualLoop
from tests.simulation.web import Fetcher

TIMEOUT_SECONDS, SPARE_SECONDS, VISIBILITY_SECONDS = 300, 30, 1800
_STAGES = {"urls": "intake", "fetch": "fetch", "render": "fetch", "extract": "extract"}
_MOST_STEPS = 20_000


class Message(NamedTuple):
    id: str
    body: str


class World:
    def __init__(self, side, web, faults):
        self.side, self.web, self.faults = side, web, faults
        self.scheduler = Scheduler()
        self.processes = {}
        self.trace = []
        self.on_written = lambda call, parts: None
        self.unsettled = 0
        """Messages that are on their way, waiting or being handled."""
        self.is_over = False
        self._written_at = {}
        self._waiting = {queue: [] for queue in _STAGES}
        self._bells = {queue: Bell(self.scheduler) for queue in _STAGES}
        self._numbers = count()

    def run(self, story):
        def tell():
            try:
                story()
            finally:
                self._end()

        self.scheduler.spawn(tell)
        for queue in _STAGES:
            for _ in range(self.faults.pick(1, 2, 3)):
                self.scheduler.spawn(partial(self._work, queue))
        self.scheduler.spawn(self._sweep)
        try:
            self.scheduler.run()
        finally:
            # After a failure too, every greenlet unwinds here and not in the middle of a later run.
            self._end()
            self.scheduler.run()

    def send(self, queue, bodies, delay=0, message_id=None):
        """Through the real queue, whose delays would take real time, and then at the faults' mercy."""
        self.side.ports.queues.send(queue, bodies)
        self._collect(queue, delay, message_id)

    def written(self, call, parts):
        if call in ("put", "put_file"):
            self._written_at[parts[0]] = self.scheduler.now()
            if parts[0].startswith(RAW_PREFIX):
                self._collect("extract")
        self.on_written(call, parts)

    def dated(self, objects):
        return [each._replace(modified=self._written_at.get(each.key, 0)) for each in objects]

    def log(self, *words):
        self.trace.append(f"{self.scheduler.elapsed:12.3f} {' '.join(words)}")
        assert len(self.trace) < _MOST_STEPS, "a job never ended, though its workers kept busy"

    def attempt(self, stage, call):
        """Run `call(ports)` in a new process. None if that failed."""
        process = Process(self, stage)
        with suppress(Crashed, OutageError):
            return self._timed(process, partial(call, process.ports))
        return None

    def command(self, stage, call):
        """A user repeats a command until it succeeds."""
        while not (result := self.attempt(stage, call)) and not self.is_over:
            self.scheduler.sleep(1)
        return result

    def start_upkeep(self):
        thorough, seconds = self.faults.pick(False, True, False), self.faults.pick(200, 0, 200)
        self.scheduler.spawn(
            lambda: self.attempt(
                "upkeep", lambda ports: upkeep(ports, ports.now() + seconds, thorough=thorough)
            )
        )

    def _collect(self, queue, delay=0, message_id=None):
        for body in sorted(self.side.take(queue)):
            message = Message(message_id or f"message-{next(self._numbers)}", body)
            # Nothing can restore a user's own message.
            for seconds in self.faults.deliveries(delay, may_be_lost=not message_id):
                self._post(queue, message, seconds)

    def _post(self, queue, message, seconds):
        def arrive():
            self._waiting[queue].append(message)
            self._bells[queue].ring()

        self.unsettled += 1
        self.scheduler.later(seconds, arrive)

    def _receive(self, queue):
        waiting = self._waiting[queue]
        while not waiting and not self.is_over:
            self._bells[queue].wait()
            self.scheduler.sleep(self.faults.pick(0.01, 0.01, 0.01, 1))
        if self.is_over:
            raise Crashed
        if not self.faults.is_clean:
            self.faults.random.shuffle(waiting)
        size = self.faults.pick(50, 1, 2, 50) if _STAGES[queue] == "fetch" else 1
        batch, waiting[:size] = waiting[:size], []
        return batch

    def _work(self, queue):
        """One worker after another, each serving messages until it dies."""
        while True:
            batch = self._receive(queue)
            process = Process(self, _STAGES[queue])
            worker = _Worker(self, process)
            try:
                while self._serve(queue, process, worker, batch):
                    batch = self._receive(queue)
            finally:
                worker.close()

    def _serve(self, queue, process, worker, batch):
        failed = {message.body for message in batch}
        self.log(process.name, "receives", *(message.body for message in batch))
        with suppress(Crashed, OutageError):
            errors = self._timed(process, partial(getattr(worker, _STAGES[queue]), batch)) or {}
            for error in errors.values():
                if not isinstance(error, Crashed | OutageError):
                    raise error
            process.reach("acknowledge", queue, "before")
            failed = set(errors)
        for message in batch:
            if message.body in failed:
                self._post(queue, message, self.faults.pick(0, 1, 30, VISIBILITY_SECONDS))
        self.unsettled -= len(batch)
        if failed and not self.side.remote:
            process.kill()  # On a laptop an error ends the command.
        return not process.is_dead

    def _timed(self, process, call):
        running = [process]
        self.scheduler.later(TIMEOUT_SECONDS, lambda: running and process.kill())
        try:
            process.is_dead |= self.is_over
            return call()
        finally:
            running.clear()

    def _sweep(self):
        while not self.is_over:
            seconds = self.faults.pick(45, 0.05, 45)
            self.attempt("sweep", lambda ports, seconds=seconds: sweep(ports, ports.now() + seconds))
            # Seldom, once only late messages are left: most of a run's virtual time passes like that.
            self.scheduler.sleep(self.faults.pick(600, 5, 60, 1100) + self.scheduler.elapsed / 5)

    def _end(self):
        self.is_over = True
        for process in self.processes.values():
            process.is_dead = True
        for bell in self._bells.values():
            bell.ring()


class _Worker:
    """The functions' handlers. Like them, it keeps its stage between messages."""

    def __init__(self, world, process):
        self._world, self._process, self._ports = world, process, process.ports
        self._loop = VirtualLoop(world.scheduler)
        self._stage = None

    def intake(self, batch):
        take_in(self._ports, *batch[0], self._deadline(hurried=True))

    def extract(self, batch):
        self._stage = self._stage or ExtractStage(self._ports)
        self._stage.handle(batch[0].body, self._deadline(hurried=True))

    def fetch(self, batch):
        deadline = self._deadline()
        http, browser = (Fetcher(self._world, self._process, is_browser) for is_browser in (False, True))
        self._stage = self._stage or FetchWorker(self._ports, http=http, browser=browser)
        return self._loop.run_until_complete(self._stage.serve([each.body for each in batch], deadline))

    def close(self):
        self._loop.close()

    def _deadline(self, hurried=False):
        """A hurried stage runs out of time after its first step, as it would on a long list or bundle."""
        if hurried and self._world.faults.pick(False, True, False, False, False):
            return self._ports.now()
        return self._ports.now() + TIMEOUT_SECONDS - SPARE_SECONDS
