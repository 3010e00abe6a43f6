"""Reads dates and times. A missing day, century or zone is never filled in."""

import calendar
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from pagelake.schema import locales
from pagelake.schema.clock import split_clock
from pagelake.schema.digits import simplified
from pagelake.schema.hints import Hints
from pagelake.schema.months import find_month
from pagelake.schema.plain import ConversionError

_ISO = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?!\d)|((?:19|20)\d\d)(\d\d)(\d\d)$")
_NUMERIC = re.compile(r"\D*(\d{1,4})(?P<mark>[./-]) ?(\d\d?)(?P=mark) ?(\d{1,4})\D*")
_EAST_ASIAN = re.compile(r"\D*(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]\D*")
_NOT_ONE_DAY = re.compile(r"\b(?:before|after|circa|about|around|week of|bce?|a\.?h)\b|[<>~?]")
_FILLER = re.compile(
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|st|nd|rd|th|t|at|on|of|the|de|um|à|le"
    r"|published|posted|updated|modified|created|last|date|starts?|ends?|[年月日년월일]"
)
# Outside these, a four-digit year most likely belongs to the Persian, Islamic or Buddhist calendar.
_YEARS = range(1500, 2400)
_EPOCH_UNITS = {"unix": timedelta(seconds=1), "unix_ms": timedelta(milliseconds=1)}


def read_date(text: str, hints: Hints) -> str:
    """The day as written, whatever its time and zone."""
    return _read(text, hints)[0].isoformat()


def read_time(text: str, hints: Hints) -> str:
    clock, rest = split_clock(simplified(text).lower())
    if clock is None or re.search(r"\d", rest):
        raise ConversionError("is not one time of day")
    _check_words(rest, hints.locale)
    return clock.isoformat("milliseconds" if clock.microsecond else "seconds")


def timestamp_reader(zone_name: str | None) -> Callable[[str, Hints], str]:
    """Reads an instant, as UTC. The zone serves texts that state none; an unknown one raises ValueError."""
    zone = _named_zone(zone_name) if zone_name else None

    def read(text: str, hints: Hints) -> str:
        day, clock, rest = _read(text, hints)
        if clock is None and zone is None:
            raise ConversionError("has no time of day; use format: date, or set x-timezone for its midnight")
        _check_words(rest, hints.locale)
        moment = datetime.combine(day, clock or time())
        try:
            moment = (moment if moment.tzinfo else _placed(moment, zone)).astimezone(UTC)
        except OverflowError:
            raise ConversionError("is outside the years 1 to 9999") from None
        return (
            moment.isoformat(timespec="milliseconds" if moment.microsecond >= 1000 else "seconds")[:-6] + "Z"
        )

    return read


def _named_zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise ValueError(
            f'unknown time zone "{name}"; expected a name such as Europe/Berlin or UTC'
        ) from None


def _placed(moment: datetime, zone: tzinfo | None) -> datetime:
    if zone is None:
        raise ConversionError("has no time zone; set x-timezone on the field")
    moment = moment.replace(tzinfo=zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ConversionError(f"happens twice or never in {zone}, as the clocks change")
    return moment


def _check_words(rest: str, locale: str | None) -> None:
    """An unknown word beside a time may be its zone, or mean "afternoon"."""
    for word in locales.words_of(rest):
        if not _FILLER.fullmatch(word) and not (locale and word in locales.date_fillers(locale)):
            raise ConversionError(f'has "{word}", which may change the time; remove it with a transform')


def _read(text: str, hints: Hints) -> tuple[date, time | None, str]:
    """The day, the time if there is one, and the words that are part of neither."""
    text = simplified(text).lower()
    if hints.format:
        if moment := _formatted(text, hints.format, hints.locale):
            has_clock = hints.format in _EPOCH_UNITS or re.search("%[HIXc]", hints.format)
            return moment.date(), moment.timetz() if has_clock else None, ""
        if not _ISO.match(text):
            raise ConversionError(f'does not match the format "{hints.format}"')
    iso = _ISO.match(text)
    clock, text = split_clock(text)
    if _NOT_ONE_DAY.search(text):
        raise ConversionError("is not one certain day")
    if iso and not re.search(r"\d", rest := text[iso.end() :]):
        year, month, day = (int(part) for part in iso.groups() if part)
    else:
        (year, month, day), rest = _written_day(text, hints.locale)
    try:
        return date(year, month, day), clock, rest
    except ValueError:
        raise ConversionError("is not a day of the calendar") from None


def check_pattern(pattern: str | None) -> None:
    """strptime would fill in 1900."""
    if pattern is not None and pattern not in _EPOCH_UNITS and not re.search("%[YyGcx]", pattern):
        raise ConversionError(f'gets no year from the format "{pattern}"; write a pattern such as %d/%m/%Y')


def _formatted(text: str, pattern: str, locale: str | None) -> datetime | None:
    check_pattern(pattern)
    if re.search("%[Bb]", pattern) and (found := find_month(text, locale)):
        name = (calendar.month_name if "%B" in pattern else calendar.month_abbr)[found[0]]
        text = text[: found[1].start()] + name + text[found[1].end() :]
    try:
        if pattern in _EPOCH_UNITS:
            return datetime(1970, 1, 1, tzinfo=UTC) + float(text) * _EPOCH_UNITS[pattern]
        return datetime.strptime(text.upper(), pattern)  # noqa: DTZ007 (the caller places a time with no zone)
    except ValueError, OverflowError, re.error:
        return None


def _written_day(text: str, locale: str | None) -> tuple[tuple[int, int, int], str]:
    if match := _EAST_ASIAN.fullmatch(text):
        return (_year(match[1]), int(match[2]), int(match[3])), text
    if match := _NUMERIC.fullmatch(text):
        return _numeric_day(match[1], match[3], match[4], locale), text
    if found := find_month(text, locale):
        rest = f"{text[: found[1].start()]} {text[found[1].end() :]}"
        numbers = sorted(re.findall(r"\d+", rest), key=len)
        if len(numbers) == 2 and len(numbers[0]) <= 2:
            return (_year(numbers[1], range(1000, _YEARS.stop)), found[0], int(numbers[0])), rest
        raise ConversionError("is not one day with its month and year")
    raise ConversionError(
        "is not a date that can be read" + ("" if locale else " without a locale or format")
    )


def _numeric_day(first: str, second: str, third: str, locale: str | None) -> tuple[int, int, int]:
    if len(first) == 4:
        swapped = locale is not None and locales.date_order(locale) == "ydm"
        return (_year(first), int(third), int(second)) if swapped else (_year(first), int(second), int(third))
    year, one, other = _year(third), int(first), int(second)
    if one > 12 or other > 12 or one == other:
        return year, min(one, other), max(one, other)
    # Plain "en" does not say whether the day or the month comes first.
    order = locales.date_order(locale) if locale and locale.lower() != "en" else None
    if order not in ("dmy", "mdy"):
        raise ConversionError(
            "could have its day or its month first; give a format, or a locale such as en-GB"
        )
    return (year, other, one) if order == "dmy" else (year, one, other)


def _year(digits: str, plausible: range = _YEARS) -> int:
    if len(digits) != 4:
        raise ConversionError("has no four-digit year; give a format such as %d/%m/%y")
    if int(digits) not in plausible:
        raise ConversionError("may be of another calendar; give a format if it is Gregorian")
    return int(digits)
