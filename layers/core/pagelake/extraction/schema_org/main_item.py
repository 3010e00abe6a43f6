"""Tells the item that a page is about from those it lists or recommends."""

import re
from functools import cached_property
from typing import NamedTuple

from pagelake import html, urls
from pagelake.extraction.schema_org.items import Item
from pagelake.extraction.schema_org.open_graph import OpenGraph

_OWN_ROLES = frozenset(
    {"", "mainentity", "mainentityofpage", "about", "itemreviewed", "itemoffered", "object"}
)
_PART_ROLES = frozenset({"hasvariant", "subevent", "subevents", "superevent", "model"})
_LISTS = frozenset({"itemlist", "offercatalog", "collectionpage", "searchresultspage"})
_ASIDE = re.compile(r"related|recommend|up-?sell|cross-?sell|similar|also-|recently|suggest", re.IGNORECASE)
_NAMED = 0.85
"""The share of a name's trigrams that a title must hold to be naming it."""
_UNRELATED = 0.4


class NoMainItemError(Exception):
    """There are items of the type, but the page is not about one of them."""


class _Evidence(NamedTuple):
    """In the order of weight."""

    unlisted: bool
    named: bool
    own_url: bool
    likeness: float
    exact_url: bool

    @property
    def is_positive(self) -> bool:
        return self.named or self.own_url


class Subject:
    """What a page says it is about: its addresses and titles."""

    def __init__(self, document: html.Document, url: str, tags: OpenGraph) -> None:
        self.base_url = html.base_url(document, url)
        self._document = document
        self._url = url
        self._tags = tags

    def is_this_page(self, item: Item) -> bool:
        """Whether the item, or an offer of it, has the page's very URL."""
        here = self._address(self._url)
        return any(self._address(link) == here for link in _links_of(item, ("url",)))

    def main_items(self, items: list[Item], substance: tuple[str, ...]) -> list[Item]:
        """Every statement of the main item, the best first. `substance` names what a mere mention lacks."""
        judged = {item: self._evidence(item) for item in items if item.role not in _PART_ROLES}
        judged = {item: evidence for item, evidence in judged.items() if self._may_be_main(item, evidence)}
        full = dict.fromkeys(item for item in judged if item.has(*substance))
        proved = [item for item in judged if judged[item].is_positive]
        choices = [item for item in proved if item in full] if proved else list(full)
        choices = choices or proved or list(judged)
        if not proved:  # elements mark up every tile on a page; JSON-LD is written for the page as a whole
            choices = [item for item in choices if item.element is None] or choices
        if not choices:
            raise NoMainItemError("only related or listed ones")
        best = max(choices, key=judged.__getitem__)
        rivals = [item for item in choices if not proved or judged[item] == judged[best]]
        if any(not _is_same(best, item) for item in rivals) and not judged[best].named:
            raise NoMainItemError("several, and none is the main one")
        if any(item.text("startdate") != best.text("startdate") for item in rivals if _is_alike(best, item)):
            raise NoMainItemError("several dates, and none is the main one")
        twins = [item for item in judged if item is not best and self._is_twin(best, item, judged)]
        return sorted([best, *twins], key=lambda item: (item not in full, item.element is not None))

    def _is_twin(self, best: Item, item: Item, judged: dict[Item, _Evidence]) -> bool:
        if _is_alike(best, item) and any(_differ(best, item, name) for name in ("sku", "startdate")):
            return False
        both_named = judged[best].named and judged[item].named and not _is_alike(best, item)
        return _is_same(best, item) or (
            both_named and judged[item].likeness >= judged[best].likeness * _NAMED
        )

    def _may_be_main(self, item: Item, evidence: _Evidence) -> bool:
        elsewhere = not evidence.own_url and bool(_links_of(item, ("url",)))
        if not evidence.unlisted:
            return evidence.own_url and evidence.named or (evidence.likeness > 0.95 and not elsewhere)
        return not (elsewhere and self._titles and _name_of(item) and self._share(item) < _UNRELATED)

    def _evidence(self, item: Item) -> _Evidence:
        grams = _trigrams(_name_of(item))
        likeness = max(
            (2 * len(grams & title) / (len(grams) + len(title)) for title in self._titles), default=0
        )
        own_url = item.role == "mainentity" or any(
            self._is_own(link) for link in _links_of(item, ("url", "@id", "mainentityofpage"))
        )
        holds_heading = item.element is not None and item.element.select_one("h1") is not None
        named = self._share(item) >= _NAMED or holds_heading
        return _Evidence(
            holds_heading or not _is_listed(item), named, own_url, likeness, self.is_this_page(item)
        )

    def _share(self, item: Item) -> float:
        grams = _trigrams(_name_of(item))
        return max((len(grams & title) / len(grams) for title in self._titles if grams), default=0)

    def _is_own(self, link: str) -> bool:
        """A query that the page lacks, or has too, may pick a variant; one that differs is another page."""
        path, query = self._address(link)
        return not link.startswith("#") and any(
            path == own_path and (query <= own_query or own_query <= query)
            for own_path, own_query in self._addresses
        )

    def _address(self, link: str) -> tuple[str, frozenset[str]]:
        try:
            url = urls.normalise(urls.resolve(self.base_url, link) or "")
        except urls.BadUrlError:
            return link, frozenset()
        path, _, query = url.partition("://")[2].removeprefix("www.").partition("?")
        return path.rstrip("/").lower(), frozenset(filter(None, query.split("&")))

    @cached_property
    def _addresses(self) -> set[tuple[str, frozenset[str]]]:
        canonical = [link.attr("href") or "" for link in self._document.select("link[rel=canonical]")[:1]]
        return {self._address(link) for link in (self._url, *canonical, *self._tags.links("og:url"))}

    @cached_property
    def _titles(self) -> list[frozenset[str]]:
        headings = [html.text_of(heading) for heading in self._document.select("h1")[:3]]
        title = self._document.select_one("title")
        texts = (*headings, self._tags.text("og:title"), None if title is None else title.text)
        return [grams for text in texts if (grams := _trigrams(text or ""))]


def _links_of(item: Item, names: tuple[str, ...]) -> list[str]:
    offered = (link for offer in item.items("offers") for link in offer.links("url"))
    return [link for link in (*item.links(*names), *offered) if link != "#"]


def _is_listed(item: Item) -> bool:
    ancestor: Item | None = item
    while ancestor is not None:
        if ancestor.role not in _OWN_ROLES or (ancestor is not item and ancestor.types & _LISTS):
            return True
        ancestor = ancestor.parent
    if item.element is None:
        return False
    holders = [item.element, *(each for each in item.element.ancestors if isinstance(each, html.Element))]
    return any(
        each.tag in ("aside", "nav") or _ASIDE.search(f"{each.attr('class')} {each.attr('id')}")
        for each in holders
        if each.tag not in ("body", "html")
    )


def _name_of(item: Item) -> str:
    return item.text("headline", "title", "name") or ""


def _trigrams(text: str) -> frozenset[str]:
    """Unlike words, these also compare scripts that have no spaces."""
    padded = " ".join(["", *re.findall(r"\w+", text[:300].casefold()), ""])
    return frozenset(padded[start : start + 3] for start in range(len(padded) - 2))


def _is_same(one: Item, other: Item) -> bool:
    if one is other or (_name_of(one) and _trigrams(_name_of(one)) == _trigrams(_name_of(other))):
        return True
    return any(
        (value := one.text(name)) is not None and value == other.text(name) for name in ("@id", "sku")
    ) and not _differ(one, other, "name")


def _is_alike(one: Item, other: Item) -> bool:
    """Whether one syntax states both, so that a difference between them is meant."""
    return (one.element is None) == (other.element is None)


def _differ(one: Item, other: Item, name: str) -> bool:
    first, second = one.text(name), other.text(name)
    return first is not None and second is not None and first != second
