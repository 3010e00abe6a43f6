"""A page cut down to what is needed for writing selectors."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from pagelake import html
from pagelake.extraction import lenient_json
from pagelake.html import Element, Node, Text

Distiller = Literal["skeleton", "clean"]

NOTATION = (
    "Pages are shown in a short notation: tag#id.class[attribute=value]{children}, with text in quotes."
    " A tag left out is div. … marks something shortened, and +N stands for N more siblings like those"
    " before. ~{…} is a sibling with the same markup as the one before, and this text. Empty elements, tbody"
    " and some classes are left out, so do not select by position unless you must."
)
MAX_CHARACTERS = 120_000
_MAX_DEPTH = 120
_DROPPED = frozenset(
    {"style", "svg", "template", "noscript", "iframe", "canvas", "link", "base", "map", "object"}
)
_CONTROLS = ("a", "option", "button")
_SPACERS = ("br", "td", "dd")
_HEADINGS = frozenset({"title", "h1"})
_NAMING = ("itemprop", "property", "data-testid", "data-test", "data-qa")
_HOLDING = ("content", "datetime")
_LINKING = ("href", "src", "data-src")
_TELLING_CLASS = re.compile(r"star|rating|stock|avail", re.IGNORECASE)
_TELLING_META = re.compile(r":|author|\bdate|title|description|price|sku", re.IGNORECASE)
_ORIGIN = re.compile(r"^(?:https?:)?//[^/]+(?=/.)")
_MANY = 10**9


class _Limits(NamedTuple):
    """In characters, or in look-alike siblings kept."""

    heading: int = _MANY
    value: int = 2000
    """Text up to this length may be a value, and stays whole."""
    prose: int = 2000
    """What is kept of longer text."""
    link_text: int = 2000
    address: int = 200
    menu: int = _MANY
    """What is kept of the children of an element that holds nothing but links."""
    names: int = _MANY
    """An element's id and classes."""
    links: int = _MANY
    cards: int = _MANY
    """Large look-alikes, such as the items of a listing."""
    lines: int = _MANY
    """Small ones. A table of properties looks like this, and each of its rows means something else."""
    whole: bool = True


_LIMITS: dict[Distiller, _Limits] = {
    "skeleton": _Limits(
        heading=250,
        value=100,
        prose=32,
        link_text=40,
        address=14,
        menu=90,
        names=2,
        links=2,
        cards=2,
        lines=24,
        whole=False,
    ),
    "clean": _Limits(),
}
_CARD_FROM = 150


class _Part(NamedTuple):
    written: str
    shape: int = 0
    """Equal for look-alikes; 0 for text."""
    has_prose: bool = False
    """It has text outside links."""
    markup: int = 0
    """Equal where only text and addresses differ."""
    texts: str = ""


class _Place(NamedTuple):
    depth: int = 0
    in_link: bool = False
    in_heading: bool = False


def distil(root: Node, distiller: Distiller = "skeleton") -> str:
    writer = _Writer(_LIMITS[distiller])
    parts = [writer.element(root, _Place())] if isinstance(root, Element) else writer.children(root, _Place())
    text = " ".join(part.written for part in parts if part)
    return text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]}… (the rest is left out)"


class _Writer:
    def __init__(self, limits: _Limits) -> None:
        self._limits = limits

    def element(self, element: Element, place: _Place) -> _Part | None:
        tag = element.tag
        if tag in _DROPPED:
            return None
        if tag == "script":
            return self._json_script(element)
        if place.depth > _MAX_DEPTH:
            return self._text(html.text_of(element), place)
        in_link, in_heading = place.in_link or tag in _CONTROLS, place.in_heading or tag in _HEADINGS
        inside = self.children(element, _Place(place.depth + 1, in_link, in_heading))
        attributes = "".join(self._attributes(element))
        if not inside and tag not in _SPACERS and not _holds_a_value(element, attributes):
            return None
        name, body = self._name(element), " ".join(part.written for part in inside)
        is_bare = not inside or (len(inside) == 1 and not inside[0].shape)
        first_class = (element.attr("class") or "").split()[:1]
        naming = [element.attr(each) for each in _NAMING] if attributes else []
        return _Part(
            body if name == "tbody" else name + attributes + (body if is_bare else f"{{{body}}}"),
            shape=hash((tag, *first_class, *dict.fromkeys(part.shape for part in inside))),
            has_prose=tag == "meta" or (in_heading and in_link) or any(part.has_prose for part in inside),
            markup=hash((name, *naming, *(part.markup for part in inside))),
            texts=" ".join(part.texts for part in inside if part.texts),
        )

    def children(self, parent: Node, place: _Place) -> list[_Part]:
        parts: list[_Part] = []
        for child in parent:
            if isinstance(child, Text) and (text := html.collapse(child.data)):
                parts.append(self._text(text, place))
            elif isinstance(child, Element) and (part := self.element(child, place)):
                is_idle = part.written == "br" and (not parts or parts[-1].written == "br")
                parts += [] if is_idle else [part]
        while parts and parts[-1].written in _SPACERS:
            parts.pop()
        kept = list(self._with_dittos(self._thinned(parts)))
        return kept if place.in_link or any(part.has_prose for part in kept) else self._start_of_menu(kept)

    def _name(self, element: Element) -> str:
        own_id, classes = element.attr("id"), (element.attr("class") or "").split()
        marks = [*([f"#{own_id}"] if own_id else []), *(f".{name}" for name in classes)]
        return ("" if element.tag == "div" and marks else element.tag) + "".join(marks[: self._limits.names])

    def _text(self, text: str, place: _Place) -> _Part:
        limits = self._limits
        most = limits.heading if place.in_heading else limits.link_text if place.in_link else limits.value
        kept = text if len(text) <= most else _short(text, most if place.in_heading else limits.prose)
        return _Part(f'"{kept}"', 0, not place.in_link and any(map(str.isalnum, text)), texts=f'"{kept}"')

    def _with_dittos(self, parts: Iterable[_Part]) -> Iterator[_Part]:
        """Where markup repeats, the text alone tells one sibling from another."""
        before = 0
        for part in parts:
            repeats = part.markup and part.markup == before and not self._limits.whole
            yield part._replace(written=f"~{{{part.texts}}}") if repeats and part.texts else part
            before = part.markup if part.markup and part.written not in _SPACERS else before

    def _thinned(self, parts: Sequence[_Part]) -> Iterator[_Part]:
        """Look-alikes past the first few give way to their number, with the punctuation between them."""
        totals = Counter(part.shape for part in parts)
        is_labelled = any(part.has_prose for part in parts)
        seen: Counter[int] = Counter()
        left_out = 0
        for part in parts:
            is_gap = part.written == "br" or not (part.shape or part.has_prose)
            seen[part.shape] += not is_gap
            most = self._most(part, totals[part.shape], is_labelled)
            if part.shape and not is_gap and seen[part.shape] > most:
                left_out += 1
            elif not (is_gap and left_out):
                yield from [_Part(f"+{left_out}", 1), part] if left_out else [part]
                left_out = 0
        if left_out:
            yield _Part(f"+{left_out}", 1)

    def _most(self, part: _Part, total: int, is_labelled: bool) -> int:
        if not part.has_prose:
            # A few links beside a label are its values, as the genres of a film are.
            return total if is_labelled and total <= 6 else self._limits.links
        return self._limits.cards if len(part.written) >= _CARD_FROM and total > 4 else self._limits.lines

    def _start_of_menu(self, parts: list[_Part]) -> list[_Part]:
        size = 0
        for number, part in enumerate(parts):
            if size > self._limits.menu:
                return [*parts[:number], _Part("…", 1)]
            size += len(part.written)
        return parts

    def _attributes(self, element: Element) -> Iterator[str]:
        limits, tag = self._limits, element.tag
        for name in element.attrs:
            value = html.collapse(element.attr(name) or "")
            if name in ("id", "class", "style") or not value:
                continue
            if limits.whole:
                yield f"[{name}={_short(value, limits.address)}]"
            elif name in _LINKING and not value.startswith(("#", "javascript:")):
                yield f"[{name}={_short(_ORIGIN.sub('…', value), limits.address)}]"
            elif name in _NAMING or name in _HOLDING or (name, tag) in (("name", "meta"), ("value", "input")):
                yield f"[{name}={_short(value, limits.value)}]"
            elif name == "alt" or (name.startswith("data-") and len(value) <= 24):
                yield f"[{name}={_short(value, 24)}]"

    def _json_script(self, script: Element) -> _Part | None:
        if "ld+json" not in (script.attr("type") or ""):
            return None
        try:
            outline = json.dumps(self._outline(lenient_json.loads(script.text)), ensure_ascii=False)
        except ValueError, RecursionError:
            return None
        return _Part(
            f"script[type=application/ld+json]{{{_short(outline, 100 * self._limits.value)}}}", 0, True
        )

    def _outline(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._outline(each) for key, each in value.items()}
        if isinstance(value, list):
            is_graph = len({str(each.get("@type")) for each in value if isinstance(each, dict)}) > 1
            return [
                self._outline(each)
                for each in value[: self._limits.lines if is_graph else self._limits.cards]
            ]
        return _short(value, self._limits.value) if isinstance(value, str) else value


def _holds_a_value(element: Element, attributes: str) -> bool:
    if element.tag == "input":
        return element.attr("type") not in ("hidden", "submit", "image", "button") and "[value=" in attributes
    if element.tag == "img":
        width = element.attr("width") or ""
        is_small = width.isdecimal() and len(width) < 3 and int(width) < 50
        return bool(attributes) and not is_small and ".gif" not in (element.attr("src") or "")
    if "[itemprop" in attributes or "[data-" in attributes:
        return True
    if element.tag == "meta":
        return bool(_TELLING_META.search(element.attr("property") or element.attr("name") or ""))
    return bool(_TELLING_CLASS.search(element.attr("class") or ""))


def _short(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"
