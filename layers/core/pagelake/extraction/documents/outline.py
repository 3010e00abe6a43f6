"""One walk over a tree, which it leaves untouched, to list the blocks of text and the boxes around them."""

from collections.abc import Collection, Iterable, Sequence

from pagelake import html
from pagelake.extraction.documents import blocks, visibility
from pagelake.extraction.documents.blocks import HEADINGS, PLAIN, Block, Frame, Holder, Outline, Style, Table
from pagelake.extraction.documents.code import code_of, has_lines, is_line_numbers, is_listing
from pagelake.extraction.documents.formulas import formula_of
from pagelake.extraction.documents.gather import Gatherer
from pagelake.extraction.documents.hints import (
    BIT,
    LINES,
    OF_NAMES,
    OF_TAG,
    PART,
    TAG_OF_ROLE,
    UNSEEN,
    UNSEEN_NAMES,
)
from pagelake.extraction.documents.tables import holds_data
from pagelake.extraction.documents.targets import is_only_copy
from pagelake.extraction.documents.visibility import FURNITURE, HIDDEN
from pagelake.html import Element, Node

_BLOCK, _HEADING, _STRUCTURE, _SPAN, _LINK, _STYLE, _IMAGE, _BUTTON = range(8)
# The rest are leaves, and only the last three of them can begin a block.
_BREAK, _GAP, _SKIPPED_BLOCK, _SILENT, _MATH, _FALLBACK, _INPUT = range(8, 15)
_LISTS = frozenset({"ul", "ol", "menu"})
_CODE_BLOCKS = frozenset({"pre", "listing", "xmp"})
_FLAGS = {
    **dict.fromkeys(("b", "strong"), blocks.BOLD),
    **dict.fromkeys(("i", "em", "var", "dfn"), blocks.ITALIC),
    **dict.fromkeys(("s", "del", "strike"), blocks.STRUCK),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), blocks.CODE),
    "sup": blocks.RAISED,
}
_KINDS = {
    **dict.fromkeys(html.BLOCKS | {"html"}, _BLOCK),
    **dict.fromkeys(HEADINGS, _HEADING),
    **dict.fromkeys((*_LISTS, *_CODE_BLOCKS, "li", "blockquote", "table", "tr", "td", "th"), _STRUCTURE),
    **dict.fromkeys(_FLAGS, _STYLE),
    **dict.fromkeys(html.UNSEEN | {"rt", "source", "meta", "link"}, _SILENT),
    **dict.fromkeys(("svg", "select", "textarea", "iframe", "video", "audio", "canvas"), _GAP),
    "a": _LINK,
    "img": _IMAGE,
    "amp-img": _IMAGE,
    "br": _BREAK,
    "math": _MATH,
    "script": _MATH,
    "button": _BUTTON,
    "noscript": _FALLBACK,
    "input": _INPUT,
}
_ICONS = frozenset({"span", "i", "a"})
_MENU = BIT["menu"]
_NEEDS_A_LOOK = _MENU | LINES | PART | UNSEEN
_FEW_CHARACTERS = 2000

_Context = tuple[Frame | None, Table | None, int | None, int]


def outline_of(roots: Sequence[Node], *, furniture: bool, skip_tags: Collection[str] = ()) -> Outline:
    """The text under `roots`. Without `furniture`, menus, dialogs, buttons and the like are passed over."""
    walk = _Walk(furniture, skip_tags, ())
    outline = walk.read(roots)
    if walk.hidden and blocks.is_shorter(outline.units, _FEW_CHARACTERS):
        shown = sum(unit.size for unit in outline.units)
        if withheld := {each for each in walk.hidden if visibility.is_withheld(each, shown)}:
            return _Walk(furniture, skip_tags, withheld).read(roots)
    return outline


class _Walk(Gatherer):
    def __init__(self, furniture: bool, skip_tags: Collection[str], withheld: Collection[Element]) -> None:
        super().__init__(furniture)
        skipped = [*skip_tags, *(() if furniture else visibility.FURNITURE_TAGS)]
        self.kinds = _KINDS | {tag: _skipping(_KINDS.get(tag)) for tag in skipped}
        self.withheld = withheld
        self.marks: dict[Element, int | None] = {}
        """The elements whose place or attributes may hide them or give hints. None is not looked at yet."""
        self.visible_classes: set[str] = set()
        self.menus = visibility.MenuTest()
        self.hidden: list[Element] = []
        self.heading: Holder | None = None
        """The last that was entered."""
        self.table: Table | None = None
        self.number: int | None = None
        """Of the next item, in an ordered list."""
        self.step = 1

    def read(self, roots: Sequence[Node]) -> Outline:
        for root in roots:
            self.marks |= dict.fromkeys(root.select(visibility.MARKED))
            if not self.keeps_furniture:
                self.marks |= dict.fromkeys(visibility.site_frame(root), FURNITURE)
        self.marks |= {root: 0 for root in (*roots, *self.withheld) if isinstance(root, Element)}
        outermost = Element("div"), "div", None
        for root in roots:
            self.visit([root] if isinstance(root, Element) else root, outermost, PLAIN)
            self.end_block(outermost)
        return self.outline()

    def visit(self, nodes: Iterable[Node], block: Holder, style: Style) -> None:
        # The hot loop. It takes one frame for each level of the tree, which the parser holds to 512.
        for node in nodes:
            if type(node) is not Element:
                text = node.text  # A comment has none.
                if (self.runs or not text.isspace()) and text:
                    self.runs.append(text)
                    self.styles.append(style)
                    if style[0] is not None:
                        self.linked += len(text.strip())
                continue
            tag = own_tag = node.tag
            kind = self.kinds.get(tag, _SPAN)
            if kind >= _BREAK:
                if self.runs or kind >= _MATH:
                    self.add_leaf(node, kind, block, style)
                continue
            children = node if node.shadow_root is None else self.shadow_tree(node)
            if (
                not (self.runs or len(children))
                and (kind == _BLOCK or tag in _ICONS)
                and not node.attr("role")
            ):
                continue  # With a role it may be a cell, which keeps its column though it is empty.
            if not (classes := node.attr("class")):
                found = 0
            elif kind <= _STRUCTURE:
                found = OF_NAMES[classes]
            elif classes in self.visible_classes:
                found = 0
            else:
                found = self.inline_hints(classes)
            if node in self.marks:
                found |= self.marked(node, kind, block, style)
            if found and found & _NEEDS_A_LOOK:
                if found & UNSEEN or (found & _MENU and self.passes_over(node, kind, block, style)):
                    continue
                if found >= LINES:
                    tag, kind = _true_part(node, kind, found)
                    # A span that its role made a block needs its classes' hints after all.
                    found = (found | OF_NAMES[classes or ""]) % LINES
            if kind <= _STRUCTURE:
                if self.runs:
                    self.end_block(block)
                start, pictures = len(self.units), len(self.pictures)
                inner = node, own_tag, classes
                if kind == _STRUCTURE:
                    context = self.frame, self.table, self.number, self.step
                    self.visit(children if self.open_structure(node, tag) else (), inner, style)
                    if self.runs:
                        self.end_block(inner)
                    self.close_structure(node, tag, start, context)
                else:
                    if kind == _HEADING:
                        inner = self.heading = node, tag, classes
                    elif block is self.heading:
                        inner = block  # A heading's text may sit in a wrapper of its own.
                    self.visit(children, inner, style)
                    if self.runs:
                        self.end_block(inner)
                if (held := len(self.units) - start) or self.pictures:
                    if tag in OF_TAG:
                        found |= OF_TAG[tag]
                    if name := node.attr("id"):
                        found |= self.hints_of_id(name, start)
                    if held != 1 or found or self.pictures:
                        self.close_box(classes or tag, found, start, pictures)
            elif kind == _SPAN:
                if self.runs and (classes or tag != "span"):
                    self.part_words(node, style)
                self.visit(node.flattened_children if tag == "slot" else children, block, style)
            elif kind == _LINK:
                if self.runs and self.styles[-1][0] not in (None, style[0]) and not style[1] & blocks.CODE:
                    self.add_run(" ", style)
                self.visit(node, block, style if node.attr("href") is None else (node, style[1], None))
            elif kind == _STYLE:
                if tag == "code" and not self.runs and is_listing(node):
                    self.add_code(node)
                else:
                    flags = style[1] if style[1] & blocks.CODE else style[1] | _FLAGS[tag]
                    self.visit(node, block, (style[0], flags, None))
            elif kind == _IMAGE:
                self.add_run("", (style[0], blocks.IMAGE, node))
            else:
                if self.runs:
                    self.add_run(" ", style)
                if self.keeps_furniture or block is self.heading or _is_question(node):
                    self.visit(node, block, style)
                    self.add_run(" ", style)

    def inline_hints(self, classes: str) -> int:
        if not UNSEEN_NAMES.isdisjoint(classes.split()):
            return UNSEEN
        self.visible_classes.add(classes)
        return 0

    def marked(self, node: Element, kind: int, block: Holder, style: Style) -> int:
        """The hints in its attributes, or UNSEEN if it is to be passed over."""
        if (mark := self.marks[node]) is None:
            mark = visibility.mark_of(node)
        if mark >= 0 or (mark == FURNITURE and self.keeps_furniture):
            return max(mark, 0)
        if mark == HIDDEN:
            self.hidden.append(node)
        else:
            self.add_leaf(node, _skipping(kind), block, style)
        return UNSEEN

    def passes_over(self, menu: Element, kind: int, block: Holder, style: Style) -> bool:
        if self.keeps_furniture or kind > _STRUCTURE or not self.menus.is_bare(menu):
            return False
        self.add_leaf(menu, _SKIPPED_BLOCK, block, style)
        return True

    def shadow_tree(self, host: Element) -> Sequence[Node]:
        """What a web component shows, with its own children in the slots."""
        if shadow := host.shadow_root:
            self.marks |= {each: self.marks.get(each) for each in shadow.select(visibility.MARKED)}
        return host.flattened_children

    def part_words(self, node: Element, style: Style) -> None:
        """Two styled elements side by side, such as a brand and a name, are set apart by the style sheet."""
        before = self.runs[-1]
        if len(before) > 1 and (before[-1].isalnum() or before[-1] in ":%)!?") and not style[1] & blocks.CODE:
            first = next(node.strings, " ")[:1] if type(node.previous_sibling) is Element else " "
            if first.isupper() or first.isdigit() or first in "$€£":
                self.add_run(" ", style)

    def add_leaf(self, node: Element, kind: int, block: Holder, style: Style) -> None:
        if kind == _MATH:
            if formula := formula_of(node):
                self.add_run(formula, (style[0], blocks.MATH, node))
        elif kind == _FALLBACK:
            self.hidden.append(node)
            self.visit(node if node in self.withheld or is_only_copy(node) else (), block, style)
        elif kind == _INPUT and not self.runs and self.frame and _is_task_mark(node, self.frame):
            self.add_run("[ ] " if node.attr("checked") is None else "[x] ", PLAIN)
        elif self.runs and kind == _SKIPPED_BLOCK:
            self.end_block(block)
        elif self.runs and kind != _SILENT:
            self.add_run(" ", (style[0], blocks.BREAK, None) if kind == _BREAK else style)

    def open_structure(self, node: Element, tag: str) -> bool:
        """Enter a list, quotation, table or code block. False if that has read what it holds."""
        if tag == "li":
            self.frame = Frame(self.frame, node, self.next_marker(node))
        elif tag in _LISTS:
            self.open_list(node, tag)
        elif tag in _CODE_BLOCKS:
            self.add_code(node)
            return False
        elif tag == "blockquote":
            self.frame = Frame(self.frame, node, "> ")
        elif tag == "table":
            self.table = Table(len(self.units))
        elif self.table is not None and tag == "tr":
            self.table.rows.append([])
        elif self.table is not None and self.table.rows:
            self.table.rows[-1].append(node)
            self.frame = Frame(self.frame, node, "", self.table)
        return True

    def add_code(self, node: Element) -> None:
        code = code_of(node)
        if code and not (self.table and is_line_numbers(code) and node.closest("td + td, th + td") is None):
            self.add_unit(Block("pre", node, node.attr("class"), code, [], [], self.frame))

    def next_marker(self, item: Element) -> str:
        if self.number is None:
            return "- "
        number = _integer(item.attr("value"), self.number)
        self.number = number + self.step
        return f"{max(number, 0)}. "

    def open_list(self, node: Element, tag: str) -> None:
        # A sublist that has no item of its own around it, or an empty one, belongs to the item before it.
        outer = parent.closest("ul, ol, menu, td, th, blockquote") if (parent := node.parent) else None
        if outer is not None and outer.tag in _LISTS and self.units:
            frame = self.units[-1].blocks[-1].frame
            while frame and frame.element.parent != outer:
                frame = frame.parent
            self.frame = frame or self.frame
        self.number = None
        if tag == "ol":
            self.step = 1 if node.attr("reversed") is None else -1
            first = 1 if self.step == 1 else sum(type(item) is Element for item in node)
            self.number = _integer(node.attr("start"), first)

    def close_structure(self, node: Element, tag: str, start: int, context: _Context) -> None:
        if tag in _LISTS:
            self.merge_list(start)
            self.number, self.step = context[2:]
        elif tag == "tr" and self.table and len(self.table.rows) == 1:
            self.lift_title(self.table, start)
        elif tag == "table" and self.table and holds_data(node, self.table, self.units[self.table.start :]):
            self.table.is_data = True
            self.merge("table", self.table.start)
        self.frame, self.table = context[0], context[1]

    def lift_title(self, table: Table, start: int) -> None:
        """A first row that is only a heading stands above the table."""
        if (
            len(table.rows[0]) == 1
            and len(self.units) == start + 1
            and HEADINGS.get(self.units[-1].tag, 0) > 1
        ):
            for block in self.units[-1].blocks:
                block.frame = self.frame
            table.rows, table.start, table.is_titled = [], start + 1, True


def _true_part(node: Element, kind: int, found: int) -> tuple[str, int]:
    """The tag and kind of what a plain element stands for, by its class or its role."""
    tag = node.tag
    if found & LINES and kind <= _STRUCTURE and has_lines(node):
        return "pre", _STRUCTURE
    if not found & PART or kind not in (_BLOCK, _SPAN):
        return tag, kind
    tag = TAG_OF_ROLE[node.attr("role") or ""]
    if tag in HEADINGS and (ranked := f"h{node.attr('aria-level')}") in HEADINGS:
        tag = ranked
    return tag, _KINDS[tag]


def _skipping(kind: int | None) -> int:
    """How a dropped element parts the words around it: a block ends them, and a style does not."""
    return _SKIPPED_BLOCK if kind in (_BLOCK, _HEADING, _STRUCTURE) else _SILENT if kind == _STYLE else _GAP


def _is_question(button: Element) -> bool:
    """Whether the button is the title of an accordion's panel."""
    text = button.text
    if button.attr("aria-expanded") is None and button.attr("aria-controls") is None:
        return text.rstrip().endswith("?")
    return len(text.split()) > 3 or button.select_one("h2, h3, h4, h5") is not None


def _is_task_mark(box: Element, frame: Frame) -> bool:
    """Whether it shows if a list's item is done. A form's own check boxes can be clicked."""
    return frame.element.tag == "li" and box.attr("disabled") is not None and box.attr("type") == "checkbox"


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 9 else default
