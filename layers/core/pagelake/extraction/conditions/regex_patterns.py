"""The `regex_patterns` condition."""

from collections.abc import Callable, Sequence
from typing import Literal

from pagelake import html
from pagelake.config.problems import Collector
from pagelake.config.settings import Texts
from pagelake.extraction.conditions.condition import Condition, Needs, Setting, Tests
from pagelake.extraction.extractor import Memory
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.page import Page
from pagelake.regexes import Pattern, SlowPatternError

_TARGETS: dict[str, tuple[Needs, str, Callable[[Page], str]]] = {
    "url": (Needs.METADATA, "the URL", lambda page: page.url),
    "html": (Needs.TREE, "the page's source", lambda page: page.source),
    "text": (Needs.TREE, "the page's text", lambda page: html.text_of(page.document)),
}


class Params(Tests):
    """Searches for regular expressions."""

    allow: Texts = ()
    """One of these must be found."""
    deny: Texts = ()
    """None of these may be found."""
    target: Literal["url", "html", "text"] = "url"
    """Where to search: the final URL, the page's source, or the text that a reader sees."""


class RegexCondition:
    def __init__(self, target: str, allow: Sequence[Pattern], deny: Sequence[Pattern]) -> None:
        self.needs, self._subject, self._read = _TARGETS[target]
        self._allow, self._deny = allow, deny

    def objection(self, page: Page, memory: Memory) -> str | None:
        text = self._read(page)
        try:
            for pattern in self._deny:
                if pattern.search(text):
                    return f"{self._subject} matches the denied regex {pattern.source}"
            if self._allow and not any(pattern.search(text) for pattern in self._allow):
                return f"{self._subject} matches no allowed regex"
        except SlowPatternError as error:
            raise ExtractionError(str(error)) from None
        return None


def build(params: Params, setting: Setting) -> Condition:
    found = Collector()
    compiled: dict[str, list[Pattern]] = {"allow": [], "deny": []}
    for key, patterns in compiled.items():
        for number, source in enumerate(getattr(params, key)):
            with found.within(key, number):
                patterns.append(Pattern(source))
    found.raise_any()
    return RegexCondition(params.target, **compiled)
