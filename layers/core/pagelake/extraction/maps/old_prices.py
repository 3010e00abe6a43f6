"""Signs that an amount on a page is not the current price."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from pagelake import html
from pagelake.extraction.maps.visit import Visit
from pagelake.html import Element, Node, Text

FORMER_WORDS = frozenset(
    "old was former previous before original compare strike struck strikethrough crossed rrp".split()  # noqa: SIM905
)

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺]|[A-Z]{3}|zł|Kč|kr\.?)"
_NUMBER = r"(?<!\d)\d{1,12}(?:[ ']\d{3}|[.,]\d{1,3}){0,5}(?!\d)"
AMOUNT = re.compile(rf"{_CURRENCY} ?{_NUMBER}|{_NUMBER} ?{_CURRENCY}|{_NUMBER}[.,]\d\d(?!\d)")
_NOW = r"(?i:now|only|(?:sale|special|our|current)(?: price)?):?"
_BARE = re.compile(rf"(?:{_NOW} ?)?({AMOUNT.pattern})")
_STRUCK_TAGS = ("del", "s", "strike")
_GLUED = re.compile(
    r"(?:old|was|strike|alter?|streich)(?:price|preis)|price(?:old|was)|linethrough|strikeout"
)
_MOST_STYLE_RULES = 200
_MOST_CHILDREN = 12


def is_struck(element: Element, visit: Visit) -> bool:
    """Whether it is shown crossed out, or is called a former value."""
    crossed = _crossed(visit)
    for distance, each in enumerate([element, *islice(element.ancestors, 3)]):
        if not isinstance(each, Element):
            break
        names = f"{each.attr('id') or ''} {each.attr('class') or ''}"
        if each.tag in _STRUCK_TAGS or each in crossed or "line-through" in f"{each.attr('style')} {names}":
            return True
        if distance < 2 and _calls_it_former(names):
            return True
    return False


def amounts_beside(node: Node) -> Iterator[tuple[Node, str]]:
    """What stands just before and after it, or is a part of it, and is an amount and nothing more."""
    text = text_of(node)
    parts = list(node) if isinstance(node, Element) and len(node) <= _MOST_CHILDREN else []
    while isinstance(node.parent, Element) and len(node.parent) <= _MOST_CHILDREN:
        if not _is_same_amount(text_of(node.parent), text):
            break
        node = node.parent
    for siblings in (node.previous_siblings, node.next_siblings):
        shown = (each for each in islice(siblings, 6) if not re.fullmatch(f"(?:{_NOW})?", text_of(each)))
        parts += islice(shown, 1)
    return ((each, bare[1]) for each in parts if (bare := _BARE.fullmatch(text_of(each))))


def size_of(amount: str) -> int:
    """In hundredths. Two amounts that stand together are written alike, so this needs no locale."""
    whole, *rest = re.split(r"[.,](?=\d\d?(?!\d))", amount, maxsplit=1)
    cents = re.sub(r"\D", "", "".join(rest))[:2]
    return int(re.sub(r"\D", "", whole) + cents.ljust(2, "0"))


def text_of(node: Node) -> str:
    if isinstance(node, Text):
        return html.collapse(node.data)
    return html.text_of(node) if isinstance(node, Element) and not html.is_unseen(node) else ""


def _is_same_amount(outer: str, inner: str) -> bool:
    """An element around an amount may add a word or two, such as a label."""
    return len(outer) <= len(inner) + 20 and re.sub(r"\D", "", outer) == re.sub(r"\D", "", inner)


def _calls_it_former(names: str) -> bool:
    # A utility class such as before:block says nothing of the element's own text.
    plain = " ".join(name for name in names.split() if ":" not in name)
    words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower()))
    is_named = not FORMER_WORDS.isdisjoint(words) or any(map(_GLUED.search, words))
    return is_named and words.isdisjoint(("has", "with"))


def _crossed(visit: Visit) -> set[Element]:
    """The elements that the page's own style sheets strike through."""
    if _crossed not in visit.parsed:
        document, found = visit.page.document, set()
        sheets = (style.text for style in document.select("style") if "line-through" in style.text)
        rules = (
            rule for sheet in sheets for rule in sheet.split("}") if "line-through" in rule and "{" in rule
        )
        for rule in islice(rules, _MOST_STYLE_RULES):
            for selector in rule.rsplit("{", 2)[-2].rpartition("*/")[2].rpartition(";")[2].split(",")[:50]:
                visit.spend(0)
                with suppress(ValueError):
                    found.update(html.Selector(selector, "css").all(document))
        visit.parsed[_crossed] = [found]
    crossed: set[Element] = visit.parsed[_crossed][0]
    return crossed
