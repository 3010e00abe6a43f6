"""Finds the time of day in a text, and its offset from UTC."""

import re
from datetime import time, timedelta, timezone

from pagelake.schema.plain import ConversionError

# CST, BST and IST are missing because each names several zones.
_ZONES = {
    "z": 0,
    "utc": 0,
    "ut": 0,
    "gmt": 0,
    "cet": 1,
    "mez": 1,
    "cest": 2,
    "mesz": 2,
    "eet": 2,
    "eest": 3,
    "est": -5,
    "edt": -4,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "msk": 3,
    "jst": 9,
    "kst": 9,
    "hkt": 8,
    "sgt": 8,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
}
_CLOCK = re.compile(
    rf"""(?:(?<=\d)t|(?<![\d:]))(?P<hour>\d\d?)
    (?: [:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?![\d:])
      | (?=[ ]?[ap]\.?[ ]?m\b) )
    (?:[ ]?(?P<half>[ap]\.?[ ]?m\b\.?)|[ ]?(?:uhr|h)\b)?
    (?:[ ]?\(?(?P<zone>{"|".join(_ZONES)})(?![a-z])\)?)?
    (?:[ ]?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?![\d:])(?:[ ]\([a-z ]+\)|\[[\w/]+\])?)?""",
    re.VERBOSE,
)


def split_clock(text: str) -> tuple[time | None, str]:
    """The time of day in lower-case text, and the text without it."""
    match = _CLOCK.search(text)
    if match is None:
        return None, text
    hour = int(match["hour"])
    if match["half"]:
        if not 1 <= hour <= 12:
            raise ConversionError("is not a time of day")
        hour = hour % 12 + (12 if match["half"][0] == "p" else 0)
    milliseconds = int((match["fraction"] or "").ljust(3, "0")[:3])
    zone = _zone(match)
    try:
        clock = time(hour, int(match["minute"] or 0), int(match["second"] or 0), milliseconds * 1000, zone)
    except ValueError:
        raise ConversionError("is not a time of day") from None
    return clock, f"{text[: match.start()]} {text[match.end() :]}"


def _zone(match: re.Match[str]) -> timezone | None:
    if not match["sign"]:
        return timezone(timedelta(hours=_ZONES[match["zone"]])) if match["zone"] else None
    # "10:00-12:00" reads as a time with an offset only where a machine wrote it.
    if match["sign"] == "-" and not (match["zone"] or match["second"] or match[0].startswith("t")):
        raise ConversionError("is a range of times")
    offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
    if offset > timedelta(hours=14) or int(match["minutes"] or 0) > 59 or _ZONES.get(match["zone"]):
        raise ConversionError("has an offset that no time zone has")
    return timezone(-offset if match["sign"] == "-" else offset)
