"""Users' regular expressions: Python's syntax, with a bound on time and on compiled size."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regex import Match

MAX_SECONDS = 1.0
MAX_EXPANSION = 100_000

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(\d+)(?:,\d*)?\}|.", re.DOTALL)


class SlowPatternError(ValueError):
    """The pattern ran out of time on this text, so whether it matches is unknown."""


class Pattern:
    """Built on `regex`: RE2 lacks look-around and a Unicode `\\w`, and `re` cannot be stopped."""

    def __init__(self, source: str) -> None:
        import regex

        if _expansion(source) > MAX_EXPANSION:
            raise ValueError(f"the regex {source!r} repeats a part more than {MAX_EXPANSION:,} times")
        try:
            self._compiled = regex.compile(source)
        except (regex.error, RecursionError, OverflowError, KeyError) as error:
            raise ValueError(f"invalid regex {source!r}: {error}") from None
        self.source = source
        self.groups = self._compiled.groups

    def checked_group(self, group: int | str) -> int | str:
        if group not in self._compiled.groupindex and group not in range(self.groups + 1):
            raise ValueError(f"the regex has no group {group}")
        return group

    def search(self, text: str) -> Match[str] | None:
        return self._in_time(lambda: self._compiled.search(text, timeout=MAX_SECONDS))

    def search_all(self, text: str) -> list[Match[str]]:
        return self._in_time(lambda: list(self._compiled.finditer(text, timeout=MAX_SECONDS)))

    def split(self, text: str) -> list[str]:
        return self._in_time(lambda: self._compiled.split(text, timeout=MAX_SECONDS))

    def sub(self, replacement: str, text: str) -> str:
        import regex

        try:
            return self._in_time(lambda: self._compiled.sub(replacement, text, timeout=MAX_SECONDS))
        except (regex.error, IndexError) as error:
            raise ValueError(f"invalid replacement {replacement!r}: {error}") from None

    def _in_time[T](self, work: Callable[[], T]) -> T:
        try:
            return work()
        except TimeoutError, MemoryError:
            raise SlowPatternError(
                f"the regex {self.source!r} backtracks too much: it was stopped after {MAX_SECONDS:g} s"
            ) from None


def _expansion(source: str) -> int:
    """The pattern's size with every least count written out, which is what the compiler does."""
    sizes, last = [0], 0
    for token in _TOKEN.finditer(source):
        if token[0] == "(":
            sizes.append(0)
            continue
        if token[1]:
            added = last * (max(int(token[1][:12]), 1) - 1)
            last += added
        else:
            added = last = sizes.pop() if token[0] == ")" and len(sizes) > 1 else 1
        sizes[-1] += added
    return sum(sizes)
