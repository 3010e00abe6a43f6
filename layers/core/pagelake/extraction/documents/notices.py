"""Pages that have words but no content: what a site shows until its scripts have run."""

from collections.abc import Sequence

from pagelake.extraction.documents import hints
from pagelake.extraction.documents.blocks import Unit, is_shorter
from pagelake.extraction.documents.tidy import is_control
from pagelake.html import Element
from pagelake.placeholders import NEEDS_SCRIPT, is_placeholder

_LONGEST = 600
_LONGEST_PLEA = 200


def are_notices(units: Sequence[Unit]) -> bool:
    """Whether there are some, and each is a control, a plea to wait or allow scripts, or a cookie notice."""
    return bool(units) and is_shorter(units, _LONGEST) and all(map(_is_notice, units))


def _is_notice(unit: Unit) -> bool:
    if unit.tag in ("h1", "pre", "table"):
        return False
    if is_control(unit) or is_placeholder(unit.text):
        return True
    if unit.size < _LONGEST_PLEA and NEEDS_SCRIPT.search(unit.text):
        return True
    element = unit.blocks[-1].element
    around = (each for each in (element, *element.ancestors) if isinstance(each, Element))
    return any(
        hints.of_element(each) & hints.BIT["consent"] for each in around if each.tag not in ("body", "html")
    )
