"""What a page states about itself. Nothing here is guessed: what is not stated is None."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property
from typing import Any

from pagelake import html, urls
from pagelake.extraction import lenient_json
from pagelake.extraction.page import Page

_LANGUAGE = re.compile(r"\s*([A-Za-z]{2,3})(?:[-_][\w-]+)?\s*")
_ISO_DATE = re.compile(r"\s*(\d{4})[-/](\d\d)[-/](\d\d)(?!\d)")
_DATE_NAMES = (
    "article:published_time",
    "datepublished",
    "date",
    "dc.date",
    "dcterms.issued",
    "citation_date",
)
_AUTHOR_NAMES = ("author", "article:author", "dc.creator", "citation_author")
_WORKS = ("Article", "Posting", "Page", "Recipe", "Report", "HowTo", "Question")


class Stated:
    def __init__(self, page: Page) -> None:
        self.page = page

    @property
    def title(self) -> str | None:
        titles = (each.text for each in self.page.document.select("title") if each.namespace.value == "html")
        if title := _first(titles) or _first([self._meta.get("og:title")]):
            return title
        heading = self.page.document.select_one("h1")
        return (heading and html.text_of(heading)) or None

    @property
    def description(self) -> str | None:
        return _first(map(self._meta.get, ("description", "og:description", "twitter:description")))

    @property
    def keywords(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self._meta.get("keywords", "").split(",")))))

    @property
    def language(self) -> str | None:
        """The language alone: `en` for `en-GB`."""
        root = self.page.document.root
        tags = (
            root and (root.attr("lang") or root.attr("xml:lang")),
            self._meta.get("content-language"),
            self.page.headers.get("content-language"),
            self._meta.get("og:locale"),
        )
        return next((found[1].lower() for tag in tags if tag and (found := _LANGUAGE.fullmatch(tag))), None)

    @property
    def author(self) -> str | None:
        return _first(name for name in self._authors() if not name.startswith(("http:", "https:")))

    @property
    def date(self) -> str | None:
        """The day of publication, as the page wrote it, in ISO form."""
        return next(filter(None, map(_day, self._dates())), None)

    @property
    def links(self) -> list[str]:
        """Each http or https address that the whole page links to, once, without its fragment."""
        base = html.base_url(self.page.document, self.page.url)
        references = [(link.attr("href") or "").partition("#")[0] for link in self.page.document.select("a")]
        targets = dict.fromkeys([urls.resolve(base, each) for each in dict.fromkeys(references) if each])
        return [url for url in targets if url and url.startswith(("http://", "https://"))]

    @cached_property
    def _meta(self) -> dict[str, str]:
        contents: dict[str, str] = {}
        for element in self.page.document.select("meta"):
            name = element.attr("name") or element.attr("property") or element.attr("http-equiv")
            name = name or ("datepublished" if element.attr("itemprop") == "datePublished" else None)
            if name and (content := element.attr("content")):
                contents.setdefault(name.lower(), content)
        return contents

    def _authors(self) -> Iterator[str]:
        yield from filter(None, map(self._meta.get, _AUTHOR_NAMES))
        for work in self._works:
            yield ", ".join(filter(None, map(self._name_of, _as_list(work.get("author")))))
        if byline := self.page.document.select_one("a[rel~=author]"):
            yield html.text_of(byline)

    def _dates(self) -> Iterator[Any]:
        yield from map(self._meta.get, _DATE_NAMES)
        yield from (work.get("datePublished") for work in self._works)
        times = self.page.document.select("time")
        for element in times[:1]:
            is_marked = element.attr("itemprop") == "datePublished" or element.attr("pubdate") is not None
            # Among several unmarked times, such as a listing's, none is known to be the page's own.
            if is_marked or (len(times) == 1 and element.closest("article")):
                yield element.attr("datetime")

    def _name_of(self, author: Any) -> str | None:
        if isinstance(author, dict):
            named = (item for item in self._items if "@id" in author and item.get("@id") == author["@id"])
            author = author.get("name") or next((item["name"] for item in named if "name" in item), None)
        return author if isinstance(author, str) else None

    @cached_property
    def _items(self) -> list[dict[str, Any]]:
        items = []
        for script in self.page.document.select('script[type="application/ld+json"]'):
            text = script.text
            if "author" in text or "datePublished" in text:
                try:
                    data = lenient_json.loads(text)
                except ValueError:
                    continue
                for item in _as_list(data):
                    if isinstance(item, dict):
                        items += [
                            item,
                            *(each for each in _as_list(item.get("@graph")) if isinstance(each, dict)),
                        ]
        return items

    @cached_property
    def _works(self) -> list[dict[str, Any]]:
        """The JSON-LD items that are the page itself, and not, say, a review on it."""
        return [
            item
            for item in self._items
            if any(str(kind).endswith(_WORKS) for kind in _as_list(item.get("@type")))
        ]


def _first(texts: Iterable[str | None]) -> str | None:
    return next((words for text in texts if text and (words := " ".join(text.split()))), None)


def _as_list(value: Any) -> list[Any]:
    return value[:100] if isinstance(value, list) else [value]


def _day(value: Any) -> str | None:
    found = _ISO_DATE.match(value) if isinstance(value, str) else None
    try:
        # Empty dates are often written as the year 1 or as the epoch.
        day = found and date(*map(int, found.groups()))
    except ValueError:
        return None
    return day.isoformat() if day and day.year > 1000 and day != date(1970, 1, 1) else None
