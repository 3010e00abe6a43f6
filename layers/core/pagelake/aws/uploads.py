"""The config bucket: what users have uploaded, and what the catalog made of it."""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, NamedTuple

from pagelake.aws.clients import Clients, in_parallel
from pagelake.aws.resources import Resources
from pagelake.aws.s3 import S3Store
from pagelake.config.documents import MAX_FILE_BYTES
from pagelake.config.files import is_config_file
from pagelake.errors import MissingObjectError, PagelakeError
from pagelake.ports import Item, Ports

LEASE_SECONDS = 300  # the catalog function's timeout

_VERDICT = ("uploads", "verdict")
_LEASE = ("uploads", "lease")
_MAX_MESSAGE = 20_000

Outcome = Literal["accepted", "refused", "failed"]


class Listing(NamedTuple):
    modified: dict[str, float]
    digest: str
    """Changes with any file, the database, and the deployed code, whose built-in tables may differ."""


class Verdict(NamedTuple):
    listing: str
    outcome: Outcome
    """`failed` is no fault of the files, and is tried again."""
    message: str
    at: float
    covers: float
    """Uploads before this time have been judged."""

    def settles(self, listing: Listing) -> bool:
        return self.listing == listing.digest and self.outcome != "failed"


class Uploads:
    def __init__(self, resources: Resources, clients: Clients, ports: Ports) -> None:
        self._resources, self._clients, self._state = resources, clients, ports.state
        self._bucket = S3Store(clients.s3, resources.config_bucket)

    def listing(self) -> Listing:
        entries = [entry for entry in self._bucket.entries("") if is_config_file(entry["Key"])]
        deployed = self._resources.release, self._resources.database
        tags = [deployed, *((entry["Key"], entry["ETag"]) for entry in entries)]
        modified = {entry["Key"]: entry["LastModified"].timestamp() for entry in entries}
        return Listing(modified, hashlib.sha256(json.dumps(tags).encode()).hexdigest())

    def read(self, listing: Listing) -> dict[str, bytes]:
        names = list(listing.modified)
        contents = zip(names, in_parallel(self._read, names), strict=True)
        return {name: data for name, data in contents if data is not None}

    def write(self, files: Mapping[str, bytes], removed: Iterable[str]) -> None:
        """The catalog sees all of these changes or none."""
        with self.alone():
            in_parallel(lambda name: self._bucket.put(name, files[name]), list(files))
            self._bucket.delete(list(removed))

    def verdict(self) -> Verdict | None:
        item = self._state.get(*_VERDICT)
        return Verdict(**item.value) if item else None

    def record(self, verdict: Verdict) -> None:
        self._state.put_many(
            [Item(*_VERDICT, verdict._replace(message=verdict.message[:_MAX_MESSAGE])._asdict())]
        )

    def wake_catalog(self) -> None:
        self._clients.sqs.call("send_message", QueueUrl=self._resources.queues["catalog"], MessageBody="{}")

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Without this, a catalog that read the bucket earlier could publish later, and undo an upload."""
        give_up = time.monotonic() + LEASE_SECONDS
        while True:
            held, lease = self._state.get(*_LEASE), Item(*_LEASE, {"until": time.time() + LEASE_SECONDS})
            is_free = held is None or held.value["until"] < time.time()
            if is_free and self._state.replace(lease, held.version if held else None):
                break
            if time.monotonic() > give_up:
                raise PagelakeError("the stack is still busy with another upload; try again")
            time.sleep(0.25)
        try:
            yield
        finally:
            self._state.delete_if(*_LEASE, lease.version)

    def _read(self, name: str) -> bytes | None:
        try:
            # One byte past the limit is enough for the file to be refused.
            return self._bucket.get(name, 0, MAX_FILE_BYTES + 1)
        except MissingObjectError:
            return None  # Deleted since the listing, which brings an event of its own.
