"""Recognises links that would never run out. Each rule needs strong evidence: a wrong call loses pages."""

import re
import time
import zlib
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

MAX_SEGMENTS = 30
MAX_REPEATS = 4
SAME_PAGES = 10
EMPTY_DATES = 36
YEARS_AHEAD = 10

# A short run of like URLs is ordinary, and is not worth reading the pages' text for.
_RUN_BEFORE_READING = 5
_VARIABLE = re.compile(r"-?[0-9a-fA-F-]{8,}|-?\d+")
_DATE = re.compile(
    r"(?<![\w.])((?:19|2\d)\d\d)[-/](?:0?[1-9]|1[0-2])(?!\w)|[?&](?:year|y)=(\d{4})(?!\d)"
    r"|[?&/](?:month|week|day|date)=|(?i:calendar|kalender)\D*\d"
)
_DATE_WORDS = re.compile(
    r"\d+(?:st|nd|rd|th)?|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)\w*|\s+",
    re.IGNORECASE,
)


class TrapCheck:
    """Judges the links of one page. A trail is [like URLs in a row, like texts in a row, the last text]."""

    def __init__(self, url: str, trail: list[Any] | None, read_text: Callable[[], str], now: float) -> None:
        self._url = url
        known: list[Any] = trail or [0, 0, None]
        self._run, self._same, self._last_text = known
        self._read_text = read_text
        self._now = now

    def judge(self, link: str) -> tuple[str | None, list[Any] | None]:
        """Why the link is a trap, if it is; and its trail."""
        if reason := _endless_form(link):
            return reason, None
        if _VARIABLE.sub("0", link) != self._shape:
            return None, None
        if self._run < _RUN_BEFORE_READING:
            return None, [self._run + 1, 0, None]
        date = _DATE.search(link)
        same = self._same + 1 if self._text == self._last_text else 0
        if date and same >= EMPTY_DATES:
            return f"{EMPTY_DATES} calendar pages in a row differed only in their dates", None
        if not date and same >= SAME_PAGES:
            return f"{SAME_PAGES} pages in a row had the same text", None
        year = date and (date[1] or date[2])
        if year and self._is_dated and 0 < int(year) - time.gmtime(self._now).tm_year - YEARS_AHEAD < 3:
            return f"a calendar that runs more than {YEARS_AHEAD} years ahead", None
        return None, [self._run + 1, same, self._text]

    @cached_property
    def _shape(self) -> str:
        return _VARIABLE.sub("0", self._url)

    @cached_property
    def _is_dated(self) -> bool:
        return bool(_DATE.search(self._url))

    @cached_property
    def _text(self) -> int:
        text = self._read_text()
        return zlib.crc32((_DATE_WORDS.sub("", text) if self._is_dated else text).encode(errors="replace"))


def _endless_form(link: str) -> str | None:
    path, _, query = link.partition("?")
    if path.count("/") > MAX_REPEATS + 2:
        segments = path.split("/")[3:]
        if len(segments) > MAX_SEGMENTS:
            return f"its path has more than {MAX_SEGMENTS} parts"
        if _most_repeats([segment for segment in segments if not segment.isdigit()]) > MAX_REPEATS:
            return "its path repeats itself"
    if query.count("&") >= MAX_REPEATS and _most_repeats(query.split("&")) > MAX_REPEATS:
        return "its query repeats itself"
    return None


def _most_repeats(parts: list[str]) -> int:
    return max(Counter(parts).values(), default=0)
