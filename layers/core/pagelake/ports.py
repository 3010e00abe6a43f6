"""What the stages need from the world. `local/` and `aws/` each provide all of it."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    import pyarrow


class StoredObject(NamedTuple):
    key: str
    size: int
    modified: float


class ObjectStore(Protocol):
    """Whole objects that appear at once and are durable when `put` returns.

    A new object under `raw/` reaches the extract queue without anyone sending it.
    Reading a key that is not there raises `MissingObjectError`.
    """

    def put(self, key: str, data: bytes) -> None: ...

    def put_file(self, key: str, path: Path) -> None: ...

    def get(self, key: str, start: int = 0, length: int | None = None) -> bytes: ...

    def open(self, key: str, start: int = 0) -> BinaryIO:
        """A buffered stream from byte `start`. On AWS the key may be a whole `s3://` address."""

    def exists(self, key: str) -> bool: ...

    def list(self, prefix: str, after: str = "") -> Iterator[StoredObject]:
        """Objects in key order, starting past `after`."""

    def delete(self, keys: Sequence[str]) -> None: ...


Key = tuple[str, str]


@dataclass(slots=True)
class Item:
    """A small JSON value (under 300 KB, or 190 KB with a `due`), found by partition and key."""

    partition: str
    key: str
    value: dict[str, Any]
    due: str | None = None
    """Lists the item in `State.scan_due`. Unique within the partition."""
    expires: float | None = None
    """When the store may drop the item. It can linger, so logic never depends on this."""
    version: str = ""
    """A token that the store replaces, on this object too, with every write."""


class State(Protocol):
    """Strongly consistent items with conditional writes. Each item is atomic; a batch is not."""

    def get(self, partition: str, key: str) -> Item | None: ...

    def get_many(self, keys: Iterable[Key]) -> dict[Key, Item]: ...

    def scan(self, partition: str, prefix: str = "", after: str = "", limit: int = 1000) -> list[Item]:
        """Items in key order past `after`. Fewer than `limit` means there are no more."""

    def scan_due(self, partition: str, after: str = "", limit: int = 1000) -> list[Item]:
        """Items that have a `due`, in its order past `after`. Fewer than `limit` means no more."""

    def put_many(self, items: Sequence[Item]) -> None:
        """Write unconditionally. Of two items with one key, the later stays."""

    def create_many(self, items: Sequence[Item]) -> list[Item]:
        """Write the items that do not exist yet, and return those. Callers read first: misses are billed."""

    def replace(self, item: Item, version: str | None) -> bool:
        """Write only if the stored version is `version`; None means that there must be no item."""

    def delete_many(self, keys: Sequence[Key]) -> None: ...

    def delete_if(self, partition: str, key: str, version: str) -> bool: ...


def scan_all(state: State, partition: str, prefix: str = "") -> Iterator[Item]:
    after = ""
    while items := state.scan(partition, prefix, after, 1000):
        yield from items
        if len(items) < 1000:
            return
        after = items[-1].key


def update(
    state: State,
    partition: str,
    key: str,
    change: Callable[[dict[str, Any]], dict[str, Any] | None],
    expires: float | None = None,
) -> dict[str, Any] | None:
    """Apply `change` to a value ({} if absent) atomically and return the result; None writes nothing."""
    while True:
        stored = state.get(partition, key)
        value = change(stored.value if stored else {})
        if value is None:
            return None
        if state.replace(Item(partition, key, value, expires=expires), stored.version if stored else None):
            return value


QueueName = Literal["urls", "fetch", "render", "extract", "model"]
MAX_DELAY_SECONDS = 900


class Queues(Protocol):
    """Delivery at least once, in any order."""

    def send(self, queue: QueueName, bodies: Sequence[str], delay: float = 0) -> None:
        """`delay` is a hint, cut to MAX_DELAY_SECONDS."""


@dataclass(frozen=True, slots=True)
class Ports:
    objects: ObjectStore
    state: State
    queues: Queues
    read_secret: Callable[[str], str]
    """The value of `env:NAME` or `secretsmanager:ID[#KEY]`. Raises PagelakeError, which never quotes it."""
    owner: str
    """Names this process in leases and open work."""
    is_alive: Callable[[str], bool] = lambda owner: True
    """False only if that owner is known to be dead, so that its leases need not run out."""
    now: Callable[[], float] = time.time
    remote: bool = False
    """Calls wait on the network, so asynchronous code makes them from a thread."""


class Deployment(Protocol):
    """A laptop lake or a stack, as commands and the Python API drive it."""

    @property
    def ports(self) -> Ports: ...

    def query(self, sql: str) -> pyarrow.RecordBatchReader:
        """Run SQL over the views. A wrong query raises UsageError."""

    def read_config(self) -> dict[str, bytes]:
        """The users' files, by relative path."""

    def write_config(self, files: Mapping[str, bytes]) -> None:
        """Add or replace these files, and return once they are in force."""

    def publish_config(self) -> None:
        """Put the users' files in force, or raise ConfigError. A stack does so by itself on upload."""

    def work(self, job_id: str, on_tick: Callable[[], None]) -> None:
        """Return when the job has ended, calling `on_tick` meanwhile. A laptop works; a stack waits."""

    def dead_letters(self) -> dict[str, int]:
        """About how many each queue has, of all jobs. Queues with none are left out."""

    def redrive(self) -> int:
        """Return dead letters to their queues, and count them."""
