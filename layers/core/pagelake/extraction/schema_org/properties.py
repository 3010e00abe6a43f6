"""Properties that several types share."""

import re
from collections.abc import Callable
from typing import Any

from pagelake.extraction.schema_org.items import NOTHING, Item, cleaned, distinct, term
from pagelake.schema import dates
from pagelake.schema.hints import NO_HINTS, Hints
from pagelake.schema.plain import ConversionError
from pagelake.schema.scalars import MAX_CONVERTED_LENGTH

_read_instant = dates.timestamp_reader(None)


def readable[T](read: Callable[[str, Hints], T], text: str | None) -> T | None:
    """The text's value if it has a certain one without a locale."""
    if text is None or len(text) > MAX_CONVERTED_LENGTH:
        return None
    try:
        return read(text, getattr(text, "hints", NO_HINTS))
    except ConversionError:
        return None


def instant(text: str | None) -> str | None:
    """A day, or a time with no zone, is no instant; the field beside this one still has the day."""
    return readable(_read_instant, text)


def member(text: str | None, members: dict[str, str]) -> str | None:
    """The enumeration's member, however it was spelled."""
    return members.get(re.sub(r"[\W_]", "", term(text))) if text else None


def stated(item: Item, name: str) -> str | None:
    """A member of an enumeration may be text, or a reference to the member."""
    return item.text(name) or next(item.links(name), None)


def thing(item: Item) -> dict[str, Any]:
    return {
        "name": item.name or item.text("headline", "title"),
        "description": item.text("description"),
        "url": next(item.links("url"), None),
        "image": next(item.links("image", "thumbnailurl", "photo"), None),
    }


def rating(item: Item) -> dict[str, Any]:
    summary = item.item("aggregaterating")
    if summary is NOTHING and item.parent and "aggregaterating" in item.parent.types:
        summary = item.parent
    value, ratings, reviews = (summary.text(name) for name in ("ratingvalue", "ratingcount", "reviewcount"))
    return {
        # Templates print a rating of zero for what nobody has rated.
        "rating": None if value and not value.strip("0.,") else value,
        "best_rating": summary.text("bestrating"),
        "rating_count": ratings,
        "review_count": reviews,
    }


def names(item: Item, *properties: str) -> list[str] | None:
    """The names of people or organisations. A bare link names nobody."""
    found = [
        cleaned(value)
        if isinstance(value, str)
        else value.name or " ".join(value.texts("givenname", "familyname"))
        for name in properties
        for value in item.values(name)
    ]
    return distinct([name for name in found if name and not name.startswith(("http://", "https://", "/"))])


def first_name(item: Item, *properties: str) -> str | None:
    return next(iter(names(item, *properties) or ()), None)


def terms(item: Item, name: str) -> list[str] | None:
    """Keywords and categories come as a list, or as one text with commas."""
    texts = item.texts(name)
    return distinct([part.strip() or None for part in texts[0].split(",")] if len(texts) == 1 else texts)


def address(place: Item) -> dict[str, Any]:
    postal = place if place.item("address") is NOTHING else place.item("address")
    parts = {
        "city": postal.text("addresslocality"),
        "region": postal.text("addressregion"),
        "postal_code": postal.text("postalcode"),
        "country": postal.text("addresscountry"),
    }
    whole = ", ".join(filter(None, [postal.text("streetaddress"), *parts.values()]))
    return {"address": whole or place.text("address"), **parts}
