"""Blocks as markdown: headings, paragraphs, code, and the lists, quotations and tables around them."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from pagelake.extraction.documents.blocks import HEADINGS, Block, Frame, Table, Written
from pagelake.extraction.documents.code import language_of
from pagelake.extraction.documents.inline import InlineWriter, code_span, fence_for
from pagelake.extraction.documents.tables import is_program, labelled_cells, pipe_table
from pagelake.html import Element, collapse

MAX_NESTING = 16
"""Lists and quotations nested deeper are written at this depth, so that indentation stays bounded."""

_STARTS_A_BLOCK = re.compile(r"(?:#{1,6}|[-+])(?= |$)|>|[-=|:][-=|: ]*$|[0-9]{1,9}(?=[.)](?: |$))")
_BLANK_LINES = re.compile(r"\n\s*\n\s*")
_CLOSING_HASHES = re.compile(r"(?<= )#+$")


def write_markdown(blocks: Iterable[Block], base: str) -> str:
    return _Writer(base).write(blocks)


class _Writer:
    def __init__(self, base: str) -> None:
        self._inline = InlineWriter(base)
        self._cells: dict[Frame | None, Frame | None] = {None: None}
        self._paths: dict[Frame | None, tuple[Frame, ...]] = {None: ()}

    def write(self, blocks: Iterable[Block]) -> str:
        pieces: list[str] = []
        previous: tuple[Frame, ...] = ()
        for text, frame in self._texts(blocks):
            if text:
                path = self._path(frame) if frame else ()
                pieces.append(_nested(text, path, previous) if path else f"\n\n{text}")
                previous = path
        return "".join(pieces).lstrip("\n")

    def _texts(self, blocks: Iterable[Block]) -> Iterator[Written]:
        for table, group in groupby(blocks, self._table_of):
            held = list(group)
            if table is None:
                yield from self._each(held)
            elif any(map(is_program, held)):
                cells = {cell: self._each(inside) for cell, inside in self._by_cell(held).items()}
                yield from labelled_cells(table, cells)
            else:
                yield self._table(table, held)

    def _each(self, blocks: Iterable[Block]) -> list[Written]:
        return [(self._block(block), block.frame) for block in blocks]

    def _block(self, block: Block) -> str:
        if block.tag == "pre":
            fence = fence_for(block.text, 3)
            return f"{fence}{language_of(block.element)}\n{block.text}\n{fence}"
        if block.tag in HEADINGS and block.text:
            title = collapse(self._inline.write(block, heading=True))
            title = _CLOSING_HASHES.sub(r"\\\g<0>", title) if title.endswith("#") else title
            return title and f"{'#' * HEADINGS[block.tag]} {title}"
        text = self._inline.write(block)
        if "\n" not in text:
            return _as_text(text)
        paragraphs = (part.split("\n") for part in _BLANK_LINES.split(text))
        return "\n\n".join("  \n".join(_as_text(line.strip()) for line in lines) for lines in paragraphs)

    def _by_cell(self, blocks: Iterable[Block]) -> dict[Element, list[Block]]:
        cells: dict[Element, list[Block]] = {}
        for block in blocks:
            if cell := self._cell(block.frame):
                cells.setdefault(cell.element, []).append(block)
        return cells

    def _table(self, table: Table, blocks: list[Block]) -> Written:
        texts = {
            cell: "<br>".join([line for block in held for line in self._cell_lines(block) if line]).replace(
                "|", "\\|"
            )
            for cell, held in self._by_cell(blocks).items()
        }
        outer = cell.parent if (cell := self._cell(blocks[0].frame)) else None
        written = pipe_table(table, texts)
        return written if "\n" in written else _as_text(written), outer

    def _cell_lines(self, block: Block) -> list[str]:
        if block.tag == "pre":
            return [code_span(line) for line in block.text.split("\n") if line.strip()]
        marker = block.frame.marker if block.frame else ""
        return [line.strip() for line in f"{marker}{self._inline.write(block)}".split("\n")]

    def _table_of(self, block: Block) -> Table | None:
        cell = block.frame and self._cell(block.frame)
        return cell.table if cell else None

    def _cell(self, frame: Frame | None) -> Frame | None:
        """The outermost cell of a data table at or around the frame."""
        if frame is not None and frame not in self._cells:
            is_cell = frame.table is not None and frame.table.is_data
            self._cells[frame] = self._cell(frame.parent) or (frame if is_cell else None)
        return self._cells[frame]

    def _path(self, frame: Frame | None) -> tuple[Frame, ...]:
        """The list items and quotations at and around the frame, outermost first."""
        if frame is not None and frame not in self._paths:
            outer = self._path(frame.parent)
            self._paths[frame] = (*outer[: MAX_NESTING - 1], frame) if frame.marker else outer
        return self._paths[frame]


def _as_text(line: str) -> str:
    """The line, escaped if it would begin a heading, list, quotation or rule."""
    start = _STARTS_A_BLOCK.match(line) if line[:1] in "#-+>=|:0123456789" else None
    if start is None:
        return line
    return f"{start[0]}\\{line[start.end() :]}" if line[0].isdigit() else f"\\{line}"


def _nested(text: str, path: tuple[Frame, ...], previous: tuple[Frame, ...]) -> str:
    """The text with the markers and indentation of its path, after the gap that parts it from the last."""
    shared = 0
    while shared < len(path) and shared < len(previous) and path[shared] is previous[shared]:
        shared += 1
    indent = _indent(path[:shared]) if shared else ""
    gap = "\n" if _follows_closely(path, previous, shared) else f"\n{indent.rstrip()}\n"
    if "\n" in text:
        inner = _indent(path)
        first, *rest = text.split("\n")
        text = "\n".join([first, *(inner + line if line else inner.rstrip() for line in rest)])
    return f"{gap}{indent}{''.join([frame.marker for frame in path[shared:]])}{text}"


def _indent(path: tuple[Frame, ...]) -> str:
    return "".join([frame.marker if frame.marker == "> " else " " * len(frame.marker) for frame in path])


def _follows_closely(path: tuple[Frame, ...], previous: tuple[Frame, ...], shared: int) -> bool:
    """Whether this is the next item of a list, or the first of a sublist that may interrupt a paragraph."""
    if shared == len(path) or path[shared].marker == "> ":
        return False
    if shared < len(previous):
        return previous[shared].element.parent == path[shared].element.parent
    return shared > 0 and path[shared - 1].marker != "> " and path[shared].marker in ("- ", "1. ")
