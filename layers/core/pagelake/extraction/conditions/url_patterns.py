"""The `url_patterns` condition."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from pagelake.config.formats import Section, listed
from pagelake.config.problems import Collector
from pagelake.config.strict import validated
from pagelake.extraction.conditions.condition import Condition, Needs, Setting, Tests
from pagelake.extraction.extractor import Memory
from pagelake.extraction.page import Page
from pagelake.url_patterns import UrlPatterns


class Parts(Section):
    """A URL Pattern by its parts. A part that is left out matches anything."""

    protocol: str | None = None
    username: str | None = None
    password: str | None = None
    hostname: str | None = None
    port: str | None = None
    pathname: str | None = None
    search: str | None = None
    hash: str | None = None
    base_url: str | None = Field(None, alias="baseURL")


Patterns = Annotated[
    tuple[Any, ...], BeforeValidator(listed, json_schema_input_type=str | Parts | list[str | Parts])
]


class Params(Tests):
    """Tests the page's final URL against URL Patterns."""

    allow: Patterns = ()
    """The URL must match one of these."""
    deny: Patterns = ()
    """The URL must match none of these."""


class UrlCondition:
    needs = Needs.METADATA

    def __init__(self, allow: UrlPatterns, deny: UrlPatterns) -> None:
        self._allow, self._deny = allow, deny

    def objection(self, page: Page, memory: Memory) -> str | None:
        if denied := self._deny.first_match(page.url):
            return f"the URL matches the denied pattern {json.dumps(denied, ensure_ascii=False)}"
        if self._allow and not self._allow.matches(page.url):
            return "the URL matches no allowed pattern"
        return None


def build(params: Params, setting: Setting) -> Condition:
    found = Collector()
    allow, deny = _checked(params.allow, "allow", found), _checked(params.deny, "deny", found)
    found.raise_any()
    return UrlCondition(allow, deny)


def _checked(patterns: Sequence[Any], key: str, found: Collector) -> UrlPatterns:
    checked = UrlPatterns()
    for number, pattern in enumerate(patterns):
        with found.within(key, number):
            checked.add(pattern if isinstance(pattern, str) else _stated_parts(pattern))
    return checked


def _stated_parts(pattern: object) -> Mapping[str, str]:
    return validated(Parts, pattern).model_dump(by_alias=True, exclude_none=True)
