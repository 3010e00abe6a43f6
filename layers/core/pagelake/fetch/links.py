"""Finds the links of a page."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from pagelake import html, urls
from pagelake.config.settings import CrawlSettings
from pagelake.raw.capture import Capture

_ANCHORS = ("a[href]", "area[href]")
_ENDORSED = ":not([rel*=nofollow i])"
_ENDORSED_ANCHORS = tuple(anchor + _ENDORSED for anchor in _ANCHORS)
_PAGE_RELATIONS = {
    "next", "prev", "previous", "first", "last", "up", "top", "start", "index", "contents", "search", "help",
    "author", "copyright", "license", "glossary", "chapter", "section", "appendix",
}  # fmt: skip
_NOFOLLOW = re.compile(r"\b(?:nofollow|none)\b", re.IGNORECASE)
# `max-image-preview: none` is not `none`, and `otherbot: nofollow` is not for us.
_VALUED_DIRECTIVE = re.compile(r"(?:max-[\w-]+|unavailable_after)\s*:[^,]*", re.IGNORECASE)
_FOR_OTHER_AGENT = re.compile(r"\b(?!pagelake)[\w-]+\s*:.*?(?=\bpagelake\s*:|$)", re.IGNORECASE)
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)

_selector = lru_cache(maxsize=256)(html.Selector)


class PageLinks:
    def __init__(self, capture: Capture, settings: CrawlSettings) -> None:
        self._settings = settings
        self._header = capture.headers.get("x-robots-tag", "")
        self.document = html.parse(capture.body, capture.headers.get("content-type", ""))
        self._base = html.base_url(self.document, capture.final_url or capture.url)

    def text(self) -> str:
        return html.text_of(self.document.select_one("body") or self.document)

    def headings(self) -> list[str]:
        return [each.text for each in _each_of(self.document, "title", "h1")]

    def embedded(self) -> list[str]:
        """The addresses of its pictures, and its JSON."""
        return [
            each.attr("src") or each.text for each in _each_of(self.document, "img", "script[type*=json]")
        ]

    @cached_property
    def followed(self) -> Iterable[str]:
        if self._is_closed:
            return ()
        if self._settings.follow:
            return self._absolute(self._selected(self._settings.follow, self._settings.nofollow))
        references = _references(self.document, self._settings.nofollow)
        return self._absolute([*references, *self._other_references()])

    def pagination(self) -> Iterable[str]:
        # Sites mark their own pagination nofollow to save search engines work; the user asked for it by name.
        return self._absolute(self._selected(self._settings.next, False)) if self._settings.next else ()

    @cached_property
    def _is_closed(self) -> bool:
        metas = _each_of(self.document, "meta[name=robots i]", "meta[name=pagelake i]")
        directives = [self._header, *(meta.attr("content") or "" for meta in metas)]
        return self._settings.nofollow and any(
            _NOFOLLOW.search(_FOR_OTHER_AGENT.sub("", _VALUED_DIRECTIVE.sub("", text)))
            for text in directives
            if text
        )

    def _selected(self, expression: str, honour_nofollow: bool) -> Iterator[str]:
        for match in _selector(expression).all(self.document):
            if isinstance(match, str):
                yield match
            elif isinstance(match, html.Element):
                if (own := match.attr("href")) is None:
                    yield from _references(match, honour_nofollow)
                elif not honour_nofollow or match.matches(_ENDORSED):
                    yield own

    def _other_references(self) -> Iterator[str]:
        for frame in _each_of(self.document, "frame[src]", "iframe[src]"):
            yield frame.attr("src") or ""
        for link in self.document.select("link[href]"):
            relations = (link.attr("rel") or "").lower().split()
            if _PAGE_RELATIONS.intersection(relations) and link.attr("type") in (None, "text/html"):
                yield link.attr("href") or ""
        for meta in self.document.select("meta[http-equiv=refresh i]"):
            if (refresh := _REFRESH.match(meta.attr("content") or "")) and not meta.closest("noscript"):
                yield refresh[1]

    def _absolute(self, references: Iterable[str]) -> Iterable[str]:
        # Most links recur on page after page. Resolving them against no more of the base than matters lets
        # the cache answer.
        base = self._base.partition("#")[0]
        directory = base[: base.partition("?")[0].rfind("/") + 1]
        root = "/".join(base.split("/", 3)[:3])
        found = dict.fromkeys(
            _link(
                root if text[:1] == "/" else directory if text[:1].isalnum() or text[:1] == "." else base,
                text,
            )
            for text in references
        )
        found.pop("", None)
        return found


def _each_of(node: html.Node, *selectors: str) -> list[html.Element]:
    """A selector for one tag is answered from an index, where a list of them takes a walk over the tree."""
    return [element for selector in selectors for element in node.select(selector)]


def _references(node: html.Node, honour_nofollow: bool) -> list[str]:
    anchors = _each_of(node, *(_ENDORSED_ANCHORS if honour_nofollow else _ANCHORS))
    return [anchor.attr("href") or "" for anchor in anchors]


def link_url(base: str, reference: str) -> str:
    """The normalised target, or "" for a link that leads to no page, such as mailto:."""
    try:
        url = urls.normalise(urls.resolve(base, reference) or "")
    except urls.BadUrlError:
        return ""
    return "" if urls.has_credentials(url) else url


_link = lru_cache(maxsize=20_000)(link_url)
