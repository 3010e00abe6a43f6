"""Pages that have words but no content: what a site shows until its scripts have run."""

import re
from collections.abc import Sequence

from pagelake.extraction.documents import hints
from pagelake.extraction.documents.blocks import Unit
from pagelake.extraction.documents.tidy import is_control
from pagelake.html import Element

_LONGEST = 600
_WAITING = re.compile(
    r"\W*(?:loading\W+)?please wait\W*"
    r"|.{0,80}\b(?:(?:enable|turn on) javascript"
    r"|javascript (?:is |must be )?(?:enabled|disabled|required))\b.{0,120}",
    re.IGNORECASE,
)


def are_placeholders(units: Sequence[Unit]) -> bool:
    """Whether there are some, and each is a control, a plea to wait or allow scripts, or a cookie notice."""
    return bool(units) and all(map(_is_placeholder, units)) and sum(unit.size for unit in units) < _LONGEST


def _is_placeholder(unit: Unit) -> bool:
    if unit.size >= _LONGEST or unit.tag in ("h1", "pre", "table"):
        return False
    if is_control(unit) or _WAITING.fullmatch(unit.text):
        return True
    element = unit.blocks[-1].element
    around = (each for each in (element, *element.ancestors) if isinstance(each, Element))
    return any(
        hints.of_element(each) & hints.BIT["consent"] for each in around if each.tag not in ("body", "html")
    )
