"""Regular expressions that cut a value out of a longer text, or tell it from its neighbours by its form."""

import re
from collections.abc import Iterator, Sequence
from os.path import commonprefix

from pagelake.learn.spots import Spot
from pagelake.learn.values import DATE, Type
from pagelake.learn.words import likeness

_LAST_WORDS = re.compile(r"(?:[^\W\d]+ ?){1,2}[^\w]*$")
_LONGEST_FORM = 30


def cutting_patterns(spot: Spot, field: str, kind: Type) -> Iterator[tuple[str, float]]:
    """Each with its cost. The group is the value."""
    start, end, _ = spot.span
    before, value, after = spot.text[:start], spot.text[start:end], spot.text[end:]
    form = _typed_form(value, kind) or form_of(value)
    for left, left_cost in _lefts(before, field):
        for right, right_cost in _rights(after, field):
            if kind is None:
                yield f"{left}({'.+' if right == '$' else '.+?'}){right}", 0.7 + left_cost + right_cost
            if form:
                yield f"{left}({form}){right}", 0.9 + 0.7 * (left_cost + right_cost)
        if form and left != "^":
            yield f"{left}({form})", 1.0 + left_cost
    if form:
        for right, right_cost in _rights(after, field):
            yield f"({form}){right}", 1.1 + right_cost
        yield f"({form})", 1.6 if kind == "date" or len(form) > 14 else 2.6


def telling_patterns(values: Sequence[str]) -> Iterator[tuple[str, float]]:
    """Patterns that keep the whole of texts that look like these, and so pass over others."""
    forms = {form_of(value) for value in values}
    # Words in one value may be its own. In several, they are part of the form.
    is_shown = len(set(values)) > 1 or not any(re.search(r"[a-z]{2}", value) for value in values)
    if is_shown and len(forms) == 1 and (form := forms.pop()) and len(form) > 8:
        yield f"^{form}$", 0.9
    shared = commonprefix(list(values))  # noqa: RUF071 - these are texts, not paths
    if label := re.match(r"[^\W\d][^\d:]{1,30}:", shared):
        yield f"^{escaped(label[0])}.*", -0.6
    elif len(set(values)) > 2 and (words := re.match(r"[^\W\d]{3,} ", shared)):
        yield f"^{escaped(words[0])}.*", 1.2


def splitting_patterns(spot: Spot) -> Iterator[tuple[str, float]]:
    """For a list written as one text: each match is an item."""
    start, end, _ = spot.span
    beside = (spot.text[end:].lstrip()[:1], spot.text[:start].rstrip()[-1:])
    if mark := next((each for each in beside if each and each in ",;|/·•>›、"), None):
        yield rf"(?:^[^:]*:)?([^{mark}]+)" if ":" in spot.text[:start] else f"[^{mark}]+", 0.8
    elif spot.text[end : end + 1] == " ":
        yield r"\S+", 1.6


def form_of(value: str) -> str | None:
    """A pattern for a value that is mostly digits, such as a price, a date or a telephone number."""
    if len(value) > _LONGEST_FORM or 6 * sum(map(str.isdigit, value)) < len(value):
        return None
    pieces = re.findall(r"\d[\d,.]*\d|\d|[A-Z]+(?![a-z])|\D", value)
    return "".join(map(_piece_form, pieces))


def escaped(text: str) -> str:
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)


def _piece_form(piece: str) -> str:
    if piece[0].isdigit():
        return r"\d+" if piece.isdigit() else r"\d[\d.,]*"
    return "[A-Z]+" if piece.isascii() and piece.isupper() else escaped(piece)


def _typed_form(value: str, kind: Type) -> str | None:
    if kind == "date":
        return next((form for form in DATE.split("|") if re.fullmatch(form, value)), None)
    if kind is None:
        return None
    # Taking all of a run of digits and marks lets the conversion refuse what it cannot read.
    return r"-?\d+(?:[.,' ]\d+)*" if re.search("[ '-]", value) else r"\d+(?:[.,]\d+)*"


def _lefts(before: str, field: str) -> Iterator[tuple[str, float]]:
    if not before:
        yield "^", 0.0
        return
    if words := _LAST_WORDS.search(before):
        for text in dict.fromkeys([words[0], re.sub(r"^\w+ (?=\w)", "", words[0])]):
            is_label = text.rstrip().endswith((":", "#", "=")) or words.start() == 0
            boundary = r"\b" if text[0].isascii() else ""
            yield boundary + _spaced(text), (0.3 if is_label else 1.0) - 0.9 * likeness(field, text)
    if mark := re.search(r"\W+$", before):
        if len(mark[0]) == len(before):
            yield f"^{_spaced(before)}", 0.1
        elif mark[0].strip():
            yield _spaced(mark[0]), 0.9
            yield f".*{escaped(mark[0])}", 1.0
            if (count := before.count(mark[0])) > 1:
                yield f"^(?:.*?{escaped(mark[0])}){{{count}}}", 1.8
        else:
            yield r"^\S+ ", 2.4
    if re.search(r"\d", before) and (form := form_of(before)):
        yield f"^{form}", 0.8


def _rights(after: str, field: str) -> Iterator[tuple[str, float]]:
    if not after:
        yield "$", 0.0
        return
    if (mark := re.match(r"\W+", after)) and mark[0].strip():
        first = re.match(r" ?\W ?", mark[0])
        yield escaped(first[0] if first else mark[0]), 0.4 if len(mark[0]) == len(after) else 0.7
        yield f"(?:{escaped(first[0] if first else mark[0])}|$)", 0.75
    if words := re.match(r"\W*[^\W\d]+", after):
        named = after[words.end() :].startswith(":") or not after[words.end() :]
        yield escaped(words[0]), (0.6 if named else 1.1) - 0.9 * likeness(field, words[0])
    if re.match(r" \d", after):
        yield r" \d", 1.4


def _spaced(text: str) -> str:
    return escaped(text.rstrip()) + (r"\s*" if text.rstrip().endswith(":") else text[len(text.rstrip()) :])
