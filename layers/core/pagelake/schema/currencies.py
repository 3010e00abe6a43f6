"""The ISO 4217 code of the currency that a text names."""

import re

from pagelake.schema import locales
from pagelake.schema.digits import simplified
from pagelake.schema.hints import Hints
from pagelake.schema.plain import ConversionError

_CODES = """
AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF
CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD
HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL
LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR
PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP
TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG
"""
CODES = frozenset(_CODES.split())
_SIGNS = {
    "€": "EUR",
    "euro": "EUR",
    "euros": "EUR",
    "£": "GBP",
    "₹": "INR",
    "₩": "KRW",
    "원": "KRW",
    "円": "JPY",
    "₽": "RUB",
    "₺": "TRY",
    "tl": "TRY",
    "₴": "UAH",
    "грн": "UAH",
    "₪": "ILS",
    "₫": "VND",
    "฿": "THB",
    "₱": "PHP",
    "₦": "NGN",
    "₸": "KZT",
    "₾": "GEL",
    "zł": "PLN",
    "kč": "CZK",
    "лв": "BGN",
    "rp": "IDR",
    "rm": "MYR",
    "rmb": "CNY",
    "us$": "USD",
    "$us": "USD",
    "ca$": "CAD",
    "cdn$": "CAD",
    "$ca": "CAD",
    "$au": "AUD",
    "$nz": "NZD",
    "$hk": "HKD",
    "$mx": "MXN",
    "a$": "AUD",
    "au$": "AUD",
    "nz$": "NZD",
    "hk$": "HKD",
    "s$": "SGD",
    "nt$": "TWD",
    "mx$": "MXN",
    "r$": "BRL",
    "e£": "EGP",
    "cn¥": "CNY",
    "jp¥": "JPY",
}
# Several countries write these, so only a locale says whose money is meant.
_SHARED_SIGNS = frozenset({"$", "c$", "¥", "元", "kr", "rs", "₨", "fr", "lei", "руб", "r", "ft", "đ", "s/"})
_TOKEN = re.compile(r"[A-Za-z]{0,3} ?[$£¥](?: ?(?:US|CA|AU|NZ|HK|MX)\b)?(?![A-Za-z])|[^\W\d_]+|[^\w\s.,]")


def is_currency(word: str) -> bool:
    return word in CODES or word.lower() in _SIGNS or word.lower() in _SHARED_SIGNS


def read_currency(text: str, hints: Hints) -> str:
    text = simplified(text)
    if text.upper() in CODES:
        return text.upper()
    tokens = [each for token in _TOKEN.findall(text) for each in _signs_in(token)]
    codes = {token for token in tokens if token in CODES and _is_beside_amount(token, text)}
    local = locales.currency_signs(hints.locale) if hints.locale and not codes else {}
    signs = [token.lower() for token in tokens]
    codes |= {code for sign in signs if (code := local.get(sign) or _SIGNS.get(sign))}
    if len(codes) > 1 or len(re.findall(r"\d+(?:[., ']\d+)*", text)) > 1:
        raise ConversionError("holds more than one amount or currency")
    if codes:
        return codes.pop()
    if shared := _SHARED_SIGNS.intersection(signs):
        raise ConversionError(
            f"does not say which country's {min(shared)} it is; give a locale such as en-US"
        )
    raise ConversionError("names no currency")


def _is_beside_amount(code: str, text: str) -> bool:
    """ALL, TOP and TRY are words too."""
    return re.search(rf"{code}\W*(?:\d|$)|\d\W*{code}\b(?! [A-Z]{{2}})", text) is not None


def _signs_in(token: str) -> list[str]:
    """`US $` is one sign; `USD $` and `now $` are two words."""
    joined = token.replace(" ", "")
    return [joined] if is_currency(joined) else re.findall(r"[$£¥]|[^\s$£¥]+", token)
