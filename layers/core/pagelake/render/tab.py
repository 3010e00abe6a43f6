"""One tab, used for page after page of one host.

It speaks the DevTools protocol through Playwright: Playwright's own routing would turn the cache off and
put every request through Python, and its `evaluate` would inject a large script into every page.
"""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from playwright.async_api import CDPSession, Error, Page

from pagelake.fetch.fetcher import FetchError, Request, Response
from pagelake.render.document import Document
from pagelake.render.gateway import endpoint_of
from pagelake.render.notes import CUT_SHORT_HEADER, DATA_REQUESTS_HEADER, FAILED_REQUEST_HEADER
from pagelake.render.traffic import Traffic
from pagelake.render.visit import Visit
from pagelake.render.window import Window
from pagelake.urls import origin_of

# Playwright and the renderer each keep a little of every page for as long as the tab lives.
PAGES_PER_TAB = 100

_BLOCKED = ("Media", "Ping")
_ICON = "/favicon.ico"

Message = dict[str, Any]


class Tab:
    def __init__(self, page: Page, session: CDPSession, window: Window, frame_id: str) -> None:
        self.page = page
        self._session = session
        self._window = window
        self._frame_id = frame_id
        self._traffic = Traffic(page)
        self._document: Document | None = None
        self._intercepted: list[dict[str, str]] = []
        self._pages = 0
        self._sound = True
        session.on("Fetch.requestPaused", self._on_paused)
        page.on("crash", lambda _: self._lose("the page crashed its tab"))
        page.on("close", lambda _: self._lose("the browser closed while rendering"))
        page.on("popup", _close_popup)

    @classmethod
    async def open(cls, page: Page) -> Tab:
        session = await page.context.new_cdp_session(page)
        frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]
        return cls(page, session, await Window.minimise(session), frame["id"])

    @property
    def reusable(self) -> bool:
        return self._sound and self._pages < PAGES_PER_TAB

    async def set_cookie(self, origin: str, name: str, value: str, hidden: bool) -> None:
        # Unlike Playwright's call, this one records the port, which the cookie is then bound to.
        cookie = {"url": f"{origin}/", "name": name, "value": value, "httpOnly": hidden}
        cookie["sourcePort"] = endpoint_of(origin)[1]
        await self._session.send("Network.setCookie", cookie)

    async def fetch(self, document: Document, fields: Sequence[str], until: float) -> Response:
        """`until` is when to stop waiting for the page, on the monotonic clock."""
        self._document = document
        rendering = asyncio.create_task(self._render(document, fields, until))
        at_rest = False
        try:
            await asyncio.wait((rendering, document.instead), return_when=asyncio.FIRST_COMPLETED)
            if not document.instead.done():
                response = rendering.result()
                at_rest = True
                return response
            if at_rest := document.source is None:
                await asyncio.wait((rendering,), timeout=1)
            if isinstance(outcome := document.instead.result(), FetchError):
                raise outcome
            return outcome
        finally:
            self._document = None
            # A page that was not read to the end is still running, or hangs.
            self._sound &= at_rest
            rendering.cancel()
            await asyncio.gather(rendering, return_exceptions=True)

    async def _render(self, document: Document, fields: Sequence[str], until: float) -> Response:
        settings = document.request.settings
        if settings.scripted:
            await self._window.show()
        await self._navigate(document)
        visit = Visit(self._session, self._window, document, self._traffic, fields, until)
        await visit.prepare(settings)
        html = await visit.read(settings.max_bytes)
        if html is None or len(body := html.encode()) > settings.max_bytes:
            reason = (
                f"too large: rendered, it is over the limit of {settings.max_bytes} bytes (fetch.max_bytes)"
            )
            raise FetchError(reason, transient=False)
        assert document.source is not None
        headers = document.source.headers | {
            "content-type": "text/html; charset=utf-8",
            DATA_REQUESTS_HEADER: str(self._traffic.data_requests),
        }
        if visit.cut_short:
            headers[CUT_SHORT_HEADER] = "1"
        if failure := self._traffic.failure:
            headers[FAILED_REQUEST_HEADER] = failure
        return replace(document.source, headers=headers, body=body, rendered=True)

    async def _navigate(self, document: Document) -> None:
        url = document.request.url
        await self._intercept(document.request)
        if self._pages and "#" in url:
            # Otherwise only the fragment might change, and the last route's content would stay.
            await self._session.send("Page.navigate", {"url": "about:blank"})
        self._pages += 1
        self._traffic.begin(url)
        error = (await self._session.send("Page.navigate", {"url": url})).get("errorText")
        if error or document.source is None:
            raise FetchError(f"the browser could not load the page: {error}", transient=True)

    async def _intercept(self, request: Request) -> None:
        patterns = [{"resourceType": kind} for kind in ("Document", *_BLOCKED)]
        patterns.append({"urlPattern": f"*{_ICON}"})
        if request.headers:
            patterns.append({"urlPattern": f"{origin_of(request.url)}/*"})
        if patterns != self._intercepted:
            await self._session.send("Fetch.enable", {"patterns": patterns})
            self._intercepted = patterns

    async def _on_paused(self, event: Message) -> None:
        method, details = await self._decide(event)
        # The request may be gone by now, with its page or its tab.
        with contextlib.suppress(Error):
            await self._session.send(method, {"requestId": event["requestId"], **details})

    async def _decide(self, event: Message) -> tuple[str, Message]:
        document, asked, kind = self._document, event["request"], event["resourceType"]
        if document and kind == "Document" and event["frameId"] == self._frame_id:
            if answer := await document.answer(asked):
                return "Fetch.fulfillRequest", answer
        elif document and kind not in _BLOCKED and not asked["url"].endswith(_ICON):
            return "Fetch.continueRequest", _with_own_headers(asked, document.request)
        return "Fetch.failRequest", {"errorReason": "Aborted"}

    def _lose(self, reason: str) -> None:
        self._sound = False
        if self._document:
            self._document.end(FetchError(reason, transient=True))


def _with_own_headers(asked: Message, request: Request) -> Message:
    """Chromium applies these to one hop: after a redirect it starts again from the page's own headers."""
    if not request.headers or not asked["url"].startswith(f"{origin_of(request.url)}/"):
        return {}
    headers = {name.title(): value for name, value in (asked["headers"] | request.headers).items()}
    return {"headers": [{"name": name, "value": value} for name, value in headers.items()]}


async def _close_popup(popup: Page) -> None:
    with contextlib.suppress(Error):
        await popup.close()
