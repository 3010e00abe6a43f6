"""What a turn asks of HTTP or of a browser: one request, one answer, no redirect followed."""

from dataclasses import dataclass, field
from typing import Protocol

from pagelake.config.settings import FetchSettings


class FetchError(Exception):
    """No answer came. The message becomes the page's reason, so it holds no secret."""

    def __init__(self, reason: str, *, transient: bool) -> None:
        super().__init__(reason)
        self.transient = transient


class TimedOutError(FetchError):
    """Each holds up its host for the whole timeout, so it is tried less often than other failures."""

    def __init__(self, reason: str, *, transient: bool = True) -> None:
        super().__init__(reason, transient=transient)


@dataclass(slots=True)
class Request:
    url: str
    settings: FetchSettings
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    """The host's headers with secrets filled in, for this URL's origin and no other."""
    cookies: dict[str, str] = field(default_factory=dict, repr=False)
    proxy: str | None = field(default=None, repr=False)
    any_type: bool = False
    """Read the body whatever its type. Otherwise the body of a file that is no page stays unread."""
    first_bytes: int | None = None
    """Read only this much of the body."""
    only_if_needed: bool = False
    """The browser is a guess: a document that looks static is answered as it came."""


@dataclass(slots=True)
class Response:
    status: int
    headers: dict[str, str]
    """Lower-case names; repeated headers are joined with commas."""
    body: bytes
    sent_at: float | None = None
    """When the request really left, which pacing counts from. If unknown, it counts from the answer."""
    cookies: dict[str, str] = field(default_factory=dict, repr=False)
    """Set by a redirect, to be sent with the request that follows it."""
    rendered: bool = False


class Fetcher(Protocol):
    async def fetch(self, request: Request) -> Response:
        """Raises FetchError. A page that sends the browser elsewhere is answered as a 302."""

    async def release(self, host: str) -> None:
        """The host's turn is over: drop its connections, tabs and cookies."""
