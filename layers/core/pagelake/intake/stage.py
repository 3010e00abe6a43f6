"""The intake stage: makes a job of a message, and streams its lists into the frontier."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

import orjson

from pagelake.catalog.snapshots import Snapshots
from pagelake.errors import MissingObjectError, UsageError
from pagelake.frontier.entry import Entry, url_key
from pagelake.frontier.frontier import KEEP_MARKS_SECONDS, Frontier, wake_up_for
from pagelake.frontier.jobs import Job, add_note, load_job, new_job
from pagelake.frontier.policy import Policy
from pagelake.frontier.tally import Tally
from pagelake.frontier.wakeups import WakeUp, wake
from pagelake.frontier.work import close_work, find_work, open_work, send_work
from pagelake.intake.lists import Listed, listed, read_lines, read_list
from pagelake.intake.messages import describe_fault, read_message
from pagelake.ports import Item, Ports

_BATCH = 2000
# Longer than one batch takes, even when DynamoDB throttles it.
_CLOSING_SECONDS = 30
# On AWS a wake-up costs a write and a message, and every batch of a long list can name the same hosts.
_SETTLE_SECONDS = 20
_MESSAGE_WORK = "message"
_CONTINUE = "pagelake_intake"


def take_in(ports: Ports, message_id: str, body: str, deadline: float) -> None:
    """Safe to repeat. What is left of a long list at `deadline` goes on under a message of its own."""
    body = body.lstrip("\ufeff \t\r\n")
    data = None
    try:
        if body.startswith(("{", "[")) and not body.startswith("[::"):
            data = orjson.loads(body)
            if isinstance(data, dict) and _CONTINUE in data:
                job_id, address = data[_CONTINUE]
                return _continue(ports, job_id, address, deadline)
    except orjson.JSONDecodeError as error:
        return _refuse(ports, message_id, body, None, f"not valid JSON: {error}")
    return _start(ports, message_id, body, data)


def queue_lists(ports: Ports, job_id: str, addresses: Iterable[str]) -> None:
    """Have intake read these objects into the job, which stays open until it has."""
    messages = {_list_work(address): json.dumps({_CONTINUE: [job_id, address]}) for address in addresses}
    send_work(ports, job_id, "urls", messages)


def add_urls(ports: Ports, job: Job, found: Iterable[Listed]) -> None:
    intake = _Intake(ports, job)
    for batch in _batches(iter(found)):
        intake.add(batch)
    intake.wake_the_rest()


def _start(ports: Ports, message_id: str, body: str, data: Any) -> None:
    try:
        message = None if data is None else read_message(data)
        lines = [line.strip() for line in (message.addresses if message else body.splitlines())]
        plain = [line for line in lines if not line.startswith("s3://")]
        found = [listed(text) for text in plain if text] if message else list(read_lines(plain))
        if not found and len(plain) == len(lines):
            raise UsageError("it holds no URLs")
    except ValueError as error:
        return _refuse(ports, message_id, body, data, describe_fault(error))
    except UsageError as error:
        return _refuse(ports, message_id, body, data, str(error))
    job_id = (message and message.id) or message_id
    if not _open_message(ports, job_id):
        return None
    name, options = (message.job, message.options) if message else (None, None)
    job = new_job(ports, "fetch", name, options, job_id)
    queue_lists(ports, job.id, [line for line in lines if line.startswith("s3://")])
    add_urls(ports, job, found)
    return close_work(ports, job.id, [_MESSAGE_WORK])


def _refuse(ports: Ports, job_id: str, body: str, data: Any, problem: str) -> None:
    """Redelivery cannot mend a message, so its URLs become failed rows that name the cause."""
    given = (data.get("urls") or data.get("url")) if isinstance(data, dict) else data
    texts = [str(each) for each in given] if isinstance(given, list) else [str(given or body)]
    reason = f"bad message: {problem[:500]}"
    if not _open_message(ports, job_id):
        return
    add_urls(
        ports,
        new_job(ports, "fetch", job_id=job_id),
        [listed(text)._replace(problem=reason) for text in texts or [body]],
    )
    close_work(ports, job_id, [_MESSAGE_WORK])


def _open_message(ports: Ports, job_id: str) -> bool:
    """False if the message has been taken in already: a late copy must not reopen a job that has ended."""
    if load_job(ports.state, job_id):
        return bool(find_work(ports.state, job_id, _MESSAGE_WORK))
    # Open before the job exists, or the job could be seen as ended.
    open_work(ports, job_id, "urls", {_MESSAGE_WORK: None})
    return True


def _continue(ports: Ports, job_id: str, address: str, deadline: float) -> None:
    job, work = load_job(ports.state, job_id), _list_work(address)
    if job is None or not find_work(ports.state, job_id, work):
        return None
    intake = _Intake(ports, job)
    try:
        if not intake.read(address, deadline):
            return queue_lists(ports, job_id, [address])
    except (MissingObjectError, UsageError, EOFError, zlib.error) as error:
        intake.add([Listed(address, None, f"the list could not be read: {error}")])
    intake.wake_the_rest()
    return close_work(ports, job_id, [work])


class _Intake:
    def __init__(self, ports: Ports, job: Job) -> None:
        self._ports = ports
        self._job = job
        self._policy = Policy(job, Snapshots(ports).current().config)
        self._tally = Tally(ports)
        self._frontier = Frontier(ports, self._policy, self._tally)
        self._woken: set[WakeUp] = set()
        self._owed: dict[WakeUp, None] = {}

    def add(self, batch: Sequence[Listed]) -> None:
        """Hosts that were woken lately are left for `wake_the_rest`."""
        waiting = self._frontier.store(map(self._entry, batch))
        hosts = dict.fromkeys(wake_up_for(self._job.id, item) for item in waiting)
        wake(self._ports, (host for host in hosts if host not in self._woken))
        self._owed |= {host: None for host in hosts if host in self._woken}
        self._woken.update(hosts)
        self._tally.flush()

    def wake_the_rest(self) -> None:
        wake(self._ports, self._owed)
        self._woken, self._owed = set(self._owed), {}

    def read(self, address: str, deadline: float) -> bool:
        """False if time ran out. Batches already added are read past, and checked by a sum."""
        ports, key = self._ports, (f"intake#{self._job.id}", url_key(address))
        stored = ports.state.get(*key)
        done, done_sum = (stored.value["batches"], stored.value["sum"]) if stored else (0, 0)
        number = checksum = 0
        settled_at = ports.now()
        with closing(ports.objects.open(address)) as stream:
            found = read_list(stream, partial(add_note, ports, self._job.id))
            for number, batch in enumerate(_batches(found), 1):
                checksum = zlib.crc32("\n".join(each.url for each in batch).encode(), checksum)
                if number == done and checksum != done_sum:
                    break
                if number <= done:
                    continue
                self.add(batch)
                if self._is_cancelled():
                    return True
                is_late = ports.now() > deadline - _CLOSING_SECONDS
                if is_late or not ports.remote or ports.now() - settled_at > _SETTLE_SECONDS:
                    self.wake_the_rest()
                    settled_at, progress = ports.now(), {"batches": number, "sum": checksum}
                    ports.state.put_many([Item(*key, progress, expires=settled_at + KEEP_MARKS_SECONDS)])
                if is_late:
                    return False
        if number > done or (number, checksum) == (done, done_sum):
            return True
        # The list was replaced meanwhile. Its URLs so far are marked as seen, so starting again is safe.
        ports.state.delete_many([key])
        return False

    def _is_cancelled(self) -> bool:
        job = load_job(self._ports.state, self._job.id)
        if job and job.cancelled:
            add_note(self._ports, job.id, "cancelled while its list was being read; the rest has no rows")
        return job is None or job.cancelled

    def _entry(self, line: Listed) -> Entry:
        entry = (
            Entry(line.url, "failed", line.problem) if line.problem else self._policy.start_entry(line.url)
        )
        entry.context = line.context
        return entry


def _list_work(address: str) -> str:
    return f"list#{url_key(address)}"


def _batches(found: Iterator[Listed]) -> Iterator[list[Listed]]:
    while batch := list(islice(found, _BATCH)):
        yield batch
