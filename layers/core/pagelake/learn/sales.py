"""Keeps a price's rule off the crossed-out price that a page may show although no example does."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pagelake.learn import regions
from pagelake.learn.rules import Case, Rule
from pagelake.learn.words import words_of

_AMOUNT = re.compile(r"[A-Z]{0,2}[$€£¥₹] ?\d[\d.,]*|\d[\d., ]*[$€£¥₹]")
_GUARDS = {
    "css": ":not(del, del *, s, s *, .line-through)",
    "xpath": "[not(ancestor-or-self::*[self::del or self::s or contains(@class, 'line-through')])]",
}


def is_price(field: str, values: Iterable[object]) -> bool:
    is_money = "price" in words_of(field) or all(_AMOUNT.fullmatch(str(value)) for value in values)
    return is_money and not regions.names_former_value(field)


def guarded(rule: Rule, cases: Sequence[Case]) -> Rule:
    """The same rule for what is not crossed out, if that changes no example's value."""
    key = next((key for key in _GUARDS if key in rule.way), None)
    if key is None or rule.way.keys() & {"json", "label", "attribute"}:
        return rule
    careful = replace(rule, way=rule.way | {key: rule.way[key] + _GUARDS[key]})
    return careful if all(careful.value(case.view) == rule.value(case.view) for case in cases) else rule
