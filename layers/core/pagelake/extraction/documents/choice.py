"""From each unit's chance of being content to a choice that reads as one document."""

import re
from collections.abc import Sequence
from itertools import compress
from math import sumprod
from operator import mul

from pagelake.extraction.documents import hints, phrases
from pagelake.extraction.documents.blocks import HEADINGS, Unit
from pagelake.extraction.documents.layout import Layout, running

SMALL = 1500
"""Characters. So little text gives the model too little to compare."""
_WHOLE_TEXT = 2500
_LINE = 200
_SURE = 0.8
_MANY_TERMS = 10
_MOSTLY = 0.85
_HALF = 0.5
_LITTLE = 0.1
_HARDLY = 0.02
_ODDS_AGAINST_FURNITURE = 3

_MAIN, _MANUAL, _COMMENT = hints.BIT["<main>"], hints.BIT["manual"], hints.BIT["comment"]
_CONTENTS = hints.BIT["toc"]
_CLUTTER = hints.FURNITURE | hints.bits("comment action undisplayed hidden banner header <header> <form>")
_COPYRIGHT = re.compile(r"©|^copyright \W*(?:c\W*)?\d{4}|all rights reserved", re.IGNORECASE)
_APPEALS = hints.bits("signup promo share popup")
"""On a small page they may be the longest text, which the model then takes for the content."""
_DOUBTFUL = _CLUTTER | hints.bits("card product review slider")


def choose(layout: Layout, chances: Sequence[float]) -> list[bool]:
    """The model's choice, except where the page's own markup is plain enough to overrule it."""
    kept = _likeliest(layout, _tempered(layout, chances))
    main = _landmark(layout)
    for index in _marked_as_furniture(layout, chances, kept, main):
        kept[index] = False
    for index in _passed_over(layout, kept, main):
        kept[index] = True
    _keep_headings(layout, kept)
    _drop_comments(layout, chances, kept)
    if main is None:
        for index in (*_unmarked_menu(layout), *_unmarked_footer(layout)):
            kept[index] = False
    return kept


def _tempered(layout: Layout, chances: Sequence[float]) -> list[float]:
    """Few training pages have a long text in a banner or a dialog, so the model trusts one too much."""
    return [
        chance / (chance + _ODDS_AGAINST_FURNITURE * (1 - chance)) if found & hints.FURNITURE else chance
        for chance, found in zip(chances, layout.hints, strict=True)
    ]


def _likeliest(layout: Layout, chances: Sequence[float]) -> list[bool]:
    """The choice with the highest expected F1: the less sure the model is of a page, the more it takes."""
    sizes = layout.sizes
    wanted = sumprod(chances, sizes)
    found = taken = best = least = 0.0
    for index in sorted(range(len(sizes)), key=chances.__getitem__, reverse=True):
        chance, size = chances[index], sizes[index]
        found, taken = found + chance * size, taken + size
        if (score := found / (taken + wanted + 1)) < best:
            break
        best, least = score, chance
    return [chance >= least for chance in chances]


def _landmark(layout: Layout) -> range | None:
    """The units of the page's `main`."""
    spans = [range(box.start, box.end) for box in layout.boxes if box.hints & _MAIN] or [
        range(index, index + 1) for index, unit in enumerate(layout.units) if unit.hints & _MAIN
    ]
    return max(spans, key=len, default=None)


def _marked_as_furniture(
    layout: Layout, chances: Sequence[float], kept: list[bool], main: range | None
) -> list[int]:
    """Kept units that their classes, or a place outside the landmark that holds the title, speak against."""
    taken = _taken(kept)
    inside = main if main and layout.top in main else range(len(kept))
    certain = hints.NEVER_WRAPS | (_APPEALS if layout.size[-1] < SMALL else 0)
    marked = [
        index
        for index in taken
        if index not in inside
        or layout.hints[index] & (hints.FURNITURE if chances[index] < _SURE else certain)
    ]
    # Markup that would take much of the text with it is mistaken.
    return marked if _size(layout, marked) < max(SMALL / 2, _LITTLE * _size(layout, taken)) else []


def _passed_over(layout: Layout, kept: list[bool], main: range | None) -> list[int]:
    """All but the clutter of a small page, a clean main landmark or a manual; elsewhere, the tables."""
    units = layout.units
    region, is_bounded = (main, True) if main else _region(layout, kept)
    plain = [index for index in region if not layout.hints[index] & _CLUTTER]
    taken = [index for index in plain if kept[index]]
    size = _size(layout, plain)
    share = _size(layout, taken) / (size + 1)
    if share >= _HALF and _is_manual(layout, plain):
        inner = range(min(layout.top, taken[0]), taken[-1])
        return plain + [index for index in inner if _belongs_to_manual(layout, index)]
    doubtful = [index for index in region if layout.hints[index] & _DOUBTFUL]
    if is_bounded and (size < SMALL or _size(layout, doubtful) <= _HARDLY * size):
        return plain
    if share < _MOSTLY:
        return []
    return [index for index in plain if units[index].tag == "table" and taken[0] < index < taken[-1]]


def _taken(kept: list[bool]) -> list[int]:
    return list(compress(range(len(kept)), kept))


def _size(layout: Layout, indexes: list[int]) -> int:
    return sum(map(layout.sizes.__getitem__, indexes))


def _is_manual(layout: Layout, plain: list[int]) -> bool:
    """By its name, its code, or its many terms that are each explained in prose."""
    units = layout.units
    if any(layout.boxes[box].hints & _MANUAL for box in layout.trunk):
        return True
    explained = [index for index in plain if units[index - 1].tag == "dt" and units[index].size > _LINE // 2]
    return len(explained) >= _MANY_TERMS or any(units[index].tag == "pre" for index in plain)


def _belongs_to_manual(layout: Layout, index: int) -> bool:
    """In the midst of a manual, code and tables are content anywhere, and so is prose in the margin."""
    unit, clutter = layout.units[index], layout.hints[index] & _CLUTTER
    if unit.tag == "table":
        return 2 * unit.linked < unit.size
    return unit.tag == "pre" or (clutter != 0 and not clutter & ~hints.ASIDE and _reads_as_text(unit))


def _region(layout: Layout, kept: list[bool]) -> tuple[Sequence[int], bool]:
    """Where the content of a page with no landmark is, and whether the page is small enough to be sure."""
    sizes = running(map(mul, layout.sizes, kept, strict=True))
    boxes = (layout.boxes[index] for index in layout.trunk)
    box = next(box for box in boxes if sizes[box.end] - sizes[box.start] >= 0.95 * sizes[-1])
    if layout.size[-1] >= SMALL:
        return range(box.start, box.end), False
    return [
        index
        for index, unit in enumerate(layout.units)
        if box.start <= index < box.end or _reads_as_text(unit) or layout.hints[index] & _CONTENTS
    ], True


def _reads_as_text(unit: Unit) -> bool:
    return 2 * unit.linked < unit.size and not phrases.phrases_in(unit.text) & phrases.LEGAL


def _drop_comments(layout: Layout, chances: Sequence[float], kept: list[bool]) -> None:
    """Under a text that stands by itself, comments are an addition. In a thread they are the text."""
    taken = _taken(kept)
    comments = [index for index in taken if layout.hints[index] & _COMMENT]
    if comments and _size(layout, taken) - _size(layout, comments) > _WHOLE_TEXT:
        for index in comments:
            kept[index] = chances[index] >= _SURE


def _unmarked_menu(layout: Layout) -> list[int]:
    """On a small page, the bare links above its title."""
    if layout.size[-1] >= SMALL or layout.units[layout.top].tag != "h1":
        return []
    above = enumerate(layout.units[: layout.top])
    return [index for index, unit in above if unit.linked > _HALF * unit.size]


def _unmarked_footer(layout: Layout) -> range:
    """A copyright line that ends the page, with the box that it is in if that has no more prose."""
    end = len(layout.units)
    last, home = layout.units[-1], layout.homes[-1]
    if (
        end - 1 == layout.top
        or last.size > _LINE
        or last.tag in ("pre", "table")
        or not _COPYRIGHT.search(last.text)
    ):
        return range(0)
    start = layout.boxes[home].start
    is_footer = home not in layout.trunk and layout.prose[end - 1] - layout.prose[start] < _LINE // 10
    return range(start if is_footer else end - 1, end)


def _keep_headings(layout: Layout, kept: list[bool]) -> None:
    """A heading stays with the text under it, and the page's own title always does."""
    units, found = layout.units, layout.hints
    for index in range(len(units) - 2, -1, -1):
        if kept[index + 1] and not kept[index] and units[index].tag in HEADINGS:
            is_above = HEADINGS[units[index].tag] < HEADINGS.get(units[index + 1].tag, 7)
            kept[index] = is_above and not found[index] & ~found[index + 1] & hints.FURNITURE
    title = units[layout.top]
    is_named = title.size > 8 and title.text[:30] in layout.title
    if (title.tag == "h1" or is_named) and 2 * title.linked < title.size:
        kept[layout.top] = True
