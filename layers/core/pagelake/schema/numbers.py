"""Reads the one number that a text states, or says why there is none to be sure of."""

import math
import re
from decimal import Decimal

from pagelake.schema import locales
from pagelake.schema.digits import ARABIC_DECIMAL, simplified
from pagelake.schema.hints import Hints
from pagelake.schema.plain import INT64, ConversionError
from pagelake.schema.surroundings import has_money, is_negative

_PARTS = re.compile(rf"(\D*?)((?:(?<![\w.,])[.,])?\d+(?:[., '{ARABIC_DECIMAL}]\d+)*)(\D*)")
# Cents set in an element of their own: "$19 .99".
_SPACED_CENTS = re.compile(r"(?<=\d)(?: [.,] ?|\. )(?=\d\d(?!\d))")
_EXPONENT = re.compile(r"[+-]?\d+(?:\.\d+)?[eE][+-]?\d{1,3}")
_DIGITS = re.compile(
    r"(?P<whole>\d*|[1-9]\d{0,2}(?P<group>[., '])\d{3}(?:(?P=group)\d{3})*"
    r"|[1-9]\d?(?P<lakh>[, ])(?:\d\d(?P=lakh))+\d{3})"
    rf"(?:(?P<point>[.,{ARABIC_DECIMAL}])(?P<fraction>\d+))?"
)
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# Nobody who writes these signs first also writes three decimals after a comma.
_COMMA_GROUPS = re.compile(r"(?<![Rr])[$£¥₹₩₱₦฿] ?-?$|\bRs\.? ?$")
_MEASURE = re.compile(r" ?(?:[kmc]?[glm]|t|€|eur)\b", re.IGNORECASE)


def read_number(text: str, hints: Hints) -> float:
    digits = read_digits(text, hints)
    number = float(digits)
    if not math.isfinite(number) or (
        len(digits) > 15 and digits.lstrip("-").isdigit() and number != int(digits)
    ):
        raise ConversionError("has more digits than a number column holds")
    return number


def read_integer(text: str, hints: Hints) -> int:
    number = Decimal(read_digits(text, hints, whole=True))
    integer = int(number)
    if integer != number:
        raise ConversionError("is not a whole number")
    if integer not in INT64:
        raise ConversionError("is outside the range of a 64-bit integer")
    return integer


def read_digits(text: str, hints: Hints, whole: bool = False) -> str:
    """The number as Python spells it."""
    if hints.glued and hints.glued in text:
        raise ConversionError(
            "runs on into another element's digits, which may be cents or a footnote; "
            "read the element's own text, or join the parts with XPath's concat()"
        )
    text = simplified(text)
    parts = _PARTS.fullmatch(text)
    if parts is None and has_money(text):
        parts = _PARTS.fullmatch(_SPACED_CENTS.sub(lambda mark: mark[0].strip(), text))
    if parts is None:
        if _EXPONENT.fullmatch(text):
            return text
        several = re.search(r"\d", text)
        raise ConversionError(
            "holds more than one number; pick one with a regex" if several else "is not a number"
        )
    before, digits, after = parts.groups()
    sign = "-" if (before or after) and is_negative(before, after, hints.locale) else ""
    if _EITHER_WAY.fullmatch(digits):
        point = "" if _separates_thousands(before, digits, after, hints, whole) else "."
        return f"{sign}{digits[:-4]}{point}{digits[-3:]}"
    return sign + _ungrouped(digits)


def _ungrouped(digits: str) -> str:
    parts = _DIGITS.fullmatch(digits)
    if parts is None or (parts["point"] and parts["point"] in (parts["group"], parts["lakh"])):
        raise ConversionError("is not grouped as one number is")
    whole, group, lakh, _, fraction = parts.groups()
    whole = whole.replace(group or lakh or " ", "") or "0"
    return f"{whole}.{fraction}" if fraction else whole


def _separates_thousands(before: str, digits: str, after: str, hints: Hints, whole: bool) -> bool:
    """Settles `1.299` and `1,299`."""
    mark = digits[-4]
    if after.startswith((",-", ".-")) and after[0] != mark:  # the dash stands for the cents
        return True
    if hints.machine and before in ("", "-", "+") and not after and (mark == "." or not hints.locale):
        return mark == ","
    if hints.locale:
        decimal, group = locales.separators(hints.locale)
        if mark == decimal and hints.machine and mark == ",":
            raise ConversionError(f"has a thousands separator as data, but a decimal comma in {hints.locale}")
        if mark in (decimal, group):
            return mark == group
    elif mark == "," and (
        _COMMA_GROUPS.search(before)
        or after.lstrip()[:1] in ("円", "원")
        or (whole and not _MEASURE.match(after))
    ):
        return True
    advice = f'{hints.locale} uses "{mark}" for neither' if hints.locale else "give a locale"
    raise ConversionError(f"could be {digits.replace(mark, '')} or {digits.replace(mark, '.')}; {advice}")
