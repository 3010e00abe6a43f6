"""The process that `ExtractWorker` supervises."""

import gc
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from pagelake.errors import PagelakeError
from pagelake.ports import QueueName
from pagelake.tables.lean import import_lean_pyarrow
from pagelake.tuning import tune_process


class _Parent:
    """The pipes to the worker, which also serve as this process's queues."""

    def __init__(self) -> None:
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # Whatever a library prints must not land among the replies.

    def hear(self) -> Any:
        return pickle.load(sys.stdin.buffer)

    def tell(self, *reply: object) -> None:
        self._replies.write(pickle.dumps(reply))
        self._replies.flush()

    def send(self, queue: QueueName, bodies: Sequence[str], delay: float = 0) -> None:
        self.tell("send", queue, list(bodies), delay)
        self.hear()


def main(note: int) -> None:
    with suppress(EOFError, BrokenPipeError):
        _serve(_Parent(), note)
    os._exit(0)


def _serve(parent: _Parent, note: int) -> None:
    tune_process()
    os.nice(4)  # Bundles can wait; fetching sets the pace of a run.
    gc.disable()  # Imports make many objects and no garbage.
    import_lean_pyarrow()
    from pagelake.extract.stage import ExtractStage

    make_ports, page_seconds = parent.hear()
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    stage = None
    while True:
        request = parent.hear()
        try:
            stage = stage or ExtractStage(make_ports(parent), partial(_watch, note, page_seconds))
            stage.handle(*request)
        except Exception as error:  # noqa: BLE001 - the per-message boundary
            parent.tell("error", _portable(error))
        else:
            parent.tell("done")


def _watch(note: int, seconds: float, page: str) -> None:
    # The alarm's default action ends the process even inside C code, and even if the parent is gone.
    os.pwrite(note, page.encode() + b"\0", 0)
    signal.setitimer(signal.ITIMER_REAL, seconds if page else 0)


def _portable(error: Exception) -> Exception:
    """The error in a form that survives the pipe, with its traceback as a note."""
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:  # noqa: BLE001 - an error class can fail to pickle in any way
        copy = PagelakeError(str(error)) if isinstance(error, PagelakeError) else RuntimeError(repr(error))
    copy.add_note("".join(traceback.format_exception(error)).rstrip())
    return copy
