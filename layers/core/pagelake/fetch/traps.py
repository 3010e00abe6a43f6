"""Recognises links that would never run out. Each rule needs strong evidence: a wrong call loses pages."""

import re
import time
import zlib
from collections import Counter
from functools import cached_property
from typing import Any

from pagelake.fetch.links import PageLinks
from pagelake.render.shell import is_shell

MAX_SEGMENTS = 30
MAX_REPEATS = 4
SAME_PAGES = 10
# Links that multiply would use up the page limit long before ten pages in a row had been seen.
SAME_BRANCHING_PAGES = 3
EMPTY_DATES = 36
YEARS_AHEAD = 10

# A short run of like URLs is ordinary, and is not worth reading the pages for.
_NUMBERED_RUN, _OTHER_RUN = 5, 2
_TOKEN = r"-?[0-9a-fA-F-]{8,}|\b(?=\w{16})[^\W\d]*+\d\w*"
_NUMBER = re.compile(r"-?\d+")
_VARIABLE = re.compile(rf"{_TOKEN}|{_NUMBER.pattern}")
_TOKEN_VALUE = re.compile(rf"=(?:{_TOKEN})")
_NESTED_URL = re.compile(r"=[^&]*(?:/|%2F)")
_DATE = re.compile(
    r"(?<![\w.])((?:19|2\d)\d\d)[-/](?:0?[1-9]|1[0-2])(?!\w)|[?&](?:year|y)=(\d{4})(?!\d)"
    r"|[?&/](?:month|week|day|date)=|(?i:calendar|kalender|agenda|[/?&](?:cal|year|month|week|day)\b)\D*\d"
    r"|[=/](?:(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-3]\d)?|1[5-9]\d{8})(?!\w)"
)
# Prices, decimals and long numbers are data, as in an archive of exchange rates.
_DATE_WORDS = re.compile(
    r"\d+\.\d+\.\d*|\b\d\d?[.,](?:19|20)\d\d\b|\b(?:(?:19|20)\d{4,6}|1\d{9})\b"
    r"|(?<![\d$€£])(?<!\d[.,])\d{1,4}(?![.,]?\d)(?:st|nd|rd|th)?"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)\w*|\s+",
    re.IGNORECASE,
)
_CALENDAR = re.compile(r"\s*(?:events? )?(?:calendar|kalender|calendrier|calendario)\b", re.IGNORECASE)
_NOTHING = r"no(?: (?:more )?(?:results|items|products|posts|entries|matches|events)|thing (?:found|here))"
_NOTHING_FOUND = re.compile(rf"\b{_NOTHING}\b", re.IGNORECASE)


class TrapCheck:
    """Judges the links of one page.

    A trail is [like URLs in a row, repeats in a row, the last page's content, its headings].
    """

    def __init__(self, url: str, trail: list[Any] | None, page: PageLinks, now: float) -> None:
        self._url = url
        self._path = url.partition("?")[0]
        known: list[Any] = trail or [0, 0, None, None]
        self._run, self._same, self._last_content, self._last_headings = known
        self._page = page
        self._now = now

    def judge(self, link: str) -> tuple[str | None, list[Any] | None]:
        """Why the link is a trap, if it is; and its trail."""
        if reason := _endless_form(link):
            return reason, None
        if not self._is_like(link):
            return None, None
        if self._run < _OTHER_RUN or (self._run < _NUMBERED_RUN and self._is_renumbered(link)):
            return None, [self._run + 1, 0, None, self._headings]
        same = self._same + 1 if self._content == self._last_content else 0
        reason = self._repetition(link, same) or self._far_future(link)
        return (reason, None) if reason else (None, [self._run + 1, same, self._content, self._headings])

    def _repetition(self, link: str, same: int) -> str | None:
        if _DATE.search(link) or self._is_dated:
            enough, reason = EMPTY_DATES, "calendar pages in a row differed only in their dates"
        else:
            multiplies = same and self._branches and not self._is_renumbered(link)
            enough = SAME_BRANCHING_PAGES if multiplies else SAME_PAGES
            reason = "pages in a row had the same content"
        # Shells are all alike until they are rendered.
        return f"{enough} {reason}" if same + 1 >= enough and not is_shell(self._page.document) else None

    def _far_future(self, link: str) -> str | None:
        year = (date := _DATE.search(link)) and (date[1] or date[2])
        if year and self._is_dated and 0 < int(year) - time.gmtime(self._now).tm_year - YEARS_AHEAD < 3:
            return f"a calendar that runs more than {YEARS_AHEAD} years ahead"
        return None

    def _is_like(self, link: str) -> bool:
        """This page's URL with another query, a longer path, or other numbers and ids."""
        return link.startswith(self._path) or self._has_same_shape(link)

    def _has_same_shape(self, link: str) -> bool:
        return _VARIABLE.sub("0", link.partition("?")[0]) == self._shape

    def _is_renumbered(self, link: str) -> bool:
        return _NUMBER.sub("0", link) == self._unnumbered

    @cached_property
    def _shape(self) -> str:
        return _VARIABLE.sub("0", self._path)

    @cached_property
    def _unnumbered(self) -> str:
        return _NUMBER.sub("0", self._url)

    @cached_property
    def _is_dated(self) -> bool:
        return bool(_DATE.search(self._url)) or any(map(_CALENDAR.match, self._heading_texts))

    @cached_property
    def _heading_texts(self) -> list[str]:
        return self._page.headings()

    @cached_property
    def _headings(self) -> int:
        return zlib.crc32(" ".join(self._heading_texts).encode(errors="replace"))

    @cached_property
    def _found_nothing(self) -> bool:
        # The tree's bare text is quick to get, but runs words together and includes scripts.
        might = re.search(_NOTHING, self._page.document.text.lower())
        return bool(might and _NOTHING_FOUND.search(self._page.text()))

    @cached_property
    def _branches(self) -> bool:
        return sum(self._is_like(link) and not self._is_renumbered(link) for link in self._page.followed) > 1

    @cached_property
    def _content(self) -> int:
        """A gallery differs only in its pictures, and a bare index only in what it links to."""
        ignores_numbers = self._is_dated or self._found_nothing
        if self._headings != self._last_headings and not ignores_numbers:
            # It is another page, and reading all of it would double the cost of a crawl.
            return self._headings
        text = self._page.text()
        if ignores_numbers:
            text = _DATE_WORDS.sub("", text)
        # Items may lie under their list's path, so a longer path counts, by what it adds.
        elsewhere = [
            _TOKEN_VALUE.sub("", link.removeprefix(self._path))
            for link in self._page.followed
            if not (self._has_same_shape(link) or _DATE.search(link) or _NESTED_URL.search(link))
        ]
        return zlib.crc32(" ".join([text, *self._page.embedded(), *elsewhere]).encode(errors="replace"))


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
