"""Compares what a user asked for with how a page spells it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from pagelake import html
from pagelake.learn.words import words_of
from pagelake.schema import dates, numbers
from pagelake.schema.hints import Hints
from pagelake.schema.plain import ConversionError

Type = Literal["number", "integer", "boolean", "date"] | None
Options = tuple[tuple[str, Any], ...]
"""Keys of a field, such as its `locale`, that make the engine read a text as wanted."""

NUMBER = r"-?\d+(?:[.,' ]\d{3})*(?:[.,]\d+)?"
DATE = r"\d{1,4}[./-]\d\d?[./-]\d{1,4}|\d\d?\w{0,2}\.? \w+\.?,? \d{4}|\w+\.? \d\d?\w{0,2},? \d{4}"
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?")

# One character for one, so that positions in folded text hold in the original.
_TYPOGRAPHY = str.maketrans("‘’‚“”„–—−‐‑×", "'''\"\"\"-----x")
_DATE_FORMATS = [
    form.replace("/", mark) for form in ("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y") for mark in "/.-"
]
_LONGEST_TYPED = 200
_MEASURES = words_of(
    "price cost amount total fee tax shipping discount msrp salary rate rating score stars weight height "
    "width length depth size area distance percent latitude longitude"
)


class Span(NamedTuple):
    start: int
    end: int
    options: Options = ()


def is_absent(value: Any) -> bool:
    return value is None or value in ("", [], {})


def scalars_in(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from scalars_in(inner)
    elif not is_absent(value):
        yield value


def folded(text: str) -> str:
    plain = html.collapse(text).translate(_TYPOGRAPHY)
    return lowered if len(lowered := plain.lower()) == len(plain) else plain


def is_same(wanted: Any, found: Any, *, exactly: bool = False) -> bool:
    if isinstance(wanted, list) or isinstance(found, list):
        both = isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found)
        return both and all(is_same(*pair, exactly=exactly) for pair in zip(wanted, found, strict=True))
    if isinstance(wanted, str) and isinstance(found, str):
        return html.collapse(wanted) == found if exactly else folded(wanted) == folded(found)
    if isinstance(wanted, bool) or isinstance(found, bool):
        return wanted is found
    if isinstance(wanted, str) and PLAIN_NUMBER.fullmatch(wanted):
        return bool(float(wanted) == found)
    return bool(wanted == found)


def natural_type(value: Any) -> Type:
    if isinstance(value, bool):
        return "boolean"
    return "number" if isinstance(value, int | float) and abs(value) < 2**63 else None


def possible_types(field: str, values: Sequence[Any]) -> list[Type]:
    """The conversions that could give these values, in the order to try them. None is plain text."""
    if all(isinstance(value, bool) for value in values):
        return ["boolean"]
    if all(natural_type(value) == "number" for value in values):
        # A price of 20 is no promise about the next one.
        whole = all(isinstance(value, int) for value in values) and not words_of(field) & _MEASURES
        return ["integer" if whole else "number"]
    if all(ISO_DATE.fullmatch(str(value)) for value in values):
        return ["date", None]
    return [None, "number"] if all(PLAIN_NUMBER.fullmatch(str(value)) for value in values) else [None]


def spans(wanted: Any, text: str, kind: Type, locale: str | None, machine: bool = False) -> Iterator[Span]:
    """Where in the text the value stands. A span of all of it needs no regex."""
    if kind is None:
        yield from _text_spans(html.collapse(str(wanted)), text)
    elif kind == "boolean":
        yield Span(0, len(text))
    elif len(text) <= _LONGEST_TYPED and _may_hold(text, wanted, kind):
        parts = (match.span() for match in re.finditer(DATE if kind == "date" else NUMBER, text))
        for start, end in [(0, len(text)), *parts]:
            read = _date_options if kind == "date" else _number_options
            for options in read(wanted, text[start:end], Hints(locale, None, machine)):
                yield Span(start, end, options)
                if end - start == len(text):
                    return


def outline(value: Any) -> str:
    """A coarse form of a value, which is much the same on all pages if they are values of one field."""
    text = str(value[0] if isinstance(value, list) and value else value)
    if 4 * sum(map(str.isdigit, text)) < len(text) or re.search(r"[^\W\d]{2} [^\W\d]{2}", text):
        return "url" if text.startswith("http") else "words"
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d(?:[\d.,]*\d)?", "9", text)).replace(" ", "")


def _may_hold(text: str, wanted: Any, kind: Type) -> bool:
    """Far quicker than converting each of a page's numbers."""
    digits = re.sub(r"\D", "", text)
    telling = wanted[2:4] if kind == "date" else re.sub(r"\D", "", f"{float(wanted):.15g}".partition("e")[0])
    return bool(digits) and (telling.strip("0") in digits or not digits.isascii())


def _text_spans(wanted: str, text: str) -> Iterator[Span]:
    haystack, needle = folded(text), folded(wanted)
    start = haystack.find(needle)
    while start >= 0:
        end = start + len(needle)
        if not _splits_word(text, start) and not _splits_word(text, end):
            spelled = text[start:end]
            cases = {spelled.lower(): "lowercase", spelled.upper(): "uppercase", spelled: None}
            yield Span(start, end, (("transform", case),) if (case := cases.get(wanted)) else ())
        start = haystack.find(needle, end)


def _splits_word(text: str, at: int) -> bool:
    if not 0 < at < len(text):
        return False
    pair = text[at - 1 : at + 1]
    if pair.isdigit() or (pair.isalpha() and max(pair) < "\u0e00"):  # later scripts may not part their words
        return True
    return bool(re.search(r"\d[.,]\d", text[max(at - 2, 0) : at + 2]))


def _number_options(wanted: Any, text: str, hints: Hints) -> Iterator[Options]:
    for locale in (None, "en-US", "de-DE"):
        with suppress(ConversionError):
            if numbers.read_number(text, hints._replace(locale=locale or hints.locale)) == float(wanted):
                yield (("locale", locale),) if locale else ()
            if not locale:
                return


def _date_options(wanted: Any, text: str, hints: Hints) -> Iterator[Options]:
    """A date in digits gets its format even if this one is clear without, since the next may not be."""
    in_digits = re.search(r"(?<!\d)\d\d?[./-]\d\d?[./-]\d{2,4}", text)
    if in_digits and wanted[5:7] == wanted[8:]:
        return  # 03/03 does not show which comes first
    for pattern in _DATE_FORMATS if in_digits else [None]:
        with suppress(ConversionError):
            if dates.read_date(text, hints._replace(format=pattern)) == wanted:
                yield (("format", pattern),) if pattern else ()
                return
