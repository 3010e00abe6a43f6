"""One application of a map to a page: what its fields share, and what they may cost together."""

import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pagelake import html
from pagelake.extraction.outcome import ExtractionError

if TYPE_CHECKING:
    from pagelake.extraction.page import Page

BASE_SECONDS = 3.0
SECONDS_PER_MIB = 0.5
MAX_BYTES = 256 * 2**20
_BYTES_PER_VALUE = 64

Scope = Any
"""What a field reads from: a node, a JSON value, or PAGE."""
PAGE = object()


class Visit:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.found: set[str] = set()
        """The paths of the fields that the page gave a value."""
        self.parsed: dict[Any, list[Any]] = {}
        """JSON, or the error in it, by where it came from, so that each script is read once."""
        self._bytes = 0
        self._started = time.thread_time()
        self._seconds = BASE_SECONDS + SECONDS_PER_MIB * (len(page.body) >> 20)
        self._next_check = time.monotonic() + self._seconds

    @cached_property
    def base_url(self) -> str:
        if self.is_json:
            return self.page.url
        return html.base_url(self.page.document, self.page.url)

    @cached_property
    def is_json(self) -> bool:
        """APIs often answer with the wrong content type, so the first character counts too."""
        if "json" in self.page.content_type.partition(";")[0].lower():
            return True
        return self.page.body[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[")) and (
            self.page.body[-1024:].rstrip().endswith((b"}", b"]"))
        )

    def node(self, scope: Scope) -> html.Node:
        node: html.Node = self.page.document if scope is PAGE else scope
        return node

    def spend(self, size: int) -> None:
        """Elements inside one another repeat their text, so a small page can ask for any amount of work."""
        self._bytes += size + _BYTES_PER_VALUE
        if self._bytes > MAX_BYTES:
            raise ExtractionError(f"the map reads more than {MAX_BYTES >> 20} MiB of values from this page")
        # The wall clock is far cheaper to read, and is never behind the CPU's.
        if time.monotonic() > self._next_check:
            left = self._seconds - (time.thread_time() - self._started)
            if left < 0:
                raise ExtractionError(f"the map took more than {self._seconds:g} s on this page")
            self._next_check = time.monotonic() + left
