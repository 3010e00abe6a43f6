"""Which pages are worth a model's attention, and which of them are laid out alike."""

import re
import zlib
from collections.abc import Iterable

from pagelake import html
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.page import Page
from pagelake.raw.blocks import block_reason

type Layout = frozenset[str]
"""Short hashes of the kinds of element that hold a page's values."""

_MOST_MARKS = 400
_MARK_LENGTH = 6
_HOLDERS = (
    "//*[text()[normalize-space()] or @content or @src][not(self::script or self::style or self::option)]"
)
_HOLDERS_INSIDE = html.Selector(f".{_HOLDERS}", "xpath")
_DIGITS = re.compile(r"\d+")


def refuse_block_page(page: Page) -> None:
    if "json" not in page.content_type and (reason := block_reason(page.body)):
        raise ExtractionError(reason)


def layout_of(root: html.Node) -> Layout:
    """An element with no class of its own is known by its parent's too."""
    names = set()
    for element in _HOLDERS_INSIDE.all(root):
        parent = element.parent
        is_named = element.attr("class") or not isinstance(parent, html.Element)
        names.add(_name(element) if is_named else f"{_name(parent)}>{_name(element)}")
    marks = (
        f"{zlib.crc32(_DIGITS.sub('0', name).encode(errors='replace')):08x}"[:_MARK_LENGTH] for name in names
    )
    return frozenset(sorted(set(marks))[:_MOST_MARKS])


def likeness(one: Layout, other: Layout) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0


def packed(layout: Iterable[str]) -> str:
    return "".join(sorted(layout))


def unpacked(text: str) -> Layout:
    return frozenset(text[at : at + _MARK_LENGTH] for at in range(0, len(text), _MARK_LENGTH))


def _name(element: html.Element) -> str:
    named = (element.attr(name) for name in ("class", "id", "itemprop", "property"))
    return f"{element.tag}.{next(filter(None, named), '')}"
