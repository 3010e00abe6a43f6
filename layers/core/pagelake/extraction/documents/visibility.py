"""Which elements hold nothing for a reader, and which are never main content."""

import re
from collections.abc import Iterable, Iterator

from pagelake import html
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
_CONTENT = "h1, main, [role=main]"
_HAS_OWN_FOOTER = "article, section, main, blockquote, figure, li, [role=main]"
_MAIN = hints.BIT["<main>"]
_AROUND_MAIN = hints.bits("header footer menu consent popup <header> <footer>")
_NEVER_THE_PAGE = hints.bits("consent popup menu")
_MARKED = "main, footer, noscript, [hidden], [role], [aria-hidden=true], [style*=none], [style*=hidden]"
_ONE_CLICK_AWAY = hints.bits("panel")

HIDDEN, FURNITURE = -1, -2


def marks(root: Node) -> dict[Element, int]:
    """HIDDEN, FURNITURE or hints, for the few elements of which more can be said than their class does."""
    found = {}
    landmarks = []
    for element in root.select(_MARKED):
        if mark := _mark(element):
            found[element] = mark
        if mark >= 0 and (element.tag == "main" or mark & _MAIN):
            landmarks.append(element)
    if len(landmarks) == 1:
        found |= {element: FURNITURE for element in _around(landmarks[0]) if found.get(element) != HIDDEN}
    return found


def _around(main: Element) -> Iterator[Element]:
    """The site's header, footer, menus and banners, which stand beside the main landmark or its wrappers."""
    inner: Node = main
    for wrapper in main.ancestors:
        beside = (each for each in wrapper if type(each) is Element and each != inner)
        yield from (each for each in beside if _is_furniture(each) and not each.select_one(_CONTENT))
        inner = wrapper


def _is_furniture(element: Element) -> bool:
    found = hints.OF_TAG.get(element.tag, 0) | hints.OF_ROLE.get(element.attr("role") or "", 0)
    return element.tag not in html.UNSEEN and bool((found | hints.of_element(element)) & _AROUND_MAIN)


def withheld(hidden: Iterable[Element], shown: int) -> dict[Element, Node]:
    """What to read in place of hidden elements that are the page itself, waiting for a script to show it."""
    contents: dict[Element, Node] = {}
    for element in hidden:
        if len(element.text) > 2 * shown and not hints.of_element(element) & _NEVER_THE_PAGE:
            content = html.parse_text(element.text) if element.tag == "noscript" else element
            if len(content.to_text()) > max(2 * shown, 0 if content.select_one(_CONTENT) else 500):
                contents[element] = content
    return contents


def _mark(element: Element) -> int:
    if element.tag == "noscript":
        return HIDDEN
    role = element.attr("role") or ""
    style = element.attr("style")
    if (element.attr("hidden") is not None or (style and _HIDING_STYLE.search(style))) and not _opens(
        element
    ):
        return HIDDEN
    is_footer = element.tag == "footer" or role == "contentinfo"
    if role in _FURNITURE_ROLES or (
        is_footer and not element.closest(_HAS_OWN_FOOTER) and not element.select_one(_CONTENT)
    ):
        return FURNITURE
    return hints.OF_ROLE.get(role, 0) | (hints.BIT["hidden"] if element.attr("aria-hidden") == "true" else 0)


def _opens(element: Element) -> bool:
    """Whether this is content all the same: a closed tab or accordion panel, or a part React streamed."""
    return (
        (element.attr("id") or "").startswith("S:")
        or element.attr("role") in ("tabpanel", "region")
        or element.attr("hidden") == "until-found"
        or bool(hints.of_names(element.attr("class") or "") & _ONE_CLICK_AWAY)
    )
