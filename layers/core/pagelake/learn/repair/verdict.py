"""Decides for one field whether the map still reads it, which new rules do, or that none can be trusted."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from pagelake.learn import regions
from pagelake.learn.candidates import candidate_rules, spots_of
from pagelake.learn.repair.evidence import Evidence, settle_expectations
from pagelake.learn.repair.hearing import Hearing, hear
from pagelake.learn.rules import Case, Rule, compiled, read
from pagelake.learn.spots import Spot
from pagelake.learn.values import is_absent, is_same
from pagelake.learn.words import likeness

LEAST_AGREEMENT = 0.5
"""Of the values on pages that a rule was not learned from, the share that must be as expected."""
LEAST_HELD_OUT = 2

_LEAST_KAPPA = 0.4
_MOST_TRIED = 600
_MOST_HEARD = 40
_MOST_RULES = 3
_DEAREST = 9.0


@dataclass(slots=True)
class Verdict:
    status: Literal["intact", "repaired", "broken"]
    rules: list[Rule] = field(default_factory=list)
    reason: str = ""
    misleads: bool = False
    """The map's own rule now gives values that are something else's."""
    hearings: list[Hearing] = field(default_factory=list)


def decide(written: Mapping[str, Any], evidence: Sequence[Evidence]) -> Verdict:
    known = [each for each in evidence if not is_absent(each.previous)]
    before = [each.places(each.previous, before=True) for each in known[:20]]
    reads_former = 2 * sum(bool(places) and all(p.is_former for p in places) for places in before) > len(
        before
    )
    reads_former |= regions.names_former_value(written["name"])
    witnesses = settle_expectations(evidence, reads_former)
    own = compiled(written, evidence[0].target.locale, evidence[0].new.is_json_item)
    old = hear(None, partial(read, own), evidence, reads_former)
    served = len(old.sound.intersection(known))
    if not known or (served >= 0.98 * len(known) and not old.wrong):
        return Verdict("intact", hearings=[old])
    rules = _promising([*witnesses, *_candidates(written, evidence, reads_former)], evidence)
    plan, reason = _plan([hear(rule, rule.value, evidence, reads_former) for rule in rules], evidence)
    gain = len({each for hearing in plan for each in hearing.sound}.intersection(known)) - served
    if plan and (gain > 0 or old.wrong):
        return Verdict("repaired", [each.rule for each in plan if each.rule], hearings=plan)
    # Values come and go, and a few odd ones in a rule that mostly works are no reason to drop it.
    if served >= 0.5 * len(known) and len(old.wrong) <= 0.05 * len(evidence):
        return Verdict("intact", hearings=[old])
    return Verdict("broken", reason=reason or _why_none(known), misleads=bool(old.values), hearings=[old])


def _candidates(written: Mapping[str, Any], evidence: Sequence[Evidence], reads_former: bool) -> list[Rule]:
    read_attribute = any(sign in repr(written) for sign in ("'attribute'", "/@", "::attr"))

    def is_usable(spot: Spot) -> bool:
        # A removed SKU may live on in a link, but that is no statement of it.
        in_passing = spot.attribute or spot.leaf or (spot.element is not None and spot.element.tag == "title")
        return spot.is_whole or not in_passing or (read_attribute and bool(spot.attribute))

    cases = [Case(each.new, each.expected) for each in evidence if not each.held_out]
    found = [(case, list(filter(is_usable, spots_of(case, evidence[0].target)))) for case in cases[:80]]
    rules = candidate_rules(evidence[0].target, found)
    return [rule for rule in rules if reads_former or not regions.names_former_value(repr(rule.way))]


def _promising(rules: Sequence[Rule], evidence: Sequence[Evidence]) -> list[Rule]:
    """For each different set of answers on some of the pages, the cheapest few rules that give it."""
    by_markup = {
        (*(p.marks for p in e.places(e.expected)[:2]), e.is_certain, e.is_crowded): e for e in evidence
    }
    probes = list(dict.fromkeys([*evidence[:: len(evidence) // 10 + 1], *list(by_markup.values())[:12]]))
    kept: dict[str, list[Rule]] = {}
    for rule in (rule for rule in rules[:_MOST_TRIED] if rule.cost <= _DEAREST):
        values = [rule.value(each.new) for each in probes]
        right = [
            each
            for each, v in zip(probes, values, strict=True)
            if v is not None and is_same(each.expected, v)
        ]
        if right and (len(right) > 1 or rule.basis == "name"):
            kept.setdefault(repr([values, rule.has_rivals(right[0].new)]), []).append(rule)
    ranked = [(rule.cost + place, rule) for same in kept.values() for place, rule in enumerate(same)]
    return [rule for _, rule in sorted(ranked, key=lambda each: each[0])[:_MOST_HEARD]]


def _plan(hearings: Sequence[Hearing], evidence: Sequence[Evidence]) -> tuple[list[Hearing], str]:
    """Rules in the order to try them. Each is sound wherever those before it gave nothing."""
    plan: list[Hearing] = []
    settled: set[Evidence] = set()
    proven = [each for each in hearings if _is_proven(each)]
    for _ in range(_MOST_RULES):
        open_to = [each for each in proven if each.wrong <= settled and each.sound - settled]
        while open_to:
            best = max(open_to, key=lambda each: (len(each.sound - settled), -_cost(each)))
            margins = [_margin(best, other, settled) for other in open_to]
            if 0 in margins:
                return [], "two places on the page fit its earlier values, and they now disagree"
            if -1 not in margins:
                break
            open_to.remove(best)
        if not open_to:
            break
        plan.append(best)
        settled |= best.sound
    return (plan, "") if _holds(plan, evidence) else ([], "")


def _is_proven(hearing: Hearing) -> bool:
    compared = [each for each in hearing.sound if each.old is not None and not each.is_crowded]
    agrees = len(hearing.agreed) >= LEAST_AGREEMENT * len(compared)
    return agrees and any(each.held_out for each in hearing.agreed)


def _holds(plan: Sequence[Hearing], evidence: Sequence[Evidence]) -> bool:
    """Whether the rules give the expected values on other pages than their own, and not by chance."""
    values = {each: hearing.values[each] for hearing in plan[::-1] for each in hearing.sound}
    known = [each for each in evidence if not is_absent(each.expected)]
    held_out = [each for each in known if each.held_out and not each.is_crowded]
    agreed = {each for each in known if is_same(each.expected, values.get(each))}
    if len(agreed.intersection(held_out)) < max(LEAST_HELD_OUT, LEAST_AGREEMENT * len(held_out)):
        return False
    compared = [each for each in evidence if each.old is not None]
    expected = Counter(repr(None if is_absent(each.expected) else each.expected) for each in compared)
    given = Counter(repr(each.expected if each in agreed else values.get(each)) for each in compared)
    chance = sum(count * given[value] for value, count in expected.items()) / len(compared) ** 2
    matches = len(agreed) + sum(is_absent(each.expected) and each not in values for each in compared)
    if chance < 1 and (matches / len(compared) - chance) / (1 - chance) >= _LEAST_KAPPA:
        return True
    return (len(given) > 1 or len(expected) == 1) and _is_its_only_place(plan[0], agreed)


def _is_its_only_place(hearing: Hearing, agreed: set[Evidence]) -> bool:
    """A value that most pages share, such as "In stock", would agree with any banner that says it too."""
    assert hearing.rule is not None
    is_named = likeness(hearing.rule.target.name, " ".join(map(str, hearing.rule.way.values()))) > 0

    def count(each: Evidence, before: bool) -> int:
        return sum(p.is_shown and not p.is_foreign for p in each.places(each.expected, before=before))

    moved = sum(
        count(each, False) == count(each, True) > 0 or (is_named and count(each, False) > 0)
        for each in agreed
    )
    return moved >= 0.9 * len(agreed) or (is_named and hearing.rule.basis == "json")


def _margin(one: Hearing, other: Hearing, settled: set[Evidence]) -> int | None:
    """Where two sound rules give different values: 1 if the first is to be believed, -1 if the other is."""
    shared = (one.sound & other.sound) - settled
    disputed = [each for each in shared if not is_same(one.values[each], other.values[each])]
    if not disputed:
        return None
    first, second = (_credit(each, disputed) for each in (one, other))
    return (first > second) - (first < second)


def _credit(hearing: Hearing, disputed: Sequence[Evidence]) -> tuple[int, ...]:
    def grounds(each: Evidence) -> tuple[bool, ...]:
        value = hearing.values[each]
        return (
            hearing.is_typical_at(each),
            each.shows(value),
            # What the old page showed beside the old value was not the field then.
            each in hearing.agreed or not each.spots(value, before=True),
            any(not place.is_shown for place in each.places(value)),
        )

    assert hearing.rule is not None
    named = likeness(hearing.rule.target.name, " ".join(map(str, hearing.rule.way.values()))) > 0
    return *(2 * sum(column) > len(disputed) for column in zip(*map(grounds, disputed), strict=True)), named


def _cost(hearing: Hearing) -> float:
    return (hearing.rule.cost if hearing.rule else 0) + 1.5 * hearing.is_loose


def _why_none(known: Sequence[Evidence]) -> str:
    still = sum(each.shows(each.previous) for each in known)
    if sum(each.held_out for each in known) < LEAST_HELD_OUT:
        return f"only {len(known)} earlier value(s) are known, too few to prove a rule on other pages"
    if still < LEAST_AGREEMENT * len(known):
        return f"the new pages show {still:,} of its {len(known):,} earlier values; it may have been removed"
    return "no rule both finds its earlier values and is sure to give nothing else"
