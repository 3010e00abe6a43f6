"""The names of a stack's parts, and the ports over them."""

import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self, get_args

from pagelake.aws.clients import Clients
from pagelake.aws.dynamodb import DynamoState
from pagelake.aws.s3 import S3Store
from pagelake.aws.secrets import Secrets
from pagelake.aws.sqs import SqsQueues
from pagelake.ports import Ports, QueueName, Queues


@dataclass(frozen=True, slots=True)
class Resources:
    lake_bucket: str
    config_bucket: str
    state_table: str
    database: str
    workgroup: str
    queues: Mapping[str, str]
    """Each queue's URL, by the name that the stages use."""

    @classmethod
    def from_outputs(cls, outputs: Mapping[str, str]) -> Self:
        return cls(
            outputs["LakeBucket"],
            outputs["ConfigBucket"],
            outputs["StateTable"],
            outputs["Database"],
            outputs["Workgroup"],
            {name: outputs[f"{name.title()}Queue"] for name in get_args(QueueName)},
        )

    @classmethod
    def from_environment(cls) -> Self:
        """A function gets the outputs as variables: `LakeBucket` is `PAGELAKE_LAKE_BUCKET`."""
        return cls.from_outputs(
            {
                name.removeprefix("PAGELAKE_").title().replace("_", ""): value
                for name, value in os.environ.items()
                if name.startswith("PAGELAKE_")
            }
        )

    def ports(self, queues: Queues | None = None, clients: Clients | None = None) -> Ports:
        clients = clients or Clients()
        return Ports(
            objects=S3Store(clients.s3, self.lake_bucket),
            state=DynamoState(clients.dynamodb, self.state_table),
            queues=queues or SqsQueues(clients.sqs, self.queues),
            read_secret=Secrets(clients.secrets).read,
            owner=f"aws-{secrets.token_hex(8)}",
            remote=True,
        )
