"""Judges the text around a number: a currency, unit or label leaves it as it is, but much else does not."""

import re
import unicodedata
from functools import lru_cache

from pagelake.schema import locales
from pagelake.schema.currencies import is_currency
from pagelake.schema.plain import ConversionError

_MAGNITUDES = """
mr n k m b g t bn mn mm mln mld mrd mio md mds mi bi tn tri cr l lac lacs lakh lakhs crore crores grand
dozen dozens hundred hundreds thousand thousands half quarter tsd tausend mil mila mille duizend
tusen tusind tis tys tuh e tuhat tuhatta mia mill milj mlr mlrd mjd mlg bil bill bio trln tril
hiljada hiljade elfu libo ezer mii bin rb ribu jt juta tr triệu nghìn ngàn tỷ тыс тис хил млн млрд
трлн к χιλ εκ ألف آلاف الف مليون مليار هزار میلیون אלף מיליון हज़ार हजार लाख करोड़ พัน หมื่น แสน
ล้าน c p ct cts cent cents pence centimes
"""
_QUALIFIERS = """
from starting starts upto up under over above below least most less more than between to about
approx approximately around circa ca nearly almost max was save saving savings off minus negative
not or half two three four five ab bis über unter statt desde hasta partir dès jusqu vanaf tot från
fra od da от до около
"""
_MAGNITUDE_WORDS = frozenset(_MAGNITUDES.split())
_QUALIFIER_WORDS = frozenset(_QUALIFIERS.split())
_MAGNITUDE_STEM = re.compile(r"(?:m|b|tr)il+[ijyhoóöa]\w+|тысяч|миллион|миллиард|[十百千万萬億亿兆천만억조]")
_UNITS = "g kg mg lb lbs oz ml cl mm cm km ft in px gb mb tb kb w kw kwh v mah hz hp cc mpg mph x l"
_UNIT_WORDS = frozenset(_UNITS.split())
_BOUND = re.compile(r"[<>≤≥~～〜≈±…¢^]|\.\.|以上|以下|から|起|約|约|부터")
_DECORATION = re.compile(r"(?<=[^\W\d_])-(?=[^\W\d_])|° ?[CF]\b")
_DOLLAR = re.compile(r"(?<![A-Za-z])(?:US|CA|CDN|AU|NZ|HK|NT|MX|[ACRS]) ?\$|\$ ?[A-Z]{2}\b")
_AREA = re.compile(r"(?:[kcm]?m|ft)[²³]")
_NO_CENTS = re.compile(r"^(?:[.,:] ?|/)-+")


@lru_cache(maxsize=4096)
def is_negative(before: str, after: str, locale: str | None) -> bool:
    """The sign that the text gives its number. Raises ConversionError if it changes it in another way."""
    before, after = _DOLLAR.sub("$", before), _DOLLAR.sub("$", after)
    after = _DECORATION.sub(" ", _AREA.sub(" ", _NO_CENTS.sub("", after)))
    before = _DECORATION.sub(" ", before.rpartition(":")[2] if _is_label(before) else before)
    leading, trailing = locales.words_of(before), locales.words_of(after)
    _check_marks(before, after)
    if trailing and not re.match(r" ?[/|·•,;]", after):
        _check_scale(trailing[0], has_money(before), locale)
    words = [word for word in (*leading, *trailing) if not is_currency(word)]
    if qualifiers := _QUALIFIER_WORDS.intersection(word.lower() for word in words):
        raise ConversionError(f'is qualified by "{min(qualifiers)}"; pick the number with a regex')
    for word in (leading[-1:] if before[-1:].isalpha() else []) + (
        trailing[:1] if after[:1].isalpha() else []
    ):
        if (
            word.isascii()
            and not is_currency(word)
            and not (word in trailing and word.lower() in _UNIT_WORDS)
        ):
            raise ConversionError("is a code rather than a number")
    return _has_minus(before, after, words)


def _is_label(before: str) -> bool:
    """Whether it starts as `Max speed:` does, which says what the number is. `From:` makes it a bound."""
    words = locales.words_of(before.rpartition(":")[0])
    return bool(words) and words[-1].lower() not in _QUALIFIER_WORDS


def _check_marks(before: str, after: str) -> None:
    if _BOUND.search(before + after) or after.lstrip().startswith("+") or re.search(r"\w ?\+", before):
        raise ConversionError("is a bound or an estimate rather than a number")
    if any(unicodedata.category(mark) in ("No", "Nl") for mark in before + after):
        raise ConversionError("holds a fraction or raised digits")


def _check_scale(word: str, is_money: bool, locale: str | None) -> None:
    """The word that follows a number may multiply it."""
    folded = word.casefold()
    is_unit = folded in _UNIT_WORDS and not is_money and word not in ("MM", "mM", "L", "G")
    if is_unit or (is_currency(word) and folded not in _MAGNITUDE_WORDS):
        return
    known = folded in _MAGNITUDE_WORDS or _MAGNITUDE_STEM.match(folded)
    if known or (locale and folded in locales.magnitude_words(locale)):
        raise ConversionError(f'may be scaled by "{word}"; a transform can say what that means')
    if not locale and not word.isascii():
        raise ConversionError(f'may be scaled by "{word}"; give a locale')


def has_money(text: str) -> bool:
    signed = any(unicodedata.category(mark) == "Sc" for mark in text)
    return signed or any(map(is_currency, locales.words_of(text)))


def _has_minus(before: str, after: str, words: list[str]) -> bool:
    if "(" in before and ")" in after and not words and "-" not in before:
        if not has_money(before + after):
            raise ConversionError("could be negative or an aside; pick the number with a regex")
        return True
    if "-" not in before:
        # Accounts put the minus last, and so does an open range.
        if after.strip().startswith("-") and not locales.words_of(after):
            raise ConversionError("ends in a dash, which may be a minus or an open range")
        return False
    head, _, tail = before.rpartition("-")
    labelled = not all(map(is_currency, locales.words_of(head)))
    if "-" in head or (labelled and (not head.endswith((" ", "(")) or tail.startswith(" "))):
        raise ConversionError("has a dash that may be a minus")
    if not all(map(is_currency, locales.words_of(tail))):
        raise ConversionError("has a dash that may be a minus")
    return True
