"""Drops what is left of a page's controls, text that is there twice, and sections with nothing in them."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from pagelake.extraction.documents.blocks import HEADINGS, Unit

_STEPS = (
    "previous|prev|next|first|last|older|newer|back|more|weiter|zurück|nächste|vorherige|suivant|suivante"
    "|précédent|précédente|siguiente|anterior"
)
_STEP = rf"(?:{_STEPS})(?![^\W\d])(?: (?:page|slide|posts?|entries|image|seite))?"
_ALONE = r"(?:previous|prev|next|pause|weiter|zurück|suivant|précédent|siguiente|anterior)"
_COUNTER = r"(?:page|seite|slide) \d+(?: (?:of|von|sur|de|/) \d+)?"
_ARROWS = "«»‹›<>←→❮❯◀▶"
_PAGER = re.compile(rf"(?:{_STEP}|{_COUNTER}|\d{{1,4}}\b|[{_ARROWS}|/•●○·….\s])++")
_ONLY_A_CONTROL = re.compile(rf"{_STEP}|{_COUNTER}|[{_ARROWS}•●○]")
_BARE_PAGER = re.compile(rf"\W*{_ALONE}\W*|1 2 3(?: \d{{1,3}}| …| \.\.\.)*")
_SHORTCUT = re.compile(
    r"\W*(?:(?:skip|jump) to .{0,30}|(?:back |go |scroll |return )?to top"
    r"|(?:read|show|load|see) (?:more|less)|advertisement|loading|zum inhalt.{0,12}|nach oben"
    r"|showing \d+ ?[-–] ?\d+ of [\d,]+(?: \w+)?|click to expand)\W*"
)
_AUTHORED = re.compile(r"\)$|^(?:\d{1,3}|[A-Z])(?:\.\d{1,2})+\.? [^\W\d_]")
_LONGEST_CONTROL = 100
_FURTHEST_ECHO = 30_000
_SHORTEST_REPEAT = 40
"""Shorter texts, such as prices and labels, repeat for good reasons."""


def tidy(units: Sequence[Unit]) -> list[Unit]:
    fresh = _without_echoes([unit for unit in units if not is_control(unit)])
    return _without_empty_sections(list(_without_repeats(fresh)))


def is_control(unit: Unit) -> bool:
    if unit.size > _LONGEST_CONTROL or unit.tag in ("pre", "table", "dt") or unit.tag in HEADINGS:
        return False
    text = unit.text.lower()
    if _SHORTCUT.fullmatch(text) or (unit.tag in ("p", "div") and _BARE_PAGER.fullmatch(text)):
        return True
    if not _PAGER.fullmatch(text):
        return False
    # Bare numbers are a pager only if they lead somewhere, and a bare word only if it is not a list's item.
    words = text.split()
    if unit.linked:
        return len(words) > 1 or not text.isdigit()
    return "|" in text or (len(words) > 1 and unit.tag != "ul" and _ONLY_A_CONTROL.search(text) is not None)


def _without_echoes(units: list[Unit]) -> list[Unit]:
    """A quotation of what the page has just said, as in a reply or a pull quote, is a repeat."""
    quoted = [(frame := unit.blocks[-1].frame) is not None and frame.marker == "> " for unit in units]
    if not any(quoted):
        return units
    texts = ["" if is_quoted else f"{unit.text} " for unit, is_quoted in zip(units, quoted, strict=True)]
    said, ends = "".join(texts), accumulate(map(len, texts))
    return [
        unit
        for unit, is_quoted, end in zip(units, quoted, ends, strict=True)
        if not (is_quoted and unit.size >= _SHORTEST_REPEAT and unit.tag in ("p", "div", "blockquote"))
        or said.find(unit.text.strip('.… "“”'), max(end - _FURTHEST_ECHO, 0), end) < 0
    ]


def _without_repeats(units: Sequence[Unit]) -> Iterator[Unit]:
    """A text repeats only under the same headings: in a manual, many entries end with the same note."""
    path: tuple[tuple[int, str], ...] = ()
    seen: dict[tuple[tuple[int, str], ...], set[str]] = {path: set()}
    texts, is_repeated_section, previous = seen[path], False, None
    for unit in units:
        if unit.tag in HEADINGS or unit.tag == "dt":
            level = HEADINGS.get(unit.tag, 7)
            path = (*(each for each in path if each[0] < level), (level, unit.text))
            is_repeated_section = path in seen and unit.tag != "dt"
            texts = seen.setdefault(path, set())
            if previous and previous.text == unit.text and previous.tag == unit.tag:
                continue
        elif unit.text in texts and _may_go(unit, is_repeated_section):
            continue
        else:
            texts.add(unit.text)
        previous = unit
        yield unit


def _may_go(unit: Unit, is_repeated_section: bool) -> bool:
    if unit.tag in ("pre", "table") or unit.text.endswith(":") or _is_placed(unit):
        return False
    return is_repeated_section or unit.size >= _SHORTEST_REPEAT


def _is_placed(unit: Unit) -> bool:
    """A numbered step or a sublist means something by where it stands, even if its words came before."""
    frame = unit.blocks[-1].frame
    return frame is not None and (frame.marker[:1].isdigit() or frame.parent is not None)


def _without_empty_sections(units: list[Unit]) -> list[Unit]:
    kept: list[Unit] = []
    following = 0
    for index in range(len(units) - 1, -1, -1):
        unit = units[index]
        level = HEADINGS.get(unit.tag, 7)
        if level == 7 or following > level or _stands_alone(units, index):
            kept.append(unit)
            following = level
    return kept[::-1]


def _outranks(heading: Unit, following: Unit) -> bool:
    """Whether a heading may be above the next of its level, which is so if they are styled differently."""
    own, other = heading.blocks[-1].classes, following.blocks[-1].classes
    return heading.tag == following.tag and bool(own and other) and own != other


def _stands_alone(units: list[Unit], index: int) -> bool:
    """Whether a heading is content by itself: the title, a sentence, a link, or one of a list."""
    unit = units[index]
    if index == 0 or unit.tag == "h1" or unit.size > 60 or unit.images or len(unit.blocks) > 1:
        return True
    heading = unit.blocks[0]
    # An anchor, a signature or a section's number shows that an author wrote it: it is no template's slot.
    if unit.linked or heading.element.select_one("a, code") or _AUTHORED.search(unit.text):
        return True
    if index + 1 < len(units) and _outranks(unit, units[index + 1]):
        return True
    tags = [each.tag == unit.tag for each in units[max(index - 3, 0) : index + 4]]
    return any(all(tags[first : first + 4]) for first in range(len(tags) - 3))
