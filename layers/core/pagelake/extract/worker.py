"""The extract stage in a child process, so that a page which crashes or hangs it costs only that page."""

import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from pagelake.errors import PagelakeError
from pagelake.ports import Ports, Queues

PAGE_SECONDS = 60.0
MAX_PAGE_ID_BYTES = 8192
# One death may be chance, such as the system running short of memory. Two on one page are the page.
_STRIKES = 2
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; from pagelake.extract.child import main; main(int(sys.argv[1]))"
)


class ExtractWorker:
    """One message at a time. `close` may come from another thread."""

    def __init__(
        self, make_ports: Callable[[Queues], Ports], queues: Queues, page_seconds: float = PAGE_SECONDS
    ) -> None:
        self._setup = pickle.dumps((make_ports, page_seconds))
        self._queues = queues
        self._page_seconds = page_seconds
        self._closed = False
        # The child notes each page here. A file, because Lambda has no shared memory.
        self._note = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the worker
        self._start()

    def handle(self, body: str, deadline: float = math.inf) -> None:
        """As `ExtractStage.handle`, and raises what that raises."""
        deaths: Counter[str] = Counter()
        fatal: dict[str, str] = {}
        while not self._ask(body, deadline, fatal):
            page, cause = self._post_mortem()
            self._start()
            deaths[page] += 1
            if page and deaths[page] >= _STRIKES:
                fatal[page] = cause
            elif deaths[page] > _STRIKES:
                raise PagelakeError(f"extraction keeps stopping between pages: {cause}")

    def close(self) -> None:
        # Nothing is lost by a kill, and it spares the wait for an interpreter to wind down.
        self._closed = True
        self._stop()
        self._note.close()

    def _start(self) -> None:
        self._note.truncate(0)
        self._child = subprocess.Popen(
            [sys.executable, "-c", _START, str(self._note.fileno()), *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[self._note.fileno()],
            process_group=0,  # Ctrl-C is for the parent to handle.
        )
        assert self._child.stdin and self._child.stdout
        self._requests: IO[bytes] = self._child.stdin
        self._replies: IO[bytes] = self._child.stdout
        with suppress(BrokenPipeError):
            self._requests.write(self._setup)
            self._requests.flush()

    def _ask(self, *request: object) -> bool:
        """False if the child died."""
        if self._closed:
            raise PagelakeError("the extract worker is closed")
        self._tell(request)
        while reply := self._hear():
            kind, *details = reply
            if kind == "done":
                return True
            if kind == "error":
                raise details[0]
            try:
                self._queues.send(*details)
            except BaseException:
                # The child must not go on as if the message had been sent.
                self._stop()
                raise
            self._tell("sent")
        return False

    def _tell(self, message: object) -> None:
        with suppress(BrokenPipeError, ValueError):
            self._requests.write(pickle.dumps(message))
            self._requests.flush()

    def _hear(self) -> Any:
        with suppress(EOFError, ValueError, pickle.UnpicklingError):
            return pickle.load(self._replies)

    def _post_mortem(self) -> tuple[str, str]:
        """The page that the child was on, if any, and how it ended."""
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(5)
        self._stop()
        if self._closed:
            raise PagelakeError("the extract worker is closed")
        page = os.pread(self._note.fileno(), MAX_PAGE_ID_BYTES, 0).partition(b"\0")[0].decode()
        code = self._child.returncode
        if code == -signal.SIGALRM:
            return page, f"the extractor did not finish within {self._page_seconds:g} seconds"
        how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        return page, f"the extractor crashed ({how})"

    def _stop(self) -> None:
        self._child.kill()
        self._child.wait()
        with suppress(OSError):
            self._requests.close()
        self._replies.close()
