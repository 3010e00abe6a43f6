"""One thing that a job has to do on a host, and how it is kept."""

import hashlib
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from pagelake.ports import Item

Lane = Literal["fetch", "render"]
"""Who does it: plain HTTP or a browser. Each lane is also a queue."""

# A lane's entries sort by these, and then by depth or time.
FRESH, DEFERRED, LAST = "0", "1", "2"

RENDER_AGAIN = "-render"
"""The `again` of a page that goes to the browser after its plain fetch."""


def url_key(url: str) -> str:
    return hashlib.blake2b(url.encode(errors="replace"), digest_size=12).hexdigest()


@dataclass(slots=True)
class Entry:
    url: str
    kind: Literal["page", "sitemap", "recheck", "skipped", "failed"] = "page"
    """A skipped or failed entry is never requested: it only waits to be recorded with its `reason`."""
    reason: str | None = None
    lane: Lane = "fetch"
    depth: int = 0
    context: dict[str, Any] | None = None
    start: bool = False
    """The user named this URL, or one that redirects to it."""
    crawl: str | None = None
    """Stands for the start URL, in every job. None if no links are followed."""
    scope: str = ""
    """The URL under which the crawl stays."""
    via: list[str] | None = None
    """Keys of the redirects or sitemap indexes that led here."""
    bare: bool = False
    """Reached in a way that must not get the host's headers and cookies."""
    trail: list[Any] | None = None
    """What the trap check remembers of the pages before."""
    attempts: int = 0
    again: str = ""
    """Tells a further visit of the URL from its first."""
    stored: list[Any] | None = None
    """Address of the HTTP capture that a rendered one is to replace."""
    peek: bool = False
    """In the browser's lane only because its neighbours needed one."""
    render_error: str | None = None
    after: str = ""
    """How far a recheck has come."""

    @property
    def key(self) -> str:
        return url_key(self.url) + self.again + ("" if self.kind != "recheck" else "-recheck")

    def to_value(self) -> dict[str, Any]:
        return {name: value for name, usual in _DEFAULTS if (value := getattr(self, name)) != usual}

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(**item.value)


_DEFAULTS = [(field.name, field.default) for field in fields(Entry)]


def fresh_due(entry: Entry, now: float, position: int, key: str) -> str:
    """Breadth first, and in the order given."""
    rank = LAST if entry.kind == "recheck" else FRESH
    return f"{entry.lane[0]}{rank}{entry.depth:07}{round(now * 10**6):017}{position:06}{key}"


def deferred_due(entry: Entry, until: float, key: str) -> str:
    return f"{entry.lane[0]}{DEFERRED}{round(until * 1000):014}{key}"


def ready_at(due: str) -> float:
    return int(due[2:16]) / 1000 if due[1] == DEFERRED else 0
