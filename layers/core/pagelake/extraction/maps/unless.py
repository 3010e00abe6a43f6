"""A field's `unless`, which keeps a price's lookup off the old price that a sale puts beside it."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any

from pagelake import html
from pagelake.extraction.maps.lookups import Lookup
from pagelake.extraction.maps.old_prices import AMOUNT, amounts_beside, is_struck, size_of, text_of
from pagelake.extraction.maps.visit import Scope, Visit
from pagelake.html import Element, Node, Text

_LONGEST_PRICE_BLOCK = 120
_MOST_PLACES = 20


class Screened:
    def __init__(self, plain: Lookup, unless: Collection[str], many: bool, reads_text: bool) -> None:
        self.plain = plain
        self.description = plain.description
        self._struck, self._rivalled = "struck" in unless, "rivalled" in unless
        self._many, self._reads_text = many, reads_text

    def matches(self, scope: Scope, visit: Visit) -> Iterator[Any]:
        found = list(self.plain.matches(scope, visit))
        block: Node | None = None
        for match in found:
            visit.spend(0)
            places = _places(match, visit.node(scope))
            if block is not None and not any(_holds(block, place) for place in places):
                return  # Further off, it is another item's price.
            if self._struck and any(_is_struck(place, visit) for place in places):
                if not self._many and (block := _price_block(places[0])) is None:
                    return
            elif not self._rivalled or not any(_has_rival(place, found, visit) for place in places):
                yield match
            elif not self._many:
                return

    def read(self, match: Any, visit: Visit) -> Any:
        value = self.plain.read(match, visit)
        if not (self._struck and self._reads_text and isinstance(match, Element) and value):
            return value
        texts = [each for each in match.descendants if isinstance(each, Text) and text_of(each) in value]
        kept = [each for each in texts if not _is_struck(each, visit)]
        if len(kept) == len(texts):
            return value
        # Digits in several elements, as with raised cents, would be run together.
        return html.collapse("".join(each.data for each in kept)) if sum(map(_has_digit, kept)) == 1 else None

    def why_no_match(self, scope: Scope, visit: Visit) -> str:
        if any(True for _ in self.plain.matches(scope, visit)):
            return "what matches is struck or rivalled, and so may be an old price"
        return self.plain.why_no_match(scope, visit)


def unscreened(lookup: Lookup) -> Lookup:
    return lookup.plain if isinstance(lookup, Screened) else lookup


def _places(match: Any, region: Node) -> list[Node]:
    """A label or `text()` gives only text, which has to be found again."""
    if isinstance(match, Node):
        return [match]
    if not (amount := AMOUNT.search(html.collapse(str(match)))):
        return []
    texts = (each for each in region.descendants if isinstance(each, Text) and amount[0][-1] in each.data)
    return list(islice((each for each in texts if amount[0] in AMOUNT.findall(text_of(each))), _MOST_PLACES))


def _is_struck(node: Node, visit: Visit) -> bool:
    element = node if isinstance(node, Element) else node.parent
    return isinstance(element, Element) and is_struck(element, visit)


def _price_block(old: Node) -> Node | None:
    """The small element that holds an old price and another."""
    for each in islice(old.ancestors, 4):
        if len(text := text_of(each)) > _LONGEST_PRICE_BLOCK:
            break
        if len(AMOUNT.findall(text)) > 1:
            return each
    return None


def _has_rival(place: Node, matches: Sequence[Any], visit: Visit) -> bool:
    """Whether an amount beside it, not marked as old, is lower or fits the selector as well."""
    if not (shown := AMOUNT.search(text_of(place))):
        return False
    beside = [(node, size_of(text)) for node, text in amounts_beside(place) if not _shows_struck(node, visit)]
    inside = {size for node, size in beside if node.parent == place}
    own = next(iter(inside), size_of(shown[0]))
    return len(inside) > 1 or any(
        size < own or (size > own and _is_matched(node, matches)) for node, size in beside
    )


def _shows_struck(node: Node, visit: Visit) -> bool:
    texts = (each for each in node.descendants if isinstance(each, Text) and _has_digit(each))
    return _is_struck(next(texts, node), visit)


def _holds(outer: Node, inner: Node) -> bool:
    return any(each == outer for each in (inner, *inner.ancestors))


def _has_digit(text: Text) -> bool:
    return any(map(str.isdigit, text.data))


def _is_matched(node: Node, matches: Sequence[Any]) -> bool:
    return any(
        _holds(node, each) if isinstance(each, Node) else str(each).strip() == text_of(node)
        for each in matches[:_MOST_PLACES]
    )
