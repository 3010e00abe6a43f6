"""Reads the context, whose keys are often a list's column names as someone typed them."""

import re
from collections.abc import Mapping
from typing import Any


def context_value(context: Mapping[str, Any], key: str) -> Any:
    """`a.b` is a key if there is one, and else a path. None if there is no such value."""
    if key in context:
        return context[key]
    known = with_plain_keys(context)
    if (plain := _plain(key)) in known:
        return known[plain]
    first, _, rest = key.partition(".")
    inner = context_value(context, first) if rest else None
    return context_value(inner, rest) if isinstance(inner, Mapping) else None


def with_plain_keys(context: Mapping[str, Any]) -> dict[str, Any]:
    """The context, in which `Shop Name` is also `shop_name`."""
    return {**{_plain(key): value for key, value in reversed(list(context.items()))}, **context}


def _plain(key: str) -> str:
    return re.sub(r"[\s_-]+", "_", key.strip()).casefold()
