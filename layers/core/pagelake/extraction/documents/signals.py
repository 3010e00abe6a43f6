"""What kind of page this declares itself to be, in its address and its markup."""

import re
from urllib.parse import urlsplit

from pagelake.extraction.documents.stated import Stated

_ARTICLE, _PRODUCT, _THREAD, _COLLECTION, _PRODUCT_PATH, _MANUAL = (1 << bit for bit in range(6))
_OF_TYPE = {
    **dict.fromkeys(("article", "Article", "NewsArticle", "BlogPosting"), _ARTICLE),
    **dict.fromkeys(("product", "Product", "ProductGroup"), _PRODUCT),
    **dict.fromkeys(("DiscussionForumPosting", "QAPage"), _THREAD),
    **dict.fromkeys(("product.group", "CollectionPage"), _COLLECTION),
}
_OF_PATH = {
    **dict.fromkeys(("forum", "forums", "thread", "threads", "topic", "questions", "discussion"), _THREAD),
    **dict.fromkeys(("collection", "collections", "category", "categories"), _COLLECTION),
    **dict.fromkeys(("product", "products", "item"), _PRODUCT_PATH),
    **dict.fromkeys(("docs", "doc", "documentation", "reference", "manual", "api"), _MANUAL),
}
_WORD = re.compile(r"[a-z]+")


def signals_of(stated: Stated) -> bytes:
    """The kinds as bits, the depth of the path, and the number of words in its last part."""
    path = urlsplit(stated.page.url).path.lower().strip("/")
    kinds = 0
    for name in stated.types:
        kinds |= _OF_TYPE.get(name, 0)
    for word in _WORD.findall(path):
        kinds |= _OF_PATH.get(word, 0)
    last_words = len(_WORD.findall(path.rpartition("/")[2]))
    return bytes((kinds, min(path.count("/") + bool(path), 6), min(last_words, 8)))
