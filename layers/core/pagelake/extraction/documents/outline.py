"""One walk over a tree, which it leaves untouched, to list the blocks of text and the boxes around them."""

from collections.abc import Collection, Iterable, Sequence

from pagelake import html
from pagelake.extraction.documents import hints, visibility
from pagelake.extraction.documents.blocks import (
    BOLD,
    BREAK,
    CODE,
    IMAGE,
    ITALIC,
    MATH,
    PLAIN,
    RAISED,
    STRUCK,
    Block,
    Box,
    Frame,
    Outline,
    Style,
    Table,
    Unit,
)
from pagelake.extraction.documents.code import code_of
from pagelake.extraction.documents.formulas import formula_of
from pagelake.extraction.documents.tables import holds_data
from pagelake.html import Element, Node, Text

HEADINGS = {f"h{level}": level for level in range(1, 7)}

_INLINE, _BLOCK, _LINK, _STYLE, _IMAGE, _BREAK, _MATH, _BUTTON, _FALLBACK, _SILENT, _GAP, _FURNITURE = range(
    12
)
_FLAGS = {
    **dict.fromkeys(("b", "strong"), BOLD),
    **dict.fromkeys(("i", "em", "var", "dfn"), ITALIC),
    **dict.fromkeys(("s", "del", "strike"), STRUCK),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), CODE),
    "sup": RAISED,
}
_NO_TEXT = ("svg", "select", "textarea", "input", "iframe", "video", "audio", "canvas")
_KINDS = {
    **dict.fromkeys(html.BLOCKS | {"html"}, _BLOCK),
    **dict.fromkeys(_FLAGS, _STYLE),
    **dict.fromkeys(html.UNSEEN | {"rt"}, _SILENT),
    **dict.fromkeys(_NO_TEXT, _GAP),
    "span": _INLINE,
    "a": _LINK,
    "img": _IMAGE,
    "br": _BREAK,
    "math": _MATH,
    "script": _MATH,
    "button": _BUTTON,
    "noscript": _FALLBACK,
}
_LISTS = frozenset({"ul", "ol", "menu"})
_CODE_BLOCKS = frozenset({"pre", "listing", "xmp"})
_STRUCTURES = _LISTS | _CODE_BLOCKS | {"li", "blockquote", "table", "tr", "td", "th"}
_NO_PICTURES = hints.bits("header menu share promo byline action popup <header> <footer> <aside>")


def outline_of(roots: Sequence[Node], *, furniture: bool, skip_tags: Collection[str] = ()) -> Outline:
    """The text under `roots`. Without `furniture`, menus, dialogs and buttons are passed over."""
    walk = _Walk(roots, furniture, skip_tags)
    outline = walk.run()
    # Some pages ship their whole text hidden, or in <noscript>, for a script to put in place.
    shown = sum(unit.size for unit in outline.units)
    if shown < 2000 and (withheld := [each for each in walk.hidden if _is_the_page(each, shown)]):
        walk = _Walk(roots, furniture, skip_tags)
        walk.marks.update(dict.fromkeys(withheld, 0))
        outline = walk.run()
    return outline


def _is_the_page(element: Element, shown: int) -> bool:
    names = hints.of_names(f"{element.attr('class', '')} {element.attr('id', '')}")
    if names & hints.bits("consent popup menu"):
        return False
    holds_title = element.select_one("h1, main, article") is not None
    return len(element.to_text()) > max(2 * shown, 0 if holds_title else 500)


class _Walk:
    def __init__(self, roots: Sequence[Node], furniture: bool, skip_tags: Collection[str]) -> None:
        self.roots = roots
        self.furniture = furniture
        self.kinds = _KINDS | dict.fromkeys(() if furniture else visibility.FURNITURE_TAGS, _FURNITURE)
        self.kinds |= {tag: _FURNITURE if _KINDS.get(tag) == _BLOCK else _GAP for tag in skip_tags}
        self.marks = {element: mark for root in roots for element, mark in visibility.marks(root).items()}
        self.hidden: list[Element] = []
        self.units: list[Unit] = []
        self.boxes: list[Box] = []
        self.pictures: list[Block] = []
        """Blocks with no text, waiting for a unit to join."""
        self.runs: list[str] = []
        self.styles: list[Style] = []
        self.linked = 0
        self.element = Element("div")
        self.tag = "div"
        self.frame: Frame | None = None
        self.table: Table | None = None
        self.number: int | None = None
        """Of the next item, in an ordered list."""
        self.step = 1

    def run(self) -> Outline:
        for root in self.roots:
            if isinstance(root, Element):
                self.marks[root] = 0
            self.visit([root] if isinstance(root, Element) else root, PLAIN)
            self.end_block()
        if self.pictures:
            self.add_unit("div", "", 0, self.pictures.pop())
        if not self.boxes or self.boxes[-1][:2] != (0, len(self.units)):
            self.boxes.append(Box(0, len(self.units), 0, ""))
        return Outline(self.units, self.boxes)

    def visit(self, nodes: Iterable[Node], style: Style) -> None:
        # The hot loop. It recurses directly, one frame a level: the parser nests no deeper than 512.
        kinds, marks, units = self.kinds, self.marks, self.units
        for node in nodes:
            if type(node) is Text:
                text = node.data
                if self.runs or not text.isspace():
                    self.runs.append(text)
                    self.styles.append(style)
                    if style[0] is not None:
                        self.linked += len(text.strip())
                continue
            if type(node) is not Element:
                continue
            tag = node.tag
            kind = kinds.get(tag)
            if kind == _SILENT:
                continue
            mark = marks.get(node, 0)
            classes = node.attr("class")
            if mark < 0 or (classes and not visibility.UNSEEN_CLASSES.isdisjoint(classes.split())):
                if mark == visibility.HIDDEN:
                    self.hidden.append(node)
                if mark != visibility.FURNITURE:
                    continue
                mark, kind = 0, kind if self.furniture else _FURNITURE
            if kind == _BLOCK:
                if self.runs:
                    self.end_block()
                start, pictures = len(units), len(self.pictures)
                outer = self.element, self.tag
                self.element, self.tag = node, tag
                if tag in _STRUCTURES:
                    context = self.frame, self.table, self.number, self.step
                    if self.open_structure(node, tag):
                        self.visit(node, style)
                        self.end_block()
                    self.close_structure(node, tag, start, context)
                else:
                    self.visit(node, style)
                    if self.runs:
                        self.end_block()
                self.element, self.tag = outer
                if len(units) > start or len(self.pictures) > pictures:
                    self.close_box(node, classes, mark, start, pictures)
            elif kind == _INLINE:
                if classes and self.runs and not self.runs[-1][-1:].isspace():
                    self.part_words(node, style)
                self.visit(node, style)
            elif kind == _LINK:
                self.visit(node, style if node.attr("href") is None else (node, style[1], None))
            elif kind == _STYLE:
                self.visit(node, (style[0], style[1] | _FLAGS[tag], None))
            elif kind is None:
                if self.runs:
                    self.part_words(node, style)
                self.visit(node.flattened_children if tag == "slot" or node.shadow_root else node, style)
            elif kind == _BUTTON and (self.furniture or self.tag in HEADINGS or _is_question(node)):
                self.add_run(" ", style)
                self.visit(node, style)
                self.add_run(" ", style)
            elif kind == _FALLBACK and node in marks:
                self.visit(node, style)
            else:
                self.add_leaf(node, kind, style)

    def part_words(self, node: Element, style: Style) -> None:
        """Two styled elements side by side, such as a brand and a name, are set apart by the style sheet."""
        before = self.runs[-1]
        if len(before) > 1 and not style[1] & CODE and type(node.previous_sibling) is Element:
            first = next(node.strings, " ")[:1]
            if (first.isupper() or first.isdigit() or first in "$€£") and (
                before[-1].isalnum() or before[-1] in ":%)!?"
            ):
                self.add_run(" ", style)

    def add_leaf(self, node: Element, kind: int, style: Style) -> None:
        if kind == _IMAGE:
            self.add_run("", (style[0], IMAGE, node))
        elif kind == _MATH:
            if formula := formula_of(node):
                self.add_run(formula, (style[0], MATH, node))
        elif kind == _FALLBACK:
            self.hidden.append(node)
            if not node.text.strip() and (image := node.find("img")):
                self.add_run("", (style[0], IMAGE, image))
        elif kind == _FURNITURE:
            self.end_block()
        elif self.runs:
            self.add_run(" ", (style[0], BREAK, None) if kind == _BREAK else style)

    def add_run(self, text: str, style: Style) -> None:
        self.runs.append(text)
        self.styles.append(style)

    def end_block(self) -> None:
        if not self.runs:
            return
        text = " ".join("".join(self.runs).split())
        block = Block(self.tag, self.element, text, self.runs, self.styles, self.frame)
        if text:
            self.add_unit(self.tag, text, self.linked, block)
        elif "" in self.runs:
            self.pictures.append(block)
        self.runs, self.styles, self.linked = [], [], 0

    def add_unit(self, tag: str, text: str, linked: int, block: Block) -> None:
        size = len(text)
        linked = min(linked, size)
        if not text.isascii() and (wide := len(text.encode(errors="replace")) - 2 * size) > 0:
            size, linked = size + 2 * wide, linked + 2 * wide * linked // size
        if self.pictures:
            self.units.append(
                Unit(tag, text, size, linked, [*self.pictures, block], 0, 1, len(self.pictures))
            )
            self.pictures = []
        else:
            self.units.append(Unit(tag, text, size, linked, [block]))

    def close_box(self, node: Element, classes: str | None, found: int, start: int, pictures: int) -> None:
        found |= hints.OF_TAG.get(node.tag, 0)
        if classes:
            found |= hints.of_names(classes)
        # A section's id is made from its heading, so it tells the topic and not the purpose.
        if (name := node.attr("id")) and not _starts_with_its_name(self.units, start, name):
            found |= hints.of_names(name)
        end = len(self.units)
        if end == start:
            if found & _NO_PICTURES and not self.furniture:
                del self.pictures[pictures:]
            return
        if self.pictures:
            self.units[-1].blocks += self.pictures
            self.pictures = []
        if end == start + 1:
            self.units[start].hints |= found
            return
        if self.boxes and (inner := self.boxes[-1]).start == start and inner.end == end:
            found |= self.boxes.pop().hints
        self.boxes.append(
            Box(start, end, found, node.tag + (classes or "").partition(" ")[0].rstrip("0123456789"))
        )

    def open_structure(self, node: Element, tag: str) -> bool:
        """Enter a list, quotation, table or code block, and say whether its children are still to be read."""
        if tag == "li":
            marker = "- "
            if self.number is not None:
                self.number = _integer(node.attr("value"), self.number)
                marker = f"{max(self.number, 0)}. "
                self.number += self.step
            self.frame = Frame(self.frame, node, marker)
        elif tag in _LISTS:
            self.open_list(node, tag)
        elif tag in _CODE_BLOCKS:
            if code := code_of(node):
                self.add_unit("pre", code, 0, Block("pre", node, code, [], [], self.frame))
            return False
        elif tag == "blockquote":
            self.frame = Frame(self.frame, node, "> ")
        elif tag == "table":
            self.table = Table()
        elif self.table is not None:
            if tag == "tr" or not self.table.rows:
                self.table.rows.append([])
            if tag != "tr":
                self.table.rows[-1].append(node)
                self.frame = Frame(self.frame, node, "", self.table)
        return True

    def open_list(self, node: Element, tag: str) -> None:
        # A list written straight inside another belongs to the item before it.
        if isinstance(parent := node.parent, Element) and parent.tag in _LISTS and self.units:
            frame = self.units[-1].blocks[-1].frame
            while frame and frame.element.parent != parent:
                frame = frame.parent
            self.frame = frame or self.frame
        self.number = None
        if tag == "ol":
            self.step = 1 if node.attr("reversed") is None else -1
            first = 1 if self.step == 1 else sum(type(item) is Element for item in node)
            self.number = _integer(node.attr("start"), first)

    def close_structure(
        self, node: Element, tag: str, start: int, context: tuple[Frame | None, Table | None, int | None, int]
    ) -> None:
        if tag == "table" and self.table:
            self.table.is_data = holds_data(node, self.table, self.units[start:])
            if self.table.is_data:
                self.merge("table", start)
        self.frame, self.table = context[:2]
        if tag in _LISTS:
            self.number, self.step = context[2:]
            is_flat = not self.boxes or self.boxes[-1].start < start
            if is_flat and all(unit.tag != "pre" and unit.tag not in HEADINGS for unit in self.units[start:]):
                self.merge("ul", start)

    def merge(self, tag: str, start: int) -> None:
        parts = self.units[start:]
        if len(parts) < 2 and not (parts and tag == "table"):
            return
        merged = Unit(tag, " ".join([part.text for part in parts]), 0, 0, [], parts[0].hints, 0)
        for part in parts:
            merged.size += part.size
            merged.linked += part.linked
            merged.blocks += part.blocks
            merged.hints &= part.hints
            merged.lines += part.lines
            merged.images += part.images
        self.units[start:] = [merged]
        while self.boxes and self.boxes[-1].start >= start:
            self.boxes.pop()


def _is_question(button: Element) -> bool:
    """Whether the button is the title of an accordion's panel."""
    if button.attr("aria-expanded") is None and button.attr("aria-controls") is None:
        return button.text.rstrip().endswith("?")
    return len(button.text.split()) > 3 or button.find("h2") is not None or button.find("h3") is not None


def _starts_with_its_name(units: list[Unit], start: int, name: str) -> bool:
    if start == len(units) or (units[start].tag not in HEADINGS and units[start].tag != "dt"):
        return False
    return name.lower().removeprefix("module-")[:4] in units[start].text.lower()


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 9 else default
