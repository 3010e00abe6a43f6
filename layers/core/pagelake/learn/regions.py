"""Signs that a place on a page holds a look-alike of the wanted value: another item's, or an earlier one."""

from collections.abc import Sequence
from itertools import islice

from pagelake.extraction.maps.old_prices import FORMER_WORDS
from pagelake.html import Element, Node
from pagelake.learn.words import words_of

_ASIDE_TAGS = ("nav", "aside", "footer", "select", "button")
_OTHERS_WORDS = words_of("related similar recommended recommendations suggested suggestions upsell crosssell")
_ASIDE_WORDS = _OTHERS_WORDS | words_of(
    "also carousel recent recently viewed sponsored ads advert promo breadcrumb breadcrumbs crumbs nav "
    "navigation menu footer cart basket popular trending popup modal share comments reviews"
)


def lineage(node: Node, scope: object = None) -> list[Element]:
    """The node if it is an element, and the elements around it up to but without `scope`."""
    found = []
    for each in (node, *islice(node.ancestors, 100)):
        if each == scope:
            break
        if isinstance(each, Element):
            found.append(each)
    return found


def is_aside(element: Element, scope: object, field: str) -> bool:
    for each in lineage(element, scope):
        words = (_words(each) & _ASIDE_WORDS) - words_of(field)
        if each.tag in _ASIDE_TAGS or (words and each.tag not in ("body", "html", "main")):
            return True
    return False


def is_foreign(node: Node, scope: object, field: str) -> bool:
    """In a menu, or on the card of another item."""
    return any(is_aside(each, scope, field) or is_on_card(each, scope) for each in lineage(node)[:1])


def is_anothers(element: Element, scope: object) -> bool:
    """Surer than `is_foreign`, since a redesign may well move a price into a block called "cart"."""
    named = (each for each in lineage(element, scope) if _words(each) & _OTHERS_WORDS)
    return is_on_card(element, scope) or any(each.select_one("h1") is None for each in named)


def are_in_twin_blocks(elements: Sequence[Element]) -> bool:
    """Whether each has the same place in another of a run of like blocks, as on cards that have no link."""
    chains = [lineage(each) for each in elements]
    if len({tuple(map(mark_of, chain)) for chain in chains}) > 1:
        return False
    blocks = next((level for level in zip(*chains, strict=True) if len({e.parent for e in level}) == 1), ())
    return len(set(blocks)) == len(elements) and not set(blocks) & set(elements)


def is_hidden(element: Element, scope: object) -> bool:
    styles = ((each.attr("style") or "").replace(" ", "").lower() for each in lineage(element, scope))
    return any("display:none" in style for style in styles)


def names_former_value(text: str) -> bool:
    return bool(words_of(text) & (FORMER_WORDS | {"list", "regular", "msrp"}))


def twins_around(element: Element, scope: object) -> int:
    """The size of the largest run of look-alike siblings that the element stands in, as in a menu."""
    counts = [1]
    for each in lineage(element, scope)[:4]:
        if each.parent is not None and each.tag not in ("br", "td", "th"):
            siblings = (other for other in islice(each.parent, 60) if isinstance(other, Element))
            counts.append(sum(mark_of(other) == mark_of(each) for other in siblings))
    return max(counts)


def mark_of(element: Element) -> tuple[str, str]:
    return element.tag, element.attr("class") or ""


def is_on_card(element: Element, scope: object) -> bool:
    """Whether it stands in one of several like blocks that each hold a link and something more."""
    for block in lineage(element, scope)[:8]:
        if _is_card(block) and block.select_one("h1") is None:
            siblings = (each for each in islice(block.parent or (), 40) if isinstance(each, Element))
            if any(e != block and _contents(e) == _contents(block) and _is_card(e) for e in siblings):
                return True
    return False


def _is_card(block: Element) -> bool:
    """A label with a link for its value is none."""
    link = block if block.tag == "a" else block.select_one("a[href]")
    texts = list(islice(block.stripped_strings, 3))
    if link is None or len(texts) < 2 or block.select_one(":scope > th, :scope > dt") is not None:
        return False
    return texts[0] in link.text or (len(texts) > 2 and not texts[0].endswith(":")) or not link.text.strip()


def _contents(block: Element) -> list[tuple[str, str]]:
    return [mark_of(each) for each in [block, *block.select(":scope > *")[:1]]]


def _words(element: Element) -> frozenset[str]:
    return words_of(f"{element.attr('id') or ''} {element.attr('class') or ''}")
