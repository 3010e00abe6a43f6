"""What a page's address says about its kind."""

import re
from urllib.parse import urlsplit

_KINDS = (
    "forum forums thread threads topic questions discussion",
    "collection collections category categories",
    "product products item",
    "docs doc documentation reference manual api",
    "blog news article articles post",
)
_OF_WORD = {word: 1 << bit for bit, words in enumerate(_KINDS) for word in words.split()}
_WORD = re.compile(r"[a-z]+")


def signals_of(url: str) -> bytes:
    """The kinds as bits, and the number of words in the path's last part."""
    path = urlsplit(url).path.lower().strip("/")
    kinds = sum({_OF_WORD.get(word, 0) for word in _WORD.findall(path)})
    last_words = len(_WORD.findall(path.rpartition("/")[2]))
    return bytes((kinds, min(last_words, 8)))
