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

QUEUES = (*get_args(QueueName), "catalog")


@dataclass(frozen=True, slots=True)
class Resources:
    lake_bucket: str
    config_bucket: str
    state_table: str
    database: str
    workgroup: str
    queues: Mapping[str, str]
    """Each queue's URL, by the name that the stages use."""
    release: str = ""
    """Changes whenever the deployed code does."""

    @classmethod
    def from_outputs(cls, outputs: Mapping[str, str]) -> Self:
        return cls(
            outputs["LakeBucket"],
            outputs["ConfigBucket"],
            outputs["StateTable"],
            outputs["Database"],
            outputs["Workgroup"],
            {name: outputs[f"{name.title()}Queue"] for name in QUEUES},
            outputs["Release"],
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


def own_outputs() -> dict[str, str]:
    """A function gets its stack's outputs as variables: `LakeBucket` is `PAGELAKE_LAKE_BUCKET`."""
    return {
        name.removeprefix("PAGELAKE_").title().replace("_", ""): value
        for name, value in os.environ.items()
        if name.startswith("PAGELAKE_")
    }


def own_ports(queues: Queues | None = None) -> Ports:
    """The ports of the stack that this function belongs to."""
    return Resources.from_outputs(own_outputs()).ports(queues)
