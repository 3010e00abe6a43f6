"""Tells which users of a lake are alive: each holds a file lock, which dies with its process."""

import fcntl
import os
import shutil
import weakref
from pathlib import Path


class Owner:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.name = f"{os.getpid()}-{os.urandom(4).hex()}"
        self.scratch = folder / self.name
        folder.mkdir(parents=True, exist_ok=True)
        # The shared lock keeps `clear_dead` from seeing the new folder before it is locked.
        guard = _lock(folder, fcntl.LOCK_SH)
        try:
            self.scratch.mkdir()
            held = _lock(self.scratch, fcntl.LOCK_EX)
            self.retire = weakref.finalize(self, _retire, self.scratch, held, os.getpid())
        finally:
            os.close(guard)

    def is_alive(self, name: str) -> bool:
        try:
            os.close(_lock(self._folder / name, fcntl.LOCK_SH | fcntl.LOCK_NB))
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def clear_dead(self) -> None:
        """Remove the half-written files of killed processes."""
        guard = _lock(self._folder, fcntl.LOCK_EX)
        try:
            for scratch in self._folder.iterdir():
                if not self.is_alive(scratch.name):
                    shutil.rmtree(scratch, ignore_errors=True)
        finally:
            os.close(guard)


def _lock(path: Path, mode: int) -> int:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _retire(scratch: Path, descriptor: int, process: int) -> None:
    if os.getpid() == process:
        shutil.rmtree(scratch, ignore_errors=True)
    os.close(descriptor)
