"""Picks the converter for a single value. Each gives the value, None for a blank, or ConversionError."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pagelake import urls
from pagelake.config.wording import nearest
from pagelake.schema.hints import MACHINE, NO_HINTS, Hints
from pagelake.schema.locales import load_locale
from pagelake.schema.plain import ConversionError, plain, plain_text
from pagelake.schema.shapes import Shape

MAX_CONVERTED_LENGTH = 200
"""No number, date or duration is longer, and the bound keeps every pattern quick."""


@dataclass(slots=True)
class Reading:
    """What is known while one record is converted."""

    context: Mapping[str, Any]
    base_url: str
    locale: str | None
    faults: list[tuple[str, str]]
    page_url: str = ""


Converter = Callable[[Any, Reading], Any]
_Parser = Callable[[str, Hints], Any]

_BOOLEANS = {
    **dict.fromkeys("true yes y on 1 ✓ ✔ ja oui sí si sì sim tak да evet はい 是".split(), True),  # noqa: SIM905
    **dict.fromkeys("false no n off 0 ✗ ✘ nein nee nej non não nie нет hayır いいえ 否".split(), False),  # noqa: SIM905
}
_SCHEMA_ORG = re.compile(r"^https?://schema\.org/")
# Any text resolves against a base, so "N/A" or "example.com" would become a link into the page's site.
_NOT_A_PATH = re.compile(
    r"(?i)www\.|n/a$|(?:[\w-]+\.)+(?:com|org|net|edu|gov|io)(?:/|$)|[^/.?#:]*$|[^/.?#]* "
)
_MEANT_FORMATS = {"url": "uri", "datetime": "date-time", "date_time": "date-time", "timestamp": "date-time"}


def scalar_converter(shape: Shape) -> Converter:
    _check_keywords(shape)
    if shape.type == "json":
        return lambda value, _: plain(value)
    if parser := _parser(shape):
        return _parsing(parser, shape.keywords.get("x-format"), _own_locale(shape))
    if shape.keywords.get("format") in ("uri", "iri"):
        return _to_url
    return _choosing(shape.keywords["enum"]) if "enum" in shape.keywords else _to_text


def _check_keywords(shape: Shape) -> None:
    fits = {"x-unit": ("number", "integer"), "x-format": ("date", "timestamp"), "x-timezone": ("timestamp",)}
    for keyword, types in fits.items():
        if keyword in shape.keywords and shape.type not in types:
            kinds = " or ".join(types).replace("timestamp", "date-time")
            raise shape.problem(keyword, f"{keyword} applies only to a field of type or format {kinds}")
        if not isinstance(shape.keywords.get(keyword, ""), str):
            raise shape.problem(keyword, f"{keyword} takes text")
    name = str(shape.keywords.get("format", ""))
    ours = ("uri", "date", "date-time", "time", "duration", "currency")
    meant = _MEANT_FORMATS.get(name.lower()) or nearest(name, ours, 0.8) or name
    if meant != name:
        raise shape.problem("format", f'unknown format "{name}"; did you mean "{meant}"?')
    if "%" in name:
        raise shape.problem("format", "a date's pattern goes in x-format, beside format: date or date-time")


def _own_locale(shape: Shape) -> str | None:
    if "x-locale" not in shape.keywords:
        return None
    name = str(shape.keywords["x-locale"])
    try:
        load_locale(name)
    except ConversionError as error:
        raise shape.problem("x-locale", f"values {error}") from None
    return name


def _parser(shape: Shape) -> _Parser | None:
    """Each reader is imported by the first schema that needs it: their patterns take time to compile."""
    keywords = shape.keywords
    kind = keywords.get("format") if shape.type == "string" else shape.type
    if "x-unit" in keywords or kind == "duration":
        from pagelake.schema import durations

        unit = keywords.get("x-unit")
        if unit is not None and unit not in durations.UNITS:
            raise shape.problem("x-unit", f'unknown unit "{unit}"; expected {", ".join(durations.UNITS)}')
        return durations.reader(unit, whole=kind == "integer") if unit else durations.read_iso_duration
    if kind in ("number", "integer", "currency"):
        from pagelake.schema import currencies, numbers

        others: dict[str, _Parser] = {"number": numbers.read_number, "integer": numbers.read_integer}
        return others.get(kind, currencies.read_currency)
    if kind in ("date", "time", "timestamp"):
        from pagelake.schema import dates

        try:
            dates.check_pattern(keywords.get("x-format"))
        except ConversionError as error:
            raise shape.problem("x-format", f"a date {error}") from None
        if kind != "timestamp":
            return dates.read_date if kind == "date" else dates.read_time
        try:
            return dates.timestamp_reader(keywords.get("x-timezone"))
        except ValueError as error:
            raise shape.problem("x-timezone", str(error)) from None
    return _read_boolean if kind == "boolean" else None


def _parsing(parse: _Parser, pattern: str | None, own_locale: str | None) -> Converter:
    @lru_cache(maxsize=2048)  # a listing repeats its prices, ratings and dates
    def read(text: str, own: Hints, locale: str | None) -> Any:
        text = " ".join(text.split())
        if len(text) > MAX_CONVERTED_LENGTH:
            raise ConversionError("is too long to be one value")
        hints = Hints(own.locale or locale, own.format or pattern, own.machine, own.glued)
        return parse(text, hints) if text else None

    def convert(value: Any, reading: Reading) -> Any:
        if isinstance(value, str):
            return read(value, getattr(value, "hints", NO_HINTS), own_locale or reading.locale)
        if isinstance(value, list | tuple):
            return convert(_single(value), reading)
        return read(str(value) if isinstance(value, float) else _to_text(value, reading) or "", MACHINE, None)

    return convert


def _single(values: list[Any] | tuple[Any, ...]) -> Any:
    if len(values) > 1 or (values and isinstance(values[0], list | tuple | dict)):
        raise ConversionError("is not a single value")
    return values[0] if values else None


def _to_text(value: Any, reading: Reading) -> str | None:
    if isinstance(value, str):
        return plain_text(value)
    if value is None:
        return None
    if isinstance(value, list | tuple):
        return _to_text(_single(value), reading)
    if isinstance(value, dict):
        raise ConversionError("is not a single value")
    if isinstance(value, float) and abs(value) >= 2**63:  # a long id that JSON held as a number
        raise ConversionError("was read as a number, which has lost some of its digits")
    return str(value).lower() if isinstance(value, bool) else str(plain(value))


def _to_url(value: Any, reading: Reading) -> str | None:
    text = (_to_text(value, reading) or "").strip()
    if not text:
        return None
    if not text.startswith(("http://", "https://")):
        if _NOT_A_PATH.match(text):
            raise ConversionError("is not a URL")
        text = urls.resolve(reading.base_url or text, text) or ""
    try:
        return urls.normalise(text)
    except urls.BadUrlError:
        raise ConversionError("is not an http or https URL") from None


def _read_boolean(text: str, _: Hints) -> bool:
    answer = _BOOLEANS.get(_SCHEMA_ORG.sub("", text).lower().rstrip(".!\ufe0f"))
    if answer is None:
        raise ConversionError("is not true or false; a map transform can say what it means")
    return answer


def _choosing(choices: list[Any]) -> Converter:
    """Text becomes the one choice that it equals but for case, spaces and schema.org's prefix."""
    folded: dict[str, list[str]] = {}
    for choice in choices:
        if isinstance(choice, str):
            folded.setdefault(_fold(choice), []).append(choice)

    def choose(value: Any, reading: Reading) -> str | None:
        text = _to_text(value, reading)
        matches = folded.get(_fold(text), ()) if text else ()
        return matches[0] if len(matches) == 1 else text

    return choose


def _fold(text: str) -> str:
    return re.sub(r"(?<=[^\W\d])[ _-](?=[^\W\d])", "", _SCHEMA_ORG.sub("", text.strip())).casefold()
