"""What the words in a field's name, a class or a label suggest."""

import re
from functools import lru_cache

_KIN = [
    frozenset(group.split())
    for group in (
        "title name headline model heading",
        "price cost amount msrp",
        "brand manufacturer maker make vendor",
        "author byline writer by creator contributor",
        "company employer organization organisation",
        "phone tel telephone",
        "location address locality city adr addr",
        "date published posted publication release time",
        "website url site web link href",
        "image img photo picture thumbnail",
        "description summary desc",
        "availability stock",
        "rating stars score",
        "sku mpn code",
        "genre category",
        "fuel mpg",
    )
]


@lru_cache(maxsize=8192)
def words_of(text: str) -> frozenset[str]:
    """`productPrice`, `product_price` and "Product prices:" give the same."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    return frozenset(re.sub(r"(?<=\w\w[^s])s$", "", word) for word in re.findall(r"[^\W\d_]+|\d+", parted))


@lru_cache(maxsize=8192)
def likeness(field: str, text: str) -> float:
    """From 1, if the text says the field's name and no more, down to 0 if it has nothing to do with it."""
    own, others = words_of(field), words_of(text)
    if not own or not others:
        return 0.0
    if own & others:
        return 0.7 + 0.3 * len(own & others) / len(own | others)
    if any(len(word) > 3 and word in other for word in own for other in others):
        return 0.6
    related = (group for group in map(_stems, _KIN) if own & group)
    return 0.5 if any(others & group for group in related) else 0.0


@lru_cache(maxsize=64)
def _stems(group: frozenset[str]) -> frozenset[str]:
    return words_of(" ".join(group))
