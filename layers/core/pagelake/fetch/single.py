"""Fetches one page with no lake, as politely and as carefully as a job does."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from pagelake import html, urls
from pagelake.config.config import Config
from pagelake.config.references import check_secrets
from pagelake.errors import UsageError
from pagelake.fetch.client import HostClient
from pagelake.fetch.fetcher import Fetcher, FetchError
from pagelake.fetch.guard import AddressGuard
from pagelake.fetch.http import HttpFetcher
from pagelake.fetch.pacer import Pacer
from pagelake.fetch.robots import Robots
from pagelake.fetch.visit import Visit
from pagelake.frontier.entry import Entry
from pagelake.frontier.jobs import Job, JobOptions
from pagelake.frontier.leases import Pace
from pagelake.frontier.policy import Policy
from pagelake.raw.capture import Capture
from pagelake.render.shell import is_html, is_shell
from pagelake.secrets import read_environment

Judge = Callable[[Capture], bool]


def _is_shell(capture: Capture) -> bool:
    return is_shell(html.parse(capture.body, capture.headers.get("content-type", "")))


def fetch_page(
    url: str,
    config: Config,
    allow_private: bool = False,
    options: JobOptions | None = None,
    needs_browser: Judge = _is_shell,
) -> Capture:
    """The page at the end of the URL's redirects, rendered if it needs to be. A failure is a capture too."""
    return fetch_pages([url], config, allow_private, options, needs_browser)[0]


def fetch_pages(
    addresses: Sequence[str],
    config: Config,
    allow_private: bool = False,
    options: JobOptions | None = None,
    needs_browser: Judge = _is_shell,
) -> list[Capture]:
    """Several, one after another, paced together."""
    policy = Policy(Job("", "fetch", time.time(), options=options or JobOptions()), config)
    guard = AddressGuard(lambda host: allow_private or config.host(host).fetch.allow_private)

    async def fetch_all(wanted: list[str]) -> list[Capture]:
        async with AsyncExitStack() as closing:
            errand = _Errand(policy, guard, closing.push_async_callback)
            return [await errand.fetch(url, needs_browser) for url in wanted]

    wanted = [_checked(address) for address in addresses]
    check_secrets(config, read_environment, map(urls.host_of, wanted))
    return asyncio.run(fetch_all(wanted))


def _checked(address: str) -> str:
    try:
        return urls.from_user(address)
    except urls.BadUrlError as error:
        raise UsageError(f"{urls.without_credentials(address)}: {error}") from None


class _Errand:
    def __init__(self, policy: Policy, guard: AddressGuard, at_close: Callable[..., object]) -> None:
        self._policy = policy
        self._guard = guard
        self._at_close = at_close
        self._http = HttpFetcher(guard)
        self._browser: Fetcher | None = None
        self._hosts: dict[str, tuple[HostClient, Robots]] = {}

    async def fetch(self, url: str, needs_browser: Judge) -> Capture:
        capture, entry = await self._follow(self._policy.place(Entry(url, start=True)))
        content_type = capture.headers.get("content-type", "")
        may_render = entry.lane == "fetch" and self._policy.fetch(urls.host_of(entry.url)).render == "auto"
        is_page = capture.outcome == "fetched" and is_html(content_type)
        if may_render and is_page and needs_browser(capture):
            rendered, _ = await self._follow(replace(entry, lane="render"))
            if rendered.outcome == "fetched":
                return replace(rendered, url=url)
            capture.render_error = rendered.reason
        return replace(capture, url=url)

    async def _follow(self, entry: Entry) -> tuple[Capture, Entry]:
        while True:
            capture = Capture(entry.url, "", round(time.time(), 3))
            fetcher = self._open_browser() if entry.lane == "render" else self._http
            visit = Visit(*self._host(urls.host_of(entry.url)), fetcher, entry, capture)
            try:
                await visit.make({})
            except FetchError as error:
                capture.outcome, capture.reason = "failed", str(error)
            if not visit.target:
                return capture, entry
            entry = self._policy.place(replace(visit.target, lane=entry.lane))

    def _host(self, host: str) -> tuple[HostClient, Robots]:
        if host not in self._hosts:
            settings = self._policy.fetch(host).model_copy(update={"retries": 0})
            client = HostClient(settings, Pacer(Pace(), settings.interval, time.time), read_environment)
            self._hosts[host] = client, Robots(client, self._http)
            self._at_close(self._http.release, host)
        return self._hosts[host]

    def _open_browser(self) -> Fetcher:
        if self._browser is None:
            from pagelake.render.browser import BrowserFetcher

            self._browser = browser = BrowserFetcher(self._guard)
            self._at_close(browser.close)
        return self._browser
