"""The shape of an outline: how its boxes nest, how much text each holds, and where the title is."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from pagelake.extraction.documents import hints
from pagelake.extraction.documents.blocks import HEADINGS, Box, Outline, Unit

_LEADS_ON = hints.bits("menu")
"""A menu with no links is a restaurant's."""
_MAIN = hints.BIT["<main>"]
_SHORTEST_PROSE = 70
_LONGEST_PROSE = 2000
"""One wall of text, such as a log or the small print, does not make its box the centre of the page."""


class Layout:
    """Boxes are named by their index. The last is the whole page, and is its own parent."""

    def __init__(self, outline: Outline, title: str) -> None:
        self.units = units = outline.units
        self.boxes = outline.boxes
        self.root = len(self.boxes) - 1
        self.title = title
        self.sizes = [unit.size for unit in units]
        self.size = running(self.sizes)
        self.linked = running([unit.linked for unit in units])
        self.prose = running(
            [
                min(own, _LONGEST_PROSE)
                if (own := unit.size - unit.linked) > _SHORTEST_PROSE * unit.lines
                else own >> 3
                for unit in units
            ]
        )
        self.parents, self.homes = self._nesting()
        top = _title_unit(units, title)
        self.top = self._first_plain_unit() if top is None else top
        self.trunk = self.outwards(self.homes[self.top])
        """The boxes around the title, innermost first."""
        self.hints = self._side_hints()
        """For each unit, the hints of what sets it apart from the title."""

    def outwards(self, box: int) -> list[int]:
        chain = [box]
        while box != self.root:
            chain.append(box := self.parents[box])
        return chain

    def _nesting(self) -> tuple[list[int], list[int]]:
        """The parent of each box, and the innermost box of each unit."""
        boxes, root = self.boxes, self.root
        parents, homes = [root] * len(boxes), [root] * len(self.units)
        around = [root]
        for index in range(root - 1, -1, -1):
            start, end = boxes[index].start, boxes[index].end
            while boxes[around[-1]].start > start:
                around.pop()
            parents[index] = around[-1]
            around.append(index)
            homes[start:end] = [index] * (end - start)
        return parents, homes

    def _first_plain_unit(self) -> int:
        """On a page with no title: the first heading that is no furniture's, else the first such text."""
        marked = [0] * len(self.boxes)
        for index in range(self.root - 1, -1, -1):
            marked[index] = marked[self.parents[index]] | self.boxes[index].hints
        plain = [
            (unit.tag not in HEADINGS, 2 * unit.linked > unit.size, index)
            for index, unit in enumerate(self.units)
            if not (unit.hints | marked[self.homes[index]]) & hints.FURNITURE
        ]
        return min(plain)[2] if plain else 0

    def _side_hints(self) -> list[int]:
        # A wrapper's class, such as "sidebar-left", speaks of the page and not of all that is in it.
        inherited = [0] * len(self.boxes)
        trunk, prose, most = set(self.trunk), self.prose, 0.75 * self.prose[-1]
        for index in range(self.root - 1, -1, -1):
            if index not in trunk:
                box = self.boxes[index]
                found = box.hints
                if found and prose[box.end] - prose[box.start] > most and not found & hints.NEVER_WRAPS:
                    found = 0
                elif found & _LEADS_ON and not self._has_links(box):
                    found &= ~_LEADS_ON
                inherited[index] = found if found & _MAIN else inherited[self.parents[index]] | found
        return [unit.hints | inherited[home] for unit, home in zip(self.units, self.homes, strict=True)]

    def _has_links(self, box: Box) -> bool:
        return (
            10 * (self.linked[box.end] - self.linked[box.start]) > self.size[box.end] - self.size[box.start]
        )


def running(amounts: Iterable[int]) -> list[int]:
    """Sums from the start, so that the total of any box is one subtraction."""
    return list(accumulate(amounts, initial=0))


def _title_unit(units: Sequence[Unit], title: str) -> int | None:
    """Where the content probably starts: the first h1, or other short text, that the page's title repeats."""
    best, best_rank = None, 1
    for index, unit in enumerate(units):
        if unit.tag in HEADINGS:
            rank = (
                1
                + 4 * (unit.size > 3 and unit.text[:30] in title)
                + 5 * (unit.tag == "h1")
                - (unit.linked > 0)
            )
        elif best_rank < 3 and 8 < unit.size < 150 and unit.text[:30] in title:
            rank = 3 - (unit.linked > 0)
        else:
            continue
        if rank > best_rank:
            best, best_rank = index, rank
    return best
