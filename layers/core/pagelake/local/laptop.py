"""A lake in a folder."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from pagelake.errors import UsageError
from pagelake.local.folder import FolderStore
from pagelake.local.owners import Owner
from pagelake.local.queues import MemoryQueues
from pagelake.local.sqlite import SqliteState
from pagelake.ports import Ports, Queues
from pagelake.raw.capture import RAW_PREFIX
from pagelake.secrets import read_environment
from pagelake.tables.lean import import_lean_pyarrow

if TYPE_CHECKING:
    import pyarrow

    from pagelake.extract.worker import ExtractWorker


def local_ports(lake: Path, queues: Queues | None = None) -> Ports:
    sent = MemoryQueues() if queues is None else queues

    def announce(key: str) -> None:
        if key.startswith(RAW_PREFIX):
            sent.send("extract", [json.dumps({"bundle": key})])

    owner = Owner(lake / "state" / "users")
    owner.clear_dead()
    objects, state = FolderStore(lake, owner, announce), SqliteState(lake / "state" / "state.db")
    return Ports(objects, state, sent, read_environment, owner.name, owner.is_alive)


def is_lake(folder: Path) -> bool:
    return any((folder / part).is_dir() for part in ("state", "raw"))


class Laptop:
    def __init__(
        self,
        config: Path,
        lake: Path,
        *,
        create: bool = False,
        allow_private: bool = False,
        extractors: int = 0,
    ) -> None:
        if not create and not is_lake(lake):
            raise UsageError(
                f"there is no lake in {lake}: start one with `pagelake run`, or name it with --lake"
            )
        if lake.exists() and not lake.is_dir():
            raise UsageError(f"{lake} is a file; --lake names a folder")
        self._config, self._lake, self._allow_private = config, lake.resolve(), allow_private
        self._queues = MemoryQueues()
        self._spare_extractors = [self._start_extractor() for _ in range(extractors)]

    @cached_property
    def ports(self) -> Ports:
        return local_ports(self._lake, self._queues)

    def query(self, sql: str) -> pyarrow.RecordBatchReader:
        import_lean_pyarrow()
        from pagelake.local.duck import query

        return query(self.ports, self._lake, sql)

    def read_config(self) -> dict[str, bytes]:
        from pagelake.config.files import read_folder

        return read_folder(self._config)

    def write_config(self, files: Mapping[str, bytes]) -> None:
        from pagelake.catalog.publish import publish
        from pagelake.config.files import write_folder

        # Publishing checks the whole set, so a refusal leaves the user's files as they were.
        publish(self.ports, {**self.read_config(), **files})
        write_folder(self._config, files)

    def publish_config(self) -> None:
        from pagelake.catalog.publish import publish

        publish(self.ports, self.read_config())

    def work(self, job_id: str, on_tick: Callable[[], None]) -> None:
        from pagelake.local.runner import Runner

        ports = self.ports
        try:
            Runner(ports, self._queues, job_id, self._new_extractor, self._allow_private).run(
                on_tick, _load_sql
            )
        except BaseException:
            # The process may live on, as a notebook does, but what it held is free for a resumed run.
            assert isinstance(ports.objects, FolderStore)
            ports.objects.owner.retire()
            del self.ports
            raise
        finally:
            while self._spare_extractors:
                self._spare_extractors.pop().close()

    def dead_letters(self) -> dict[str, int]:
        """A laptop has none: what fails there stays open work, which `work` takes up."""
        return {}

    def redrive(self) -> int:
        return 0

    def _new_extractor(self) -> ExtractWorker:
        return self._spare_extractors.pop() if self._spare_extractors else self._start_extractor()

    def _start_extractor(self) -> ExtractWorker:
        from pagelake.extract.worker import ExtractWorker

        return ExtractWorker(partial(local_ports, self._lake), self._queues)


def _load_sql() -> None:
    """A job is followed by its summary, which need not then wait for these."""
    import_module("pagelake.local.duck")
    import_lean_pyarrow()
