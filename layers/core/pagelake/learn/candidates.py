"""Turns the places where a field's values stand into rules that might find them on any page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pagelake import html
from pagelake.extraction.maps.old_prices import is_struck
from pagelake.html import Element, Node
from pagelake.learn import json_paths, labels, parts, regions, sales
from pagelake.learn.routes import Route, routes_to, surroundings, text_steps
from pagelake.learn.rules import Case, Rule, Target
from pagelake.learn.spots import Spot, find_spots
from pagelake.learn.values import is_absent
from pagelake.learn.view import View
from pagelake.learn.words import likeness

_MOST_WHOLE_SPOTS = 8
_MOST_PART_SPOTS = 4
_MOST_CASES = 6
_ROUTES_PER_PATTERN = 8
_ATTRIBUTE_COSTS = {"content": 0.3, "datetime": -0.3, "href": 0, "src": 0, "class": 1.5, "id": 2.5}


class Way(NamedTuple):
    keys: dict[str, Any]
    cost: float
    basis: str
    xpath: str | None = None


def spots_of(case: Case, target: Target) -> list[Spot]:
    """Where the value stands, or a list's first value, the likeliest places first."""
    if is_absent(case.wanted):
        return []
    found = find_spots(case.view, case.wanted[0] if target.many else case.wanted, target.kind)
    return sorted(found, key=lambda spot: _spot_cost(spot, case.view, target))


def candidate_rules(target: Target, found: Sequence[tuple[Case, Sequence[Spot]]]) -> list[Rule]:
    """The cheapest first. None has been tried yet."""
    values = [str(case.wanted) for case, spots in found if spots]
    telling = list(parts.telling_patterns(values)) if target.kind is None and not target.many else []
    rules: dict[str, Rule] = {}
    for case, spots in _varied(found):
        for key, new in _rules_for(case.view, spots, target, telling).items():
            rule = rules.setdefault(key, new)
            rule.cost, rule.places = min(rule.cost, new.cost), rule.places | new.places
    ranked = sorted(rules.values(), key=_rank)
    if (
        sales.is_price(target.name, values)
        and not target.many
        and any(sales.is_on_sale(spot, case.view) for case, spots in found for spot in spots[:3])
    ):
        return sorted([*ranked, *sales.passing_over_struck(ranked)], key=_rank)
    return ranked


def _rank(rule: Rule) -> tuple[float, int]:
    return round(rule.cost, 2), len(repr(rule.way))


def _rules_for(
    view: View, spots: Sequence[Spot], target: Target, telling: Sequence[tuple[str, float]]
) -> dict[str, Rule]:
    """A rule that reaches several of the spots will give the first, so that is the one it is judged by."""
    whole = [spot for spot in spots if spot.is_whole][:_MOST_WHOLE_SPOTS]
    chosen = whole + [spot for spot in spots if not spot.is_whole][:_MOST_PART_SPOTS]
    rules: dict[str, Rule] = {}
    for spot in sorted(chosen, key=lambda spot: view.positions[spot.first_node] if spot.first_node else -1):
        place_cost = _spot_cost(spot, view, target)
        for keys, cost, basis, xpath in _refined_ways(spot, view, target, telling):
            way, place = keys | dict(spot.span.options), spot.first_node or spot.element
            new = Rule(target, way, cost + place_cost, basis, view.is_json_item, xpath, {place})
            rules.setdefault(repr(way), new)
    return rules


def _varied(found: Sequence[tuple[Case, Sequence[Spot]]]) -> list[tuple[Case, Sequence[Spot]]]:
    """Of many cases, a few that between them have each markup."""
    found = [each for each in found if each[1]]
    by_markup: dict[object, tuple[Case, Sequence[Spot]]] = {}
    for each in found:
        around = [regions.lineage(spot.element)[:3] for spot in each[1][:3] if spot.element is not None]
        by_markup.setdefault(tuple(regions.mark_of(e) for elements in around for e in elements), each)
    chosen = {id(each): each for each in [*found[:3], *by_markup.values()]}
    return list(chosen.values())[: 3 + _MOST_CASES]


def _spot_cost(spot: Spot, view: View, target: Target) -> float:
    """What speaks against this place, whichever selector reaches it."""
    cost = 0.0 if spot.is_whole else 1.3 + min(len(spot.text) / 200, 1.5)
    if spot.element is None:
        return cost
    if spot.attribute:
        named = likeness(target.name, spot.attribute)
        cost += _ATTRIBUTE_COSTS.get(spot.attribute, 1.2 - 1.2 * named) + 0.6 * (spot.element.tag == "meta")
    cost += 1.5 * regions.is_aside(spot.element, view.scope, target.name)
    cost += 1.2 * (not target.many and regions.is_on_card(spot.element, view.scope))
    cost += 0.7 * regions.is_hidden(spot.element, view.scope)
    if is_struck(spot.element, view.visit()) and not regions.names_former_value(target.name):
        cost += 1.5
    return cost + 0.4 * (spot.element.tag == "title")


def _refined_ways(
    spot: Spot, view: View, target: Target, telling: Sequence[tuple[str, float]]
) -> Iterator[Way]:
    ways = sorted(_ways(spot, view, target), key=lambda way: way.cost)
    if spot.is_whole:
        yield from ways
        named = [way for way in ways if way.basis == "name"]
        yield from _with_patterns([*named[:_ROUTES_PER_PATTERN], *_by_tag(ways)], telling)
        return
    if target.many:
        yield from _with_patterns(ways[: 2 * _ROUTES_PER_PATTERN], parts.splitting_patterns(spot))
    patterns = sorted(parts.cutting_patterns(spot, target.name, target.kind), key=lambda each: each[1])
    yield from _with_patterns([*ways[:_ROUTES_PER_PATTERN], *_by_tag(ways)], patterns[:14])
    yield from _with_patterns(ways[_ROUTES_PER_PATTERN:], patterns[:2])
    yield from _inline_label(spot, target)


def _with_patterns(ways: Sequence[Way], patterns: Iterable[tuple[str, float]]) -> Iterator[Way]:
    for pattern, cost in patterns:
        yield from (Way(way.keys | {"regex": pattern}, way.cost + cost, way.basis) for way in ways)


def _inline_label(spot: Spot, target: Target) -> Iterator[Way]:
    """As in "ISBN: 978…", all in one text."""
    label = re.search(r"([^\W\d][^:：|•·]{0,40})[:：]\s*$", spot.text[: spot.span.start])
    if label and spot.first_node is not None:
        way = Way({"label": label[1].strip()}, labels.label_cost(label[1], target.name, 1) - 1.1, "label")
        yield way
        if target.many:
            beyond = spot._replace(text=spot.text.replace(":", " "))
            yield from _with_patterns([way], parts.splitting_patterns(beyond))


def _ways(spot: Spot, view: View, target: Target) -> Iterator[Way]:
    if spot.leaf is not None:
        yield from _json_ways(spot.leaf, target)
    elif spot.element is not None and spot.attribute:
        for route in _element_routes(spot.element, spot, view, target):
            yield _way(route, attribute=spot.attribute)
    elif spot.element is not None and spot.node is not None:
        steps = list(text_steps(spot.node, target.many))
        for route in _element_routes(spot.element, spot, view, target):
            yield from (_way(route.then(step)) for step in steps)
        yield from map(_way, _label_routes(spot.node, spot, view, target))
    elif spot.element is not None:
        is_price = sales.is_price(target.name, [spot.text])
        for depth, element in enumerate(_wrappers(spot.element, view)):
            # On a sale, the block around a price holds the old one too.
            wrapping = 0.9 if is_price and element.tag in html.BLOCKS else 0.15
            for route in _element_routes(element, spot, view, target):
                yield _way(route._replace(cost=route.cost + wrapping * depth))
                if len(element) == 1 and not depth:
                    # On other pages the element may hold a badge or a link as well.
                    yield _way(route.then(Route("/text()", 0.45)))
    if spot.first_node is not None:
        yield from _plain_labels(spot, view, target)
        yield from map(_way, _text_routes(spot, view, target))


def _text_routes(spot: Spot, view: View, target: Target) -> Iterator[Route]:
    """By the order of texts alone, for values that are links on some pages and plain on others."""
    assert spot.first_node is not None
    for label in labels.labels_near(spot.first_node, view, target.name, target.data):
        if label.is_adjacent and not target.many:
            yield from labels.next_text_routes(label, spot.first_node, view)
    earlier = view.texts[: view.positions[spot.first_node]][-1:]
    for depth, block in enumerate(regions.lineage(spot.first_node, view.scope)[:3]):
        if not target.many and any(block in text.ancestors for text in earlier):
            break
        routes = sorted(_element_routes(block, spot, view, target), key=lambda route: route.cost)
        yield from (
            route.then(Route("//text()", 0.7 + 0.2 * depth)) for route in routes[:_ROUTES_PER_PATTERN]
        )


def _plain_labels(spot: Spot, view: View, target: Target) -> Iterator[Way]:
    """The map's own `label` takes the whole line, so a value that may share its line has better ways."""
    assert spot.first_node is not None
    is_inline = spot.node is not None or (spot.element is not None and spot.element.tag not in html.BLOCKS)
    if header := labels.column_label(spot.first_node, view):
        yield Way({"label": header}, labels.label_cost(header, target.name, 0.8) + 0.3, "label")
    for label in labels.labels_near(spot.first_node, view, target.name, target.data):
        if label.is_adjacent and label.words:
            cost = label.cost + (0.7 if is_inline else -0.2)
            yield Way({"label": label.words}, cost, "label")
            for around in (
                surroundings(spot.element, view, target.name) if spot.element and label.is_repeated else ()
            ):
                yield _way(around._replace(cost=around.cost + cost, basis="label"), label=label.words)


def _element_routes(element: Element, spot: Spot, view: View, target: Target) -> Iterator[Route]:
    yield from routes_to(element, view, target.name, target.many)
    yield from labels.column_routes(element, view, target.name, target.many)
    yield from _label_routes(element, spot, view, target)


def _label_routes(node: Node, spot: Spot, view: View, target: Target) -> Iterator[Route]:
    shown = (text for text in node.descendants if text in view.positions)
    if (first := spot.first_node or next(shown, None)) is not None:
        for label in labels.labels_near(first, view, target.name, target.data):  # type: ignore[arg-type]
            yield from labels.routes_from(label, node, view, target.name, target.many)


def _json_ways(leaf: json_paths.Leaf, target: Target) -> Iterator[Way]:
    keys = [hop.key for hop in leaf.hops if isinstance(hop.key, str)]
    meaning = max((likeness(target.name, key) for key in keys[-2:]), default=0)
    # Sites keep their JSON-LD for search engines through any redesign. A script's state has no such reason.
    base = (2.3 if leaf.holder else 1.0) - 1.2 * meaning
    is_former = any(map(regions.names_former_value, keys[-1:]))
    base += 1.5 * (is_former and not regions.names_former_value(target.name))
    found = [*json_paths.list_expressions(leaf.hops)] if target.many else []
    for expression, cost in [*found, *json_paths.expressions(leaf.hops)]:
        yield Way({**leaf.holder, "json": expression}, base + cost, "json")


def _wrappers(element: Element, view: View) -> list[Element]:
    """The element, and those around it that show no other text."""
    text, found = html.text_of(element), [element]
    for outer in regions.lineage(element, view.scope)[1:4]:
        if outer.tag in ("head", "body") or html.text_of(outer) != text:
            break
        found.append(outer)
    return found


def _way(route: Route, **more: str) -> Way:
    keys = {"css": route.css} if route.css else {"xpath": route.xpath}
    return Way(keys | more, route.cost, route.basis, None if more else route.xpath)


def _by_tag(ways: Sequence[Way]) -> list[Way]:
    return [way for way in ways if re.fullmatch(r"[./]*\w+(?:/text\(\))?", way.xpath or "")]
