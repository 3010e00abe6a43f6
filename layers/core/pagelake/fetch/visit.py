"""One attempt on one URL, through its redirects."""

from dataclasses import dataclass, replace
from typing import Any

from pagelake import urls
from pagelake.fetch.client import HostClient
from pagelake.fetch.fetcher import Fetcher, FetchError, Response
from pagelake.fetch.robots import Robots
from pagelake.fetch.scope import Scope
from pagelake.frontier.entry import Entry, url_key
from pagelake.frontier.redirects import LOOP, MAX_REDIRECTS, TOO_MANY
from pagelake.raw.capture import Capture
from pagelake.raw.messages import page_headers
from pagelake.raw.screening import PERMANENT_REDIRECTS, REDIRECTS, screen


@dataclass(slots=True)
class Visit:
    """Fills in `capture`. A redirect that ends the URL leaves the entry to queue in `target`."""

    client: HostClient
    robots: Robots
    fetcher: Fetcher
    entry: Entry
    capture: Capture
    scope: Scope | None = None
    target: Entry | None = None

    async def make(self, conditions: dict[str, str], **options: Any) -> None:
        """Raises FetchError if there is no answer, and PostponedError before anything was asked."""
        url, bare = self.entry.url, self.entry.bare
        cookies: dict[str, str] = {}
        asked: list[tuple[str, dict[str, str]]] = []
        while len(asked) + len(self.entry.via or ()) <= MAX_REDIRECTS:
            if self.client.settings.robots and not (await self.robots.rules(url, bare)).allow(url):
                return self._skip(f"redirected to {url}, disallowed by robots.txt" if asked else None)
            request = self.client.request(
                url, bare, {} if asked else conditions, cookies=dict(cookies), **options
            )
            response = await self.client.send(self.fetcher, request, may_postpone=not asked)
            asked.append((url, cookies))
            self._record(url, response)
            if response.status not in REDIRECTS or "location" not in response.headers:
                return None
            location, target = _target(url, response.headers["location"])
            self.capture.reason = f"redirected to {target}"
            bare = bare or urls.loses_trust(url, target)
            if self.scope and not self.entry.start and (refusal := self.scope.refusal(target, True)):
                return self._skip(f"redirected to {target}, {refusal}")
            moved = response.status in PERMANENT_REDIRECTS and target != self.entry.url
            if moved or urls.host_of(target) != urls.host_of(url):
                return self._hand_over(target, bare)
            # The target as the site spelled it, or a redirect that only adds a parameter would never end.
            url, cookies = location, cookies | response.cookies
            if asked.count((url, cookies)) > 1:
                raise FetchError(LOOP, transient=False)
        raise FetchError(TOO_MANY, transient=False)

    def _record(self, url: str, response: Response) -> None:
        capture = self.capture
        capture.final_url = url if url == self.entry.url else urls.normalise(url)
        capture.http_status, capture.headers = response.status, page_headers(response.headers)
        capture.body, capture.rendered = response.body, response.rendered
        is_first = capture.outcome == "fetched"
        capture.outcome, capture.reason, capture.gone = "fetched", None, False
        screen(capture)
        if response.status in REDIRECTS:
            # Behind a temporary redirect, a permanent one says nothing about the URL asked for.
            capture.gone &= is_first

    def _skip(self, reason: str | None) -> None:
        self.capture.outcome, self.capture.reason = "skipped", reason or "disallowed by robots.txt"

    def _hand_over(self, target: str, bare: bool) -> None:
        entry = self.entry
        via = [*(entry.via or ()), url_key(entry.url)]
        if url_key(target) in via:
            raise FetchError(LOOP, transient=False)
        self.capture.final_url = target
        carried = Entry(target, entry.kind, depth=entry.depth, context=entry.context, via=via, bare=bare)
        carried.again = entry.again if entry.kind == "sitemap" else ""
        self.target = replace(
            carried, start=entry.start, crawl=entry.crawl, scope=entry.scope, trail=entry.trail
        )


def _target(url: str, location: str) -> tuple[str, str]:
    """Where a redirect leads: as the site wrote it, and normalised."""
    absolute = urls.resolve(url, location) or ""
    if "#" in url and "#" not in absolute:
        absolute += url[url.index("#") :]
    try:
        if urls.has_credentials(target := urls.normalise(absolute)):
            raise urls.BadUrlError("it holds a password")
    except urls.BadUrlError as error:
        raise FetchError(
            f"redirected to an address that cannot be fetched: {error}", transient=False
        ) from None
    return absolute, target
