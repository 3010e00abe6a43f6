"""Which parts of a host are written in JavaScript, so that their pages are requested only once."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from pagelake.ports import Key, State
from pagelake.urls import path_of

PAGES_TO_LEARN = 5
MAX_SECTIONS = 300
_NUMBERED_SEGMENT = re.compile(r"[^/]*\d[^/]*")


class Sighting(NamedTuple):
    section: str
    job_id: str
    needed_browser: bool


def section_of(url: str) -> str:
    """The URL's directory, with segments that look like identifiers made alike."""
    directory = path_of(url).rstrip("/").rpartition("/")[0]
    return _NUMBERED_SEGMENT.sub("*", directory)[:200] + "/"


def sections_key(host: str) -> Key:
    return f"render#{host}", "sections"


def learn(known: dict[str, Any], sightings: Iterable[Sighting]) -> dict[str, Any] | None:
    """The host's sections after these sightings, or None if they teach nothing.

    A section is `[pages that needed a browser, the last job that found a static page]`. One static page
    makes it mixed, and it stays so for the rest of that job.
    """
    learned = dict(known)
    for section, job_id, needed_browser in sightings:
        count, mixed_in = learned.get(section, (0, None))
        if not needed_browser:
            learned[section] = [0, job_id]
        elif mixed_in != job_id:
            learned[section] = [min(count + 1, PAGES_TO_LEARN), mixed_in]
    if len(learned) > MAX_SECTIONS:
        learned = dict(sorted(learned.items(), key=lambda entry: -entry[1][0])[:MAX_SECTIONS])
    return None if learned == known else learned


class Sections:
    """What was known about a host when its turn began."""

    def __init__(self, state: State, host: str) -> None:
        self._state = state
        self._host = host

    def needs_browser(self, url: str) -> bool:
        """Whether to ask with the browser at once. It still leaves a static page unrendered."""
        return bool(self._learned) and section_of(url) in self._learned

    @cached_property
    def _learned(self) -> set[str]:
        item = self._state.get(*sections_key(self._host))
        known = item.value if item else {}
        return {section for section, (count, _) in known.items() if count >= PAGES_TO_LEARN}
