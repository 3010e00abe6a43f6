"""A candidate way to find a field's value, tried by the engine that will later run it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from pagelake.extraction.maps.compiler import compile_field
from pagelake.extraction.outcome import ExtractionError
from pagelake.html import Node, Selector
from pagelake.learn import regions
from pagelake.learn.values import Type
from pagelake.learn.view import View

_MOST_RIVALS = 30


@dataclass(frozen=True, slots=True)
class Case:
    """What one page, or one item of a list, should give for a field. None means that it has no value."""

    view: View
    wanted: Any


@dataclass(frozen=True)
class Target:
    """The field being learned."""

    name: str
    kind: Type = None
    many: bool = False
    locale: str | None = None
    data: frozenset[str] = frozenset()
    """The folded values of all fields, which therefore are no labels."""


@dataclass(eq=False)
class Rule:
    target: Target
    way: dict[str, Any]
    """The keys of a field in a map, such as `css` and `regex`."""
    cost: float
    basis: str
    """`json`, `name`, `label` or `position`."""
    in_json: bool = False
    xpath: str | None = None
    """The same as an XPath, if it is a selector and nothing more."""
    places: set[object] = field(default_factory=set)
    """The nodes, over all pages, that it was made to reach."""

    def value(self, view: View) -> Any:
        return read(self._compiled, view)

    def has_rivals(self, view: View) -> bool:
        """Whether it matches other values too, so that only their order picks the right one."""
        if self._compiled is None or self.target.many:
            return False
        attempt, visit = self._compiled.attempts[0], view.visit()
        try:
            matches = islice(attempt.lookup.matches(view.scope, visit), _MOST_RIVALS)
            texts = [value for match in matches if (value := attempt.lookup.read(match, visit)) is not None]
            return len({str(each) for value in texts for each in attempt.refined(value, visit)}) > 1
        except ValueError, ExtractionError:
            return True

    def strays(self, view: View) -> bool:
        """Whether it also matches on other items' cards, whose value a page that lacks its own would get."""
        if not view.is_page or not (selector := self.way.get("css") or self.way.get("xpath")):
            return False
        try:
            holders = Selector(re.sub(r"/+text\(\)(?:\[[^/]*\])*$", "", selector)).all(view.page.document)
        except ValueError, ExtractionError:
            return True
        places = [each for each in islice(holders, 8) if isinstance(each, Node)]
        foreign = [regions.is_foreign(each, view.scope, self.target.name) for each in places]
        return any(foreign) and not foreign[0]

    @cached_property
    def _compiled(self) -> Any:
        return compiled(written_field(self.target, [self]), self.target.locale, self.in_json)


def compiled(field: Mapping[str, Any], locale: str | None, in_json: bool) -> Any:
    """The engine's form of one field, or None if a page's own odd names made its selector invalid."""
    try:
        whole: Any = compile_field(
            {"root": {"json": "data"}, "item": field} if in_json else field, locale
        ).field
    except ValueError:
        return None
    return whole.item if in_json else whole


def read(field: Any, view: View) -> Any:
    """What a compiled field gives here."""
    try:
        return None if field is None else field.read(view.scope, view.visit())
    except ExtractionError:
        return None


def first_value(rules: Sequence[Rule], view: View) -> Any:
    return next((value for rule in rules if (value := rule.value(view)) not in (None, [])), None)


def written_field(target: Target, rules: Sequence[Rule]) -> dict[str, Any]:
    """The field as a map has it, with the rules after the first as fallbacks."""
    first, *others = (dict(rule.way) for rule in rules)
    for key in ("css", "xpath", "label"):
        while others and set(first) == set(others[0]) == {key}:
            earlier = first[key] if isinstance(first[key], list) else [first[key]]
            first[key] = [*earlier, others.pop(0)[key]]
    extras = {"all": target.many, "type": target.kind, "fallback": others}
    return {"name": target.name, **first, **{key: value for key, value in extras.items() if value}}
