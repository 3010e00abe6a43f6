"""A page, or one item of a list on it, indexed so that values can be looked up in it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

from pagelake import html
from pagelake.extraction.maps.visit import PAGE, Scope, Visit
from pagelake.extraction.page import Page
from pagelake.html import Element, Node, Text
from pagelake.learn.json_paths import Leaf, page_leaves, value_leaves
from pagelake.learn.values import folded

_VALUE_ATTRIBUTES = ("content", "datetime", "href", "src", "value", "title", "alt", "aria-label", "poster")


class View:
    def __init__(self, page: Page, locale: str | None = None) -> None:
        self.page = page
        self.locale = locale
        self.scope: Scope = PAGE
        self.trailing: Sequence[Element] = ()
        """Later siblings that belong to the item, as a `<dd>` does to its `<dt>`."""
        self._parsed: dict[Any, list[Any]] = {}

    def of_item(self, scope: Scope, trailing: Sequence[Element] = ()) -> View:
        view = View(self.page, self.locale)
        view.scope, view.trailing, view._parsed = scope, trailing, self._parsed
        return view

    def visit(self) -> Visit:
        """Each trial of a rule gets the engine's whole budget, but the page's JSON is read once."""
        visit = Visit(self.page)
        visit.parsed = self._parsed
        return visit

    @property
    def is_page(self) -> bool:
        return self.scope is PAGE

    @property
    def is_json_item(self) -> bool:
        return not self.is_page and not isinstance(self.scope, Node)

    @cached_property
    def base_url(self) -> str:
        return self.visit().base_url

    @cached_property
    def roots(self) -> list[Node]:
        if self.is_page:
            return [] if self.visit().is_json else [self.page.document]
        return [] if self.is_json_item else [self.scope, *self.trailing]

    @cached_property
    def texts(self) -> list[Text]:
        """The text nodes that show something, and the title's, in document order."""
        return [text for root in self.roots for text in _visible_texts(root)]

    @cached_property
    def positions(self) -> dict[Text, int]:
        return {text: position for position, text in enumerate(self.texts)}

    @cached_property
    def text_counts(self) -> Counter[str]:
        return Counter(text.data.strip() for text in self.texts)

    @cached_property
    def attributes(self) -> list[tuple[Element, str, str]]:
        found = []
        for root in self.roots:
            for element in [root, *root.select("*")] if isinstance(root, Element) else root.select("*"):
                for name in element.attrs:
                    holds_value = name in _VALUE_ATTRIBUTES or name.startswith("data-")
                    if (holds_value or name in ("class", "id")) and (value := element.attr(name)):
                        found.append((element, name, value.strip()))
        return found

    @cached_property
    def leaves(self) -> list[Leaf]:
        if self.is_json_item:
            return list(value_leaves(self.scope, {}))
        return list(page_leaves(self.page, self.roots, self.attributes))

    def stretches(self, value: str) -> Iterator[Sequence[Text]]:
        """For each place where the value stands, whatever its case and spacing, the text nodes it covers."""
        (whole, ends), needle = self._running_text, _squeezed(value)
        start = whole.find(needle) if needle else -1
        while start >= 0:
            first, last = bisect_right(ends, start), bisect_right(ends, start + len(needle) - 1)
            yield self.texts[first : last + 1]
            start = whole.find(needle, max(start + 1, ends[first] if first == last else 0))

    @cached_property
    def _running_text(self) -> tuple[str, list[int]]:
        pieces = [_squeezed(text.data) for text in self.texts]
        return "".join(pieces), list(accumulate(map(len, pieces)))


def _squeezed(text: str) -> str:
    return folded(text).replace(" ", "")


def _visible_texts(root: Node) -> Iterator[Text]:
    open_nodes = [iter(root)]
    while open_nodes:
        for child in open_nodes[-1]:
            if isinstance(child, Text):
                if not child.data.isspace():
                    yield child
            elif isinstance(child, Element) and (child.tag in ("head", "title") or not html.is_unseen(child)):
                open_nodes.append(iter(child))
                break
        else:
            open_nodes.pop()
