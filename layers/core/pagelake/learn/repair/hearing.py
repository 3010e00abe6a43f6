"""Tries one way of reading a field on all the redesigned pages, and judges each value that it gives."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from pagelake.learn.repair.evidence import Evidence
from pagelake.learn.repair.places import Marks, Place
from pagelake.learn.rules import Rule
from pagelake.learn.values import is_absent, is_same, natural_type
from pagelake.learn.view import View


@dataclass(eq=False)
class Hearing:
    rule: Rule | None
    """None for the field as the map has it."""
    values: dict[Evidence, Any]
    """Where it gave one."""
    agreed: set[Evidence] = field(default_factory=set)
    changed: set[Evidence] = field(default_factory=set)
    """Another value than expected, but from the place where the agreed ones are."""
    wrong: set[Evidence] = field(default_factory=set)
    usual: Place | None = None
    homes: Collection[Marks] = ()
    """Each markup that holds the expected value about as often as the usual one does."""
    is_loose: bool = False
    """It depends on order or position, so a page that lacks the value can give its neighbour."""

    @property
    def sound(self) -> set[Evidence]:
        return self.agreed | self.changed

    def is_typical_at(self, each: Evidence) -> bool:
        return not self.homes or self.is_at_home(each, self.values[each])

    def is_at_home(self, each: Evidence, value: Any) -> bool:
        return any(place.marks in self.homes for place in each.places(value))


def hear(
    rule: Rule | None, read: Callable[[View], Any], evidence: Sequence[Evidence], reads_former: bool
) -> Hearing:
    """`reads_former`: the field is itself a crossed-out or list price."""
    found = ((each, each.converted(read(each.new))) for each in evidence)
    hearing = Hearing(rule, {each: value for each, value in found if _is_value(each, value)})
    hearing.agreed = {each for each, value in hearing.values.items() if is_same(each.expected, value)}
    clear = [each for each in evidence if each in hearing.agreed and not each.is_crowded]
    in_markup = rule is None or (rule.basis != "json" and "attribute" not in rule.way)
    seen = [[p for p in each.places(each.expected) if p.is_shown] for each in clear[:20]]
    hearing.usual, hearing.homes = _usual(seen)
    hearing.is_loose = rule is not None and (
        rule.basis == "position" or any(rule.has_rivals(each.new) for each in list(hearing.values)[:40])
    )
    judge = _Judge(hearing, [p for places in seen for p in places], in_markup, reads_former)
    for each, value in hearing.values.items():
        if each in hearing.agreed:
            is_borrowed = rule is not None and in_markup and each.is_only_anothers
            if is_borrowed or (each.is_crowded and not judge.stands_alone(each, value)):
                hearing.agreed.remove(each)
                hearing.wrong.add(each)
        else:
            (hearing.changed if judge.is_change(each, value) else hearing.wrong).add(each)
    return hearing


def _is_value(each: Evidence, value: Any) -> bool:
    """Text where a number belongs, such as "Call us", is the schema's to reject."""
    return not is_absent(value) and not (each.target.kind in ("number", "integer") and isinstance(value, str))


@dataclass(slots=True)
class _Judge:
    hearing: Hearing
    confirmed: Sequence[Place]
    in_markup: bool
    reads_former: bool

    def is_change(self, each: Evidence, value: Any) -> bool:
        if each.is_certain and (each.expected is not None or is_same(each.previous, value)):
            return False
        was_empty = each.old is not None and is_absent(each.previous)
        if was_empty and (self.hearing.is_loose or self._was_passed_over(each, value)):
            return False
        places = [place for place in each.places(value) if self.reads_former or not place.is_former]
        if not self.in_markup:
            return each.shows(value) or not each.shows(each.previous)
        if self.hearing.rule is None and self._is_where_it_was(each, places):
            return True
        fitting = [place for place in places if any(map(place.resembles, self.confirmed))]
        before = [place for place in each.places(each.previous, before=True) if place.is_shown]
        if not before or not all(place.is_foreign for place in before):
            fitting = [place for place in fitting if not place.is_foreign]
        label = self.hearing.usual.label if self.hearing.usual and self.hearing.is_loose else ""
        return any(place.label == label or not label for place in fitting)

    def stands_alone(self, each: Evidence, value: Any) -> bool:
        """Whether it is where the value usually is, and its new neighbour is not."""
        if not self.in_markup:
            return True
        if self.hearing.is_loose or not self.hearing.is_at_home(each, value):
            return False
        # Of two places that agree on other pages, the one that has stayed higher is a list price.
        lower = (
            new
            for new in each.newcomers
            if natural_type(new) == natural_type(value) == "number" and new < value
        )
        return not any(self.hearing.is_at_home(each, new) for new in lower)

    def _was_passed_over(self, each: Evidence, value: Any) -> bool:
        """The old page showed this too, yet the field was empty, so it is something else."""
        is_telling = len(str(value)) > 3
        return is_telling and any(p.is_shown and not p.is_foreign for p in each.places(value, before=True))

    def _is_where_it_was(self, each: Evidence, places: Sequence[Place]) -> bool:
        before = each.places(each.previous, before=True)
        return any(
            now.marks == then.marks and now.is_foreign <= then.is_foreign for now in places for then in before
        )


def _usual(seen: Sequence[Sequence[Place]]) -> tuple[Place | None, list[Marks]]:
    """The markup in which the expected value most often stands, with its label if that is always the same,
    and those in which it stands nearly as often."""
    own = [[place for place in places if not place.is_foreign] or places for places in seen]
    counts = Counter(marks for places in own for marks in dict.fromkeys(place.marks for place in places))
    if not counts:
        return None, []
    [(marks, most)] = counts.most_common(1)
    labels = [place.label for places in own for place in places if place.marks == marks]
    [(label, times)] = Counter(labels).most_common(1)
    usual = Place(marks, label if times >= max(0.8 * len(labels), 2) else "")
    return usual, [each for each, count in counts.items() if count >= 0.9 * most]
