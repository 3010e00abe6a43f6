"""Converts one value through a one-field schema."""

import json
from functools import cache

from pagelake.schema.schema import Schema


@cache
def _schema(field):
    return Schema(
        "sample", {"type": "object", "required": ["value"], "properties": {"value": json.loads(field)}}
    )


def check_value(value, field, locale=None):
    return _schema(json.dumps(field)).check(
        {"value": value}, locale=locale, base_url="https://shop.example/a/b"
    )


def converted(value, field, locale=None):
    """The value, or None if it is rejected, which always comes with a reason."""
    checked = check_value(value, field, locale)
    assert (checked.record is None) == bool(checked.errors)
    return checked.record and checked.record["value"]
