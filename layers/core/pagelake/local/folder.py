"""An object store in a folder."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from pagelake.errors import MissingObjectError, UsageError
from pagelake.local.owners import Owner
from pagelake.ports import StoredObject


class FolderStore:
    """Objects are written in their owner's scratch folder, and renamed into place."""

    def __init__(self, root: Path, owner: Owner, on_created: Callable[[str], None]) -> None:
        self._root = root
        self.owner = owner
        self._on_created = on_created

    def put(self, key: str, data: bytes) -> None:
        self._write(key, lambda file: file.write(data))

    def put_file(self, key: str, path: Path) -> None:
        with path.open("rb") as source:
            self._write(key, lambda file: shutil.copyfileobj(source, file))

    def get(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        with self.open(key, start) as file:
            return file.read(-1 if length is None else length)

    def open(self, key: str, start: int = 0) -> BinaryIO:
        try:
            file = self._path(key).open("rb")
        except FileNotFoundError, IsADirectoryError, NotADirectoryError:
            raise MissingObjectError(f"the lake has no {key}") from None
        file.seek(start)
        return file

    def exists(self, key: str) -> bool:
        return self._path(key).is_file()

    def list(self, prefix: str, after: str = "") -> Iterator[StoredObject]:
        return self._walk(prefix[: prefix.rfind("/") + 1], prefix, after)

    def delete(self, keys: Sequence[str]) -> None:
        for key in keys:
            self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        if key.startswith("s3://"):
            raise UsageError(f"{key} can be read only by a stack: use --stack, or download the file")
        if key.startswith("/") or ".." in key.split("/"):
            raise UsageError(f"{key} is outside the lake")
        return self._root / key

    def _write(self, key: str, fill: Callable[[BinaryIO], object]) -> None:
        path, draft = self._path(key), self.owner.scratch / os.urandom(8).hex()
        try:
            with draft.open("wb") as file:
                fill(file)
                file.flush()
                os.fsync(file.fileno())
            _make_folder(path.parent)
            draft.replace(path)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
        _sync_folder(path.parent)
        self._on_created(key)

    def _walk(self, folder: str, prefix: str, after: str) -> Iterator[StoredObject]:
        try:
            with os.scandir(self._path(folder)) as entries:
                # The slash makes folders sort as their keys do.
                found = {folder + entry.name + ("/" if entry.is_dir() else ""): entry for entry in entries}
        except FileNotFoundError, NotADirectoryError:
            return
        for key in sorted(key for key in found if key.startswith(prefix)):
            if key.endswith("/"):
                if key >= after[: len(key)]:
                    yield from self._walk(key, prefix, after)
            elif key > after:
                with suppress(FileNotFoundError):
                    status = found[key].stat()
                    yield StoredObject(key, status.st_size, status.st_mtime)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
