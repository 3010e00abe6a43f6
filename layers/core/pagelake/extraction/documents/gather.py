"""Collects the runs of text that a walk meets into blocks, units and boxes."""

import re

from pagelake.extraction.documents import hints
from pagelake.extraction.documents.blocks import HEADINGS, Block, Box, Frame, Holder, Outline, Style, Unit
from pagelake.html import collapse

_NO_PICTURES = hints.bits("header menu share promo byline action popup <header> <footer> <aside>")
_NOTE = hints.bits("note")
"""An aside that is a footnote, a warning or a quotation is part of the text."""
_WORD = re.compile(r"[a-z]{3,}")
_LONGEST_ITEM = 400
"""A list of longer items is judged item by item."""


class Gatherer:
    def __init__(self, keeps_furniture: bool) -> None:
        self.keeps_furniture = keeps_furniture
        self.units: list[Unit] = []
        self.boxes: list[Box] = []
        self.pictures: list[Block] = []
        """Blocks with no text, waiting for a unit to join."""
        self.runs: list[str] = []
        self.styles: list[Style] = []
        self.linked = 0
        self.frame: Frame | None = None

    def add_run(self, text: str, style: Style) -> None:
        self.runs.append(text)
        self.styles.append(style)

    def end_block(self, holder: Holder) -> None:
        runs = self.runs
        element, tag, classes = holder
        if text := collapse("".join(runs)):
            self.add_unit(Block(tag, element, classes, text, runs, self.styles, self.frame), self.linked)
        elif "" in runs:
            self.pictures.append(Block("img", element, classes, "", runs, self.styles, self.frame))
        self.runs = []
        self.styles = []
        self.linked = 0

    def add_unit(self, block: Block, linked: int = 0) -> None:
        text = block.text
        size = len(text)
        if linked > size:
            linked = size
        if not text.isascii() and (wide := len(text.encode(errors="replace")) - 2 * size) > 0:
            size, linked = size + 2 * wide, linked + 2 * wide * linked // size
        blocks = self.pictures
        self.pictures = []
        blocks.append(block)
        self.units.append(Unit(block.tag, text, size, linked, blocks, 0, 1, len(blocks) - 1))

    def close_box(self, classes: str, found: int, start: int, pictures: int) -> None:
        """`start` and `pictures` are how many units and waiting pictures there were when it opened."""
        units = self.units
        end = len(units)
        if found & _NOTE:
            found &= ~hints.ASIDE
        if self.pictures:
            if end > start:
                units[-1].blocks += self.pictures
                self.pictures = []
            elif found & _NO_PICTURES and not self.keeps_furniture:
                del self.pictures[pictures:]
        if end == start + 1:
            units[start].hints |= found
        elif self.boxes and (inner := self.boxes[-1]).start == start and inner.end == end:
            inner.hints |= found
            inner.classes = classes
        elif end > start:
            self.boxes.append(Box(start, end, found, classes))

    def hints_of_id(self, name: str, start: int) -> int:
        """0 if it is made from the section's heading, since it then tells the topic and not the purpose."""
        found = hints.OF_NAMES[name] % hints.LINES
        if not found or start == len(self.units):
            return found
        first = self.units[start]
        if first.tag in HEADINGS:
            return 0 if any(map(first.text.lower().__contains__, _WORD.findall(name.lower()))) else found
        return 0 if first.tag == "dt" else found

    def merge_list(self, start: int) -> None:
        """Make one unit of a list whose items are each one short text."""
        if len(self.units) > start + 1 and (not self.boxes or self.boxes[-1].start < start):
            items = self.units[start:]
            if all(item.tag != "pre" and item.tag not in HEADINGS for item in items) and sum(
                [item.size for item in items]
            ) < _LONGEST_ITEM * sum([item.lines for item in items]):
                self.merge("ul", start)

    def merge(self, tag: str, start: int) -> None:
        parts = self.units[start:]
        merged = Unit(tag, " ".join([part.text for part in parts]), 0, 0, [], parts[0].hints, 0)
        for part in parts:
            merged.size += part.size
            merged.linked += part.linked
            merged.blocks += part.blocks
            merged.hints &= part.hints
            merged.lines += part.lines
            merged.images += part.images
        self.units[start:] = [merged]
        while self.boxes and self.boxes[-1].end > start:
            self.boxes.pop()

    def outline(self) -> Outline:
        if self.pictures:
            self.add_unit(self.pictures.pop())
        if not self.boxes or self.boxes[-1].end - self.boxes[-1].start < len(self.units):
            self.boxes.append(Box(0, len(self.units), 0, ""))
        return Outline(self.units, self.boxes)
