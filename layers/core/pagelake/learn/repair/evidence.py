"""What is known of one field on each redesigned page: its earlier value, and whether that still holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from pagelake.extraction.maps.old_prices import AMOUNT, amounts_beside, size_of
from pagelake.extraction.maps.steps import conversion
from pagelake.learn import regions
from pagelake.learn.candidates import candidate_rules
from pagelake.learn.repair.places import Marks, Place, neighbours, place_of
from pagelake.learn.rules import Case, Rule, Target
from pagelake.learn.spots import Spot, find_spots
from pagelake.learn.values import Span, is_absent, is_same
from pagelake.learn.view import View
from pagelake.learn.words import words_of

_MOST_WITNESSES = 12
_LONGEST_PRICE = 30
_conversion = lru_cache(maxsize=64)(conversion)


@dataclass(eq=False)
class Evidence:
    """For one page, or one item of a list on it."""

    target: Target
    new: View
    old: View | None
    """None for an item that the old page did not list."""
    previous: Any
    held_out: bool
    expected: Any = None
    is_certain: bool = False
    """The page itself shows that the value has changed to `expected`."""
    newcomers: Sequence[Any] = ()
    """New values of the same form that stand beside the earlier one. Any may be the current one."""
    lives_aside: bool = False
    """The redesign has moved the field into what looks like a margin, such as an `<aside>` to buy from."""
    _spots: dict[tuple[bool, str], list[Spot]] = field(default_factory=dict)
    _places: dict[tuple[bool, str], list[Place]] = field(default_factory=dict)

    @property
    def is_crowded(self) -> bool:
        return bool(self.newcomers)

    def spots(self, value: Any, *, before: bool = False) -> list[Spot]:
        view, first = (
            self.old if before else self.new,
            value[0] if isinstance(value, list) and value else value,
        )
        if view is None or is_absent(first) or isinstance(first, dict | list):
            return []
        if (before, repr(first)) not in self._spots:
            kind = self.target.kind if self.target.kind == "date" or not isinstance(first, str) else None
            self._spots[before, repr(first)] = find_spots(view, first, kind)
        return self._spots[before, repr(first)]

    def places(self, value: Any, *, before: bool = False) -> list[Place]:
        """Where the value is a whole text, or failing that, a part of one."""
        if (before, repr(value)) in self._places:
            return self._places[before, repr(value)]
        spots = self.spots(value, before=before)
        shown = [spot for spot in spots if spot.is_whole and spot.first_node]
        chosen = [spot for spot in spots if spot.is_whole] if shown else spots
        self._places[before, repr(value)] = [self.place(spot, before=before) for spot in chosen[:30]]
        return self._places[before, repr(value)]

    def place(self, spot: Spot, *, before: bool = False) -> Place:
        view = self.old if before and self.old else self.new
        place = place_of(spot, view, self.target.name)
        if self.lives_aside and place.is_foreign and not before and spot.element is not None:
            return place._replace(is_foreign=regions.is_anothers(spot.element, view.scope))
        return place

    def follow_aside(self) -> None:
        self.lives_aside = True
        self._places.clear()

    def shows(self, value: Any) -> bool:
        """Whether the page displays it as its own, current value."""
        return any(p.is_shown and not p.is_former and not p.is_foreign for p in self.places(value))

    @cached_property
    def is_only_anothers(self) -> bool:
        """The page's own value has gone, and is left only on related items that happen to share it."""
        now = _are_anothers(self.spots(self.expected), self.new)
        return (
            now
            and self.old is not None
            and not _are_anothers(self.spots(self.previous, before=True), self.old)
        )

    def converted(self, value: Any) -> Any:
        if self.target.kind is None or is_absent(value):
            return value
        return _conversion(self.target.kind, self.target.locale)(value, self.new.visit())[0]


def _are_anothers(spots: Sequence[Spot], view: View) -> bool:
    shown = [spot for spot in spots if spot.first_node]
    elements = [s.element for s in [s for s in shown if s.is_whole] or shown if s.element is not None]
    if len(elements) > 1 and regions.are_in_twin_blocks(elements):
        return True
    return bool(elements) and all(regions.is_anothers(each, view.scope) for each in elements)


def settle_expectations(evidence: Sequence[Evidence], reads_former: bool) -> list[Rule]:
    """Fill in `expected`, and return the rules over structured data that were found to state the field."""
    _follow_into_margin(evidence)
    witnesses = _witnesses(evidence)
    for each in evidence:
        each.expected = each.previous
        if each.target.many or reads_former or is_absent(each.previous):
            continue
        stated = next((value for rule in witnesses if (value := rule.value(each.new)) is not None), None)
        if stated is not None and not is_same(each.previous, stated) and each.shows(stated):
            each.expected, each.is_certain = stated, True
        elif stated is None or not each.shows(stated):
            _read_neighbours(each)
    if 2 * sum(each.is_crowded for each in evidence) > len(evidence):
        _dismiss_other_fields(evidence)
    return witnesses


def _dismiss_other_fields(evidence: Sequence[Evidence]) -> None:
    """What every page shows beside the value is another field, unless all the prices have changed.

    That shows where a lower one stands beside the earlier price in the very markup that it has elsewhere.
    """
    lower = {each: [value for value in each.newcomers if _undercuts(each, value)] for each in evidence}

    def markups(each: Evidence) -> set[Marks]:
        return {
            place.marks for place in each.places(each.previous) if place.is_shown and not place.is_foreign
        }

    elsewhere = {marks for each in evidence if each.is_crowded and not lower[each] for marks in markups(each)}
    if sum(bool(lower[each] and markups(each) & elsewhere) for each in evidence) < 2:
        for each in evidence:
            each.newcomers = lower[each]


def _undercuts(each: Evidence, value: Any) -> bool:
    """Whether it is a lower amount beside the earlier one, with no word to say that it is something else."""
    for spot in each.spots(each.previous):
        if spot.first_node and (own := AMOUNT.search(spot.text)):
            lower = (text for _, text in amounts_beside(spot.first_node) if size_of(text) < size_of(own[0]))
            if any(is_same(value, each.converted(text)) or text in str(value) for text in lower):
                return True
    return False


def _follow_into_margin(evidence: Sequence[Evidence]) -> None:
    shown = [[place for place in each.places(each.previous) if place.is_shown] for each in evidence[:20]]
    only_aside = [all(place.is_foreign for place in places) for places in shown if places]
    if only_aside and all(only_aside):
        for each in evidence:
            each.follow_aside()


def _read_neighbours(each: Evidence) -> None:
    """A shop that changes a price often keeps the earlier one beside it."""
    own = [spot for spot in each.spots(each.previous) if spot.first_node and len(spot.text) <= _LONGEST_PRICE]
    own = [spot for spot in own if not each.place(spot).is_foreign]
    alike = [each.converted(text) for spot in own for text in neighbours(spot, each.new)]
    others = [
        value for value in dict.fromkeys(alike) if not is_same(each.previous, value) and each.shows(value)
    ]
    if own and all(each.place(spot).is_former for spot in own):
        # Crossed out, it is certainly no longer the value, even if what is cannot be told.
        each.expected, each.is_certain = others[0] if len(others) == 1 else None, True
    else:
        each.newcomers = [value for value in others if not each.spots(value, before=True)]


def _witnesses(evidence: Sequence[Evidence]) -> list[Rule]:
    known = [each for each in evidence if not is_absent(each.previous) and each.old is not None]
    if not known or known[0].target.many:
        return []
    found = []
    for each in [each for each in known if not each.held_out][:3]:
        assert each.old is not None
        for view, spots in (
            (each.new, each.spots(each.previous)),
            (each.old, each.spots(each.previous, before=True)),
        ):
            found.append((Case(view, each.previous), [spot for spot in spots if _is_structured(spot)]))
        found.append((Case(each.new, each.previous), _named_leaves(each)))
    rules = [rule for part in found for rule in candidate_rules(known[0].target, [part])[:_MOST_WITNESSES]]
    distinct = {repr(rule.way): rule for rule in rules if rule.basis in ("json", "name")}.values()
    return [rule for rule in sorted(distinct, key=lambda rule: rule.cost) if _testifies(rule, known[:40])][:1]


def _is_structured(spot: Spot) -> bool:
    return spot.is_whole and (spot.attribute == "content" or (spot.leaf is not None and not spot.leaf.holder))


def _named_leaves(each: Evidence) -> list[Spot]:
    """If every price has changed, only its name shows which value of the JSON-LD is the price."""
    leaves = [
        leaf for leaf in each.new.leaves if leaf.hops and not leaf.holder and each.target.kind == "number"
    ]
    named = [leaf for leaf in leaves if words_of(str(leaf.hops[-1].key)) == words_of(each.target.name)]
    return [Spot(str(leaf.value), Span(0, len(str(leaf.value))), leaf=leaf) for leaf in named[:1]]


def _testifies(rule: Rule, known: Sequence[Evidence]) -> bool:
    values = [rule.value(each.new) for each in known]
    if len(set(map(str, values))) < 2 or regions.names_former_value(repr(rule.way)):
        return False
    now = sum(is_same(each.previous, value) for each, value in zip(known, values, strict=True))
    then = sum(each.old is not None and is_same(each.previous, rule.value(each.old)) for each in known)
    near = sum(_is_near(each.previous, v) and each.shows(v) for each, v in zip(known, values, strict=True))
    is_named = words_of(rule.target.name) <= words_of(str(rule.way.get("json")))
    return now >= 0.6 * len(known) or max(then, near * is_named) >= 0.9 * len(known)


def _is_near(previous: Any, value: Any) -> bool:
    numbers = isinstance(previous, int | float) and isinstance(value, int | float)
    return numbers and previous / 2 <= value <= previous * 2
