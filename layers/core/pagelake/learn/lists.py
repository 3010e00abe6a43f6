"""Finds the elements, or the JSON array, that hold a list's items."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, takewhile
from typing import Any

from pagelake.extraction.outcome import ExtractionError
from pagelake.html import Element
from pagelake.learn import json_paths, regions
from pagelake.learn.names import bare_name, classes_of, css_class, names_of
from pagelake.learn.routes import routes_to
from pagelake.learn.rules import Case, compiled
from pagelake.learn.spots import Spot, find_spots
from pagelake.learn.values import is_absent, natural_type
from pagelake.learn.view import View

Item = Mapping[str, Any]

_MOST_ROOTS_TRIED = 250
_MOST_ITEMS_COMPARED = 12
_MOST_TRAILING = 3
_DEEPEST = 8


@dataclass(slots=True)
class Root:
    written: Any
    """As a map has it."""
    cost: float
    pairs: list[list[tuple[View, Item | None]]]
    """For each case, its items in order, each with the example that it is, if any."""


def candidate_roots(name: str, cases: Sequence[Case], *, loose: bool, known: Any = None) -> list[Root]:
    """The best first, `known` among them if it fits. Only the first three cases suggest any.

    With `loose`, the pages may have more items than the examples, or lack some.
    """
    key = key_of([item for case in cases for item in case.wanted or ()])
    if key is None:
        return []
    costs: dict[str, tuple[Any, float]] = {repr(known): (known, -1.0)} if known else {}
    for case in [case for case in cases if case.wanted][:3]:
        for written, cost in _proposals(name, case, key):
            costs[repr(written)] = written, min(cost, costs.get(repr(written), (None, cost))[1])
    roots: dict[object, Root] = {}
    matcher = _Matcher(key)
    for written, cost in sorted(costs.values(), key=lambda each: each[1])[:_MOST_ROOTS_TRIED]:
        scopes = [item_scopes(written, case.view) for case in cases]
        same = tuple(id(each) if not isinstance(each, Element) else each for part in scopes for each in part)
        if same not in roots:
            pairs = [matcher.pair(case, part) for case, part in zip(cases, scopes, strict=True)]
            roots[same] = Root(written, cost + matcher.misfit(cases, pairs, loose), pairs)
    return sorted((root for root in roots.values() if root.cost < 100), key=lambda root: root.cost)


def item_views(written: Any, view: View) -> list[View]:
    return _Matcher("").views(view, item_scopes(written, view))


def item_scopes(written: Any, view: View) -> list[Any]:
    rooted = compiled({"root": written, "item": {"constant": 1}}, None, view.is_json_item)
    try:
        return [] if rooted is None else list(rooted.scopes(view.scope, view.visit()))
    except ExtractionError:
        return []


def key_of(items: Sequence[Item]) -> str | None:
    """The field that best tells the items apart: text, since numbers change and repeat."""

    def worth(name: str) -> tuple[float, bool, float]:
        values = [value for item in items if _is_scalar(value := item.get(name))]
        is_text = all(isinstance(value, str) and any(map(str.isalpha, value)) for value in values)
        share = len(set(map(str, values))) / len(items) * (1 if is_text else 0.6)
        return round(share, 1), not any("/" in str(v) for v in values), min(len(str(values[:1])), 30)

    names = [name for item in items for name, value in item.items() if _is_scalar(value)]
    return max(dict.fromkeys(names), key=worth, default=None)


def _is_scalar(value: Any) -> bool:
    return not is_absent(value) and not isinstance(value, list | dict | bool)


def _spots(view: View, value: Any) -> list[Spot]:
    spots = find_spots(view, value, natural_type(value))
    return [spot for spot in spots if spot.is_whole] or spots


class _Matcher:
    """Pairs items on a page with examples. Many roots give the same elements, so each is indexed once."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._views: dict[object, View] = {}
        self._spots = lru_cache(maxsize=None)(_spots)

    def views(self, page: View, scopes: Sequence[Any]) -> list[View]:
        starts = {scope for scope in scopes if isinstance(scope, Element)}
        views = []
        for scope in scopes:
            trailing = _trailing(scope, starts) if isinstance(scope, Element) else ()
            identity = (scope if isinstance(scope, Element) else id(scope), trailing)
            views.append(self._views.setdefault(identity, page.of_item(scope, trailing)))
        return views

    def pair(self, case: Case, scopes: Sequence[Any]) -> list[tuple[View, Item | None]]:
        """Whole matches go first, since "Lamp" stands in "Lamp shade" too."""
        views = self.views(case.view, scopes[:2000])
        paired: dict[View, Item] = {}
        waiting = [item for item in case.wanted or () if _is_scalar(item.get(self._key))]
        for wholly in (True, False):
            left, at = [], 0
            for item in waiting:
                onward = (number % len(views) for number in range(at, at + len(views)))
                free = (number for number in onward if views[number] not in paired)
                place = next((n for n in free if self._holds(views[n], item[self._key], wholly)), None)
                if place is None:
                    left.append(item)
                else:
                    paired[views[place]], at = item, place + 1
            waiting = left
        return [(view, paired.get(view)) for view in views]

    def misfit(
        self, cases: Sequence[Case], pairs: Sequence[Sequence[tuple[View, Item | None]]], loose: bool
    ) -> float:
        wanted = sum(_is_scalar(item.get(self._key)) for case in cases for item in case.wanted or ())
        known = [(view, item) for part in pairs for view, item in part if item is not None]
        if len(known) < (wanted / 3 if loose else wanted):
            return 100
        compared = known[:: max(len(known) // _MOST_ITEMS_COMPARED, 1)]
        values = [(view, value) for view, item in compared for value in item.values() if _is_scalar(value)]
        lost = sum(not self._holds(view, value, False) for view, value in values) / len(values)
        outside = any(self._is_outside(view, value) for view, value in values)
        extra = [view for part in pairs for view, item in part if item is None]
        cost = 30 * (1 - len(known) / wanted) + 20 * lost + 1.5 * outside
        cost += 4 * any(not _resembles(view, [each for each, _ in compared]) for view in extra[:200])
        cost += 4 * _has_strays(extra, [view for view, _ in known])
        if loose:
            # One item alone is a list's first, or its wrapper.
            return cost + 3 * (not extra and max(map(len, pairs)) <= 2)
        return (
            cost
            + 5 * bool(extra)
            + 3 * any(part and not c.wanted for c, part in zip(cases, pairs, strict=True))
        )

    def _holds(self, view: View, value: Any, wholly: bool) -> bool:
        return any(spot.is_whole or not wholly for spot in self._spots(view, value))

    def _is_outside(self, view: View, value: Any) -> bool:
        elements = [spot.element for spot in self._spots(view, value) if spot.element is not None]
        return bool(elements) and all(view.scope not in regions.lineage(each) for each in elements)


def _resembles(view: View, known: Sequence[View]) -> bool:
    """Whether an item with no example is built like those with one, and so is no header, advert or menu."""
    if not isinstance(view.scope, Element):
        return True
    own = _build(view.scope)
    beside = regions.is_aside(view.scope, None, "")
    for other in known:
        theirs = _build(other.scope)
        if 2 * len(own & theirs) >= len(own | theirs) and beside == regions.is_aside(other.scope, None, ""):
            return True
    return False


def _has_strays(extra: Sequence[View], known: Sequence[View]) -> bool:
    """Whether items with no example stand in another container, as featured items beside a list do."""

    def parents(views: Sequence[View]) -> set[Element]:
        return {each for view in views if isinstance(each := getattr(view.scope, "parent", None), Element)}

    def setting(parent: Element) -> tuple[object, ...]:
        return tuple((each.tag, "".join(classes_of(each)[:1])) for each in regions.lineage(parent)[:3])

    own, others = parents(known), parents(extra) - parents(known)
    return bool(others) and (
        len(known) > len(extra) or not set(map(setting, others)) <= set(map(setting, own))
    )


def _build(element: Element) -> set[tuple[str, str]]:
    return {(each.tag, "".join(classes_of(each)[:1])) for each in [element, *islice(element.select("*"), 60)]}


def _trailing(item: Element, starts: set[Element]) -> tuple[Element, ...]:
    later = (each for each in item.next_siblings if isinstance(each, Element))
    run = tuple(islice(takewhile(lambda each: each not in starts, later), _MOST_TRAILING))
    return () if any(inner in starts for each in run for inner in each.select(bare_name(item).css)) else run


def _proposals(name: str, case: Case, key: str) -> Iterator[tuple[Any, float]]:
    values = [item[key] for item in case.wanted if _is_scalar(item.get(key))]
    found = [spots for value in values[:40] if (spots := _spots(case.view, value))]
    for spots in found[:2]:
        for spot in spots[:4]:
            if spot.leaf is not None:
                yield from _json_proposals(spot.leaf)
            elif spot.element is not None:
                others = [each[0].element for each in found if each is not spots and len(each) < 4]
                yield from _element_proposals(name, spot.element, case.view, others)


def _json_proposals(leaf: json_paths.Leaf) -> Iterator[tuple[Any, float]]:
    for at in json_paths.array_hops(leaf.hops):
        for expression, cost in json_paths.expressions(leaf.hops[:at]):
            yield {**leaf.holder, "json": expression}, cost + 1.8


def _element_proposals(
    name: str, inner: Element, view: View, others: Sequence[Element | None]
) -> Iterator[tuple[Any, float]]:
    chain = regions.lineage(inner, view.scope)[:_DEEPEST]
    holders_of_others = {each for other in others if other is not None for each in regions.lineage(other)}
    for depth, element in enumerate(chain):
        if element.tag in ("body", "html", "head") or (
            depth and element in holders_of_others and len(others) > 1
        ):
            break
        repeats = regions.twins_around(element, element.parent) > 1
        filters = {"": 0.0}
        if depth:
            filters[f":has({names_of(inner)[0].css})"] = 0.8
            filters[f":has(> {bare_name(chain[depth - 1]).css})"] = 0.7
        for odd in _odd_classes(element):
            filters[f":not({css_class(odd)})"] = 0.9
        own = names_of(element)[0]
        # A list's container may gain a heading or an advert, which the items' own class keeps out.
        weighed = (
            route._replace(cost=route.cost + 0.8 * (own.cost < 2 and own.words not in route.xpath))
            for route in routes_to(element, view, name, many=True)
        )
        routes = sorted(weighed, key=lambda route: route.cost)
        for route in [*routes[:16], *(route for route in routes[16:] if route.basis == "position")][:24]:
            for test, cost in filters.items() if route.css else [("", 0.0)]:
                yield (
                    (route.css + test if route.css else route.xpath),
                    route.cost + cost + (0 if repeats else 0.7),
                )


def _odd_classes(element: Element) -> list[str]:
    """Classes that set some of its siblings apart, such as `sponsored`."""
    siblings = (each for each in islice(element.parent or (), 200) if isinstance(each, Element))
    names = (name for each in siblings if each.tag == element.tag for name in classes_of(each))
    return [name for name in dict.fromkeys(names) if name not in classes_of(element)][:3]
