"""Validation errors in the words of someone who writes YAML."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from pydantic_core import ErrorDetails

_MOST_CHOICES = 20
_EXPECTED = {
    "string_type": "text",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "a mapping of keys to values",
    "model_type": "a mapping of keys to values",
    "model_attributes_type": "a mapping of keys to values",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number such as 0.5",
}


@dataclass(frozen=True, slots=True)
class UnknownKey:
    """Takes the place of an unknown key's value, to carry the valid keys into its error."""

    valid: tuple[str, ...]


def nearest(name: str, valid: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    by_spelling = {each.lower(): each for each in valid}
    close = get_close_matches(name.lower()[:100], by_spelling, n=1, cutoff=cutoff)
    return by_spelling[close[0]] if close else None


def unknown(what: str, name: object, valid: Iterable[str]) -> str:
    """A message that names the nearest valid choice, or else lists them."""
    choices = list(valid)
    start = f"unknown {what} {shown(name)}"
    if close := nearest(str(name), choices, 0.6 if len(choices) <= _MOST_CHOICES else 0):
        return f'{start}; did you mean "{close}"?'
    return f"{start}; expected one of {', '.join(choices)}" if choices else f"{start}; there are none"


def shown(value: object) -> str:
    if isinstance(value, dict | list | tuple):
        return "a mapping" if isinstance(value, dict) else "a list"
    if value is None:
        return "empty"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 80 else f"{text[:79]}…"


def describe(detail: ErrorDetails) -> str:
    kind, value = detail["type"], detail["input"]
    if isinstance(value, UnknownKey):
        return unknown("key", detail["loc"][-1], value.valid)
    if kind == "missing":
        return f"missing key {shown(detail['loc'][-1])}"
    if kind == "too_short" and not value:
        return "must not be empty"
    if kind == "union_tag_invalid":
        context = detail["ctx"]
        tags = context["expected_tags"].replace("'", "").split(", ")
        return unknown(context["discriminator"].strip("'"), context["tag"], tags)
    if kind in _EXPECTED:
        return f"must be {_EXPECTED[kind]}, not {shown(value)}{_advice(kind, value)}"
    if detail["msg"].startswith("Input should"):
        return f"must{detail['msg'].removeprefix('Input should')}, not {shown(value)}"
    return detail["msg"]


def _advice(kind: str, value: object) -> str:
    if kind == "string_type" and value is not None:
        return "; if it is meant as text, put it in quotes"
    if _EXPECTED[kind] == "a list" and isinstance(value, dict):
        return '; start each item with "- "'
    if _EXPECTED[kind].startswith("a mapping") and isinstance(value, str) and ":" in value:
        return "; a key's colon needs a space after it"
    return ""
