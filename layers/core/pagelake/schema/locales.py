"""What a locale settles. Babel's data loads only when a value needs it."""

import re
from functools import cache
from typing import TYPE_CHECKING

from pagelake.schema.plain import ConversionError

if TYPE_CHECKING:
    from babel import Locale


@cache
def load_locale(name: str) -> Locale:
    """Raises ConversionError, a ValueError, if there is no such locale."""
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(name.replace("-", "_"))
    except UnknownLocaleError, ValueError:
        raise ConversionError(f'cannot be read: "{name}" is not a known locale, as de-DE is') from None


@cache
def separators(name: str) -> tuple[str, str]:
    """The decimal and the thousands separator."""
    symbols = load_locale(name).number_symbols["latn"]
    return symbols["decimal"], symbols["group"]


@cache
def magnitude_words(name: str) -> frozenset[str]:
    """The locale's words for thousands, millions and so on."""
    patterns = (
        pattern.pattern
        for length in load_locale(name).compact_decimal_formats.values()
        for plural in length.values()
        for pattern in plural.values()
    )
    return frozenset(word.casefold() for pattern in patterns for word in words_of(pattern))


def words_of(text: str) -> list[str]:
    """Unlike `\\w+`, keeps the vowel signs of Indic scripts and Thai inside their words."""
    return re.findall(
        r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963\u0970-\u0eff\u1000-\u109f\u1780-\u17dd])+", text
    )


@cache
def date_order(name: str) -> str:
    """The order of a numeric date: "dmy", "mdy", "ymd" or "ydm"."""
    pattern = re.sub(r"'[^']*'", "", load_locale(name).date_formats["short"].pattern).lower()
    return "".join(sorted("dmy", key=pattern.index))


@cache
def month_names(name: str) -> dict[str, int]:
    months: dict[str, set[int]] = {}
    for context in load_locale(name).months.values():
        for width in ("wide", "abbreviated"):
            for number, month in context[width].items():
                months.setdefault(month.lower().rstrip("."), set()).add(number)
    return {month: min(numbers) for month, numbers in months.items() if len(numbers) == 1 and words_of(month)}


@cache
def date_fillers(name: str) -> frozenset[str]:
    """Weekdays, and the words that the locale's dates hold besides their parts."""
    locale = load_locale(name)
    texts = [
        day
        for context in locale.days.values()
        for width in ("wide", "abbreviated")
        for day in context[width].values()
    ]
    for pattern in (
        *(each.pattern for each in locale.date_formats.values()),
        *locale.datetime_formats.values(),
    ):
        texts += [quoted or bare for quoted, bare in re.findall(r"'([^']*)'|([^A-Za-z']+)", str(pattern))]
    return frozenset(word.lower() for text in texts for word in words_of(text))


@cache
def currency_signs(name: str) -> dict[str, str]:
    """The code for each sign of the money that the locale's country uses."""
    from babel.core import get_global
    from babel.numbers import get_territory_currencies

    locale = load_locale(name)
    if not locale.territory:
        return {}
    local_name = get_global("likely_subtags").get(f"und_{locale.territory}", "en").split("_")[0]
    spellings = (locale, load_locale(local_name))
    return {
        sign.replace("￥", "¥").lower().rstrip("."): code
        for code in get_territory_currencies(locale.territory)
        for each in spellings
        if (sign := each.currency_symbols.get(code))
    }
