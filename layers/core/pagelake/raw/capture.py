"""What one attempt on one URL came to: the unit that bundles store and extraction reads."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

RAW_PREFIX = "raw/"


class Address(NamedTuple):
    """Where a capture is stored: a byte range of a bundle."""

    key: str
    offset: int
    length: int


@dataclass(slots=True)
class Capture:
    url: str
    """The `page_url`; for a bad line of a list, its text."""
    job_id: str
    fetched_at: float
    """Seconds since the epoch, in whole milliseconds."""
    outcome: Literal["fetched", "skipped", "failed"] = "fetched"
    """Only a fetched capture is extracted; the others become a `pages` row as they are."""
    reason: str | None = None
    gone: bool = False
    """A 404, 410 or permanent redirect, which clears the URL's current rows."""
    final_url: str | None = None
    http_status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    """Response headers with lower-case names, without cookies or transfer and content codings."""
    body: bytes = b""
    not_modified: bool = False
    """The site answered 304, so status, headers and body are those of the stored copy."""
    rendered: bool = False
    may_render: bool = False
    """Fetched over HTTP under `render: auto`, so extraction may still ask for a browser."""
    render_error: str | None = None
    """Why a browser gave no page. The body is then the HTTP one, and the `pages` row says so."""
    depth: int = 0
    job_name: str | None = None
    labels: list[str] = field(default_factory=list)
    context: dict[str, Any] = field(default_factory=dict)
    pipelines: list[Any] | None = None
    """The job's own pipelines, as written in its message."""
    entry: dict[str, Any] = field(default_factory=dict)
    """Its place in a crawl, which a rendering carries on from."""
