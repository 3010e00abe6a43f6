"""Values that JSON and Parquet can always hold."""

import math
from collections.abc import Mapping
from datetime import date
from typing import Any

MAX_VALUE_DEPTH = 100
INT64 = range(-(2**63), 2**63)


class ConversionError(ValueError):
    """The value has no certain reading. The message completes a sentence that starts with the value."""


def plain_text(text: str) -> str:
    """The text without hints, and with U+FFFD for half a surrogate pair, as a browser shows it."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return str(text)


def plain(value: Any, depth: int = 0) -> Any:
    """A copy in JSON's own types. Numbers that JSON readers cannot hold keep their spelling, as text."""
    if isinstance(value, str):
        return plain_text(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**63 else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if depth > MAX_VALUE_DEPTH:
        raise ConversionError(f"is nested more than {MAX_VALUE_DEPTH} deep")
    if isinstance(value, dict | Mapping):
        # Nearly every key and value is ASCII text already, and calls for them add up over a listing.
        return {
            key if type(key) is str and key.isascii() else plain_text(str(key)): (
                item if type(item) is str and item.isascii() else plain(item, depth + 1)
            )
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    return value.isoformat() if isinstance(value, date) else plain_text(str(value))


def shown(value: Any) -> str:
    """The value as a message quotes it."""
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list | tuple):
        return f"a list of {len(value)}"
    if isinstance(value, bool):
        return str(value).lower()
    text = plain_text(str(value)[:81])
    text = text if len(text) <= 80 else f"{text[:79]}…"
    return f'"{text}"' if isinstance(value, str) else text
