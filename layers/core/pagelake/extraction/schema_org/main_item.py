"""Tells the item that a page is about from those it lists or recommends."""

import re

from pagelake import html
from pagelake.extraction.schema_org.items import Item
from pagelake.extraction.schema_org.open_graph import PRICE_TAGS
from pagelake.extraction.schema_org.subject import (
    Evidence,
    Subject,
    holds_heading,
    likeness,
    links_of,
    name_of,
)

_OWN_ROLES = frozenset(
    {"", "mainentity", "mainentityofpage", "about", "itemreviewed", "itemoffered", "object"}
    | {"haspart", "blogpost", "articlebody", "product", "recipe"}
)
_SAME_NAME = 0.95
_LISTS = frozenset({"itemlist", "offercatalog", "collectionpage", "searchresultspage"})
_ASIDE = re.compile(r"related|recommend|up-?sell|cross-?sell|similar|also-|recently|suggest", re.IGNORECASE)


class NoMainItemError(Exception):
    """There are items of the type, but the page is not about one of them."""


def main_items(items: list[Item], subject: Subject, substance: tuple[str, ...]) -> list[Item]:
    """Every statement of the main item, the best first. `substance` names what a mere mention lacks."""
    judged = {item: subject.evidence(item) for item in items if item.role != "hasvariant"}
    judged = {item: evidence for item, evidence in judged.items() if _may_be_main(item, evidence, subject)}
    if not judged:
        raise NoMainItemError("only related or listed ones")
    best, *rivals = _leaders(judged, substance)
    if any(not _is_same(best, rival) or _conflict(best, rival, "startdate") for rival in rivals):
        raise NoMainItemError("several, and none is the main one")
    twins = [item for item in judged if item is not best and _is_twin(best, item, judged[item])]
    return sorted([best, *twins], key=lambda item: (not item.has(*substance), item.element is not None))


def _leaders(judged: dict[Item, Evidence], substance: tuple[str, ...]) -> list[Item]:
    """The items with the best claim. With no evidence for any, a closer name is no claim."""
    best = max(judged.values())
    if best.named:
        return [item for item, evidence in judged.items() if evidence == best]
    items = [item for item in judged if judged[item].own_url] or list(judged)
    items = [item for item in items if item.has(*substance)] or items
    items = [item for item in items if judged[item].exact_url] or items
    items = [item for item in items if not links_of(item, "url")] or items
    # Elements mark up every tile on a page, while JSON-LD is written for the page as a whole.
    return [item for item in items if item.element is None] or items


def _may_be_main(item: Item, evidence: Evidence, subject: Subject) -> bool:
    if holds_heading(item):
        return True
    elsewhere = not evidence.own_url and bool(links_of(item, "url"))
    if _is_listed(item):
        return (evidence.own_url and evidence.named) or (evidence.likeness > _SAME_NAME and not elsewhere)
    is_tile = item.element is not None and not evidence.own_url and subject.tags.has(*PRICE_TAGS)
    return evidence.related or not (elsewhere or is_tile)


def _is_listed(item: Item) -> bool:
    if item.role not in _OWN_ROLES:
        return True
    ancestor = item.parent
    while ancestor is not None:
        if ancestor.role not in _OWN_ROLES or ancestor.types & (_LISTS | item.types):
            return True
        ancestor = ancestor.parent
    if item.element is None:
        return False
    return any(
        each.tag in ("aside", "nav") or _ASIDE.search(f"{each.attr('class')} {each.attr('id')}")
        for each in (item.element, *item.element.ancestors)
        if isinstance(each, html.Element) and each.tag not in ("body", "html")
    )


def _is_twin(best: Item, item: Item, evidence: Evidence) -> bool:
    """Themes, plug-ins and review widgets each state the page's item again, in their own words."""
    if _conflict(best, item, "sku") or _conflict(best, item, "startdate"):
        return False
    if _is_same(best, item):
        return True
    across = evidence.named and any(
        one.element is None and holds_heading(other) for one, other in ((best, item), (item, best))
    )
    claims_page = evidence.own_url or evidence.likeness > _SAME_NAME or across
    return claims_page and (
        not name_of(item) or not name_of(best) or likeness(name_of(best), name_of(item)) > 0.5
    )


def _is_same(one: Item, other: Item) -> bool:
    if name_of(one) and name_of(one) == name_of(other):
        return True
    return one.text("sku") is not None and one.text("sku") == other.text("sku")


def _conflict(one: Item, other: Item, name: str) -> bool:
    """Within one syntax a difference is meant; across two it is often only spelling."""
    first, second = one.text(name), other.text(name)
    return (
        (one.element is None) == (other.element is None) and None not in (first, second) and first != second
    )
