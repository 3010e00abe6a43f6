"""Learns a map from pages and the records that they should give."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pagelake.learn.lists import Root, candidate_roots, item_views
from pagelake.learn.rules import Case, Target, written_field
from pagelake.learn.value_field import Examples, Outcome, learn_value
from pagelake.learn.values import folded, is_absent, scalars_in
from pagelake.learn.view import View

_MOST_ROOTS = 3
_MOST_OTHERS = 20
_MOST_ITEMS = 60


@dataclass(slots=True)
class Learned:
    fields: list[dict[str, Any]] = field(default_factory=list)
    """As a map has them."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why each field that is not among them could not be learned, by its path."""
    doubts: dict[str, str] = field(default_factory=dict)
    """What a person should check about a field that was learned."""

    def add(self, name: str, outcome: Outcome) -> None:
        if outcome.rules:
            self.fields.append(written_field(outcome.rules[0].target, outcome.rules))
        if outcome.note:
            (self.doubts if outcome.rules else self.failures)[name] = outcome.note

    def include_notes(self, path: str, inner: Learned) -> None:
        self.failures |= {f"{path}.{name}": text for name, text in inner.failures.items()}
        self.doubts |= {f"{path}.{name}": text for name, text in inner.doubts.items()}


def learn_fields(cases: Sequence[Case], others: Sequence[View] = (), partial: bool = False) -> Learned:
    """Each case wants a record. `others` have none, and break ties. With `partial`, a list's examples are
    only some of its items."""
    learned = Learned()
    data = frozenset(folded(str(value)) for case in cases for value in scalars_in(case.wanted))
    for name in dict.fromkeys(name for case in cases for name in case.wanted):
        stated = [Case(case.view, case.wanted[name]) for case in cases if name in case.wanted]
        silent = [Case(case.view, None) for case in cases if name not in case.wanted]
        values = [case.wanted for case in stated if not is_absent(case.wanted)]
        firsts = [value[0] if isinstance(value, list) else value for value in values]
        if not values:
            learned.failures[name] = "no example has a value for it"
        elif all(isinstance(value, dict) for value in values):
            inner = learn_fields([Case(c.view, c.wanted) for c in stated if c.wanted], others, partial)
            learned.include_notes(name, inner)
            learned.fields += [{"name": name, "fields": inner.fields}] if inner.fields else []
        elif all(isinstance(value, list) and all(isinstance(i, dict) for i in value) for value in values):
            _learn_list(name, stated, others, partial, learned)
        elif any(isinstance(each, dict | list) for each in [*firsts, *_listed(values)]):
            learned.failures[name] = "its examples mix plain values, objects and lists of lists"
        else:
            many = any(isinstance(value, list) for value in values)
            target = Target(name, None, many, cases[0].view.locale, data)
            learned.add(name, learn_value(target, Examples(stated, silent, others[:_MOST_OTHERS], partial)))
    return learned


def _learn_list(
    name: str, cases: Sequence[Case], others: Sequence[View], partial: bool, learned: Learned
) -> None:
    attempts: list[tuple[int, int, Root, Learned, int]] = []
    for root in candidate_roots(name, cases, loose=partial)[:_MOST_ROOTS]:
        pairs = [pair for part in root.pairs for pair in part]
        known = [Case(view, item) for view, item in pairs if item is not None]
        unknown = [view for view, item in pairs if item is None]
        unknown += [view for other in others[:3] for view in item_views(root.written, other)[:7]]
        inner = learn_fields(known[:: len(known) // _MOST_ITEMS + 1], unknown)
        attempts.append((len(inner.failures), len(attempts), root, inner, len(pairs) - len(known)))
        if not inner.failures:
            break
    if not any(attempt[3].fields for attempt in attempts):
        learned.failures[name] = "no repeated element holds one of its items each"
        return
    _, _, root, inner, extra = min(attempts)
    learned.include_notes(name, inner)
    learned.fields.append({"name": name, "root": root.written, "fields": inner.fields})
    if extra and not partial:
        learned.doubts[name] = f"the pages have {extra:,} more item(s) than the examples list"


def _listed(values: Sequence[Any]) -> list[Any]:
    return [each for value in values if isinstance(value, list) for each in value]
