"""Turns a page's expected text into a label for each of its units, by finding their words in it."""

from collections import defaultdict
from collections.abc import Sequence

from benchmarks.content_corpus import words_of

_GRAM = 3


def labels_of(texts: Sequence[str], expected: str) -> list[float]:
    """For each text, the share of its words that are in `expected`, where each word counts once."""
    unclaimed = _Unclaimed(words_of(expected))
    copies: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, text in enumerate(texts):
        copies[tuple(words_of(text))].append(index)
    labels = [0.0] * len(texts)

    def support(index: int) -> float:
        return sum(labels[max(index - 3, 0) : index + 4])

    # Long texts go first, so that a menu's single word cannot take one from a sentence.
    for words in sorted(copies, key=len, reverse=True):
        for index in sorted(copies[words], key=support, reverse=True):
            labels[index] = unclaimed.claim(words) if words else float(support(index) > 2)
    return labels


class _Unclaimed:
    def __init__(self, words: list[str]) -> None:
        self._free = [True] * len(words)
        self._places: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for size in range(1, _GRAM + 1):
            for place in range(len(words) - size + 1):
                self._places[tuple(words[place : place + size])].append(place)
        self._words = words

    def claim(self, words: tuple[str, ...]) -> float:
        size = min(_GRAM, len(words))
        taken: list[int] = []
        at = 0
        while at <= len(words) - size:
            runs = (
                (self._run(words, at, place), -place) for place in self._places.get(words[at : at + size], ())
            )
            length, place = max(runs, default=(0, 0))
            if length >= size:
                taken += range(-place, length - place)
                self._free[-place : length - place] = [False] * length
            at += length if length >= size else 1
        # A few common phrases are chance, and belong to some other text.
        if len(taken) < 0.3 * len(words):
            for place in taken:
                self._free[place] = True
            return 0.0
        return len(taken) / len(words)

    def _run(self, words: tuple[str, ...], at: int, place: int) -> int:
        length, most = 0, min(len(words) - at, len(self._words) - place)
        while (
            length < most and self._free[place + length] and self._words[place + length] == words[at + length]
        ):
            length += 1
        return length
