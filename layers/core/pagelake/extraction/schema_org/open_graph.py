"""What a page's Open Graph tags say, in the fields of the built-in schemas."""

from collections.abc import Iterator
from typing import Any

from pagelake import html
from pagelake.extraction.schema_org import offers
from pagelake.extraction.schema_org.items import Item, distinct
from pagelake.extraction.schema_org.properties import instant
from pagelake.schema.hints import MACHINE, HintedText

PRICE_TAGS = ("product:sale_price:amount", "product:price:amount", "og:price:amount")

_TAGS = html.Selector('meta[property*=":"][content], meta[name*=":"][content]')


class OpenGraph(Item):
    types = frozenset()

    def __init__(self, document: html.Document) -> None:
        self._tags: dict[str, list[str]] = {}
        for tag in _TAGS.all(document):
            name = (tag.attr("property") or tag.attr("name")).strip().lower()
            name = name.replace("og:product:", "product:")
            self._tags.setdefault(name, []).append(tag.attr("content"))

    def values(self, name: str) -> Iterator[Item | str]:
        return (HintedText(value, MACHINE) for value in self._tags.get(name, ()))

    def is_a(self, kind: str) -> bool:
        return (self.text("og:type") or "").lower().removeprefix("og:") in (kind, f"{kind}.item")


def product(tags: OpenGraph) -> dict[str, Any] | None:
    price = tags.text(*PRICE_TAGS)
    if not tags.is_a("product") and (price is None or tags.is_a("product.group")):
        return None
    currency = offers.currency_of(
        tags.text("product:sale_price:currency", "product:price:currency", "og:price:currency"), price
    )
    return _common(tags) | {
        "price": offers.price_text(price, currency),
        "currency": currency,
        "sku": tags.text("product:retailer_item_id", "product:sku"),
        "availability": offers.availability_of(tags.text("product:availability", "og:availability")),
        "condition": offers.condition_of(tags.text("product:condition")),
        "brand": tags.text("product:brand", "og:brand"),
        "category": tags.text("product:category"),
    }


def article(tags: OpenGraph) -> dict[str, Any] | None:
    if not tags.is_a("article"):
        return None
    published, modified = tags.text("article:published_time"), tags.text("article:modified_time")
    # The protocol wants a link to a profile here, and half of all pages give the name.
    authors = distinct([name for name in tags.texts("article:author") if "/" not in name])
    return _common(tags) | {
        "headline": tags.text("og:title"),
        "author": authors and authors[0],
        "authors": authors,
        "publisher": tags.text("og:site_name"),
        "date_published": published,
        "published_at": instant(published),
        "date_modified": modified,
        "modified_at": instant(modified),
        "section": tags.text("article:section"),
        "keywords": distinct(tags.texts("article:tag")),
    }


def _common(tags: OpenGraph) -> dict[str, Any]:
    return {
        "name": tags.text("og:title"),
        "description": tags.text("og:description"),
        "url": next(tags.links("og:url"), None),
        "image": next(tags.links("og:image", "og:image:url"), None),
    }
