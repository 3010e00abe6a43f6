"""Cuts a long text into overlapping pieces for a model, between lines wherever it can."""

import re
from collections.abc import Iterator

from pagelake.extraction.documents.splitting import by_windows

_LINE = re.compile(r"[^\n]*\n+|[^\n]+")
_BYTES_A_WORD = 8
"""Markup and addresses have few spaces, and still cost tokens."""
_TABLE_RULE = re.compile(r"\|(?: *:?-+:? *\|)+\s*")


def pieces_of(text: str, most_words: int, overlap_words: int) -> list[str]:
    """A piece that begins inside a table gets the table's header again."""
    lines = list(_lines(text, max(1, min(most_words // 2, overlap_words or most_words))))
    sizes = [_size(line) for line in lines]
    headers = list(_headers(lines))
    pieces, start = [], 0
    while start < len(lines):
        end, size = start, 0
        while end < len(lines) and (end == start or size + sizes[end] <= most_words):
            size, end = size + sizes[end], end + 1
        pieces.append((headers[start] + "".join(lines[start:end])).strip())
        if end == len(lines):
            break
        following, shared = end, 0
        room = min(overlap_words, most_words - sizes[end])
        while following - 1 > start and shared + sizes[following - 1] <= room:
            following -= 1
            shared += sizes[following]
        start = following
    return [piece for piece in pieces if piece]


def _size(text: str) -> int:
    return max(len(text.split()), -(-len(text.encode(errors="replace")) // _BYTES_A_WORD))


def _lines(text: str, most_words: int) -> Iterator[str]:
    """Lines, with any that is too long to be shared by two pieces cut at spaces, or failing that anywhere."""
    most_characters = most_words * _BYTES_A_WORD
    for line in _LINE.findall(text):
        if _size(line) <= most_words or (line.startswith("|") and _size(line) <= 10 * most_words):
            yield line
            continue
        starts = [start for start, _ in by_windows(line, most_words, most_words)][1:]
        for left, right in zip([0, *starts], [*starts, len(line)], strict=True):
            step = right - left if right - left <= 2 * most_characters else most_characters
            yield from (line[at : min(at + step, right)] for at in range(left, right, step))


def _headers(lines: list[str]) -> Iterator[str]:
    header = ""
    for number, line in enumerate(lines):
        header = header if line.startswith("|") else ""
        yield header
        if number and _TABLE_RULE.fullmatch(line):
            header = lines[number - 1] + line
        elif line.endswith("\n\n"):
            header = ""
