"""The services' clients, and the batching that the services' limits call for."""

import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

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
    def __init__(self, clients: Clients, name: str) -> None:
        self._clients, self._name = clients, name

    def call(self, operation: str, **parameters: Any) -> Any:
        try:
            return getattr(self.client, operation)(**parameters)
        except (BotoCoreError, ClientError) as error:
            raise AwsError(error) from error

    @property
    def client(self) -> Any:
        return self._clients.client(self._name)


class Clients:
    """Each client is made on first use, and so is botocore imported: not every cold start needs them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._session: Any = None
        self._made: dict[str, Any] = {}
        self.athena = Service(self, "athena")
        self.cloudformation = Service(self, "cloudformation")
        self.dynamodb = Service(self, "dynamodb")
        self.glue = Service(self, "glue")
        self.s3 = Service(self, "s3")
        self.secrets = Service(self, "secretsmanager")
        self.sqs = Service(self, "sqs")

    def client(self, name: str) -> Any:
        # Clients may be shared between threads, but the session that makes them may not.
        with self._lock:
            if name not in self._made:
                self._made[name] = self._make(name)
            return self._made[name]

    def _make(self, name: str) -> Any:
        from botocore.config import Config
        from botocore.session import get_session

        self._session = self._session or get_session()
        config = Config(
            retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
            connect_timeout=5,
            read_timeout=_READ_TIMEOUT_SECONDS.get(name, 30),
            max_pool_connections=4 * _THREADS,
            tcp_keepalive=True,
        )
        return self._session.create_client(name, config=config)


def in_batches[Task](tasks: Sequence[Task], size: int) -> list[Sequence[Task]]:
    return [tasks[start : start + size] for start in range(0, len(tasks), size)]


def in_parallel[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int = _THREADS
) -> list[Result]:
    if len(tasks) <= 1:
        return [function(task) for task in tasks]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, tasks))


def until_processed[Task](send: Callable[[Task], Task], batch: Task, service: str) -> None:
    """`send` returns what the service left undone in a successful answer, which botocore never retries."""
    for attempt in range(_ATTEMPTS):
        if not (batch := send(batch)):
            return
        time.sleep(random.uniform(0, min(0.05 * 2**attempt, 5)))
    raise AwsError(f"{service} still left part of a batch undone after {_ATTEMPTS} tries")
