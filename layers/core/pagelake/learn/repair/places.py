"""Describes where on a page a value is shown, so that a changed value can be told from another one."""

import re
from itertools import islice
from typing import NamedTuple

from pagelake import html
from pagelake.html import Element, Text
from pagelake.learn import regions
from pagelake.learn.names import classes_of
from pagelake.learn.spots import Spot
from pagelake.learn.view import View

_LEVELS = 8
_LONGEST_LABEL = 30


class Place(NamedTuple):
    marks: tuple[tuple[str, frozenset[str]], ...]
    """The tag and classes of the element and of those around it. Empty for JSON."""
    label: str = ""
    """The words before the value."""
    is_shown: bool = False
    is_former: bool = False
    """Crossed out, or called an earlier value."""
    is_foreign: bool = False
    """In a menu, or on the card of another item."""

    def resembles(self, other: "Place") -> bool:
        """The same markup, but for classes that tell a state, such as `sale` or `out-of-stock`."""
        pairs = zip(self.marks, other.marks, strict=False)
        same = (a[0] == b[0] and (a[1] == b[1] or bool(a[1] & b[1])) for a, b in pairs)
        return len(self.marks) == len(other.marks) and all(same)


def place_of(spot: Spot, view: View, field: str) -> Place:
    if spot.element is None:
        return Place(())
    chain = regions.lineage(spot.element, view.scope)[:_LEVELS] or [spot.element]
    label = _label(spot, view)
    is_former = regions.is_struck(spot.element, view.page.document) or regions.names_former_value(label)
    return Place(
        marks=tuple((each.tag, frozenset(classes_of(each))) for each in chain),
        label=label,
        is_shown=not spot.attribute and spot.element.tag != "title" and not regions.is_hidden(spot.element, None),
        is_former=is_former,
        is_foreign=regions.is_aside(spot.element, view.scope, field) or _is_on_card(spot.element, view),
    )


def neighbours(spot: Spot, view: View) -> list[Text]:
    """The texts with digits just before and after the value, within the few elements around it."""
    if spot.first_node is None or spot.element is None:
        return []
    at = view.positions[spot.first_node]
    around = regions.lineage(spot.element)[:4]
    near = [each for each in view.texts[max(at - 3, 0) : at + 4] if each != spot.first_node]
    close = [each for each in near if any(outer in around for outer in regions.lineage(each)[:4])]
    return [each for each in close if any(map(str.isdigit, each.data))]


def _label(spot: Spot, view: View) -> str:
    words = spot.text[: spot.span.start] if not spot.is_whole else re.split(r"\d", spot.text)[0]
    if spot.first_node is None:
        return ""
    if not (any(map(str.isalpha, words)) and words != spot.text):
        at = view.positions[spot.first_node]
        earlier = (each.data for each in view.texts[max(at - 2, 0) : at][::-1])
        words = next((text for text in earlier if any(map(str.isalnum, text))), "")
    words = html.collapse(words)
    return words if len(words) <= _LONGEST_LABEL and not re.search(r"\d", words) else ""


def _is_on_card(element: Element, view: View) -> bool:
    """Whether it stands in one of several like blocks that each link somewhere and show more than the link."""
    for block in regions.lineage(element, view.scope)[:_LEVELS]:
        if _is_card(block) and block.select_one("h1") is None:
            siblings = (each for each in islice(block.parent or (), 40) if isinstance(each, Element))
            if any(e != block and _contents(e) == _contents(block) and _is_card(e) for e in siblings):
                return True
    return False


def _is_card(block: Element) -> bool:
    has_link = block.tag == "a" or block.select_one("a[href]") is not None
    return has_link and block.select_one("th, dt") is None and len(list(islice(block.stripped_strings, 2))) > 1


def _contents(block: Element) -> list[tuple[str, str]]:
    return [regions.mark_of(each) for each in [block, *block.select(":scope > *")[:2]]]
