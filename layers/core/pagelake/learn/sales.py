"""Keeps a price's rule off the old price that a page may show although no example does."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pagelake.extraction.maps.old_prices import AMOUNT, is_struck
from pagelake.html import Element
from pagelake.learn import regions
from pagelake.learn.rules import Rule
from pagelake.learn.spots import Spot
from pagelake.learn.view import View
from pagelake.learn.words import words_of

_GUARDS = (["struck", "rivalled"], ["struck"], ["rivalled"])
_MONEY_WORDS = words_of("price cost preis prix precio prezzo prijs")
_MOST_TWINS = 60


def is_price(field: str, values: Iterable[object]) -> bool:
    texts = [str(value) for value in values]
    is_money = words_of(field) & _MONEY_WORDS or (texts and all(map(AMOUNT.fullmatch, texts)))
    return bool(is_money) and not regions.names_former_value(field)


def guarded(rules: Sequence[Rule], views: Sequence[View]) -> list[Rule]:
    """The same rules, each with as much of `unless` as changes the field's value on none of these pages."""
    careful = []
    for rule in rules:
        values = [rule.value(view) for view in views]
        variants = (
            replace(rule, way=rule.way | {"unless": guard}) for guard in _GUARDS if "json" not in rule.way
        )
        careful.append(
            next((each for each in variants if [each.value(view) for view in views] == values), rule)
        )
        views = [view for view, value in zip(views, values, strict=True) if value is None] or views
    return careful


def is_on_sale(spot: Spot, view: View) -> bool:
    """Whether struck text stands near it."""
    if spot.first_node is None:
        return False
    at = view.positions[spot.first_node]
    near = (text.parent for text in view.texts[max(at - 4, 0) : at + 5])
    return any(isinstance(each, Element) and is_struck(each, view.visit()) for each in near)


def passing_over_struck(rules: Sequence[Rule]) -> list[Rule]:
    """Twins of the cheapest selectors, since an old price often has the current one's markup."""
    selectors = [rule for rule in rules if rule.xpath and "text()" not in rule.xpath][:_MOST_TWINS]
    return [
        replace(rule, way=rule.way | {"unless": ["struck"]}, cost=rule.cost + 0.05, xpath=None)
        for rule in selectors
    ]
