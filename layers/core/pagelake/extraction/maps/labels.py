"""Finds a value by the words before it: "ISBN: …", a `<dt>`, or a table's header cell.

A label with no value gives empty text, never the value of the label after it.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice, takewhile

from pagelake import html, xpath
from pagelake.extraction.maps.table_cells import CELLS, cells_of, column_below
from pagelake.extraction.maps.visit import Visit
from pagelake.html import Element, Node, Text

_COLONS = (":", "：")
_COLON = "[:：]"
_DIVIDER = r"(?:^|\s)[|•·](?:\s|$)"
_NEXT_PAIR = re.compile(rf"{_DIVIDER}(?=[^:：|•·]{{1,40}}{_COLON}|$)")
_LABELLED = re.compile(rf"[^\W\d][^:：]{{0,40}}{_COLON}(?:\s|$)")
_INVISIBLE = re.compile("[\u200b\u200e\u200f]")  # shops put direction marks around the colon
_LABEL_TAGS = (*CELLS, "dt")
_ICONS = ("br", "i", "img", "svg")
_MENUS = "a, button, nav, option"
_MAX_LINE_NODES = 2000
_MAX_LABEL_CHILDREN = 20

Stop = Callable[[Element, str], bool]
"""Whether an inline element starts the next pair, given the line so far."""


class Label:
    def __init__(self, label: str) -> None:
        words = _bare(label).split()
        if not words:
            raise ValueError("a label needs some text")
        spelled = r"\s+".join(map(re.escape, words))
        self._with_colon = re.compile(rf"(?:^\s*|{_DIVIDER}\s*){spelled}\s*{_COLON}", re.IGNORECASE)
        self._alone = re.compile(rf"{spelled}\s*{_COLON}?", re.IGNORECASE)
        self._start = re.split(r"(?<=\w)\W", words[0])[0].lower()
        self._holders = html.Selector(xpath.elements_with_own_text(self._start), "xpath")

    def values(self, region: Node, visit: Visit) -> list[str]:
        """The value after each use of the label. A word that may be no label counts if none is surer."""
        sure, unsure = [], []
        for holder, text in self._mentions(region):
            visit.spend(0)
            element = self._element_of(holder, region)
            if element and (element.tag in _LABEL_TAGS or _text(element).endswith(_COLONS)):
                sure += _values_after(element, region)
            elif (value := self._after_colon(holder, text, region)) is not None:
                sure.append(value)
            elif element and not holder.closest(_MENUS):
                unsure += _values_after(element, region)
        return sure or unsure

    def _mentions(self, region: Node) -> Iterator[tuple[Element, Text]]:
        for holder in self._holders.all(region):
            for child in holder if holder.tag not in html.UNSEEN else ():
                if isinstance(child, Text) and self._start in child.data.lower():
                    yield holder, child

    def _element_of(self, holder: Element, region: Node) -> Element | None:
        """The element that holds just the label: the innermost with a place for a value beside it."""
        element = None
        for each in (holder, *islice(holder.ancestors, 10)):
            if not isinstance(each, Element) or len(each) > _MAX_LABEL_CHILDREN:
                break
            if not self._alone.fullmatch(_text(each)):
                break
            element = each
            beside = next(_later_elements(each), None)
            if each == region or each.tag in _LABEL_TAGS or (beside and beside.tag not in _ICONS):
                break
        return element

    def _after_colon(self, holder: Element, text: Text, region: Node) -> str | None:
        def stop(element: Element, line: str) -> bool:
            another_pair = element.tag == holder.tag and _LABELLED.match(_text(element))
            return bool(re.search(_COLON, line)) and bool(another_pair or _is_label(element))

        line, end = _line(text, region, stop)
        label = self._with_colon.search(line)
        if not label or label.start() >= len(text.data):
            return None
        return _cut(line[label.end() :]) or _next_line(end, region)


def _values_after(label: Element, region: Node) -> list[str]:
    if label.tag == "dt":
        return [_text(dd) for dd in takewhile(lambda each: each.tag == "dd", _later_elements(label))] or [""]
    if label.tag in CELLS:
        return _cell_values(label) or [""]
    if label == region or label.tag == "li":
        return [""]
    if label.tag in html.BLOCKS:
        following = _skip_filler(label.next_sibling)
        is_next_pair = isinstance(following, Element) and _is_sister_label(following, label)
        return ["" if is_next_pair else _next_line(following, region, is_own_line=True)]

    def stop(element: Element, line: str) -> bool:
        # Label and value may both be a plain <span>, in which case the value is the first.
        is_first_value = not label.attr("class") and not _bare(line) and _text(element)
        return _is_label(element) or (_alike(element, label) and not is_first_value)

    line, end = _line(_successor(label, region, skip=True), region, stop)
    return [_cut(re.sub(rf"^\s*{_COLON}", "", line)) or _next_line(end, region)]


def _cell_values(cell: Element) -> list[str]:
    """The column's cells if the label stands in a row of headers, and else the next cell."""
    row, table = cell.closest("tr"), cell.closest("table")
    if not row or not table:
        return []
    cells = cells_of(row)
    all_headers = cells[-1].tag == "th" and all(each.tag == "th" or not _text(each) for each in cells)
    if all_headers or row.matches("thead > tr"):
        rows = table.select(":scope > * > tr")
        if (below := column_below(cell, rows)) or rows[:1] == [row]:
            return [_text(each) for each in below]
    later = (each for each in _later_elements(cell) if _text(each) not in _COLONS)
    value = next(later, None)
    if not value or _text(value).endswith(_COLONS) or (value.tag == "th" and not all_headers):
        return []
    return [_text(value)]


def _line(node: Node | None, region: Node, stop: Stop) -> tuple[str, Node | None]:
    """The text from this node to the end of its line or the next label, and the node that ended it."""
    line = ""
    for _ in range(_MAX_LINE_NODES):
        if node is None:
            break
        skip = isinstance(node, Element) and html.is_unseen(node)
        if isinstance(node, Text):
            line += _INVISIBLE.sub("", node.data)
        elif isinstance(node, Element) and not skip and (node.tag in html.BLOCKS or stop(node, line)):
            break
        node = _successor(node, region, skip)
    return line, node


def _successor(node: Node, region: Node, skip: bool) -> Node | None:
    """The next node in document order, unless that means leaving a block or the region."""
    if not skip and len(node):
        return node[0]
    while node.next_sibling is None:
        parent = node.parent
        if not isinstance(parent, Element) or parent == region or parent.tag in html.BLOCKS:
            return None
        node = parent
    return node.next_sibling


def _next_line(node: Node | None, region: Node, is_own_line: bool = False) -> str:
    """The value below a label whose line ended at `node`, unless that is the next pair."""
    if isinstance(node, Element) and node.tag == "br":
        node, is_own_line = _skip_filler(node.next_sibling), True
    if isinstance(node, Element) and node.tag in html.BLOCKS:
        value = _text(node)
    else:
        value = _cut(_line(node, region, lambda element, _: _is_label(element))[0]) if is_own_line else ""
    return "" if _LABELLED.match(value) else value


def _is_label(element: Element) -> bool:
    """`<b>Pages:</b>`, `<b>Pages</b>:`, or an element that starts with one of them."""
    text, after = _text(element), element.next_sibling
    if _LABELLED.match(text):
        return text.endswith(_COLONS) or element.select_one("*") is not None
    return text[:1].isalpha() and isinstance(after, Text) and after.data.lstrip().startswith(_COLONS)


def _is_sister_label(block: Element, label: Element) -> bool:
    """Whether the block after a label is the next label or pair, and not the value."""
    if not _alike(block, label):
        return False
    if re.fullmatch(r"h\d", label.tag):
        return True
    inner, own = block.select_one("*"), label.select_one("*")
    if inner and own and _alike(inner, own) and _text(inner) != _text(block):
        return True
    # Two alike cells of a row are a pair; a longer run of one class is all labels.
    is_pair = not next(_later_elements(block), None) and label.matches(":first-child")
    return bool(label.attr("class")) and not is_pair


def _alike(one: Element, other: Element) -> bool:
    return (one.tag, one.attr("class")) == (other.tag, other.attr("class"))


def _skip_filler(node: Node | None) -> Node | None:
    while node is not None and (html.is_unseen(node) if isinstance(node, Element) else not _bare(node.text)):
        node = node.next_sibling
    return node


def _later_elements(node: Node) -> Iterator[Element]:
    return (each for each in node.next_siblings if isinstance(each, Element) and not html.is_unseen(each))


def _text(node: Node) -> str:
    return html.collapse(_INVISIBLE.sub("", html.text_of(node)))


def _bare(text: str) -> str:
    return text.strip().rstrip("".join(_COLONS)).strip()


def _cut(line: str) -> str:
    return _NEXT_PAIR.split(html.collapse(line), 1)[0]
