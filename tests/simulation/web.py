"""The sites, in memory, and the log by which their pacing is judged."""

import asyncio
import math
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from pagelake.fetch.fetcher import FetchError, Response
from pagelake.urls import host_of

RETRY_AFTER = 7


@dataclass
class Page:
    title: str = ""
    price: str = "1"
    links: list[str] = field(default_factory=list)
    text: str = ""
    status: int = 200
    location: str | None = None
    scripted: bool = False
    """Only a browser sees its content and links."""
    breaks_browser: bool = False
    mishaps: list[int | None] = field(default_factory=list)
    """The statuses of its first answers; None is a timeout."""

    def html(self, rendered):
        if self.scripted and not rendered:
            return "<div id=app></div><script src=/app.js></script>"
        links = "".join(f'<a href="{link}">more</a>' for link in self.links)
        return f"<h1>{self.title}</h1><b>{self.price}</b><p>{self.text}</p>{links}"


@dataclass
class Host:
    interval: float = 0.5
    concurrency: int = 1
    crawl_delay: float = 0
    robots_mishaps: int = 0
    is_down: bool = False


@dataclass
class Visit:
    url: str
    process: object
    began: float
    ended: float = math.inf
    status: int | None = None


class Web:
    def __init__(self, hosts, pages):
        self.hosts, self.pages = hosts, pages
        self.visits = defaultdict(list)
        self._asked = Counter()

    def answer(self, request, by_browser):
        """None if there is no answer."""
        url, host = request.url, self.hosts[host_of(request.url)]
        earlier = self._asked[url]
        self._asked[url] += 1
        if host.is_down:
            return None
        if url.endswith("/robots.txt"):
            rules = f"User-agent: *\nDisallow: /private/\nCrawl-delay: {host.crawl_delay}\n"
            return Response(500 if earlier < host.robots_mishaps else 200, {}, rules.encode())
        page = self.pages.get(url) or Page(status=404)
        status = page.mishaps[earlier] if earlier < len(page.mishaps) else page.status
        if status != 200:
            headers = (
                {"retry-after": str(RETRY_AFTER)} if status == 429 else {"location": page.location or ""}
            )
            return status and Response(status, headers, b"")
        if by_browser and page.breaks_browser:
            raise FetchError("the browser's tab crashed", transient=False)
        rendered = by_browser and (page.scripted or not request.only_if_needed)
        body, headers = page.html(rendered).encode(), {"content-type": "text/html"}
        if not page.scripted:
            headers["etag"] = f'"{zlib.crc32(body)}"'
            if request.headers.get("If-None-Match") == headers["etag"]:
                return Response(304, headers, b"")
        return Response(200, headers, body, rendered=rendered)

    def check_pacing(self):
        for name, visits in self.visits.items():
            host = self.hosts[name]
            for before, after in pairwise(visits):
                # A Crawl-delay binds only once robots.txt has been read.
                least = max(host.interval, 0 if after.url.endswith("/robots.txt") else host.crawl_delay)
                assert after.began - before.began > least - 1e-4, (
                    f"pacing: {after} came too soon after {before}"
                )
            for number, visit in enumerate(visits):
                # What a worker learned or began just before it died is beyond anyone's knowledge.
                earlier = [each for each in visits[:number] if not each.process.has_failed]
                running = sum(each.ended > visit.began for each in earlier)
                assert running < host.concurrency, f"pacing: {visit} met {running} other requests"
                refusals = [each for each in earlier if each.status == 429]
                too_soon = [each for each in refusals if 0 < visit.began - each.ended < RETRY_AFTER - 1e-4]
                assert not too_soon, f"pacing: {visit} ignored the Retry-After of {too_soon}"


class Fetcher:
    def __init__(self, world, process, is_browser):
        self._world, self._process, self._is_browser = world, process, is_browser

    async def fetch(self, request):
        world, kind = self._world, "browser" if self._is_browser else "http"
        self._process.reach("request", kind, "before")
        visit = Visit(request.url, self._process, world.scheduler.now())
        world.web.visits[host_of(request.url)].append(visit)
        world.log(self._process.name, kind, request.url)
        try:
            response = world.web.answer(request, self._is_browser)
            await asyncio.sleep(
                world.faults.pick(0.1, 0.01, 0.1, 0.7, 2) if response else request.settings.timeout
            )
        finally:
            visit.ended = world.scheduler.now()
        self._process.reach("request", kind, "after")
        if not response:
            raise FetchError("timed out", transient=True)
        visit.status, response.sent_at = response.status, visit.began
        return response

    async def release(self, host):
        pass
