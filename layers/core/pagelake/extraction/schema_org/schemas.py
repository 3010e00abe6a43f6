"""The built-in tables `schema_org_<type>`."""

from collections.abc import Sequence
from typing import Any

from pagelake.schema.schema import Schema

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_NUMBER = {"type": "number"}
_INTEGER = {"type": "integer"}
_URL = {"type": "string", "format": "uri"}
_DATE = {"type": "string", "format": "date"}
_INSTANT = {"type": "string", "format": "date-time"}
_MINUTES = {"type": "number", "x-unit": "minutes"}


def _fields(type: dict[str, Any], names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), type)


_PRICES = _fields(_NUMBER, "price high_price") | _fields(_TEXT, "currency availability")
_RATING = _fields(_NUMBER, "rating best_rating") | _fields(_INTEGER, "rating_count review_count")
_ADDRESS = _fields(_TEXT, "address city region postal_code country")

_PROPERTIES = {
    "product": {
        **_PRICES,
        **_fields(_TEXT, "sku gtin mpn product_id brand category color condition seller"),
        **_RATING,
    },
    "recipe": {
        "author": _TEXT,
        **_fields(_MINUTES, "total_time prep_time cook_time"),
        **_fields(_TEXTS, "ingredients instructions categories cuisines keywords"),
        **_fields(_TEXT, "recipe_yield calories"),
        "date_published": _DATE,
        **_RATING,
    },
    "article": {
        **_fields(_TEXT, "headline author publisher section language body"),
        **_fields(_TEXTS, "authors keywords"),
        **_fields(_DATE, "date_published date_modified"),
        **_fields(_INSTANT, "published_at modified_at"),
        "word_count": _INTEGER,
    },
    "jobposting": {
        **_fields(_TEXT, "title company identifier industry"),
        **_fields(_TEXTS, "employment_types locations"),
        **_ADDRESS,
        "remote": {"type": "boolean"},
        **_fields(_DATE, "date_posted valid_through"),
        **_fields(_NUMBER, "salary_min salary_max"),
        **_fields(_TEXT, "salary_currency salary_unit"),
    },
    "event": {
        **_fields(_DATE, "start_date end_date"),
        **_fields(_TEXT, "start_time end_time"),
        **_fields(_INSTANT, "starts_at ends_at"),
        **_fields(_TEXT, "status attendance organizer venue"),
        **_ADDRESS,
        "performers": _TEXTS,
        **_PRICES,
    },
}

BY_TYPE = {
    name: Schema(
        f"schema_org_{name}",
        {
            "type": "object",
            "properties": {"name": _TEXT, **properties, "description": _TEXT, "url": _URL, "image": _URL},
        },
        builtin=True,
    )
    for name, properties in _PROPERTIES.items()
}
SCHEMAS: Sequence[Schema] = tuple(BY_TYPE.values())
