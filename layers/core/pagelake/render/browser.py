"""A `Fetcher` that renders: the same on a laptop and on Lambda."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from playwright.async_api import Error

from pagelake import html
from pagelake.fetch.fetcher import FetchError, Request, Response, TimedOutError
from pagelake.fetch.guard import AddressGuard
from pagelake.fetch.http import HttpFetcher
from pagelake.render.chromium import CLOSE_SECONDS, Chromium
from pagelake.render.document import Document
from pagelake.render.needs import looks_scripted
from pagelake.render.profile import Profile
from pagelake.render.tab import Tab
from pagelake.urls import host_of

# A tab is a process of 100 MB or more.
MAX_TABS = 8
PAGES_PER_BROWSER = 2000
SETUP_SECONDS = 20
RELAUNCH_SECONDS = 60

ProfileKey = tuple[str, str | None, str]


class BrowserFetcher:
    """`ready_selectors` gives, for a host, the selectors of the fields that its pages must have."""

    def __init__(
        self, guard: AddressGuard, ready_selectors: Callable[[str], Sequence[str]] | None = None
    ) -> None:
        self._guard = guard
        self._http = HttpFetcher(guard)
        self._ready_selectors = ready_selectors or (lambda host: ())
        self._chromium: Chromium | None = None
        self._launch_failure: tuple[float, str] | None = None
        self._profiles: dict[ProfileKey, Profile] = {}
        self._hosts: set[str] = set()
        self._pages = 0
        self._changing = asyncio.Lock()
        self._places = asyncio.Semaphore(MAX_TABS)
        self._busy = 0

    async def fetch(self, request: Request) -> Response:
        self._hosts.add(host := host_of(request.url))
        fields = self._ready_selectors(host)
        new_document = partial(Document, self._http, request, partial(_is_to_run, request, fields))
        async with self._places:
            document = new_document()
            try:
                return await self._try(document, fields)
            except FetchError as error:
                if document.asked or not error.transient:
                    raise
            # The tab or the browser was lost before the site was asked, which is no fault of this page's.
            return await self._try(new_document(), fields)

    async def release(self, host: str) -> None:
        self._hosts.discard(host)
        await self._http.release(host)
        async with self._changing:
            for profile in [self._profiles.pop(key) for key in list(self._profiles) if key[0] == host]:
                await profile.gateway.close()
                await self._promptly(profile.context.close())
            if self._pages >= PAGES_PER_BROWSER and not self._profiles:
                await self._shut_down()

    async def close(self) -> None:
        while self._hosts:
            await self._http.release(self._hosts.pop())
        async with self._changing:
            await self._shut_down()

    async def _try(self, document: Document, fields: Sequence[str]) -> Response:
        self._busy += 1
        try:
            return await self._render(document, fields)
        except Error as error:
            async with self._changing:
                if self._chromium and not await self._chromium.answers():
                    await self._shut_down()
            cause = error.message.partition("\n")[0]
            raise FetchError(f"the browser failed: {cause}", transient=True) from None
        finally:
            self._busy -= 1

    async def _render(self, document: Document, fields: Sequence[str]) -> Response:
        settings = document.request.settings
        profile, tab = await self._take_tab(document.request)
        seconds = settings.timeout + settings.wait_time
        # Waiting stops a little early, to leave time for reading what is there.
        until = time.monotonic() + seconds - min(2, settings.timeout / 4)
        try:
            async with asyncio.timeout(seconds):
                return await tab.fetch(document, fields, until)
        except TimeoutError:
            raise TimedOutError(f"timed out: not rendered within {seconds:g} s") from None
        finally:
            await self._put_back(profile, tab)

    async def _take_tab(self, request: Request) -> tuple[Profile, Tab]:
        key = (host_of(request.url), request.proxy, request.settings.user_agent)
        async with self._changing:
            chromium = await self._running()
            self._pages += 1
            try:
                async with asyncio.timeout(SETUP_SECONDS):
                    if key not in self._profiles:
                        self._profiles[key] = await Profile.open(chromium, self._guard, request)
                    return self._profiles[key], await self._profiles[key].take_tab(request)
            except TimeoutError:
                await self._shut_down()
                raise FetchError("the browser stopped answering", transient=True) from None

    async def _put_back(self, profile: Profile, tab: Tab) -> None:
        others = self._busy - 1 + sum(len(it.idle) for it in self._profiles.values())
        if tab.reusable and others < MAX_TABS:
            profile.idle.append(tab)
            return
        async with self._changing:
            if profile in self._profiles.values():
                await self._promptly(tab.page.close())

    async def _running(self) -> Chromium:
        if self._chromium and not self._chromium.browser.is_connected():
            await self._shut_down()
        if self._chromium is None:
            if self._launch_failure and time.monotonic() < self._launch_failure[0]:
                raise FetchError(self._launch_failure[1], transient=False)
            try:
                self._chromium = await Chromium.launch()
            except FetchError as error:
                self._launch_failure = time.monotonic() + RELAUNCH_SECONDS, str(error)
                raise
        return self._chromium

    async def _promptly(self, closing: Awaitable[None]) -> None:
        """A browser that cannot even close something is hung, and is replaced."""
        try:
            with contextlib.suppress(Error):
                await asyncio.wait_for(closing, CLOSE_SECONDS)
        except TimeoutError:
            await self._shut_down()

    async def _shut_down(self) -> None:
        chromium, profiles = self._chromium, self._profiles
        self._chromium, self._profiles, self._pages = None, {}, 0
        for profile in profiles.values():
            await profile.gateway.close()
        if chromium:
            await chromium.close()


def _is_to_run(request: Request, fields: Sequence[str], response: Response) -> bool:
    if not request.only_if_needed:
        return True
    document = html.parse(response.body, response.headers.get("content-type", ""))
    return looks_scripted(request.url, document, fields)
