"""Ways to cut markdown into spans, and the headings that stand over any place in it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pagelake import regexes
from pagelake.extraction.documents.plain import plain_text

Span = tuple[int, int]

_FENCE_OR_HEADING = re.compile(r"^(?:[ >]|[-*+] |\d+\. )*(`{3,})([^`\n]*)$|^(#{1,6}) (.+)$", re.MULTILINE)
# Chinese and Japanese have no spaces, so each of their characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_PARAGRAPH_GAP = re.compile(r"\n\n+")


class Sections:
    """The headings and code blocks of a markdown text."""

    def __init__(self, text: str, above: tuple[str, ...] = ()) -> None:
        self.starts = [0]
        self._paths = [above]
        self._code_edges: list[int] = []
        open_headings: list[tuple[int, str]] = []
        fence = ""
        for line in _FENCE_OR_HEADING.finditer(text):
            if line[1] and not fence:
                fence = line[1]
                self._code_edges.append(line.start())
            elif line[1] and len(line[1]) >= len(fence) and not line[2].strip():
                fence = ""
                self._code_edges.append(line.end())
            elif line[3] and not fence:
                level = len(line[3])
                open_headings = [
                    *(each for each in open_headings if each[0] < level),
                    (level, plain_text(line[4][:1000]).strip()),
                ]
                self.starts.append(line.start())
                titles = tuple(title for _, title in open_headings)
                self._paths.append(
                    (*above[: above.index(titles[0]) if titles[0] in above else None], *titles)
                )

    def headings_at(self, place: int) -> tuple[str, ...]:
        return self._paths[bisect_right(self.starts, place) - 1]

    def is_in_code(self, place: int) -> bool:
        return bisect_right(self._code_edges, place) % 2 == 1


def by_patterns(text: str, patterns: Sequence[regexes.Pattern]) -> list[Span]:
    """Each pattern in turn splits the pieces left by the one before."""
    spans = [(0, len(text))]
    for pattern in patterns:
        spans = [part for start, end in spans for part in _between_matches(pattern, text[start:end], start)]
    return spans


def _between_matches(pattern: regexes.Pattern, piece: str, offset: int) -> Iterator[Span]:
    start = 0
    for match in pattern.search_all(piece):
        yield offset + start, offset + match.start()
        start = match.end()
    yield offset + start, offset + len(piece)


def by_windows(text: str, size: int, step: int, span: Span | None = None) -> Iterator[Span]:
    """Windows of `size` words, `step` apart. The last one reaches the end, and may be shorter."""
    words = [word.span() for word in _WORD.finditer(text, *(span or (0, len(text))))]
    for first in range(0, len(words), step):
        yield words[first][0], words[min(first + size, len(words)) - 1][1]
        if first + size >= len(words):
            return


def by_headings(text: str, sections: Sections, size: int) -> Iterator[Span]:
    """A span for each section. One of over `size` words is cut between paragraphs, never inside code."""
    start = 0
    for heading, end in pairwise([*sections.starts, len(text)]):
        is_bare = text.startswith("#", heading) and "\n" not in text[heading:end].rstrip()
        # A heading with nothing of its own stays with the section after it.
        if not is_bare or end == len(text):
            yield from _packed(text, sections, (start, end), size)
            start = end


def _packed(text: str, sections: Sections, section: Span, size: int) -> Iterator[Span]:
    start, end = section
    gaps = (
        gap.end() for gap in _PARAGRAPH_GAP.finditer(text, start, end) if not sections.is_in_code(gap.start())
    )
    count, has_body = 0, False
    for left, right in pairwise([start, *gaps, end]):
        words = len(_WORD.findall(text, left, right))
        if has_body and words and count + words > size:
            yield start, left
            start, count, has_body = left, 0, False
        if words > size and not sections.is_in_code(left) and not text.startswith("|", left):
            yield from by_windows(text, size, size, (start, right))
            start, count = right, 0
        else:
            count += words
            has_body = has_body or not text.startswith("#", left)
    yield start, end
