"""What a page says it is about, by its addresses and titles, and how well an item agrees."""

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from pagelake import html, urls
from pagelake.extraction.schema_org.items import Item
from pagelake.extraction.schema_org.open_graph import OpenGraph

# Shares of a name's trigrams that a title holds.
_NAMED = 0.85
_UNRELATED = 0.4

_Address = tuple[str, frozenset[str]]


class Evidence(NamedTuple):
    """In the order of weight, so that the greater is the likelier main item."""

    own_url: bool
    named: bool
    likeness: float
    """Between its name and the closest title, from 0 to 1."""
    mentions: int
    exact_url: bool
    related: bool
    """False if the page has titles, the item has a name, and they have little in common."""


class Subject:
    def __init__(self, document: html.Document, url: str, tags: OpenGraph) -> None:
        self.base_url = html.base_url(document, url)
        self.tags = tags
        self._document = document
        self._url = url

    def is_this_page(self, item: Item) -> bool:
        """Whether the item, or an offer of it, has the page's very URL."""
        return any(self._address(link) == self._addresses[0] for link in links_of(item, "url"))

    def evidence(self, item: Item) -> Evidence:
        name = name_of(item)
        shares = [len(name & title) / len(name) for title in self._titles if name]
        mentions = sum(share >= _NAMED for share in shares)
        links = links_of(item, "url", "@id", "mainentityofpage")
        return Evidence(
            named=mentions > 0 or holds_heading(item),
            own_url=item.role == "mainentity" or any(map(self._is_own, links)),
            likeness=max((likeness(name, title) for title in self._titles), default=0),
            mentions=mentions,
            exact_url=self.is_this_page(item),
            related=max(shares, default=1) >= _UNRELATED,
        )

    def _is_own(self, link: str) -> bool:
        """A query that the page lacks, or has too, may pick a variant; one that differs is another page."""
        path, query = self._address(link)
        return not link.startswith("#") and any(
            path == own_path and (query <= own_query or own_query <= query)
            for own_path, own_query in self._addresses
        )

    def _address(self, link: str) -> _Address:
        try:
            url = urls.normalise(urls.resolve(self.base_url, link) or "")
        except urls.BadUrlError:
            return link, frozenset()
        path, _, query = url.partition("://")[2].removeprefix("www.").partition("?")
        return path.rstrip("/").lower(), frozenset(filter(None, query.split("&")))

    @cached_property
    def _addresses(self) -> list[_Address]:
        canonical = [link.attr("href") or "" for link in self._document.select("link[rel=canonical]")[:1]]
        return [self._address(link) for link in (self._url, *canonical, *self.tags.links("og:url"))][:4]

    @cached_property
    def _titles(self) -> list[frozenset[str]]:
        headings = [html.text_of(heading) for heading in self._document.select("h1")[:3]]
        title = self._document.select_one("title")
        texts = (*headings, self.tags.text("og:title"), None if title is None else title.text)
        return [grams for text in texts if (grams := _trigrams((text or "")[:300]))]


def links_of(item: Item, *names: str) -> list[str]:
    offered = (link for offer in item.items("offers") for link in offer.links("url"))
    return [link for link in dict.fromkeys((*item.links(*names), *offered)) if link != "#"]


def holds_heading(item: Item) -> bool:
    return item.element is not None and item.element.select_one("h1") is not None


def name_of(item: Item) -> frozenset[str]:
    return _trigrams((item.text("headline", "title", "name") or "")[:300])


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


@lru_cache(maxsize=256)
def _trigrams(text: str) -> frozenset[str]:
    """Unlike words, these also compare scripts that have no spaces."""
    padded = " ".join(["", *re.findall(r"\w+", text.casefold()), ""])
    return frozenset(padded[start : start + 3] for start in range(len(padded) - 2))
