"""Describes where on a page a value is shown, so that a changed value can be told from another one."""

import re
from typing import NamedTuple

from pagelake import html
from pagelake.extraction.maps.old_prices import is_struck
from pagelake.learn import regions
from pagelake.learn.names import classes_of
from pagelake.learn.spots import Spot
from pagelake.learn.values import outline
from pagelake.learn.view import View
from pagelake.learn.words import words_of

_LEVELS = 8
_LONGEST_LABEL = 30

Marks = tuple[tuple[str, frozenset[str]], ...]


class Place(NamedTuple):
    marks: Marks
    """The tag and classes of the element and of those around it. Empty for JSON."""
    label: str = ""
    """The words before the value."""
    is_shown: bool = False
    is_former: bool = False
    """Crossed out, or called an earlier value."""
    is_foreign: bool = False
    """In a menu, or on the card of another item."""

    def resembles(self, other: Place) -> bool:
        """The same markup, but for classes that tell a state, such as `sale` or `out-of-stock`."""
        pairs = zip(self.marks, other.marks, strict=False)
        same = (a[0] == b[0] and (a[1] == b[1] or bool(a[1] & b[1])) for a, b in pairs)
        return len(self.marks) == len(other.marks) and all(same)


def place_of(spot: Spot, view: View, field: str) -> Place:
    if spot.element is None:
        return Place(())
    chain = regions.lineage(spot.element, view.scope)[:_LEVELS] or [spot.element]
    inline, label = _words_before(spot, view)
    # A title such as "Old oak desk" may stand before a price without being its label.
    is_called_former = any(
        len(words_of(text)) <= 2 and regions.names_former_value(text) for text in (inline, label)
    )
    is_former = is_called_former or is_struck(spot.element, view.visit())
    return Place(
        marks=tuple((each.tag, frozenset(classes_of(each))) for each in chain),
        label=label,
        is_shown=not spot.attribute
        and spot.element.tag != "title"
        and not regions.is_hidden(spot.element, None),
        is_former=is_former,
        is_foreign=regions.is_foreign(spot.element, view.scope, field),
    )


def neighbours(spot: Spot, view: View) -> list[str]:
    """Texts of the value's form in the smallest block around it that has any."""
    if spot.first_node is None:
        return []
    at = view.positions[spot.first_node]
    near = [each for each in view.texts[max(at - 3, 0) : at + 4] if each != spot.first_node]
    alike = [each for each in near if _form(html.collapse(each.data)) == _form(spot.text) != "words"]
    for block in regions.lineage(spot.first_node)[:4]:
        if block.tag != "body" and (inside := [each for each in alike if block in each.ancestors]):
            return [html.collapse(each.data) for each in inside]
    return []


def _form(text: str) -> str:
    """The same for "Was $20" and "Now $15"."""
    return outline(re.sub(r"^(?:[A-Z]?[a-z]+:? )+", "", text))


def _words_before(spot: Spot, view: View) -> tuple[str, str]:
    """Those in the value's own text, and the text before that. Each is empty unless it is like a label."""
    if spot.first_node is None:
        return "", ""
    inline = spot.text[: spot.span.start] or re.match(r"(?:\D*(?=\d))?", spot.text)[0]  # type: ignore[index]
    at = view.positions[spot.first_node]
    earlier = (html.collapse(each.data) for each in view.texts[max(at - 2, 0) : at][::-1])
    before = next((text for text in earlier if any(map(str.isalnum, text))), "")
    return inline, before if len(before) <= _LONGEST_LABEL and not re.search(r"\d", before) else ""
