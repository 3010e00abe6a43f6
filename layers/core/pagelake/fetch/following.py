"""Turns what a crawl finds (links, sitemaps, last time's pages) into entries."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pagelake import urls
from pagelake.fetch.links import PageLinks, link_url
from pagelake.fetch.scope import Scope
from pagelake.fetch.sitemaps import Sitemap
from pagelake.fetch.traps import TrapCheck
from pagelake.frontier.entry import Entry, url_key
from pagelake.frontier.policy import Policy
from pagelake.ports import Item
from pagelake.raw.capture import Capture

MAX_SITEMAP_NESTING = 5
_MOST_REMEMBERED = 100_000
_SITEMAP_NAME = re.compile(r"sitemap.*\.(?:xml|txt|gz)$", re.IGNORECASE)


class Follower:
    """Serves one turn, and remembers the links that it has passed on."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._scopes: dict[str, Scope] = {}
        self._depths: dict[str, dict[str, int]] = {}

    def scope(self, entry: Entry) -> Scope:
        if entry.scope not in self._scopes:
            self._scopes[entry.scope] = Scope(entry.scope, self._policy.crawl(urls.host_of(entry.scope)))
        return self._scopes[entry.scope]

    def carried(self, entry: Entry, target: str) -> Entry:
        """A start URL takes its crawl to where it redirects."""
        if not entry.crawl or not entry.start or target == entry.url:
            return entry
        names_directory = urls.path_of(target) == f"{urls.path_of(entry.url)}/"
        if self.scope(entry).holds(target) and not names_directory:
            return entry
        return replace(entry, scope=self._policy.scope_of(target))

    def links(self, entry: Entry, capture: Capture) -> list[Entry]:
        limit, settings = self._policy.depth_limit(entry), self._policy.crawl(urls.host_of(entry.url))
        descends = limit is None or entry.depth < limit
        if not (descends or settings.next) or "json" in capture.headers.get("content-type", ""):
            return []
        page = PageLinks(capture, settings)
        traps = TrapCheck(capture.final_url or entry.url, entry.trail, page, capture.fetched_at)
        found = list(self._entries(entry, page.pagination(), entry.depth, traps))
        if descends:
            found += self._entries(entry, page.followed, entry.depth + 1, traps)
        return found

    def beside_start(self, entry: Entry, named_by_robots: list[str]) -> list[Entry]:
        """What a crawl does besides following its start page's links."""
        common = Entry(entry.url, "recheck", context=entry.context, crawl=entry.crawl, scope=entry.scope)
        stated = self._policy.crawl(urls.host_of(entry.url)).sitemap
        sitemaps = (named_by_robots or ["/sitemap.xml"]) if stated is True else stated or ()
        located = [url for sitemap in sitemaps if (url := link_url(entry.url, sitemap))]
        if _SITEMAP_NAME.search(urls.path_of(entry.url)):
            located = [entry.url]
        # Under a key of its own, since a link to the file may have had it passed over as no page.
        return [common, *(replace(common, url=url, kind="sitemap", again="-sitemap") for url in located)]

    def listed(self, entry: Entry, sitemap: Sitemap) -> list[Entry]:
        """A sitemap's pages count as being at depth 0."""
        located = [url for text in sitemap.urls if (url := link_url(entry.url, text))]
        if not sitemap.is_index:
            return [self._child(entry, url, 0) for url in located if not self.scope(entry).refusal(url)]
        via = [*(entry.via or ()), url_key(entry.url)]
        if len(via) > MAX_SITEMAP_NESTING:
            raise ValueError(f"sitemap indexes are nested more than {MAX_SITEMAP_NESTING} deep")
        return [replace(entry, url=url, via=via, attempts=0) for url in located]

    def rechecks(self, entry: Entry, earlier: Iterable[Item]) -> list[Entry]:
        limit, scope = self._policy.depth_limit(entry), self.scope(entry)
        return [
            self._child(entry, item.value["url"], item.value["depth"])
            for item in earlier
            if item.value["job"] != self._policy.job.id
            and (limit is None or item.value["depth"] <= limit)
            and not scope.refusal(item.value["url"])
        ]

    def _entries(self, parent: Entry, links: Iterable[str], depth: int, traps: TrapCheck) -> Iterator[Entry]:
        is_pagination, scope = depth == parent.depth, self.scope(parent)
        depths = self._depths.setdefault(f"{is_pagination}{parent.scope}", {})
        if len(depths) > _MOST_REMEMBERED:
            depths.clear()
        for link in [link for link in links if depths.get(link, depth + 1) > depth]:
            depths[link] = depth
            if not scope.refusal(link, is_pagination):
                child = self._child(parent, link, depth)
                trap, child.trail = traps.judge(link)
                if trap:
                    child.kind, child.reason = "skipped", f"a crawler trap: {trap}"
                yield child

    def _child(self, parent: Entry, url: str, depth: int) -> Entry:
        child = Entry(url, depth=depth, context=parent.context, crawl=parent.crawl, scope=parent.scope)
        # A link must not lead the host's credentials off TLS, or to another service on the same host.
        child.bare = not url.startswith(urls.origin_of(parent.scope) + "/") and urls.loses_trust(
            parent.scope, url
        )
        return self._policy.place(child)
