"""boto3 clients, and the batching that the services' limits call for."""

import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

Task = TypeVar("Task")
Result = TypeVar("Result")

_THREADS = 16
_ATTEMPTS = 10
# botocore would wait a minute on a dead connection; DynamoDB and SQS answer in milliseconds.
_READ_TIMEOUT_SECONDS = {"dynamodb": 5, "sqs": 10}


class AwsError(OSError):
    """A call failed, after botocore's own retries. Like a full disk, it is never a page's fault."""

    def __init__(self, cause: object) -> None:
        super().__init__(str(cause))
        self.response: dict[str, Any] = getattr(cause, "response", None) or {}
        self.code: str = self.response.get("Error", {}).get("Code", "")


class Service:
    """One service's client, made on first use: each costs start-up time that not every caller needs."""

    def __init__(self, session: boto3.Session, name: str, lock: threading.Lock) -> None:
        self._session, self._name, self._lock = session, name, lock
        self._client: Any = None

    def call(self, operation: str, **parameters: Any) -> Any:
        try:
            return getattr(self._connected(), operation)(**parameters)
        except (BotoCoreError, ClientError, boto3.exceptions.Boto3Error) as error:
            raise AwsError(error) from error

    def _connected(self) -> Any:
        # Clients may be shared between threads, but the session that makes them may not.
        with self._lock:
            if self._client is None:
                config = Config(
                    retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
                    connect_timeout=5,
                    read_timeout=_READ_TIMEOUT_SECONDS.get(self._name, 30),
                    max_pool_connections=4 * _THREADS,
                    tcp_keepalive=True,
                )
                self._client = self._session.client(self._name, config=config)
            return self._client


class Clients:
    def __init__(self) -> None:
        try:
            session = boto3.Session()
        except BotoCoreError as error:
            raise AwsError(error) from error
        self.region: str | None = session.region_name
        lock = threading.Lock()
        self.athena = Service(session, "athena", lock)
        self.cloudformation = Service(session, "cloudformation", lock)
        self.dynamodb = Service(session, "dynamodb", lock)
        self.glue = Service(session, "glue", lock)
        self.s3 = Service(session, "s3", lock)
        self.secrets = Service(session, "secretsmanager", lock)
        self.sqs = Service(session, "sqs", lock)


def in_batches(tasks: Sequence[Task], size: int) -> list[Sequence[Task]]:
    return [tasks[start : start + size] for start in range(0, len(tasks), size)]


def in_parallel(
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int = _THREADS
) -> list[Result]:
    if len(tasks) <= 1:
        return [function(task) for task in tasks]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, tasks))


def until_processed(send: Callable[[Task], Task], batch: Task, service: str) -> None:
    """`send` returns what the service left undone in a successful answer, which botocore never retries."""
    for attempt in range(_ATTEMPTS):
        if not (batch := send(batch)):
            return
        time.sleep(random.uniform(0, min(0.05 * 2**attempt, 5)))
    raise AwsError(f"{service} still left part of a batch undone after {_ATTEMPTS} tries")
