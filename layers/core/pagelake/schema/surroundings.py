"""Judges the text around a number: a currency, unit or label leaves it as it is, but much else does not."""

import re
import unicodedata
from functools import lru_cache

from pagelake.schema import locales
from pagelake.schema.currencies import is_currency
from pagelake.schema.plain import ConversionError

_MAGNITUDES = """
k m b t bn mn mm mln mld mrd mio md mds mi bi tn tri cr l lac lacs lakh lakhs crore crores grand dozen dozens
hundred hundreds thousand thousands half quarter tsd tausend mil mila mille duizend tusen tusind tis tys tuh e
ezer mii bin rb ribu jt juta tr triệu nghìn ngàn tỷ тыс тис хил млн млрд трлн к χιλ εκ ألف آلاف الف مليون مليار
هزار میلیون אלף מיליון हज़ार हजार लाख करोड़ พัน หมื่น แสน ล้าน c p ct cts cent cents pence centimes
"""
_QUALIFIERS = """
from starting starts upto up under over above below least most less more than between to about approx
approximately around circa ca nearly almost max was save saving savings off minus negative not or ab bis über
unter statt ca desde hasta partir dès jusqu vanaf tot från fra od da от до около
"""
_MAGNITUDE_WORDS = frozenset(_MAGNITUDES.split())
_QUALIFIER_WORDS = frozenset(_QUALIFIERS.split())
_MAGNITUDE_STEM = re.compile(r"(?:m|b|tr)il+[ijyhoóöa]\w+|тысяч|миллион|миллиард|[十百千万萬億亿兆천만억조]")
_UNITS = "g kg mg lb lbs oz ml cl mm cm km m mi ft in px gb mb tb kb w kw kwh v mah hz hp cc mpg mph x l"
_UNIT_WORDS = frozenset(_UNITS.split()) - {"m", "mi"}
_BOUND = re.compile(r"[<>≤≥~～〜≈±…¢^]|\.\.|以上|以下|から|起|約|约|부터")
_DECORATION = re.compile(r"(?<=[^\W\d_])-(?=[^\W\d_])|(?<=m)[²³]|(?<=ft)[²³]")
_NO_CENTS = re.compile(r"^(?:[.,:] ?|/)-+")


@lru_cache(maxsize=4096)
def is_negative(before: str, after: str, locale: str | None) -> bool:
    """The sign that the text gives its number. Raises ConversionError if it changes it in another way."""
    after = _DECORATION.sub("", _NO_CENTS.sub("", after))
    before = _DECORATION.sub("", before.rpartition(":")[2] if _is_label(before) else before)
    leading, trailing = locales.words_of(before), locales.words_of(after)
    _check_marks(before, after)
    if trailing and _is_magnitude(trailing[0], before, locale):
        raise ConversionError(f'is scaled by "{trailing[0]}"; a transform can say what that means')
    if qualifiers := _QUALIFIER_WORDS.intersection(word.lower() for word in (*leading, *trailing)):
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
    return _has_minus(before, after, [word for word in (*leading, *trailing) if not is_currency(word)])


def _is_label(before: str) -> bool:
    """Whether it starts as `Price from:` does: a label says what the number is, and leaves it exact."""
    return ":" in before and before.rpartition(":")[0].strip()[-1:].isalpha()


def _check_marks(before: str, after: str) -> None:
    if _BOUND.search(before + after) or after.lstrip().startswith("+") or re.search(r"\w ?\+", before):
        raise ConversionError("is a bound or an estimate rather than a number")
    if any(unicodedata.category(mark) in ("No", "Nl") for mark in before + after):
        raise ConversionError("holds a fraction or raised digits")


def _is_magnitude(word: str, before: str, locale: str | None) -> bool:
    folded = word.casefold()
    if folded in _UNIT_WORDS and not _has_money(before) and word != "MM":
        return False
    if is_currency(word) and (len(word) > 1 or folded not in _MAGNITUDE_WORDS):
        return False
    if folded in _MAGNITUDE_WORDS or _MAGNITUDE_STEM.match(folded):
        return True
    return locale is not None and folded in locales.magnitude_words(locale)


def _has_money(text: str) -> bool:
    signed = any(unicodedata.category(mark) == "Sc" for mark in text)
    return signed or any(map(is_currency, locales.words_of(text)))


def _has_minus(before: str, after: str, words: list[str]) -> bool:
    if "(" in before and ")" in after and not words and "-" not in before:
        if not _has_money(before + after):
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
