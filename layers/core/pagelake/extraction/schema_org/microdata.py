"""The items that a page marks on its elements, as microdata or as RDFa Lite."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pagelake import html
from pagelake.extraction.element_text import element_text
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


class _Markup:
    """One syntax on one page."""

    def __init__(self, syntax: _Syntax, document: html.Document) -> None:
        self.syntax = syntax
        self.document = document

    def owner(self, element: html.Element) -> html.Element | None:
        parent = element.parent
        return parent.closest(self.syntax.scope) if isinstance(parent, html.Element) else None

    @cached_property
    def owned(self) -> dict[html.Element | None, list[html.Element]]:
        """Each item's properties, found in one pass: items inside items would each search the rest."""
        owned = defaultdict(list)
        for element in self.document.select(f"[{self.syntax.property}]"):
            owned[self.owner(element)].append(element)
        return owned


class _ElementItem(Item):
    element: html.Element

    def __init__(self, element: html.Element, markup: _Markup) -> None:
        self.element = element
        self._markup = markup
        self._syntax = syntax = markup.syntax
        self.types = frozenset(_terms(element, syntax.type))
        self.role = next(iter(_terms(element, syntax.property)), "")

    @cached_property
    def parent(self) -> Item | None:  # type: ignore[override]
        owner = self._markup.owner(self.element)
        return None if owner is None else _ElementItem(owner, self._markup)

    def values(self, name: str) -> Iterator[Item | str]:
        if name == "@id" and (identifier := self.element.attr(self._syntax.id)):
            yield identifier
        for element in self._properties.get(name, ()):
            if not element.matches(self._syntax.scope):
                yield _value_of(element, name)
                continue
            item = _ElementItem(element, self._markup)
            yield item if item._properties else _value_of(element, name)

    def lines(self, name: str) -> list[str]:
        elements = self._properties.get(name, [])
        if len(elements) != 1 or elements[0].select_one("li, p, br") is None:
            return super().lines(name)
        pieces = ("\0" if piece == "\n" else piece for piece in html.text_pieces(elements[0]))
        return [text for line in "".join(pieces).split("\0") if (text := cleaned(line))]

    @cached_property
    def _properties(self) -> dict[str, list[html.Element]]:
        markup, marked = self._markup, f"[{self._syntax.property}]"
        elements = list(markup.owned.get(self.element, ()))
        for identifier in (self.element.attr("itemref") or "").split()[:20]:
            if (root := markup.document.find(attrs={"id": identifier})) is not None:
                owner = markup.owner(root)
                elements += [root, *(each for each in root.select(marked) if markup.owner(each) == owner)]
        properties = defaultdict(list)
        for element in dict.fromkeys(elements):
            for name in _terms(element, self._syntax.property):
                # A crossed-out price is the one that no longer holds.
                if name != "price" or not _is_struck(element):
                    properties[name].append(element)
        return properties


def element_items(document: html.Document, types: frozenset[str]) -> list[Item]:
    return [
        _ElementItem(element, markup)
        for markup in (_Markup(syntax, document) for syntax in _SYNTAXES)
        for element in document.select(f"[{markup.syntax.type}]")
        if not types.isdisjoint(_terms(element, markup.syntax.type))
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
    return HintedText(stated, MACHINE) if stated else element_text(element)
