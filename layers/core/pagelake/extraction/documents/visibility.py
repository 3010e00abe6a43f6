"""Which elements hold nothing for a reader, and which are never main content."""

import re
from collections.abc import Iterable, Iterator

from pagelake import html
from pagelake.extraction.documents import hints
from pagelake.html import Element, Node

HIDDEN, FURNITURE = -1, -2
FURNITURE_TAGS = frozenset({"nav", "dialog", "search"})
MARKED = "[role], [hidden], [aria-hidden=true], [style*=none i], [style*=hidden i]"
"""The elements that `mark_of` may have something to say about."""

_FURNITURE_ROLES = frozenset({"navigation", "menu", "menubar", "dialog", "alertdialog", "search", "toolbar"})
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_CONTENT = "h1, main, [role=main]"
_NOT_IN_A_MENU = "h1, h2, main, article, pre, th"
_HAS_OWN_FOOTER = "article, section, main, blockquote, figure, li, [role=main]"
_AROUND_MAIN = hints.bits("header footer menu consent popup signup share aside <header> <footer> <aside>")
_NEVER_THE_PAGE = hints.bits("consent popup menu")


def mark_of(element: Element) -> int:
    """HIDDEN, FURNITURE or hints, from the attributes other than class and id."""
    given = element.attrs  # Asking whether one is there takes half as long as asking for it.
    is_hidden = "hidden" in given or ("style" in given and _HIDING_STYLE.search(element.attr("style") or ""))
    if is_hidden and not _opens(element):
        return HIDDEN
    found = hints.BIT["hidden"] if "aria-hidden" in given and given["aria-hidden"] == "true" else 0
    if "role" in given and (role := element.attr("role")):
        return FURNITURE if role in _FURNITURE_ROLES else found | hints.OF_ROLE.get(role, 0)
    return found


def site_frame(root: Node) -> Iterator[Element]:
    """The site's footer, and the header, menus and banners that stand beside its main landmark."""
    footers = [footer for footer in root.select("footer") if not footer.closest(_HAS_OWN_FOOTER)]
    landmarks = root.select("main")
    for element in (*footers, *(_beside(landmarks[0]) if len(landmarks) == 1 else ())):
        if hints.of_element(element) & _AROUND_MAIN and not element.select_one(_CONTENT):
            yield element


class MenuTest:
    """Tells whether an element that is named a menu is short links and no more, and so as good as a `nav`."""

    def __init__(self) -> None:
        # Nested elements are each measured whole, so there is a limit to the characters read.
        self._allowance = 2_000_000

    def is_bare(self, menu: Element) -> bool:
        if self._allowance < 0 or menu.select_one(_NOT_IN_A_MENU):
            return False
        text = menu.text
        self._allowance -= len(text)
        return 0 < len(text.split()) <= 4 * len(menu.select("a"))


def is_withheld(hidden: Element, shown: int) -> bool:
    """Whether a hidden element is the page itself, waiting for a script. `shown` is the size of the rest."""
    if hints.of_element(hidden) & _NEVER_THE_PAGE:
        return False
    if len(hidden.to_text()) <= max(2 * shown, 0 if hidden.select_one(_CONTENT) else 500):
        return False
    # A title and some links are what an empty shell offers to screen readers.
    return _letters([hidden]) > _letters(hidden.select("h1, a")) or _letters([hidden]) > 500


def _letters(elements: Iterable[Element]) -> int:
    return sum([len(word) for element in elements for word in element.text.split()])


def _beside(main: Element) -> Iterator[Element]:
    inner: Node = main
    for wrapper in main.ancestors:
        yield from (
            each
            for each in wrapper
            if type(each) is Element and each != inner and each.tag not in html.UNSEEN
        )
        inner = wrapper


def _opens(element: Element) -> bool:
    """Whether this is content all the same: a closed tab or accordion panel, or a part React streamed."""
    return (
        (element.attr("id") or "").startswith("S:")
        or element.attr("role") == "region"
        or element.attr("hidden") == "until-found"
        or bool(hints.of_element(element) & hints.BIT["panel"])
    )
