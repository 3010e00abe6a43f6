"""Learns one field that holds a value, or a list of plain values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from pagelake.learn import runs, sales
from pagelake.learn.candidates import candidate_rules, spots_of
from pagelake.learn.choice import choose
from pagelake.learn.rules import Case, Rule, Target, first_value
from pagelake.learn.spots import find_spots
from pagelake.learn.values import folded, is_absent, outline, possible_types, scalars_in
from pagelake.learn.view import View

_MOST_UNITED = 4


class Examples(NamedTuple):
    stated: Sequence[Case]
    silent: Sequence[Case]
    """Those that do not mention the field: it is probably absent, but may only have been left out."""
    others: Sequence[View]
    partial: bool


class Outcome(NamedTuple):
    rules: Sequence[Rule]
    note: str = ""
    """Why there are no rules, or what to check about them."""


def learn_value(target: Target, examples: Examples) -> Outcome:
    cases = [
        Case(case.view, _listed(case.wanted) if target.many else case.wanted) for case in examples.stated
    ]
    attempts: list[tuple[bool, int, int, list[Rule], list[Case]]] = []
    for kind in possible_types(target.name, list(scalars_in([case.wanted for case in cases]))):
        rules, unfound = _rules(replace(target, kind=kind), examples._replace(stated=cases))
        attempts.append((not rules, len(unfound), len(attempts), rules, unfound))
        if rules and not unfound:
            break
    *_, rules, unfound = min(attempts)
    missing = "; ".join(_not_there(case, target) for case in unfound[:3])
    if not rules:
        return Outcome([], missing or "no rule gives its value on every example and nothing else")
    if sales.is_price(target.name, scalars_in([case.wanted for case in cases])):
        rules = sales.guarded(rules, [case.view for case in cases])
    if unfound:
        return Outcome(rules, f"learned from the other examples, since {missing}")
    if gaps := [case for case in cases if case.wanted and first_value(rules, case.view) is None]:
        return Outcome(rules, f"it gives nothing on {gaps[0].view.page.url}, where no rule was sure enough")
    by_position = rules[0].basis == "position"
    return Outcome(rules, "it is found only by its position, which may differ on other pages" * by_position)


def _rules(target: Target, examples: Examples) -> tuple[list[Rule], list[Case]]:
    """The rules, and the cases whose value is nowhere on their page."""
    found = [(case, spots_of(case, target)) for case in examples.stated]
    unfound = [case for case, spots in found if not is_absent(case.wanted) and not spots]
    usable = [case for case, spots in found if spots or is_absent(case.wanted)]
    candidates = candidate_rules(target, found)
    if target.many and candidates and not examples.partial:
        more = [*runs.narrowed(candidates, usable), *_united(candidates[0], usable)]
        candidates = sorted([*candidates, *more], key=lambda rule: rule.cost)
    silent = [] if examples.partial else examples.silent
    rules = choose(candidates, [*usable, *silent], examples.others, examples.partial)
    if not rules and silent:
        rules = choose(candidates, usable, examples.others, examples.partial)
    if any(_contradicts(case.wanted, first_value(rules, case.view)) for case in unfound):
        return [], unfound
    if not rules and target.many:
        unfound += [case for case in usable if _absent_item(case, target) is not None]
    return rules, unfound


def _united(like: Rule, cases: Sequence[Case]) -> Iterator[Rule]:
    """Lists of one short length may be a few different things, such as a street and a town."""
    lists = [case for case in cases if not is_absent(case.wanted)]
    (length, *others), single = {len(case.wanted) for case in lists}, replace(like.target, many=False)
    if others or not 1 < length <= _MOST_UNITED:
        return
    parts = []
    for at in range(length):
        own = [Case(case.view, case.wanted[at]) for case in lists]
        rules = candidate_rules(single, [(case, spots_of(case, single)) for case in own])
        parts.append(choose([rule for rule in rules if rule.xpath], own, (), False)[:1])
    if all(parts):
        yield from runs.united(like, [part[0] for part in parts])


def _contradicts(wanted: Any, found: Any) -> bool:
    """A slip in typing a title is none. Any other number or code is."""
    if found is None:
        return False
    alike = SequenceMatcher(None, folded(str(wanted))[:500], folded(str(found))[:500]).ratio() >= 0.85
    return not (alike and outline(wanted) == "words")


def _absent_item(case: Case, target: Target) -> Any:
    items = scalars_in(case.wanted)
    return next((item for item in items if not find_spots(case.view, item, target.kind)), None)


def _not_there(case: Case, target: Target) -> str:
    text = str((target.many and _absent_item(case, target)) or next(scalars_in(case.wanted), ""))
    return f'"{text[:60]}{"…" * (len(text) > 60)}" is not on {case.view.page.url}'


def _listed(wanted: Any) -> list[Any]:
    return list(scalars_in(wanted))
