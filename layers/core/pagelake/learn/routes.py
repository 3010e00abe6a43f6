"""Selectors that reach an element by its own names and those of the elements around it."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from pagelake.html import BLOCKS, Element, Node, Text
from pagelake.learn.names import Name, bare_name, names_of
from pagelake.learn.regions import lineage
from pagelake.learn.view import View
from pagelake.learn.words import likeness

_MOST_ANCHORS = 4
_LONGEST_PATH = 7
_STEP_COST = 0.15


class Route(NamedTuple):
    xpath: str
    cost: float
    css: str | None = None
    basis: str = "name"
    """What it leans on most: `name`, `label` or `position`."""

    def then(self, steps: Route) -> Route:
        css = None if self.css is None or steps.css is None else self.css + steps.css
        basis = "position" if steps.basis == "position" and self.basis == "name" else self.basis
        return Route(self.xpath + steps.xpath, self.cost + steps.cost, css, basis)


def routes_to(element: Element, view: View, field: str, many: bool) -> Iterator[Route]:
    """With `many`, the routes are meant to reach the element's like as well."""
    chain = lineage(element, view.scope)
    if not view.is_page and chain and chain[-1].tag == "html":
        yield from _beyond_item(chain, view, field, many)
        return
    if not view.is_page:
        yield from (Route(".", 1.2, ":scope").then(path) for path in paths_down(chain[::-1], field, many))
    if not chain:
        return
    start = "//" if view.is_page else ".//"
    names = _useful_names(element, field)
    for name in names:
        # An item is small enough for a tag to name a part of it.
        cost = name.cost_for(field) if view.is_page else min(name.cost_for(field), 1.5)
        yield Route(start + name.xpath, cost, name.css)
    for distance, anchor in _anchors(chain, field):
        for route in _named(anchor, field, start):
            for name in names:
                cost = 0.35 * max(name.cost_for(field), -1.0) + 0.05 * min(distance, 8)
                yield route.then(Route(f"//{name.xpath}", cost, f" {name.css}"))
            if distance <= _LONGEST_PATH or anchor == chain[-1] or anchor.tag == "body":
                yield from map(route.then, paths_down(chain[:distance][::-1], field, many))
    yield from _from_siblings(chain, field, start, many)
    for at, route in _from_heading(chain) if view.is_page else ():
        yield from map(route.then, paths_down(chain[:at][::-1], field, many))
        yield from (route.then(Route(f"//{n.xpath}", 0.35 * n.cost_for(field))) for n in names[:2])


def paths_down(chain: Sequence[Element], field: str, many: bool) -> Iterator[Route]:
    """Child steps through these elements, outermost first: with no positions, and with those it takes."""
    if not chain:
        yield Route("", 0, "")
        return
    places = [_place(each) for each in chain]
    later = {at for at, (place, _) in enumerate(places) if place > 1}
    repeated = {at for at, (_, count) in enumerate(places) if count > 1}
    choices = [set(), later, later - {len(chain) - 1}]
    choices += [repeated - {at} for at in repeated] if many else [repeated]
    plain = bare_name(chain[-1])
    best = names_of(chain[-1], field)[0]
    for numbered in dict.fromkeys(map(frozenset, choices)):
        route = Route("", 0, "")
        for at, each in enumerate(chain[:-1]):
            route = route.then(_child(bare_name(each), places[at][0] if at in numbered else 0))
        yield route.then(_child(plain, places[-1][0] if len(chain) - 1 in numbered else 0))
        if best != plain:
            yield route.then(Route(f"/{best.xpath}", 0.2 * best.cost_for(field), f" > {best.css}"))
        if places[-1][0] == places[-1][1] > 1 and not many:
            yield route.then(
                Route(f"/{plain.xpath}[last()]", 1.0, f" > {plain.css}:last-of-type", "position")
            )


def text_steps(node: Text, many: bool) -> Iterator[Route]:
    """From a text node's element to the node."""
    yield Route("/text()", 0.2)
    own = [each for each in node.parent or () if is_counted(each)]
    if many or node not in own:
        return
    if (place := own.index(node) + 1) > 1:
        yield Route(f"/text()[normalize-space()][{place}]", 0.8 + 0.15 * place, basis="position")
        if place == len(own):
            yield Route("/text()[normalize-space()][last()]", 1.2, basis="position")


def is_counted(node: Node) -> bool:
    """Whether XPath's `text()[normalize-space()]` counts it: a no-break space is no white space there."""
    return isinstance(node, Text) and bool(node.data.strip(" \t\r\n"))


def sibling_step(start: Node, target: Element, axis: str = "following") -> Route:
    tag, between = bare_name(target).xpath, []
    for each in start.next_siblings if axis == "following" else start.previous_siblings:
        if each == target:
            break
        if isinstance(each, Element):
            between.append(each.tag)
    place = between.count(target.tag) + 1
    cost = min(0.15 * len(between), 0.6) + (0.6 + 0.1 * place if place > 1 else 0)
    beyond = target.next_siblings if axis == "following" else target.previous_siblings
    if not between and target.tag not in BLOCKS and any(getattr(each, "tag", "") == tag for each in beyond):
        # If it is missing, the next element with its tag would belong to something else.
        return Route(f"/{axis}-sibling::*[1]/self::{tag}", cost)
    return Route(f"/{axis}-sibling::{tag}[{place}]", cost)


def _beyond_item(chain: list[Element], view: View, field: str, many: bool) -> Iterator[Route]:
    for at, each in enumerate(chain):
        if each in view.trailing:
            sibling = Route(".", 1.5).then(sibling_step(view.scope, each))
            yield from map(sibling.then, paths_down(chain[:at][::-1], field, many))
            for name in _useful_names(chain[0], field) if at else ():
                yield sibling.then(Route(f"//{name.xpath}", 0.2 * name.cost_for(field)))


def _from_heading(chain: list[Element]) -> Iterator[tuple[int, Route]]:
    """Where no block has a name, the one that holds the page's heading is still the page's subject."""
    for at, block in enumerate(chain[1 : _LONGEST_PATH + 1], 1):
        if (heading := block.select_one("h1")) is not None:
            if heading not in chain and block.tag not in ("body", "html"):
                yield at, Route("//h1" + "/.." * lineage(heading).index(block), 2.6)
            return


def _from_siblings(chain: list[Element], field: str, start: str, many: bool) -> Iterator[Route]:
    """A value with no name often follows something that has one, such as a heading or an icon."""
    for at, each in enumerate(chain[:3]):
        before = next((other for other in each.previous_siblings if isinstance(other, Element)), None)
        if before is not None:
            tag, own = bare_name(each), names_of(each, field)[0]
            steps = [Route(f"/following-sibling::*[1]/self::{tag.xpath}", 1.1, f" + {tag.css}")]
            if own.cost_for(field) < 1:
                # If it is missing, the next element is another field's, and only the name shows that.
                steps.append(Route(f"/following-sibling::{own.xpath}", 0.9, f" ~ {own.css}"))
            anchors = _named(before, "", start, most=7) if names_of(before)[0].cost < 2.6 else ()
            for route, step in product(anchors, steps):
                yield from map(route.then(step).then, paths_down(chain[:at][::-1], field, many))


def surroundings(element: Element, view: View, field: str) -> Iterator[Route]:
    """Named elements around this one, to narrow a search to."""
    chain = [element, *lineage(element, view.scope)]
    for distance, anchor in _anchors(chain, field):
        for route in _named(anchor, "", "//" if view.is_page else ".//"):
            yield route._replace(cost=0.1 + 0.15 * route.cost + 0.02 * distance)
    for _, route in _from_heading(chain) if view.is_page else ():
        yield route._replace(cost=0.7)


def _anchors(chain: list[Element], field: str) -> list[tuple[int, Element]]:
    """The nearest ancestors that have a name, those with an id, and the outermost."""
    above = [(distance, each) for distance, each in enumerate(chain) if distance and each.tag != "html"]
    named = [(d, each) for d, each in above if names_of(each)[0].cost < 3]
    with_id = [(d, each) for d, each in named if each.attr("id")]
    meant = [(d, each) for d, each in named if likeness(field, names_of(each, field)[0].words)]
    chosen = [*above[:1], *named[:_MOST_ANCHORS], *with_id[:2], *meant[:1], *named[-2:], *above[-1:]]
    return list(dict.fromkeys(chosen))


def _named(anchor: Element, field: str, start: str, most: int = 3) -> Iterator[Route]:
    for name in islice(names_of(anchor, field), most):
        yield Route(start + name.xpath, (name.cost + name.cost_for(field)) / 2, name.css)


def _useful_names(element: Element, field: str) -> list[Name]:
    return list(dict.fromkeys([*names_of(element, field)[:6], bare_name(element)]))


def _child(name: Name, place: int) -> Route:
    if not place:
        return Route(f"/{name.xpath}", _STEP_COST + 0.1, f" > {name.css}")
    cost = _STEP_COST + (0.3 if place == 1 else 0.9 + 0.1 * min(place, 10) + place // 25)
    return Route(f"/{name.xpath}[{place}]", cost, f" > {name.css}:nth-of-type({place})", "position")


def _place(element: Element) -> tuple[int, int]:
    """Its number among the siblings with its tag, and their count."""
    like = [each for each in element.parent or () if isinstance(each, Element) and each.tag == element.tag]
    return (like.index(element) + 1, len(like)) if like else (1, 1)
