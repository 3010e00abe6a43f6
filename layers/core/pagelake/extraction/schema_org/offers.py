"""What an item costs and whether it can be had, out of however many offers it states."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pagelake.extraction.schema_org.items import Item, only, term
from pagelake.extraction.schema_org.properties import member, readable, stated
from pagelake.schema.currencies import read_currency
from pagelake.schema.hints import HintedText
from pagelake.schema.numbers import read_number

# From the most available to the least.
_AVAILABILITIES = (
    *("InStock", "LimitedAvailability", "OnlineOnly", "InStoreOnly", "MadeToOrder", "PreSale", "PreOrder"),
    *("BackOrder", "Reserved", "OutOfStock", "Discontinued"),
)
_GONE = ("Reserved", "OutOfStock", "Discontinued")
_AVAILABILITY_NAMES = {name.lower(): name for name in _AVAILABILITIES} | {
    **dict.fromkeys(("soldout", "oos", "unavailable", "notavailable"), "OutOfStock"),
    "available": "InStock",
    "availablefororder": "BackOrder",
}
_CONDITIONS = {
    f"{name.lower()}{suffix}": name
    for name in ("New", "Used", "Refurbished", "Damaged")
    for suffix in ("", "condition")
}
_OTHER_PRICES = frozenset(
    {"listprice", "strikethroughprice", "msrp", "srp", "invoiceprice", "minimumadvertisedprice"}
)
_WITHOUT_CENTS = frozenset({"CLP", "COP", "HUF", "IDR", "IRR", "ISK", "JPY", "KRW", "PYG", "VND"})
_OLD_CODES = {"RUR": "RUB"}


class _Offer(NamedTuple):
    price: str | None
    high_price: str | None
    currency: str | None
    availability: str | None
    condition: str | None


def offers_of(item: Item) -> list[Item]:
    """Each aggregate is followed by the offers inside it."""
    found = [each for offer in item.items("offers", "offer") for each in (offer, *offer.items("offers"))]
    if item.role == "itemoffered" and item.parent:
        found.append(item.parent)
    return found or [item]  # without the Offer around them, prices land on the item itself


def summary(offers: list[Item], may_be_free: bool = False) -> dict[str, Any]:
    """The lowest price at which the item can be had, in the currency and condition of its first offer."""
    read = [_read(offer) for offer in offers]
    states = [offer.availability for offer in read if offer.availability]
    priced = [offer for offer in read if offer.price is not None]
    priced = [offer for offer in priced if offer.availability not in _GONE] or priced
    if not may_be_free:  # beside real prices, a zero is a template's blank
        priced = [offer for offer in priced if readable(read_number, offer.price) != 0] or priced
    first = next(iter(priced or read), _Offer(None, None, None, None, None))
    alike = [
        each
        for each in priced
        if each.currency in (first.currency, None) and each.condition == first.condition
    ]
    prices = _ascending([offer.price for offer in alike])
    highs = _ascending([offer.high_price or offer.price for offer in alike])
    price = prices[0] if prices else None
    return {
        "price": price,
        "high_price": highs[-1]
        if highs and readable(read_number, highs[-1]) != readable(read_number, price)
        else None,
        "currency": first.currency or only([offer.currency for offer in read]),
        "availability": min(states, key=_AVAILABILITIES.index, default=None),
        "condition": first.condition,
    }


def availability_of(text: str | None) -> str | None:
    return member(text, _AVAILABILITY_NAMES)


def condition_of(text: str | None) -> str | None:
    return member(text, _CONDITIONS)


def currency_of(text: str | None, price: str | None) -> str | None:
    return _OLD_CODES.get(text or "") or readable(read_currency, text) or readable(read_currency, price)


def price_text(text: str | None, currency: str | None) -> str | None:
    """`24.990` in money that has no cents was written for people, so it loses the machine hint."""
    return (
        str(text) if text and currency in _WITHOUT_CENTS and re.fullmatch(r"\d{1,3}\.\d{3}", text) else text
    )


def _ascending(prices: list[str | None]) -> list[str | None]:
    """Sorted by amount. If one cannot be read the order is unknown, and it alone is left, to be reported."""
    amounts = {price: readable(read_number, price) for price in prices}
    unread = [price for price, amount in amounts.items() if amount is None]
    return unread[:1] or sorted(amounts, key=lambda price: amounts[price] or 0)


def _read(offer: Item) -> _Offer:
    source = next((each for each in (offer, *_specifications(offer)) if _price(each)), offer)
    price = _price(source)
    currency = currency_of(source.text("pricecurrency", "currency") or offer.text("pricecurrency"), price)
    return _Offer(
        price_text(price, currency),
        price_text(source.text("highprice", "maxprice"), currency),
        currency,
        availability_of(stated(offer, "availability")),
        condition_of(stated(offer, "itemcondition")),
    )


def _price(offer: Item) -> str | None:
    """Several amounts marked as one offer's price are all given, so that they are reported."""
    texts = offer.texts("price") or offer.texts("lowprice", "minprice")
    texts = [text for text in texts if isinstance(text, HintedText)] or texts
    amounts = {readable(read_number, text) for text in texts} - {None}
    return " / ".join(texts) if len(amounts) > 1 else next(iter(texts), None)


def _specifications(offer: Item) -> Iterator[Item]:
    """Those that may state what anyone pays for the item: a price by the kilo or a member's is not that."""
    for each in offer.items("pricespecification"):
        measure = each.item("referencequantity").text("unitcode", "unittext")
        if (
            term(stated(each, "pricetype") or "") not in _OTHER_PRICES
            and not each.types & {"deliverychargespecification", "paymentchargespecification"}
            and not each.has("validformembertier", "pricecomponenttype")
            and measure in (None, "C62", "EA", "H87")  # UN/CEFACT's codes for one piece
        ):
            yield each
