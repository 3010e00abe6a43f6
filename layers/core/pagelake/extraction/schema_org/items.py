"""A schema.org item, whichever syntax stated it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property, lru_cache
from html import unescape
from typing import Any

from pagelake import html
from pagelake.schema.hints import HintedText

_TAG = re.compile(r"</?[a-zA-Z][\w-]*(?:\s[^<>]*)?/?>")
_PLACEHOLDERS = frozenset({"", "null", "undefined", "n/a", "nan", "-", "[object object]"})
_INVISIBLE = re.compile("[\u200b\ufeff]")


class Item(ABC):
    """Types and property names are lower case and have no prefix, since pages get both wrong."""

    types: frozenset[str]
    parent: Item | None = None
    role: str = ""
    """The property of `parent` that it is a value of."""
    element: html.Element | None = None

    @abstractmethod
    def values(self, name: str) -> Iterator[Item | str]:
        """A property's values as stated. Text from attributes and JSON carries the machine hint."""

    def lines(self, name: str) -> list[str]:
        """A list property that some pages state as one text, with a line for each entry."""
        values = [value for value in self.values(name) if isinstance(value, str)]
        if len(values) != 1:
            return self.texts(name)
        lines = re.split(r"(?i)\n|<br\s*/?>|</(?:li|p)>", unescape(values[0]))
        return [text for line in lines if (text := cleaned(line))]

    def has(self, *names: str) -> bool:
        return any(value != "" for name in names for value in self.values(name))

    def items(self, *names: str) -> list[Item]:
        return [value for name in names for value in self.values(name) if isinstance(value, Item)]

    def item(self, *names: str) -> Item:
        """The first item, or an empty one so that reading can go on."""
        return next(iter(self.items(*names)), NOTHING)

    def each_text(self, *names: str) -> Iterator[str]:
        """The values as a reader would see them; an item stands for its name."""
        for name in names:
            for value in self.values(name):
                if text := cleaned(value) if isinstance(value, str) else value.name:
                    yield text

    def texts(self, *names: str) -> list[str]:
        return list(self.each_text(*names))

    def text(self, *names: str) -> str | None:
        return next(self.each_text(*names), None)

    def links(self, *names: str) -> Iterator[str]:
        """The URLs as written; an item stands for its own."""
        for name in names:
            for value in self.values(name):
                for link in [value] if isinstance(value, str) else value.own_links():
                    if link.strip().lower() not in _PLACEHOLDERS and not link.startswith("data:"):
                        yield link.strip().replace("&amp;", "&")
                        break

    def own_links(self) -> Iterator[str]:
        return (
            value
            for name in ("contenturl", "url", "@id")
            for value in self.values(name)
            if isinstance(value, str)
        )

    @cached_property
    def name(self) -> str | None:
        texts = (cleaned(value) for value in self.values("name") if isinstance(value, str))
        return next(filter(None, texts), None)


class _Nothing(Item):
    types = frozenset()

    def values(self, name: str) -> Iterator[Item | str]:
        return iter(())


NOTHING = _Nothing()


@lru_cache(maxsize=2048)
def term(name: str) -> str:
    """`https://schema.org/InStock`, `schema:InStock` and `InStock` are all `instock`."""
    return re.split("[/:#]", name.strip().rstrip("/"))[-1].lower()


def cleaned(text: str) -> str | None:
    """Templates leave entities and tags in their data, sometimes escaped twice."""
    found = text
    if "&" in text:
        text = unescape(unescape(text))
    if "<" in text and _TAG.search(text):
        text = html.text_of(html.parse_text(text))
    text = html.collapse(text if text.isascii() else _INVISIBLE.sub("", text))
    if len(text) < 16 and text.lower() in _PLACEHOLDERS:
        return None
    return HintedText(text, found.hints) if isinstance(found, HintedText) else text


def distinct(values: list[Any]) -> list[Any] | None:
    return list(dict.fromkeys(value for value in values if value is not None)) or None


def only(values: list[Any]) -> Any | None:
    """The value that all agree on."""
    found = distinct(values) or []
    return found[0] if len(found) == 1 else None
