"""Reads lengths of time: `PT1H30M`, `1 hr 30 mins`, `1½ hours`, `1:30:00`."""

import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from functools import cache

from pagelake.schema import locales
from pagelake.schema.digits import simplified
from pagelake.schema.hints import Hints
from pagelake.schema.numbers import read_digits, read_integer, read_number
from pagelake.schema.plain import ConversionError

UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400, "weeks": 604800}

_SPELLINGS = {
    "seconds": "s sec secs second seconds sek sekunde sekunden seconde secondes segundo segundos "
    "secondi 秒 초",
    "minutes": "m mn min mins minute minutes minuten minuut minuto minutos minuti minuter "
    "минут мин 分 分钟 분",
    "hours": "h hr hrs hour hours std stunde stunden heure heures hora horas ora ore uur "
    "ч час часа 時間 小时 시간",
    "days": "d day days tag tage jour jours día días dia dias giorno giorni dag dagen",
    "weeks": "w wk wks week weeks woche wochen semaine semaines semana semanas",
}
_WORDS = {word: UNITS[unit] for unit, words in _SPELLINGS.items() for word in words.split()}
_AMOUNT = r"(\d+(?:[.,]\d+)?)"
# Years and months have no fixed length, so they may only be zero.
_ISO = re.compile(
    rf"p(?=.*\d)(?:0+y)?(?:0+m)?(?:{_AMOUNT}w)?(?:{_AMOUNT}d)?(?:t(?:{_AMOUNT}h)?(?:{_AMOUNT}m)?(?:{_AMOUNT}s)?)?"
)
_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_TERM = re.compile(
    r"(?:(?:(\d+) )?(\d+)[/⁄]([1-9]\d*)|(\d+(?:[.,]\d+)?))"
    r" ?([^\d.,&]*?)\.?(?:,? (?:and|und|et|y|e|&) |,? ?)(?=\d|$)"
)
_VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
_LABEL = re.compile(r"[^\d:]+: ?")


def reader(unit: str, whole: bool) -> Callable[[str, Hints], float]:
    """Reads a duration as a count of `unit`. A bare number is taken to be one already."""

    def read(text: str, hints: Hints) -> float:
        if re.fullmatch(r"[\d.,]+", text):
            return read_integer(text, hints) if whole else read_number(text, hints)
        count = read_seconds(text, hints) / UNITS[unit]
        if whole and count.denominator != 1:
            raise ConversionError(f"is not a whole number of {unit}")
        return read_integer(str(count), hints) if whole else float(count)

    return read


def read_iso_duration(text: str, hints: Hints) -> str:
    minutes, seconds = divmod(read_seconds(text, hints), 60)
    parts = zip((*divmod(minutes, 60), f"{float(seconds):.6f}".rstrip("0").rstrip(".")), "HMS", strict=True)
    return "PT" + ("".join(f"{amount}{letter}" for amount, letter in parts if str(amount) != "0") or "0S")


def read_seconds(text: str, hints: Hints) -> Fraction:
    text = simplified(
        _VULGAR_FRACTION.sub(lambda mark: f" {unicodedata.normalize('NFKC', mark[0])}", text)
    ).lower()
    if label := _LABEL.match(text):
        text = text[label.end() :]
    if match := _ISO.fullmatch(text.replace(" ", "")) or _CLOCK.fullmatch(text):
        pairs = zip(reversed(match.groups()), UNITS.values(), strict=False)
        return sum(
            (Fraction(amount.replace(",", ".")) * size for amount, size in pairs if amount), Fraction()
        )
    if re.fullmatch(r"\d+:\d\d", text):
        raise ConversionError(
            "could be hours and minutes, or minutes and seconds; add the rest with a transform"
        )
    return _sum_of_terms(text, hints)


def _sum_of_terms(text: str, hints: Hints) -> Fraction:
    total, position, last_size = Fraction(), 0, None
    while position < len(text) or last_size is None:
        term = _TERM.match(text, position)
        size = term and _size(term, last_size, hints.locale)
        if not term or not size or (last_size and size >= last_size):
            raise ConversionError("is not one duration, such as PT1H30M or 1 hr 30 min")
        units, over, under, decimal, _ = term.groups()
        amount = (
            Fraction(read_digits(decimal, hints))
            if decimal
            else int(units or 0) + Fraction(f"{over}/{under}")
        )
        total, position, last_size = total + amount * size, term.end(), size
    return total


def _size(term: re.Match[str], last_size: int | None, locale: str | None) -> int | None:
    word = term[5].strip()
    if not word:  # the minutes of "1h30"
        return 60 if last_size == UNITS["hours"] and re.fullmatch(r"[0-5]\d", term[0]) else None
    return (_local_words(locale) if locale else _WORDS).get(word)


@cache
def _local_words(locale: str) -> dict[str, int]:
    from babel.units import format_unit

    sizes: dict[str, set[int]] = {}
    for unit, size in UNITS.items():
        for length in ("long", "short", "narrow"):
            for amount in (1, 2, 3, 5, 11, 21, 100, 1.5):  # one of each plural form
                text = format_unit(
                    amount, f"duration-{unit[:-1]}", length, locale=locales.load_locale(locale)
                )
                sizes.setdefault(simplified(text).lower().strip("0123456789., "), set()).add(size)
    # A word that the locale gives two meanings has none.
    return _WORDS | {word: min(each) if len(each) == 1 else 0 for word, each in sizes.items()}
