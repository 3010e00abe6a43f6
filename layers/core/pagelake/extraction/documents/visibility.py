"""Which elements hold nothing for a reader, and which are never main content."""

import re

from pagelake.extraction.documents import hints
from pagelake.extraction.documents.code import GUTTER_CLASSES
from pagelake.html import Element, Node

UNSEEN_CLASSES = frozenset(
    {
        *(
            "sr-only",
            "visually-hidden",
            "visuallyhidden",
            "screen-reader-text",
            "screen-reader-only",
            "skip-link",
        ),
        *("material-icons", "material-symbols-outlined", "katex-html", "MathJax_Preview"),
        *("headerlink", "hash-link", "mw-editsection", "copybutton"),
        *GUTTER_CLASSES,
    }
)
FURNITURE_TAGS = frozenset({"nav", "dialog", "search"})
_FURNITURE_ROLES = frozenset({"navigation", "menu", "menubar", "dialog", "alertdialog", "search", "toolbar"})
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_MARKED = "[hidden], [role], [aria-hidden=true], [style*=none], [style*=hidden]"
_ONE_CLICK_AWAY = hints.bits("panel")

HIDDEN, FURNITURE = -1, -2


def marks(root: Node) -> dict[Element, int]:
    """HIDDEN, FURNITURE or hints, for the few elements whose attributes say more than their class does."""
    return {element: mark for element in root.select(_MARKED) if (mark := _mark(element))}


def _mark(element: Element) -> int:
    role = element.attr("role") or ""
    style = element.attr("style")
    if (element.attr("hidden") is not None or (style and _HIDING_STYLE.search(style))) and not _opens(
        element
    ):
        return HIDDEN
    if role in _FURNITURE_ROLES:
        return FURNITURE
    return hints.OF_ROLE.get(role, 0) | (hints.BIT["hidden"] if element.attr("aria-hidden") == "true" else 0)


def _opens(element: Element) -> bool:
    """Whether this is content all the same: a closed tab or accordion panel, or a part that React streamed."""
    return (
        (element.attr("id") or "").startswith("S:")
        or element.attr("role") in ("tabpanel", "region")
        or element.attr("hidden") == "until-found"
        or bool(hints.of_names(element.attr("class") or "") & _ONE_CLICK_AWAY)
    )
