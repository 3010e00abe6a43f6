"""An element's text, with what its markup means for conversion."""

import re

from pagelake import html
from pagelake.extraction.outcome import ExtractionError
from pagelake.schema.hints import HintedText, Hints

_LONGEST_NUMBER = 200
_TWO_DIGITS = re.compile(r"\d\d")


def element_text(node: html.Node) -> str:
    if len(node) == 1 and type(only := node[0]) is html.Text:
        return html.collapse(only.data)  # Most values, and they have no markup.
    text = html.text_of(node)
    if not text:
        require_content(node)
    elif len(text) <= _LONGEST_NUMBER and _TWO_DIGITS.search(text) and node.select_one("*") is not None:
        glued = html.glued_digits(node)
        return HintedText(text, Hints(glued=glued)) if glued else text
    return text


def require_content(node: html.Node) -> None:
    """An element past the tree's depth looks empty, and would pass for a missing value."""
    if html.was_emptied(node):
        raise ExtractionError(f"a match is nested {html.MAX_DEPTH} deep, where the tree is flattened")
