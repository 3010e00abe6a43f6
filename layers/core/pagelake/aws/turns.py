"""The fetch worker as a function runs it, with one event loop that outlives each invocation."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

from pagelake.fetch.worker import FetchWorker
from pagelake.ports import Ports

# Each host's calls to AWS wait in a thread, and asyncio would give a function's two cores only six.
_THREADS = 50


class Turns:
    def __init__(self, ports: Ports) -> None:
        allow_private = os.environ.get("PAGELAKE_ALLOW_PRIVATE") == "true"
        self._worker = FetchWorker(ports, allow_private=allow_private)
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(_THREADS))

    def serve(self, bodies: list[str], deadline: float) -> dict[str, BaseException]:
        return self._loop.run_until_complete(self._worker.serve(bodies, deadline))
