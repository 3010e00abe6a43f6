"""Gathers the captures of all of a worker's hosts into bundles."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from pagelake.frontier.work import bundle_work, open_work
from pagelake.ports import Ports
from pagelake.raw.bundle import Bundle, new_bundle_key
from pagelake.raw.capture import Address, Capture

BUNDLE_BYTES = 24 * 2**20
"""Before compression."""
BUNDLE_CAPTURES = 2000
_STORING_AT_ONCE = 2


@dataclass(eq=False)
class Batch:
    captures: list[Capture] = field(default_factory=list)
    size: int = 0
    sealed: asyncio.Event = field(default_factory=asyncio.Event)
    storing: asyncio.Task[list[Address]] | None = None

    @property
    def addresses(self) -> list[Address] | None:
        """None until the bundle is stored; raises if it could not be."""
        return self.storing.result() if self.storing and self.storing.done() else None


class Archive:
    """A turn that has ended waits up to `linger` seconds for other turns to share its bundle."""

    def __init__(self, ports: Ports, linger: float) -> None:
        self._ports = ports
        self._linger = linger
        self._batch = Batch()
        self._storing: set[asyncio.Task[list[Address]]] = set()
        self._producers = 0

    @contextmanager
    def producing(self) -> Iterator[None]:
        self._producers += 1
        try:
            yield
        finally:
            self._producers -= 1
            if not self._producers:
                self._seal()

    def add(self, capture: Capture) -> tuple[Batch, int]:
        batch = self._batch
        batch.captures.append(capture)
        batch.size += len(capture.body)
        index = len(batch.captures) - 1
        if batch.size >= BUNDLE_BYTES or len(batch.captures) >= BUNDLE_CAPTURES:
            self._seal()
        return batch, index

    async def room(self) -> None:
        """Holds fetching back while storage is behind."""
        while len(self._storing) >= _STORING_AT_ONCE:
            await asyncio.wait(self._storing, return_when=asyncio.FIRST_COMPLETED)

    async def stored(self, batch: Batch) -> None:
        try:
            await asyncio.wait_for(batch.sealed.wait(), self._linger)
        except TimeoutError:
            if batch is self._batch:
                self._seal()
        assert batch.storing
        await asyncio.shield(batch.storing)

    def _seal(self) -> None:
        if self._batch.captures:
            batch, self._batch = self._batch, Batch()
            captures, batch.captures = batch.captures, []
            batch.storing = asyncio.create_task(asyncio.to_thread(store_bundle, self._ports, captures))
            self._storing.add(batch.storing)
            batch.storing.add_done_callback(self._storing.discard)
            batch.sealed.set()


def store_bundle(ports: Ports, captures: list[Capture]) -> list[Address]:
    """Each capture's job stays open until extraction has committed the bundle."""
    key, bundle = new_bundle_key(ports.now()), Bundle()
    addresses = [Address(key, *bundle.add(capture)) for capture in captures]
    for job_id in dict.fromkeys(capture.job_id for capture in captures):
        open_work(ports, job_id, "extract", {bundle_work(key): json.dumps({"bundle": key})})
    ports.objects.put(key, bundle.data())
    return addresses
