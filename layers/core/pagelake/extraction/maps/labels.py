"""Finds a value by the words before it: "ISBN: …", a `<dt>`, or a table's header cell.

A label with no value gives empty text, never the value of the label after it.
"""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from pagelake import html, xpath
from pagelake.extraction.maps.visit import Visit
from pagelake.html import Element, Node, Text

_COLONS = ":："
_DIVIDER = r"(?:^|\s)[|•·](?:\s|$)"
_NEXT_PAIR = re.compile(rf"{_DIVIDER}(?=[^{_COLONS}|•·]{{1,40}}[{_COLONS}]|$)")
_LABELLED = re.compile(rf"[^\W\d][^{_COLONS}]{{0,40}}[{_COLONS}](?:\s|$)")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f"))  # shops put direction marks around the colon
_CELLS = ("th", "td")
_NEVER_LABELS = "a, button, option, nav, " + ", ".join(sorted(html.UNSEEN))
_MAX_LINE_NODES = 2000
_MAX_LABEL_CHILDREN = 20


class Label:
    def __init__(self, label: str) -> None:
        words = label.strip().rstrip(_COLONS).split()
        if not words:
            raise ValueError("a label needs some text")
        spelled = r"\s+".join(map(re.escape, words))
        self._with_colon = re.compile(rf"(?:^\s*|{_DIVIDER}\s*){spelled}\s*[{_COLONS}]\s*", re.IGNORECASE)
        self._alone = re.compile(rf"{spelled}\s*[{_COLONS}]?", re.IGNORECASE)
        start = re.split(r"(?<=\w)\W", words[0])[0]
        self._start = re.compile(re.escape(start), re.IGNORECASE)
        self._holders = html.Selector(xpath.elements_with_own_text(start), "xpath")

    def values(self, region: Node, visit: Visit) -> list[str]:
        """The value after each use of the label. A word that may be no label counts if none is surer."""
        sure, unsure = [], []
        for text in self._texts(region):
            visit.spend(0)
            element = self._element_of(text, region)
            if element is not None and (element.tag in (*_CELLS, "dt") or _ends_in_colon(element)):
                sure += _values_after(element, region)
            elif (value := self._after_colon(text, region)) is not None:
                sure.append(value)
            elif element is not None and not text.parent.closest(_NEVER_LABELS):  # type: ignore[union-attr]
                unsure += _values_after(element, region) if element.tag != "li" else []
        return sure or unsure

    def _texts(self, region: Node) -> Iterator[Text]:
        for holder in self._holders.all(region):
            if not html.is_unseen(holder):
                yield from (
                    each for each in holder if isinstance(each, Text) and self._start.search(each.data)
                )

    def _element_of(self, text: Text, region: Node) -> Element | None:
        """The outermost element that holds the label and nothing else, or the cell or `<dt>` that does."""
        element = None
        for ancestor in text.ancestors:
            if not isinstance(ancestor, Element) or len(ancestor) > _MAX_LABEL_CHILDREN:
                break
            if not self._alone.fullmatch(_text(ancestor)):
                break
            if ancestor == region and element is not None:
                break
            # An empty value beside the label does not make their row a label.
            if element is not None and _next_element(element) is not None and _ends_in_colon(element):
                break
            element = ancestor
            if element.tag in (*_CELLS, "dt") or (element.tag in html.BLOCKS and _next_element(element)):
                break
            if _has_empty_slot(element):
                break
        return element

    def _after_colon(self, text: Text, region: Node) -> str | None:
        own = text.data.translate(_INVISIBLE)
        line, end = _line(text, region, is_label=True)
        label = self._with_colon.search(line)
        if not label or label.start() >= len(own):
            return None
        if value := _cut(line[label.end() :]):
            return value
        return _next_line(end, region) if end is not None and _breaks_line(end) else ""


def _values_after(label: Element, region: Node) -> list[str]:
    if label.tag == "dt":
        siblings = _later_elements(label)
        return [_text(each) for each in takewhile(lambda each: each.tag == "dd", siblings)] or [""]
    if label.tag in _CELLS:
        return _cell_values(label)
    if label == region:
        return [""]
    if label.tag in html.BLOCKS:
        return [_next_line(label, region, skip=True)]
    following = _successor(label, region, skip=True)
    line, end = _line(following, region, like=label) if following is not None else ("", None)
    if value := _cut(line.lstrip().lstrip(_COLONS)):
        return [value]
    return [_next_line(end, region) if end is not None and _breaks_line(end) else ""]


def _cell_values(cell: Element) -> list[str]:
    """The next cell, or the column's cells if the label stands in a row of headers."""
    row = cell.parent
    if not isinstance(row, Element):
        return [""]
    cells = _cells(row)
    table = row.closest("table")
    heads_column = cell.tag == "th" and all(each.tag == "th" or not _text(each) for each in cells)
    if table is not None and (row.matches("thead > tr") or (heads_column and cells[-1].tag == "th")):
        return _column_below(cell, row, table) or [""]
    texts = (_text(each) for each in cells[cells.index(cell) + 1 :])
    value = next((text for text in texts if text not in tuple(_COLONS)), "")
    return ["" if value.endswith(tuple(_COLONS)) else value]


def _column_below(header: Element, row: Element, table: Element) -> list[str]:
    rows = table.select(":scope > * > tr")
    if row not in rows:
        return []
    values = []
    spans: dict[int, int] = {}  # for each column, the last row that an earlier cell reaches
    column = None
    for number, each in enumerate(rows):
        at = 0
        for cell in _cells(each):
            while spans.get(at, -1) >= number:
                at += 1
            if cell == header:
                column = at
            elif at == column and cell.tag == "td":
                values.append(_text(cell))
            width = _span(cell, "colspan")
            spans.update(dict.fromkeys(range(at, at + width), number + _span(cell, "rowspan") - 1))
    return values


def _span(cell: Element, name: str) -> int:
    written = (cell.attr(name) or "").strip()[:4]
    return min(max(int(written), 1), 1000) if written.isdecimal() else 1


def _cells(row: Element) -> list[Element]:
    return [each for each in row if isinstance(each, Element) and each.tag in _CELLS]


def _line(
    start: Node, region: Node, *, is_label: bool = False, like: Element | None = None
) -> tuple[str, Node | None]:
    """The text from `start` to the end of its line or the next label, and the node that ended it."""
    pieces: list[str] = []
    node: Node | None = start
    for _ in range(_MAX_LINE_NODES):
        if node is None:
            break
        skip = False
        if isinstance(node, Text):
            pieces.append(node.data)
        elif isinstance(node, Element):
            skip = html.is_unseen(node)
            past_own_label = not is_label or any(colon in "".join(pieces) for colon in _COLONS)
            if not skip and (node.tag in html.BLOCKS or (past_own_label and _is_label(node, like, pieces))):
                break
        node = _successor(node, region, skip)
    return "".join(pieces).translate(_INVISIBLE), node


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


def _is_label(element: Element, like: Element | None, before: list[str]) -> bool:
    text = _text(element)
    if not text.strip(_COLONS):
        return False
    after = element.next_sibling
    if _LABELLED.match(text) and (text[-1] in _COLONS or element.select_one("*") is not None):
        return True
    if isinstance(after, Text) and after.data.lstrip().startswith(tuple(_COLONS)) and text[0].isalpha():
        return True
    if like is None or (like.tag, like.attr("class")) != (element.tag, element.attr("class")):
        return False
    # Label and value may both be a plain <span> or <b>, but a class says which is which.
    return bool(like.attr("class") or "".join(before).strip(" \t\r\n\xa0" + _COLONS))


def _next_line(after: Node, region: Node, skip: bool = False) -> str:
    """The line or block that follows a label with a line to itself, unless it is another pair."""
    node = after.next_sibling if skip or (isinstance(after, Element) and after.tag == "br") else after
    while node is not None and _is_filler(node):
        node = node.next_sibling
    if node is None:
        return ""
    if isinstance(node, Element) and node.tag in html.BLOCKS:
        value = _text(node)
        twin = isinstance(after, Element) and skip and node.tag == after.tag
        if twin and _twins_are_labels(node, after):  # type: ignore[arg-type]
            return ""
    else:
        value = _cut(_line(node, region)[0])
    return "" if _LABELLED.match(value) else value


def _twins_are_labels(node: Element, label: Element) -> bool:
    if label.tag[0] == "h" and label.tag[1:].isdigit():
        return True
    return bool(label.attr("class")) and label.attr("class") == node.attr("class") and not _is_pair(label)


def _is_pair(label: Element) -> bool:
    return (
        label.parent is not None and sum(isinstance(each, Element) for each in islice(label.parent, 9)) == 2
    )


def _is_filler(node: Node) -> bool:
    if isinstance(node, Element):
        return html.is_unseen(node)
    return not isinstance(node, Text) or not node.data.strip().strip(_COLONS)


def _breaks_line(node: Node) -> bool:
    return isinstance(node, Element) and node.tag in html.BLOCKS


def _has_empty_slot(label: Element) -> bool:
    slot = _next_element(label)
    return slot is not None and slot.tag not in ("br", "img", "svg", "i")


def _later_elements(node: Node) -> Iterator[Element]:
    return (each for each in node.next_siblings if isinstance(each, Element) and not html.is_unseen(each))


def _next_element(node: Node) -> Element | None:
    return next(_later_elements(node), None)


def _ends_in_colon(element: Element) -> bool:
    return _text(element).endswith(tuple(_COLONS))


def _text(node: Node) -> str:
    return html.collapse(html.text_of(node).translate(_INVISIBLE))


def _cut(line: str) -> str:
    return _NEXT_PAIR.split(html.collapse(line), 1)[0]
