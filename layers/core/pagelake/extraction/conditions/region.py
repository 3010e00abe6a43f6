"""The part of a page that `heuristics` and `fingerprint` read."""

import re

from pagelake import html
from pagelake.config.problems import Problem, within
from pagelake.extraction.page import Page

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_HAS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_WORD = re.compile(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+")


class Region:
    """The elements that a selector matches, or without one the whole page."""

    def __init__(self, selector: str | None) -> None:
        with within("selector"):
            self._selector = html.Selector(selector) if selector else None
            if self._selector and self._selector.attribute:
                raise Problem("must select elements, not an attribute")

    def nodes(self, page: Page) -> list[html.Node]:
        if self._selector is None:
            return [page.document]
        return _outermost(
            [match for match in self._selector.all(page.document) if isinstance(match, html.Node)]
        )


def _outermost(nodes: list[html.Node]) -> list[html.Node]:
    """The nodes that are inside none of the others, so that no text counts twice."""
    matched = set(nodes)
    return [node for node in nodes if matched.isdisjoint(node.ancestors)]


def words_of(text: str) -> list[str]:
    return _WORD.findall(text) if not text.isascii() and _HAS_UNSPACED.search(text) else text.split()
