"""From each unit's chance of being content to a choice that reads as one document."""

from collections.abc import Sequence

from pagelake.extraction.documents import hints
from pagelake.extraction.documents.blocks import HEADINGS
from pagelake.extraction.documents.layout import Layout, running

SMALL = 1500
"""Characters. So little text gives the model too little to compare."""
_SURE = 0.8
_MOSTLY = 0.85
_HARDLY = 0.02

_MAIN, _MANUAL = hints.BIT["<main>"], hints.BIT["manual"]
_CLUTTER = hints.FURNITURE | hints.bits("comment action undisplayed hidden banner header <header> <form>")
_TEASERS = hints.bits("card product review slider")


def choose(layout: Layout, chances: Sequence[float]) -> list[bool]:
    """The model's choice, except where the page's own markup is plain enough to overrule it."""
    marked = zip(chances, layout.hints, strict=True)
    kept = _likeliest(layout, [0 if found & hints.FURNITURE and p < _SURE else p for p, found in marked])
    for index in _passed_over(layout, kept):
        kept[index] = True
    _keep_headings(layout, kept)
    return kept


def _likeliest(layout: Layout, chances: Sequence[float]) -> list[bool]:
    """The choice with the highest expected F1: the less sure the model is of a page, the more it takes."""
    ranked = sorted(zip(chances, [unit.size for unit in layout.units], strict=True), reverse=True)
    wanted = sum([chance * size for chance, size in ranked])
    found = taken = best = least = 0.0
    for chance, size in ranked:
        found, taken = found + chance * size, taken + size
        if (score := found / (taken + wanted + 1)) < best:
            break
        best, least = score, chance
    return [chance >= least for chance in chances]


def _passed_over(layout: Layout, kept: list[bool]) -> list[int]:
    """All but the clutter of a small page, a clean main landmark or a manual; elsewhere, code and tables."""
    units = layout.units
    region, is_bounded = _region(layout, kept)
    plain = [index for index in region if not layout.hints[index] & _CLUTTER]
    size = sum([units[index].size for index in plain])
    if is_bounded:
        doubtful = sum([units[index].size for index in region if layout.hints[index] & (_CLUTTER | _TEASERS)])
        if size < SMALL or doubtful <= _HARDLY * size:
            return plain
    taken = [index for index in plain if kept[index]]
    if not taken or sum([units[index].size for index in taken]) < _MOSTLY * size:
        return []
    if any(layout.boxes[box].hints & _MANUAL for box in layout.trunk) or any(
        units[i].tag == "pre" for i in plain
    ):
        return plain
    return [index for index in plain if units[index].tag == "table" and taken[0] < index < taken[-1]]


def _region(layout: Layout, kept: list[bool]) -> tuple[range, bool]:
    """Where the content is, and whether the page sets those bounds, by a landmark or by being small."""
    if landmarks := [box for box in layout.boxes if box.hints & _MAIN]:
        main = max(landmarks, key=lambda box: box.end - box.start)
        return range(main.start, main.end), True
    if layout.size[-1] < SMALL:
        return range(len(kept)), True
    sizes = running([unit.size * keep for unit, keep in zip(layout.units, kept, strict=True)])
    boxes = (layout.boxes[index] for index in layout.trunk)
    box = next(box for box in boxes if sizes[box.end] - sizes[box.start] >= 0.95 * sizes[-1])
    return range(box.start, box.end), False


def _keep_headings(layout: Layout, kept: list[bool]) -> None:
    """A heading stays with the text under it, and the page's own title always does."""
    units, found = layout.units, layout.hints
    for index in range(len(units) - 2, -1, -1):
        if kept[index + 1] and not kept[index] and units[index].tag in HEADINGS:
            is_above = HEADINGS[units[index].tag] < HEADINGS.get(units[index + 1].tag, 7)
            kept[index] = is_above and not found[index] & ~found[index + 1] & hints.FURNITURE
    if units[layout.top].tag == "h1" and not units[layout.top].linked:
        kept[layout.top] = True
