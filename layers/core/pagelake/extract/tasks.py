"""Messages to the extract stage, and how far each has come."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import NamedTuple, Self

from pagelake.frontier.work import bundle_work
from pagelake.ports import Item, Key, Ports
from pagelake.raw.capture import Address, Capture
from pagelake.urls import host_of, site_of

# Longer than a queue keeps a message, so that no duplicate outlives the note that it is one.
KEEP_PROGRESS_SECONDS = 30 * 86400
_OWN_KEY = re.compile(r"raw/\d{4}/\d\d/\d\d/\d{6}-[0-9a-f]{16}\.warc\.gz")


class Span(NamedTuple):
    """The records of a bundle that begin at `start` or later, and before `stop`."""

    key: str
    start: int = 0
    stop: int | None = None

    @classmethod
    def covering(cls, key: str, first: int, last: int) -> Self:
        """From the record at offset `first` to that at `last`. With no byte ranges, the whole file."""
        return cls(key, first, last + 1) if first >= 0 else cls(key)


class Selection(NamedTuple):
    """Which pages are meant. An empty part allows any."""

    sites: tuple[str, ...] = ()
    jobs: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None

    def allows(self, capture: Capture) -> bool:
        return (
            (not self.sites or site_of(host_of(capture.url)) in self.sites)
            and (not self.jobs or capture.job_id in self.jobs or capture.job_name in self.jobs)
            and (self.since is None or capture.fetched_at >= self.since)
            and (self.until is None or capture.fetched_at < self.until)
        )


class Task(NamedTuple):
    """`{"bundle": key}` announces a new bundle. Any other task extracts stored pages again."""

    spans: tuple[Span, ...]
    work: str
    """Its name in the open work of `jobs`. A task is done once, so doing it again takes another name."""
    jobs: tuple[str, ...] = ()
    only: Selection = Selection()
    segment: str | None = None
    """In place of `spans`: the pages of this segment."""
    live: bool = False
    """A new bundle, which is also open work of every job in it."""
    may_render: bool = False
    """Its pages have just been fetched, and may go to the browser."""
    offsets: tuple[int, ...] = ()
    """If there are any, only these records are meant: they are back from the model stage."""
    round: int = 0
    """How often they have been there."""

    @classmethod
    def parse(cls, body: str) -> Self:
        data = json.loads(body)
        jobs = tuple(data.get("jobs", ()))
        if key := data.get("bundle"):
            return cls((Span(key),), bundle_work(key), jobs, live=True, may_render=True)
        spans = tuple(Span(*span) for span in data["spans"])
        return cls(**data | {"spans": spans, "jobs": jobs, "only": Selection(**data["only"])})

    def body(self) -> str:
        if self.live:
            return json.dumps({"bundle": self.spans[0].key, "jobs": self.jobs})
        return json.dumps({**self._asdict(), "only": self.only._asdict()})


@dataclass
class Progress:
    """Stored after each commit, so that a redelivery goes on from there, or does nothing."""

    span: int = 0
    offset: int = 0
    """Where the next capture begins, or 0 if reading cannot begin there."""
    count: int = 0
    """The span's captures so far."""
    done: bool = False
    jobs: list[str] = field(default_factory=list)
    fatal: dict[str, str] = field(default_factory=dict)
    """Why a page must not be tried again, by `page_id`."""
    returns: list[str] = field(default_factory=list)
    """The work that brings back the pages which it sent to the model stage."""
    tally: dict[str, int] = field(default_factory=dict)
    """The pages committed, by status, and under "rows" their rows."""


class Ledger:
    """One task's stored progress."""

    def __init__(self, ports: Ports, task: Task) -> None:
        self._ports = ports
        self._key = _key(_version_of(ports, task.spans[0].key) if task.live else _name(task.work, task.jobs))

    def load(self) -> Progress:
        item = self._ports.state.get(*self._key)
        return Progress(**item.value) if item else Progress()

    def save(self, progress: Progress) -> None:
        expires = self._ports.now() + KEEP_PROGRESS_SECONDS
        self._ports.state.put_many([Item(*self._key, asdict(progress), expires=expires)])


def tally_of(ports: Ports, job_id: str, works: Iterable[str]) -> Counter[str]:
    """The sum over some of a job's tasks, and over those that brought their pages back."""
    total: Counter[str] = Counter()
    while items := ports.state.get_many(_key(_name(work, [job_id])) for work in works).values():
        for item in items:
            total.update(item.value["tally"])
        works = [work for item in items for work in item.value["returns"]]
    return total


def is_own_bundle(key: str) -> bool:
    """Whether the fetch stage named it, in which case it never changes."""
    return bool(_OWN_KEY.fullmatch(key))


def page_id(address: Address) -> str:
    return f"{address.offset}@{address.key}"


def _key(name: str) -> Key:
    return f"extract#{hashlib.sha256(name.encode()).hexdigest()[:32]}", "progress"


def _name(work: str, jobs: Iterable[str]) -> str:
    return repr([work, *jobs])


def _version_of(ports: Ports, key: str) -> str:
    """Someone else's file can be replaced under its name, and is then new."""
    return key if is_own_bundle(key) else repr((key, next(ports.objects.list(key), None)))
