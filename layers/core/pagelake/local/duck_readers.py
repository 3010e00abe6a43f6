"""Tells compaction when no query is running on a laptop's lake, so that it can delete files at once."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pagelake.catalog.store import CATALOG_PREFIX


@contextmanager
def reading(lake: Path) -> Iterator[None]:
    """Held by a query from before it lists files until its last row, or until its process ends."""
    with _lock(lake, fcntl.LOCK_SH):
        yield


def is_unread(lake: Path) -> bool:
    with _lock(lake, fcntl.LOCK_EX | fcntl.LOCK_NB) as locked:
        return locked


@contextmanager
def _lock(lake: Path, mode: int) -> Iterator[bool]:
    """Where there are no locks, as on some network drives, the grace period alone protects queries."""
    descriptor, locked = None, False
    with suppress(OSError):
        descriptor = os.open(lake / CATALOG_PREFIX, os.O_RDONLY)
        fcntl.flock(descriptor, mode)
        locked = True
    try:
        yield locked
    finally:
        if descriptor is not None:
            os.close(descriptor)
