"""A page as a flat list of paragraphs, with what is needed to judge them and to write them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate

from pagelake.html import Element

HEADINGS = {f"h{level}": level for level in range(1, 7)}

BOLD, ITALIC, STRUCK, RAISED, CODE, BREAK, IMAGE, MATH = (1 << bit for bit in range(8))

Style = tuple[Element | None, int, Element | None]
"""The link that a run of text is in, its flags, and the element of an image or a formula."""

PLAIN: Style = (None, 0, None)

Holder = tuple[Element, str, str | None]
"""The block element around some text, with its tag and classes, which are slow to read again."""


@dataclass(slots=True, eq=False)
class Table:
    start: int
    """The index of its first unit."""
    rows: list[list[Element]] = field(default_factory=list)
    is_titled: bool = False
    is_data: bool = False
    """Otherwise it only lays the page out, and its cells are read like any other container."""


@dataclass(slots=True, eq=False)
class Frame:
    """A list item, quotation or table cell around a block."""

    parent: Frame | None
    element: Element
    marker: str = ""
    """What starts the first line of a list item or a quotation."""
    table: Table | None = None


Written = tuple[str, Frame | None]
"""A block's markdown, and what it stands in."""


@dataclass(slots=True, eq=False)
class Block:
    """Text between two block boundaries: runs of it, each with its style."""

    tag: str
    element: Element
    classes: str | None
    text: str
    runs: list[str]
    styles: list[Style]
    frame: Frame | None


@dataclass(slots=True, eq=False)
class Unit:
    """What is kept or dropped as one: a paragraph, a flat list or a data table, with the images beside it."""

    tag: str
    text: str
    size: int
    """Characters, with those of Chinese and Japanese counted as the three letters they are worth."""
    linked: int
    """How much of `size` is the text of links."""
    blocks: list[Block]
    hints: int = 0
    """From the elements that hold this unit and no other."""
    lines: int = 1
    images: int = 0


def is_shorter(units: Iterable[Unit], limit: int) -> bool:
    """Whether all together are. It stops as soon as it knows."""
    return all(size < limit for size in accumulate(unit.size for unit in units))


@dataclass(slots=True, eq=False)
class Box:
    """The elements that hold exactly `units[start:end]`, which is two units or more."""

    start: int
    end: int
    hints: int
    classes: str
    """Of the outermost element."""


@dataclass(slots=True)
class Outline:
    units: list[Unit]
    boxes: list[Box]
    """Inner boxes come before those around them, and the last is the whole page."""
