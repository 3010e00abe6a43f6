"""Open work: a durable record of each thing that a job still waits for.

It holds the message that would do the work, so a lost message costs only time.
Open follow-up work before closing your own, and the job never looks finished too early.
"""

from collections.abc import Iterable, Iterator, Mapping

from pagelake.ports import Item, Ports, QueueName, State, scan_all

_BUNDLE = "bundle#"


def bundle_work(key: str) -> str:
    return _BUNDLE + key


def bundle_of(name: str) -> str | None:
    return name.removeprefix(_BUNDLE) if name.startswith(_BUNDLE) else None


def open_work(ports: Ports, job_id: str, queue: QueueName, messages: Mapping[str, str | None]) -> None:
    """Record work by name, without sending it. With no message, only a redelivery can repeat it."""
    stamp = {"queue": queue, "owner": ports.owner, "since": ports.now()}
    partition = _partition(job_id)
    ports.state.put_many([Item(partition, name, {**stamp, "body": body}) for name, body in messages.items()])


def send_work(ports: Ports, job_id: str, queue: QueueName, messages: Mapping[str, str]) -> None:
    if messages:
        open_work(ports, job_id, queue, messages)
        ports.queues.send(queue, list(messages.values()))


def close_work(ports: Ports, job_id: str, names: Iterable[str]) -> None:
    ports.state.delete_many([(_partition(job_id), name) for name in names])


def find_work(state: State, job_id: str, name: str) -> Item | None:
    return state.get(_partition(job_id), name)


def list_work(state: State, job_id: str, prefix: str = "") -> Iterator[Item]:
    return scan_all(state, _partition(job_id), prefix)


def has_open_work(state: State, job_id: str) -> bool:
    return bool(state.scan(_partition(job_id), limit=1))


def _partition(job_id: str) -> str:
    return f"work#{job_id}"
