"""Describes each unit to the model in a row of bytes: itself, the boxes around it, and the page.

Amounts are on a logarithmic scale or are shares of a whole, and so under 128.
A column named "… bits" holds eight flags.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from math import log2
from operator import or_

from pagelake.extraction.documents import hints, phrases
from pagelake.extraction.documents.blocks import HEADINGS, Unit
from pagelake.extraction.documents.layout import Layout, running

_HINT_BYTES = (len(hints.NAMES) + 7) // 8
_UNIT = (
    *("size", "links", "before", "prose before", "prose from title", "furniture", "tag bits", "shape bits"),
    *("heading bits", "passed phrase bits", "passed hint bits"),
    *(f"hint {index} bits" for index in range(_HINT_BYTES)),
)
_STYLE = ("count", "unit size", "share")
_BOX = ("size", "links", "prose", "unit size")
_FORK = ("level", "title side prose", "title side share", "title side bits")
_SERIES = ("count", "share", "item size", "prices", "prose from title")
_PAGE = ("kind bits", "words", "size", "links", "prose", "prices", "early prose", "title bits")
_OWN_COLUMNS = (
    *_UNIT,
    *(f"style {name}" for name in _STYLE),
    *(f"{box} {name}" for box in ("box", "parent", "grandparent", "branch", "side") for name in _BOX),
    *(f"fork {name}" for name in _FORK),
    *(f"{series} series {name}" for series in ("inner", "outer") for name in _SERIES),
    *(f"page {name}" for name in _PAGE),
)
_OF_NEIGHBOURS = ("links", "tag bits")
COLUMNS = (*_OWN_COLUMNS, *(f"{side} {name}" for name in _OF_NEIGHBOURS for side in ("previous", "next")))

_TAGS = {
    "h1": 1,
    "h2": 2,
    "h3": 4,
    "h4": 8,
    "h5": 8,
    "h6": 8,
    "p": 16,
    "ul": 32,
    "li": 32,
    "table": 64,
    "pre": 128,
}
_ENDINGS = {
    **dict.fromkeys('.!。！"”', 1),
    **dict.fromkeys("?？:：", 2),
    **dict.fromkeys("0123456789", 4),
    "…": 8,
}
_REPEATED, _PRICED, _PICTURED, _COPYRIGHTED = 16, 32, 64, 128
_IS_PRICED = bytes(bool(shape & _PRICED) for shape in range(256))
_LONGEST_PHRASE = 45
_ARTICLE, _MAIN, _PRODUCT = (hints.BIT[name] for name in ("<article>", "<main>", "product"))


class _Logs(dict[int, int]):
    def __missing__(self, count: int) -> int:
        scaled = int(4 * log2(count + 1))
        if count < 20_000:
            self[count] = scaled
        return scaled


_LOG = _Logs()


def columns_of(layout: Layout, signals: bytes) -> list[bytes]:
    """In the order of COLUMNS, each with a byte for every unit."""
    shapes = _shapes(layout.units)
    prices = running(shapes.translate(_IS_PRICED))
    surroundings = _surroundings(layout, _series(layout, prices), signals + _page(layout, prices))
    found = _split(struct.pack(f"<{len(layout.hints)}Q", *layout.hints), 8)[:_HINT_BYTES]
    columns = [
        *_measures(layout),
        shapes,
        *_passed(layout, found[0]),
        *found,
        *_split(_styles(layout), len(_STYLE)),
        *_split(b"".join([surroundings[home] for home in layout.homes]), len(surroundings[0])),
    ]
    for name in _OF_NEIGHBOURS:
        column = columns[_OWN_COLUMNS.index(name)]
        columns += (b"\0" + column[:-1], column[1:] + b"\0")
    return columns


def _split(rows: bytes, width: int) -> list[bytes]:
    return [rows[index::width] for index in range(width)]


def _measures(layout: Layout) -> Iterator[bytes]:
    units, size, prose, top = layout.units, layout.size, layout.prose, layout.top
    all_size, all_prose, top_prose = size[-1] + 1, prose[-1] + 1, prose[top]
    yield bytes(map(_LOG.__getitem__, layout.sizes))
    yield bytes([unit.linked and 16 * unit.linked // (unit.size + 1) for unit in units])
    yield bytes([32 * before // all_size for before in size[:-1]])
    yield bytes([32 * before // all_prose for before in prose[:-1]])
    yield bytes(top) + bytes([_LOG[before - top_prose >> 4] for before in prose[top:-1]])
    yield bytes([found and (found & hints.FURNITURE).bit_count() for found in layout.hints])
    yield bytes([_TAGS.get(unit.tag, 0) for unit in units])


def _shapes(units: list[Unit]) -> bytes:
    shapes = []
    seen: set[str] = set()
    for unit in units:
        text = unit.text
        shape = _ENDINGS.get(text[-1:], 0)
        if text in seen:
            shape += _REPEATED
        seen.add(text)
        if unit.size < 120 and ("$" in text or "€" in text or "£" in text):
            shape += _PRICED
        if unit.images:
            shape += _PICTURED
        shapes.append(shape + _COPYRIGHTED if "©" in text else shape)
    return bytes(shapes)


def _passed(layout: Layout, first_hints: bytes) -> tuple[bytes, bytes, bytes]:
    """The phrases in each unit's heading, and the phrases and hints met between the title and the unit."""
    units, boxes = layout.units, layout.boxes
    under, met = bytearray(len(units)), bytearray(len(units))
    heading = reach = 0
    for index, unit in enumerate(units):
        if unit.tag in HEADINGS and not (heading and index < reach and unit.linked):
            heading = met[index] = phrases.phrases_in(unit.text) if unit.size < _LONGEST_PHRASE else 0
            home = layout.homes[index]
            reach = boxes[home if boxes[home].end > index + 2 else layout.parents[home]].end
        if heading and index < reach:
            under[index] = heading
    start = min(layout.top + 3, len(units))
    return bytes(under), _so_far(met, start), _so_far(first_hints, start)


def _so_far(flags: Sequence[int], start: int) -> bytes:
    return bytes(start) + bytes(accumulate(flags[start:], or_))


def _styles(layout: Layout) -> bytes:
    """For each unit, all that are styled as it is, such as every card's name or every post's text."""
    numbers: dict[tuple[str, str | None, str], int] = {}
    styles = [
        numbers.setdefault((unit.tag, unit.blocks[-1].classes, layout.boxes[home].classes), len(numbers))
        for unit, home in zip(layout.units, layout.homes, strict=True)
    ]
    counts, amounts = [0] * len(numbers), [0] * len(numbers)
    for style, size in zip(styles, layout.sizes, strict=True):
        counts[style] += 1
        amounts[style] += size
    all_size = layout.size[-1] + 1
    described = [
        (_LOG[count], _LOG[amount // count], 32 * amount // all_size)
        for count, amount in zip(counts, amounts, strict=True)
    ]
    return bytes(chain.from_iterable([described[style] for style in styles]))


def _surroundings(layout: Layout, series: dict[int, bytes], page: bytes) -> list[bytes]:
    """For each box, the part of a row that all the units straight inside it share.

    Its branch is the largest box around it with under half of the page's prose. Its fork is the smallest
    box that also holds the title, and its side is the part of that box which it is in.
    """
    described, forks, parents = _boxes(layout), _forks(layout), layout.parents
    rows = [b""] * len(described)
    none = bytes(len(_SERIES))
    states = [(b"", b"", b"", none, none)] * len(described)
    for index in range(layout.root, -1, -1):
        own, parent = described[index], parents[index]
        branch, side, fork, inner, outer = states[parent]
        if not branch or described[parent][2] >= 16:
            branch = own
        if index in forks or parent in forks:
            side, fork = own, forks.get(index, fork)
        if index in series:
            inner = series[index]
            outer = inner if outer is none else outer
        states[index] = branch, side, fork, inner, outer
        rows[index] = b"".join((own, described[parent], described[parents[parent]], *states[index], page))
    return rows


def _boxes(layout: Layout) -> list[bytes]:
    size, linked, prose, log = layout.size, layout.linked, layout.prose, _LOG
    all_prose = prose[-1] + 1
    described = []
    for box in layout.boxes:
        start, end = box.start, box.end
        amount, count = size[end] - size[start], end - start or 1
        row = (
            log[amount],
            16 * (linked[end] - linked[start]) // (amount + 1),
            32 * (prose[end] - prose[start]) // all_prose,
            log[amount // count],
        )
        described.append(bytes(row))
    return described


def _forks(layout: Layout) -> dict[int, bytes]:
    """For each box around the title, how much the next one in holds: content may be over by then."""
    forks = {}
    all_prose = layout.prose[-1] + 1
    inner = found = 0
    for level, index in enumerate(layout.trunk):
        box = layout.boxes[index]
        prose = layout.prose[box.end] - layout.prose[box.start]
        marks = bool(found & _ARTICLE) | bool(found & _MAIN) << 1 | bool(box.hints & _MAIN) << 2
        forks[index] = bytes((min(level, 9), _LOG[inner], 32 * inner // all_prose, marks))
        inner, found = prose, found | box.hints
    return forks


def _series(layout: Layout, prices: list[int]) -> dict[int, bytes]:
    """The boxes that are one of three or more siblings in one style: cards, posts, reviews or sections."""
    groups: dict[tuple[int, str], list[int]] = {}
    for index in range(layout.root):
        style = layout.boxes[index].classes.partition(" ")[0].rstrip("0123456789")
        groups.setdefault((layout.parents[index], style), []).append(index)
    described: dict[int, bytes] = {}
    for group in groups.values():
        if (count := len(group)) >= 3:
            start, end = layout.boxes[group[0]].start, layout.boxes[group[-1]].end
            amount = layout.size[end] - layout.size[start]
            shared = (
                _LOG[count],
                32 * amount // (layout.size[-1] + 1),
                _LOG[amount // count],
                min(4 * (prices[end] - prices[start]) // count, 8),
                _LOG[max(layout.prose[start] - layout.prose[layout.top], 0) >> 4],
            )
            described |= dict.fromkeys(group, bytes(shared))
    return described


def _page(layout: Layout, prices: list[int]) -> bytes:
    size, prose, top = layout.size, layout.prose, layout.top
    near = min(top + 14, len(layout.units))
    found = layout.units[top].hints
    for index in layout.trunk:
        found |= layout.boxes[index].hints
    return bytes(
        (
            _LOG[size[-1]] // 2,
            16 * layout.linked[-1] // (size[-1] + 1),
            8 * prose[-1] // (size[-1] + 1),
            _LOG[prices[-1]] // 2,
            8 * (prose[near] - prose[top]) // (size[near] - size[top] + 1),
            (prices[near] > prices[top]) | bool(found & _PRODUCT) << 1 | bool(found & _ARTICLE) << 2,
        )
    )
