"""The items that a page marks on its elements, as microdata or as RDFa Lite."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pagelake import html
from pagelake.extraction.schema_org.items import Item, cleaned, term
from pagelake.schema.hints import MACHINE, HintedText

_VALUE_ATTRIBUTES = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("img", "source", "video", "audio", "iframe", "embed"), "src"),
    **dict.fromkeys(("data", "meter", "input"), "value"),
    "time": "datetime",
    "object": "data",
}
# On a link, other properties mean its words: <a itemprop="author" href="/ann">Ann</a>.
_LINKS = frozenset(
    {"url", "image", "contenturl", "mainentityofpage", "availability", "itemcondition", "eventstatus"}
)
_STRUCK = "del, s, strike"


class _Syntax(NamedTuple):
    scope: str
    type: str
    property: str
    id: str


_SYNTAXES = (
    _Syntax("[itemscope], [itemtype]", "itemtype", "itemprop", "itemid"),
    _Syntax("[typeof]", "typeof", "property", "resource"),
)


class _ElementItem(Item):
    element: html.Element

    def __init__(self, element: html.Element, syntax: _Syntax, document: html.Document) -> None:
        self.element = element
        self._syntax = syntax
        self._document = document
        self.types = frozenset(_terms(element, syntax.type))
        self.role = next(iter(_terms(element, syntax.property)), "")

    @cached_property
    def parent(self) -> Item | None:  # type: ignore[override]
        owner = self._owner(self.element)
        return None if owner is None else _ElementItem(owner, self._syntax, self._document)

    def values(self, name: str) -> Iterator[Item | str]:
        if name == "@id" and (identifier := self.element.attr(self._syntax.id)):
            yield identifier
        for element in self._properties.get(name, ()):
            if not element.matches(self._syntax.scope):
                yield _value_of(element, name)
                continue
            item = _ElementItem(element, self._syntax, self._document)
            yield item if item._properties else _value_of(element, name)

    def lines(self, name: str) -> list[str]:
        elements = self._properties.get(name, [])
        if len(elements) != 1 or elements[0].select_one("li, p, br") is None:
            return super().lines(name)
        pieces = ("\0" if piece == "\n" else piece for piece in html.text_pieces(elements[0]))
        return [text for line in "".join(pieces).split("\0") if (text := cleaned(line))]

    @cached_property
    def _properties(self) -> dict[str, list[html.Element]]:
        marked = f"[{self._syntax.property}]"
        elements = [each for each in self.element.select(marked) if self._owner(each) == self.element]
        for identifier in (self.element.attr("itemref") or "").split()[:20]:
            if (root := self._document.find(attrs={"id": identifier})) is not None:
                owner = self._owner(root)
                elements += [root, *(each for each in root.select(marked) if self._owner(each) == owner)]
        properties = defaultdict(list)
        for element in dict.fromkeys(elements):
            for name in _terms(element, self._syntax.property):
                # A crossed-out price is the one that no longer holds.
                if name != "price" or not _is_struck(element):
                    properties[name].append(element)
        return properties

    def _owner(self, element: html.Element) -> html.Element | None:
        parent = element.parent
        return parent.closest(self._syntax.scope) if isinstance(parent, html.Element) else None


def element_items(document: html.Document, types: frozenset[str]) -> list[Item]:
    return [
        _ElementItem(element, syntax, document)
        for syntax in _SYNTAXES
        for element in document.select(f"[{syntax.type}]")
        if not types.isdisjoint(_terms(element, syntax.type))
    ]


def _terms(element: html.Element, attribute: str) -> list[str]:
    return [term(name) for name in (element.attr(attribute) or "").split()]


def _is_struck(element: html.Element) -> bool:
    inner = element.select_one(_STRUCK)
    return element.closest(_STRUCK) is not None or (
        inner is not None and inner.text.strip() == element.text.strip()
    )


def _value_of(element: html.Element, name: str) -> str:
    # The standard reads `content` only on <meta>, but pages put it on any element.
    attribute = _VALUE_ATTRIBUTES.get(element.tag, "datetime")
    if element.tag == "a" and name not in _LINKS:
        attribute = "content"
    lazy = element.attr("data-src") if element.tag == "img" else None
    stated = element.attr("content") or lazy or element.attr(attribute)
    return HintedText(stated, MACHINE) if stated else html.text_of(element)
