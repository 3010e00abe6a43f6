"""From an item to the raw fields of its built-in schema."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from pagelake.extraction.schema_org import offers
from pagelake.extraction.schema_org.items import NOTHING, Item, cleaned, distinct, only
from pagelake.extraction.schema_org.properties import (
    address,
    first_name,
    instant,
    member,
    names,
    rating,
    readable,
    stated,
    terms,
    thing,
)
from pagelake.schema.clock import split_clock
from pagelake.schema.durations import read_seconds

Record = dict[str, Any]
IsThisPage = Callable[[Item], bool]
"""Whether a variant or an offer has the page's very URL, query included."""

_DOUBLED_PARENTHESES = re.compile(r"\((\(.{0,500}\))\)")
_STATUSES = {
    f"event{name.lower()}": name
    for name in ("Scheduled", "Cancelled", "Postponed", "Rescheduled", "MovedOnline")
}
_ATTENDANCE = {f"{name.lower()}eventattendancemode": name for name in ("Offline", "Online", "Mixed")}
_MAX_STEPS = 1000


def product(item: Item, is_this_page: IsThisPage) -> Record:
    variants = _shown(item.items("hasvariant"), is_this_page)
    stated_offers = [offer for each in variants for offer in offers.offers_of(each) if offer is not each]
    shown = _shown(stated_offers or offers.offers_of(item), is_this_page)
    # One variant is the product; of several, only what they share describes it.
    owners = [variants, [item], shown] if len(variants) == 1 else [[item], variants, shown]

    def shared(*properties: str) -> str | None:
        return next(
            filter(None, (only([each.text(*properties) for each in group]) for group in owners)), None
        )

    summary = offers.summary(shown)
    return {
        **thing(item),
        **summary,
        **rating(item),
        "condition": summary["condition"] or offers.condition_of(stated(item, "itemcondition")),
        "sku": shared("sku"),
        "gtin": shared("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn"),
        "mpn": shared("mpn"),
        "product_id": item.text("productid", "productgroupid"),
        "brand": first_name(item, "brand", "manufacturer"),
        "category": item.text("category"),
        "color": shared("color"),
        "seller": only([first_name(offer, "seller") for offer in shown]),
    }


def _shown(choices: list[Item], is_this_page: IsThisPage) -> list[Item]:
    return (list(filter(is_this_page, choices)) or choices) if len(choices) > 1 else choices


def recipe(item: Item, _: IsThisPage) -> Record:
    ingredients = item.lines("recipeingredient") or item.lines("ingredients")
    return {
        **thing(item),
        **rating(item),
        "author": first_name(item, "author"),
        "prep_time": _duration(item, "preptime"),
        "cook_time": _duration(item, "cooktime"),
        "total_time": _duration(item, "totaltime") or _summed_time(item),
        # A widespread plug-in brackets notes that their authors have bracketed already.
        "ingredients": [_DOUBLED_PARENTHESES.sub(r"\1", line) for line in ingredients] or None,
        "instructions": list(_steps(item)) or None,
        "recipe_yield": max(item.texts("recipeyield"), key=len, default=None),
        "categories": terms(item, "recipecategory"),
        "cuisines": terms(item, "recipecuisine"),
        "keywords": terms(item, "keywords"),
        "calories": item.item("nutrition").text("calories"),
        "date_published": item.text("datepublished"),
    }


def _duration(item: Item, name: str) -> str | None:
    """Templates print a zero or empty duration for one that was never entered."""
    text = item.text(name)
    return (
        None
        if text is None or re.fullmatch(r"[PTYMDHS0.]*", text) or readable(read_seconds, text) == 0
        else text
    )


def _summed_time(item: Item) -> str | None:
    parts = [readable(read_seconds, item.text(name)) for name in ("preptime", "cooktime")]
    total = sum(part for part in parts if part)
    return f"PT{float(total)}S" if total and None not in parts else None


def _steps(item: Item) -> Iterator[str]:
    pending = list(item.values("recipeinstructions"))[::-1]
    if not any(isinstance(step, Item) for step in pending):
        yield from item.lines("recipeinstructions")
        return
    for _ in range(_MAX_STEPS):  # references can make a section hold itself
        if not pending:
            break
        step = pending.pop()
        if (
            isinstance(step, Item)
            and not step.text("text")
            and (parts := list(step.values("itemlistelement")))
        ):
            pending += reversed(parts)
        elif text := step.text("text", "description", "name") if isinstance(step, Item) else cleaned(step):
            yield text


def article(item: Item, _: IsThisPage) -> Record:
    published, modified = item.text("datepublished"), item.text("datemodified")
    return {
        **thing(item),
        "headline": item.text("headline", "name"),
        "author": first_name(item, "author", "creator"),
        "authors": names(item, "author") or names(item, "creator"),
        "publisher": first_name(item, "publisher"),
        "date_published": published,
        "published_at": instant(published),
        "date_modified": modified,
        "modified_at": instant(modified),
        "section": item.text("articlesection"),
        "keywords": terms(item, "keywords"),
        "language": item.text("inlanguage"),
        "word_count": item.text("wordcount"),
        "body": item.text("articlebody"),
    }


def job_posting(item: Item, _: IsThisPage) -> Record:
    location_type = item.text("joblocationtype")
    kinds = [re.sub(r"[\s-]+", "_", kind).upper() for kind in terms(item, "employmenttype") or ()]
    identifier = item.item("identifier")
    return {
        **thing(item),
        **address(item.item("joblocation")),
        **_salary(item),
        "title": item.text("title", "name"),
        "company": first_name(item, "hiringorganization"),
        "locations": distinct(
            [address(place)["address"] or place.name for place in item.items("joblocation")]
            or item.texts("joblocation")
        ),
        "remote": True if location_type and "telecommute" in location_type.lower() else None,
        "employment_types": distinct(kinds),
        "date_posted": item.text("dateposted"),
        "valid_through": item.text("validthrough"),
        "industry": item.text("industry"),
        "identifier": item.text("identifier") if identifier is NOTHING else identifier.text("value"),
    }


def _salary(item: Item) -> Record:
    salary = item.item("basesalary")
    amount = salary if salary.item("value") is NOTHING else salary.item("value")
    exact = item.text("basesalary") if salary is NOTHING else amount.text("value")
    currency = offers.currency_of(salary.text("currency") or item.text("salarycurrency"), exact)
    unit = amount.text("unittext") or salary.text("unittext")
    return {
        "salary_min": offers.price_text(amount.text("minvalue") or exact, currency),
        "salary_max": offers.price_text(amount.text("maxvalue") or exact, currency),
        "salary_currency": currency,
        "salary_unit": unit and unit.upper(),
    }


def event(item: Item, _: IsThisPage) -> Record:
    places = [place for place in item.items("location") if "virtuallocation" not in place.types]
    place = next(iter(places), NOTHING)
    summary = offers.summary(offers.offers_of(item), may_be_free=True)
    del summary["condition"]
    start, end = item.text("startdate"), item.text("enddate")
    return {
        **thing(item),
        **summary,
        **address(place),
        "start_date": start,
        "start_time": _local_time(start),
        "starts_at": instant(start),
        "end_date": end,
        "end_time": _local_time(end),
        "ends_at": instant(end),
        "venue": place.name if item.items("location") else item.text("location"),
        "status": member(stated(item, "eventstatus"), _STATUSES),
        "attendance": member(stated(item, "eventattendancemode"), _ATTENDANCE),
        "organizer": first_name(item, "organizer"),
        "performers": names(item, "performer", "performers"),
    }


def _local_time(text: str | None) -> str | None:
    clock = readable(lambda found, _: split_clock(found.lower())[0], text)
    return clock.strftime("%H:%M") if clock else None
