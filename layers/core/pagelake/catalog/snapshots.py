"""The configuration as workers see it: checked, immutable and numbered."""

import math
from typing import NamedTuple

from pagelake.catalog.store import read_head
from pagelake.config.config import Config
from pagelake.ports import Ports

CACHE_SECONDS = 5


class Snapshot(NamedTuple):
    generation: int
    config: Config


class Snapshots:
    def __init__(self, ports: Ports) -> None:
        self._ports = ports
        self._snapshot = Snapshot(0, Config())
        self._config_key = ""
        self._read_at = -math.inf

    def current(self, *, fresh: bool = False) -> Snapshot:
        """Up to a few seconds old unless `fresh`. The Config object changes only when the files do."""
        now = self._ports.now()
        if fresh or not 0 <= now - self._read_at < CACHE_SECONDS:
            head, config = read_head(self._ports), self._snapshot.config
            if head.config_key != self._config_key:
                config = Config.restore(self._ports.objects.get(head.config_key))
            self._snapshot, self._config_key = Snapshot(head.generation, config), head.config_key
            self._read_at = now
        return self._snapshot
