"""The queues carry hosts, not URLs, so that waiting URLs cost nothing."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

from pagelake.frontier.entry import Lane
from pagelake.frontier.work import open_work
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


def wake(ports: Ports, wake_ups: Iterable[WakeUp], own: WakeUp | None = None) -> None:
    """Call after adding entries: rewriting the open work is what stops a turn from closing it unseen.

    `own` is the turn that is adding. It needs no message, but its work can have been closed behind it.
    """
    groups: dict[tuple[str, Lane], list[WakeUp]] = defaultdict(list)
    for wake_up in dict.fromkeys(wake_ups):
        groups[wake_up.job, wake_up.lane].append(wake_up)
    for (job_id, lane), group in groups.items():
        open_work(ports, job_id, lane, {each.work: each.to_json() for each in group})
        if bodies := [each.to_json() for each in group if each != own]:
            ports.queues.send(lane, bodies)
