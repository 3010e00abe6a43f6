"""The requests that a page makes for its scripts and data."""

import asyncio
import contextlib
import time
from collections.abc import Collection

from playwright.async_api import Page, Request

from pagelake.urls import host_of, origin_of, path_of, site_of

_DATA = ("xhr", "fetch")
_CHANNELS = ("eventsource",)


class Traffic:
    def __init__(self, page: Page) -> None:
        self._frame = page.main_frame
        self._all_ended = asyncio.Event()
        self.begin("")
        page.on("request", self._on_start)
        page.on("requestfinished", self._on_end)
        page.on("requestfailed", self._on_end)
        page.on("websocket", lambda _: self._count_data_request())

    def begin(self, url: str) -> None:
        self._site = site_of(host_of(url))
        self.open: dict[Request, float] = {}
        """When each unanswered request started, on the monotonic clock."""
        self.events = 0
        self.data_requests = 0
        self._failures: dict[str, str] = {}

    @property
    def failure(self) -> str | None:
        """A request to the page's own site that went wrong in a way that may pass, and was not made good."""
        return next(iter(self._failures.values()), None)

    async def ended(self, seconds: float) -> None:
        """Returns when no request is open, or after this long."""
        if self.open:
            self._all_ended.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._all_ended.wait(), seconds)

    def forget(self, urls: Collection[str]) -> None:
        for request in [it for it in self.open if it.url in urls and it.existing_response]:
            self._on_end(request)

    def _count_data_request(self) -> None:
        self.data_requests += 1

    def _on_start(self, request: Request) -> None:
        kind = request.resource_type
        if kind in _DATA or kind in _CHANNELS:
            self._count_data_request()
        awaited = (kind in _DATA or kind == "script") and request.url.startswith("http")
        if awaited and request.frame is self._frame:
            self.open[request] = time.monotonic()
            self.events += 1

    def _on_end(self, request: Request) -> None:
        if self.open.pop(request, None) is None:
            return
        self.events += 1
        if not self.open:
            self._all_ended.set()
        if not self._site or not f".{host_of(request.url)}".endswith(f".{self._site}"):
            return
        # The query is left out of the reason, since it may hold a token.
        name = origin_of(request.url) + path_of(request.url)[:200]
        response = request.existing_response
        if response and (response.status >= 500 or response.status == 429):
            self._failures[name] = f"{name} answered {response.status}"
        elif response is None and request.failure not in (None, "net::ERR_ABORTED"):
            self._failures[name] = f"{name} gave no answer"
        else:
            self._failures.pop(name, None)
