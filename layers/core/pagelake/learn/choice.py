"""Chooses, among candidate rules, the few that give every example's value and are likeliest to hold."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pagelake.learn.rules import Case, Rule
from pagelake.learn.values import is_absent, is_same, outline
from pagelake.learn.view import View

MAX_COST = 11.0
"""Dearer rules are long chains of positions, which fit the examples by chance."""

_MARGIN = 2.5
_MOST_TRIED = 1500
_MOST_RULES = 3
_MOST_COMPARED = 25
_DEAREST_SPARE = 2.2
_DEAREST_FOR_ONE = 2.8


@dataclass(slots=True)
class Trial:
    """How a rule did, by the numbers of the cases. On the others it gave nothing."""

    rule: Rule
    right: frozenset[int]
    wrong: frozenset[int]
    cost: float
    has_rivals: bool


def choose(rules: Sequence[Rule], cases: Sequence[Case], others: Sequence[View], partial: bool) -> list[Rule]:
    """Rules to be tried in order, or none. `others` are unlabelled. With `partial`, lists go on beyond
    their examples."""
    present = frozenset(number for number, case in enumerate(cases) if not is_absent(case.wanted))
    trials = _tried(rules, cases, present, partial)
    complete = [trial for trial in trials if trial.right == present and not trial.wrong]
    _weigh_by_others(sorted(complete, key=_cost)[:_MOST_COMPARED], cases, others, complete)
    plans = [[trial] for trial in complete] + [_cover(trials, present)]
    best = min(filter(None, plans), key=lambda plan: _plan_cost(plan, present), default=[])
    if not best or max(map(_cost, best)) > MAX_COST:
        return []
    return [trial.rule for trial in [*best, *_spares(best, complete)]]


def _tried(
    rules: Sequence[Rule], cases: Sequence[Case], present: frozenset[int], partial: bool
) -> list[Trial]:
    trials, limit = [], MAX_COST
    for rule in rules[:_MOST_TRIED]:
        if rule.cost > limit:
            break
        if trial := _try(rule, cases, partial):
            trials.append(trial)
            if trial.right == present and not trial.wrong:
                limit = min(limit, trial.cost + _MARGIN)
    return trials


def _try(rule: Rule, cases: Sequence[Case], partial: bool) -> Trial | None:
    right, wrong, doubt = set(), set(), 0.0
    for number, case in enumerate(cases):
        found = rule.value(case.view)
        if is_absent(found):
            continue
        if (cost := _difference(case.wanted, found, partial)) is None:
            wrong.add(number)
            if len(wrong) > max(len(cases) // 2, 2):
                return None
        else:
            right.add(number)
            doubt = max(doubt, cost)
    if not right:
        return None
    views = [cases[number].view for number in sorted(right)[:6]]
    rivalled = next(filter(rule.has_rivals, views), None)
    doubt += 0 if rivalled is None else 1.4 + 2.0 * rule.strays(rivalled)
    return Trial(rule, frozenset(right), frozenset(wrong), rule.cost + doubt, rivalled is not None)


def _difference(wanted: Any, found: Any, partial: bool) -> float | None:
    """None if it is another value, else a cost for not being quite what was asked for."""
    if is_same(wanted, found):
        short_list = partial and isinstance(found, list)
        return 2.0 * short_list + 2.0 * (not is_same(wanted, found, exactly=True))
    if not isinstance(wanted, list) or not isinstance(found, list):
        return None
    if partial:
        return 0.0 if all(any(is_same(one, each) for each in found) for one in wanted) else None
    if len(wanted) == len(found) and is_same(sorted(wanted, key=str), sorted(found, key=str)):
        return 1.0
    if len(wanted) < 2 or not is_same(wanted, found[: len(wanted)]):
        return None
    return 1.2 if len(found) > 2 * len(wanted) + 2 else 4.0  # nobody types out a long list


def _cover(trials: Sequence[Trial], present: frozenset[int]) -> list[Trial]:
    """Each rule is right wherever those before it gave nothing, as a sale price goes before the usual one.

    It may leave a few examples with no value, but none with a wrong one.
    """
    # Any value can be reached from the words that happen to stand beside it, so one example proves little.
    proven = [trial for trial in trials if len(trial.right) > 1 or trial.cost < _DEAREST_FOR_ONE]
    plan: list[Trial] = []
    settled: frozenset[int] = frozenset()
    while len(plan) < _MOST_RULES:
        if not (useful := [trial for trial in proven if trial.wrong <= settled and trial.right - settled]):
            break
        plan.append(min(useful, key=lambda trial: (trial.cost + 2) / len(trial.right - settled) ** 0.5))
        settled |= plan[-1].right
    return plan if 2 * len(settled) > len(present) else []


def _spares(best: Sequence[Trial], complete: Sequence[Trial]) -> list[Trial]:
    """One more rule, for pages that lack the label, the class or the JSON that the first leans on."""
    sure = [trial for trial in complete if trial.cost <= _DEAREST_SPARE and not trial.has_rivals]
    spares = [trial for trial in sure if trial not in best and _can_stand_in(trial.rule, best[0].rule)]
    return sorted(spares, key=lambda trial: trial.cost + ("label" in trial.rule.way))[:1]


def _can_stand_in(spare: Rule, first: Rule) -> bool:
    if "regex" in spare.way or not (first.basis == "json" or spare.places & first.places):
        return False
    if "label" in spare.way:
        return "label" not in first.way
    return spare.basis == "name" and first.basis in ("label", "json")


def _weigh_by_others(
    leaders: Sequence[Trial], cases: Sequence[Case], others: Sequence[View], complete: Sequence[Trial]
) -> None:
    """On unlabelled pages a good rule finds a value of the examples' form, and mostly the one others do."""
    if not others:
        return
    outlines = {outline(case.wanted) for case in cases if not is_absent(case.wanted)}
    found = [[trial.rule.value(view) for view in others] for trial in leaders]
    doubts = [0.0] * len(leaders)
    for column in zip(*found, strict=True):
        votes: dict[str, float] = defaultdict(float)
        for trial, value in zip(leaders, column, strict=True):
            if not is_absent(value):
                votes[str(value)] += math.exp(-trial.cost)
        for number, value in enumerate(column if votes else ()):
            if is_absent(value):
                doubts[number] += 1.5
            else:
                outvoted = 1 - votes[str(value)] / max(votes.values())
                doubts[number] += 3.0 * (outline(value) not in outlines) + outvoted
    variety = [
        len({str(value) for value in values if not is_absent(value)} | _wanted(cases)) for values in found
    ]
    for trial in complete:
        trial.cost += 0 if trial in leaders else 3
    for trial, doubt, distinct in zip(leaders, doubts, variety, strict=True):
        # The same text on every page, where other rules find a different one each time, is a menu's.
        trial.cost += doubt / len(others) + 2.0 * (distinct == 1 and max(variety) > 2)


def _wanted(cases: Sequence[Case]) -> set[str]:
    return {str(case.wanted) for case in cases if not is_absent(case.wanted)}


def _plan_cost(plan: Sequence[Trial], present: frozenset[int]) -> float:
    has_gaps = bool(present.difference(*(trial.right for trial in plan)))
    return max(map(_cost, plan)) + 2.2 * (len(plan) - 1) + 6 * has_gaps


def _cost(trial: Trial) -> float:
    return trial.cost
