"""Finds the links of a page."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from pagelake import html, urls
from pagelake.config.settings import CrawlSettings
from pagelake.raw.capture import Capture

_ANCHORS = "a[href], area[href]"
_OTHERS = "frame[src], iframe[src], link[href], meta[content]"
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
        self._others = self.document.select(_OTHERS)
        self._base = html.base_url(self.document, capture.final_url or capture.url)

    def text(self) -> str:
        return html.text_of(self.document.select_one("body") or self.document)

    def embedded(self) -> list[str]:
        """The addresses of its pictures, and its JSON."""
        return [each.attr("src") or each.text for each in self.document.select("img, script[type*=json]")]

    @cached_property
    def followed(self) -> Iterable[str]:
        if self._is_closed:
            return ()
        if self._settings.follow:
            return self._absolute(self._selected(self._settings.follow, self._settings.nofollow))
        anchors = self.document.select(_ANCHORS)
        return self._absolute([*_references(anchors, self._settings.nofollow), *self._other_references()])

    def pagination(self) -> Iterable[str]:
        # Sites mark their own pagination nofollow to save search engines work; the user asked for it by name.
        return self._absolute(self._selected(self._settings.next, False)) if self._settings.next else ()

    @cached_property
    def _is_closed(self) -> bool:
        metas = [each for each in self._others if (each.attr("name") or "").lower() in ("robots", "pagelake")]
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
                own = match.attr("href") is not None
                yield from _references([match] if own else match.select(_ANCHORS), honour_nofollow)

    def _other_references(self) -> Iterator[str]:
        for element in self._others:
            if element.tag == "link":
                relations = (element.attr("rel") or "").lower().split()
                if _PAGE_RELATIONS.intersection(relations) and element.attr("type") in (None, "text/html"):
                    yield element.attr("href") or ""
            elif element.tag != "meta":
                yield element.attr("src") or ""
            elif (element.attr("http-equiv") or "").lower() == "refresh":
                refresh = _REFRESH.match(element.attr("content") or "")
                if refresh and not element.closest("noscript"):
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


def _references(anchors: list[html.Element], honour_nofollow: bool) -> list[str]:
    if honour_nofollow:
        anchors = [each for each in anchors if not (rel := each.attr("rel")) or "nofollow" not in rel.lower()]
    return [anchor.attr("href") or "" for anchor in anchors]


def link_url(base: str, reference: str) -> str:
    """The normalised target, or "" for a link that leads to no page, such as mailto:."""
    try:
        url = urls.normalise(urls.resolve(base, reference) or "")
    except urls.BadUrlError:
        return ""
    return "" if urls.has_credentials(url) else url


_link = lru_cache(maxsize=20_000)(link_url)
