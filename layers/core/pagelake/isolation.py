"""Runs tasks in forked processes, so that one which crashes or hangs costs only itself."""

import fcntl
import gc
import mmap
import os
import pickle
import select
import signal
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, islice
from typing import NoReturn

TASK_SECONDS = 30.0
_PROCESSES = min(os.process_cpu_count() or 1, 8)
_BATCH_SIZE = 16
_BATCH_BYTES = 4 * 2**20
_BATCHES_AHEAD = 4  # for each process: what may wait in memory behind a slow task
_PIPE_BYTES = 2**20


def isolated_map[Task, Output](
    work: Callable[[Task], Output],
    on_loss: Callable[[Task, str], Output],
    tasks: Iterable[Task],
    one_by_one: bool = False,
    bytes_of: Callable[[Task], int] = lambda _: 0,
) -> Iterator[Output]:
    """Outputs in the order of `tasks`. A task that ends its process goes to `on_loss`, with the cause."""
    processes, batch_size = (1, 1) if one_by_one else (_PROCESSES, _BATCH_SIZE)
    batches = _growing_batches(iter(tasks), batch_size, processes, bytes_of)
    with ExitStack() as stack:
        idle = [_Worker(work, on_loss) for _ in range(processes)]
        for worker in idle:
            stack.callback(worker.stop)
        busy: dict[_Worker[Task, Output], int] = {}
        finished: dict[int, list[Output]] = {}
        started = 0
        for wanted in count():
            while wanted not in finished:
                while idle and started < wanted + _BATCHES_AHEAD * processes and (batch := next(batches)):
                    idle[-1].start(batch)
                    busy[idle.pop()], started = started, started + 1
                if not busy:
                    return
                for worker in select.select(list(busy), [], [])[0]:
                    finished[busy.pop(worker)] = worker.finish()
                    idle.append(worker)
            yield from finished.pop(wanted)


def _growing_batches[Task](
    tasks: Iterator[Task], most: int, processes: int, bytes_of: Callable[[Task], int]
) -> Iterator[list[Task]]:
    """Small at first, so that a short list is shared out too. After the last they are empty."""
    for number in count():
        batch, size = [], 0
        for task in islice(tasks, min(1 + number // processes, most)):
            batch.append(task)
            if (size := size + bytes_of(task)) >= _BATCH_BYTES:
                break
        yield batch


@contextmanager
def untimed() -> Iterator[None]:
    """Inside a task, for a wait that has its own limits."""
    left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, left)


class _Worker[Task, Output]:
    def __init__(self, work: Callable[[Task], Output], on_loss: Callable[[Task, str], Output]) -> None:
        self._work, self._on_loss = work, on_loss
        self._position = mmap.mmap(-1, 1)  # shared with the child: which task of the batch it is on
        self._batch: Sequence[Task] = ()
        self._pid = 0

    def start(self, batch: Sequence[Task]) -> None:
        if not self._pid:
            self._fork()
        self._batch, self._position[0] = batch, 0
        with suppress(BrokenPipeError):
            pickle.dump(batch, self._requests)
            self._requests.flush()

    def fileno(self) -> int:
        """Readable once the batch is done, or the process has ended."""
        return self._replies.fileno()

    def finish(self) -> list[Output]:
        with suppress(EOFError, pickle.UnpicklingError):
            return list(pickle.load(self._replies))
        batch, position = self._batch, self._position[0]
        lost = self._on_loss(batch[position], _cause(self._reap()))
        return [*self._redo(batch[:position]), lost, *self._redo(batch[position + 1 :])]

    def stop(self) -> None:
        if self._pid:
            os.kill(self._pid, signal.SIGKILL)
            self._reap()

    def _redo(self, batch: Sequence[Task]) -> list[Output]:
        if not batch:
            return []
        self.start(batch)
        return self.finish()

    def _fork(self) -> None:
        (request_out, request_in), (reply_out, reply_in) = os.pipe(), os.pipe()
        with suppress(AttributeError, OSError):  # On Linux, so that a batch's outputs pass in one go.
            fcntl.fcntl(reply_in, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._pid = os.fork()
        for end in (request_out, reply_in) if self._pid else (request_in, reply_out):
            os.close(end)
        if not self._pid:
            self._serve(request_out, reply_in)
        self._requests, self._replies = os.fdopen(request_in, "wb"), os.fdopen(reply_out, "rb")

    def _reap(self) -> int:
        with suppress(BrokenPipeError):
            self._requests.close()
        self._replies.close()
        pid, self._pid = self._pid, 0
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def _serve(self, request_end: int, reply_end: int) -> NoReturn:
        try:
            gc.freeze()  # or collections would copy the parent's memory, page by page
            # The alarm's default action ends the process even inside C code.
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            requests, replies = os.fdopen(request_end, "rb"), os.fdopen(reply_end, "wb")
            while True:
                pickle.dump(list(self._outputs(pickle.load(requests))), replies)
                replies.flush()
        except EOFError, BrokenPipeError:
            pass
        except BaseException:  # noqa: BLE001 - the child must never return into its parent's code
            traceback.print_exc()
        os._exit(1)

    def _outputs(self, batch: Sequence[Task]) -> Iterator[Output]:
        for position, task in enumerate(batch):
            self._position[0] = position
            signal.setitimer(signal.ITIMER_REAL, TASK_SECONDS)
            yield self._work(task)
        signal.setitimer(signal.ITIMER_REAL, 0)


def _cause(code: int) -> str:
    if code == -signal.SIGALRM:
        return f"extraction did not finish within {TASK_SECONDS:g} seconds"
    return f"extraction crashed ({signal.strsignal(-code) if code < 0 else f'exit status {code}'})"
