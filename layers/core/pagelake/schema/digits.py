"""One spelling for the digits, signs and spaces of every script."""

import re
import unicodedata

ARABIC_DECIMAL = "٫"

# Not NFKC, which would read "19⁹⁹" as 1999 and "m²" as two numbers.
_SPELLINGS = str.maketrans(
    {
        **dict.fromkeys("\u200b\u200e\u200f\u061c\u202a\u202b\u202c\u2060\u2066\u2067\u2068\u2069\ufeff\xad"),
        **dict.fromkeys("−–—‒‐‑﹣－", "-"),
        **dict.fromkeys("’‘ʼ´٬", "'"),
        **dict(zip("．，：／（）＋％＄￥￡￦،", ".,:/()+%$¥£₩,", strict=True)),
    }
)
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")


def simplified(text: str) -> str:
    if not text.isascii():
        text = _FOREIGN_DIGIT.sub(
            lambda digit: str(unicodedata.decimal(digit[0])), text.translate(_SPELLINGS)
        )
    return " ".join(text.split())
