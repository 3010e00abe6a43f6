"""The queues carry hosts, not URLs, so that waiting URLs cost nothing."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

from pagelake.frontier.entry import Lane
from pagelake.frontier.work import send_work
from pagelake.ports import Ports


class WakeUp(NamedTuple):
    job: str
    host: str
    lane: Lane

    @property
    def work(self) -> str:
        return f"{self.lane}#{self.host}"

    @property
    def partition(self) -> str:
        return urls_partition(self.job, self.host)

    def to_json(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def from_json(cls, body: str) -> Self:
        return cls(**json.loads(body))


def urls_partition(job_id: str, host: str) -> str:
    return f"urls#{job_id}#{host}"


def wake(ports: Ports, wake_ups: Iterable[WakeUp]) -> None:
    """Call after adding entries: rewriting the open work is what stops a turn from closing it unseen."""
    groups: dict[tuple[str, Lane], dict[str, str]] = defaultdict(dict)
    for wake_up in wake_ups:
        groups[wake_up.job, wake_up.lane][wake_up.work] = wake_up.to_json()
    for (job_id, lane), messages in groups.items():
        send_work(ports, job_id, lane, messages)
