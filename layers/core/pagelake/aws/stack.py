"""A deployed stack, as commands and the Python API drive it."""

import itertools
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from pagelake.aws.athena import Athena
from pagelake.aws.clients import AwsError, Clients, in_parallel
from pagelake.aws.resources import QUEUES, Resources, own_outputs
from pagelake.aws.sqs import count_messages, redrive
from pagelake.aws.uploads import LEASE_SECONDS, Uploads, Verdict
from pagelake.catalog.snapshots import CACHE_SECONDS
from pagelake.errors import ConfigError, PagelakeError, UsageError
from pagelake.frontier.jobs import has_ended
from pagelake.model.stops import raise_if_stopped, resume

if TYPE_CHECKING:
    import pyarrow


class Stack:
    def __init__(self, name: str | None = None) -> None:
        """Without a name, the stack that this Lambda function belongs to."""
        self.clients = Clients()
        self._outputs = _outputs(self.clients, name) if name else own_outputs()
        try:
            self.resources = Resources.from_outputs(self._outputs)
        except KeyError as missing:
            raise UsageError(
                f"{name} has no output {missing}: it is no pagelake stack, or not yet made"
            ) from None
        self.ports = self.resources.ports(clients=self.clients)
        self.uploads = Uploads(self.resources, self.clients, self.ports)
        self._athena = Athena(self.clients.athena, self.resources.database, self.resources.workgroup)
        self._has_tables = False

    def query(self, sql: str) -> pyarrow.RecordBatchReader:
        from pagelake.aws.queries import query

        if not self._has_tables and self.uploads.verdict() is None:
            self._await_verdict()
        self._has_tables = True
        return query(self._athena, sql)

    def read_config(self) -> dict[str, bytes]:
        return self.uploads.read(self.uploads.listing())

    def write_config(self, files: Mapping[str, bytes], removed: Collection[str] = ()) -> None:
        """If the stack refuses the result, the bucket gets its earlier files back."""
        before = self.read_config()
        changed = {name: data for name, data in files.items() if before.get(name) != data}
        self.uploads.write(changed, removed)
        verdict = self._await_verdict()
        if verdict.outcome == "refused":
            earlier = {name: before[name] for name in (*changed, *removed) if name in before}
            self.uploads.write(earlier, changed.keys() - before.keys())
            raise ConfigError(verdict.message)

    def publish_config(self) -> None:
        verdict = self._await_verdict()
        if verdict.outcome == "refused":
            bucket = self.resources.config_bucket
            raise ConfigError(f"the stack refused the files in s3://{bucket}:\n{verdict.message}")

    def work(self, job_id: str, on_tick: Callable[[], None]) -> None:
        resume(self.ports, job_id)
        for pause in _pauses():
            if has_ended(self.ports, job_id):
                return
            raise_if_stopped(self.ports.state, job_id)
            on_tick()
            time.sleep(pause)

    def dead_letters(self) -> dict[str, int]:
        counts = in_parallel(lambda name: count_messages(self.clients.sqs, self._dead_queue(name)), QUEUES)
        return {name: count for name, count in zip(QUEUES, counts, strict=True) if count}

    def redrive(self) -> int:
        def redrive_one(name: str) -> int:
            return redrive(self.clients.sqs, self._dead_queue(name), self.resources.queues[name])

        return sum(in_parallel(redrive_one, QUEUES))

    def _dead_queue(self, name: str) -> str:
        return self._outputs[f"{name.title()}DeadLetters"]

    def _await_verdict(self) -> Verdict:
        """What the catalog makes of the bucket as it is now, once every worker can have seen it."""
        started, earlier = time.monotonic(), self.uploads.verdict()
        verdict, pauses = earlier, _pauses()
        if not (verdict and verdict.settles(self.uploads.listing())):
            self.uploads.wake_catalog()
        while not (verdict and verdict.settles(self.uploads.listing())):
            if verdict and verdict != earlier and verdict.outcome == "failed":
                raise PagelakeError(f"the stack's catalog function failed: {verdict.message}")
            if time.monotonic() - started > 2 * LEASE_SECONDS:
                raise PagelakeError("the stack's catalog function gives no answer; see its log")
            time.sleep(next(pauses))
            verdict = self.uploads.verdict()
        if verdict.outcome == "accepted":
            time.sleep(min(max(verdict.at + CACHE_SECONDS - time.time(), 0), CACHE_SECONDS))
        return verdict


def _pauses() -> Iterator[float]:
    return (min(0.1 * number, 2) for number in itertools.count(1))


def _outputs(clients: Clients, name: str) -> dict[str, str]:
    try:
        stack = clients.cloudformation.call("describe_stacks", StackName=name)["Stacks"][0]
    except AwsError as error:
        if error.code == "ValidationError":
            region = clients.cloudformation.client.meta.region_name
            raise UsageError(
                f"there is no stack {name} in {region}; AWS_DEFAULT_REGION picks another"
            ) from None
        raise
    return {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", ())}
