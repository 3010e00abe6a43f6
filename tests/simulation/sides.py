"""The adapters that a run uses."""

from collections.abc import Callable
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pagelake.local.laptop import local_ports
from pagelake.local.queues import MemoryQueues
from pagelake.ports import Ports


class Side(NamedTuple):
    ports: Ports
    take: Callable[[str], list[str]]
    remote: bool
    """As on AWS: calls are made from threads, and nobody can tell that a worker is dead."""
    lake: Callable[[], Path]
    """A folder with the tables' files, for DuckDB."""


@contextmanager
def open_side(name, folder):
    """`laptop`; `remote`, which is the same adapters in the other mode; or `moto`."""
    if name != "moto":
        ports = local_ports(folder, MemoryQueues(now=lambda: 0))
        yield Side(ports, ports.queues.take, name == "remote", lambda: folder)
        return
    from tests.support import aws

    def download():
        for stored in ports.objects.list("tables/"):
            if not (path := folder / stored.key).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(ports.objects.get(stored.key))
        return folder

    with aws.aws_ports() as ports:
        yield Side(ports, lambda queue: aws.take(ports, queue), True, download)
