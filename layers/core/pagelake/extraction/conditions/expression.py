"""The `expression` condition."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from pagelake import urls
from pagelake.cel import CelError, Expression
from pagelake.config.formats import Section
from pagelake.config.problems import within
from pagelake.config.wording import shown
from pagelake.extraction.conditions.condition import Condition, Needs, Setting
from pagelake.extraction.extractor import Memory
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.page import Page
from pagelake.schema.context import with_plain_keys

_VARIABLES: dict[str, Callable[[Page, Setting], Any]] = {
    "url": lambda page, _: page.url,
    "host": lambda page, _: urls.host_of(page.url),
    "path": lambda page, _: urlsplit(page.url).path,
    "query": lambda page, _: dict(parse_qsl(urlsplit(page.url).query, keep_blank_values=True)),
    "status": lambda page, _: page.status,
    "content_type": lambda page, _: page.content_type,
    "headers": lambda page, _: {"content-type": page.content_type, **page.headers},
    "rendered": lambda page, _: page.rendered,
    "labels": lambda page, _: list(page.labels),
    "host_labels": lambda _, setting: list(setting.host_labels),
    "context": lambda page, _: with_plain_keys(page.context),
}
_URL_PART = re.compile(r"(?<![\w.])url\.\w+\b(?!\()")
_URL_ADVICE = "url is text, and its parts are host, path and query"


class Params(Section):
    """Tests what is known of the page without reading it."""

    expression: str
    """CEL that gives true or false, over url, host, path, query, status, content_type, headers,
    rendered, labels, host_labels and context."""


class ExpressionCondition:
    needs = Needs.METADATA

    def __init__(self, source: str, setting: Setting) -> None:
        self._expression = Expression(source, _VARIABLES)
        self._setting = setting
        words = set(re.findall(r"\w+", source))
        self._variables = {name: read for name, read in _VARIABLES.items() if name in words}
        self._spellings = [text for text in re.findall(r"[\w-]+", source) if text != text.lower()]

    def _values(self, page: Page) -> dict[str, Any]:
        values = {name: read(page, self._setting) for name, read in self._variables.items()}
        if headers := values.get("headers"):  # their names have no case
            headers |= {name: headers[name.lower()] for name in self._spellings if name.lower() in headers}
        return values

    def objection(self, page: Page, memory: Memory) -> str | None:
        # No verdict is a failure, not a skip: a skip would clear the page's earlier rows.
        source = self._expression.source
        try:
            verdict = self._expression.evaluate(self._values(page))
        except CelError as error:
            advice = _URL_ADVICE if _URL_PART.search(source) else "test with has() or in first"
            raise ExtractionError(f"{source} has no value ({error}); {advice}") from None
        if not isinstance(verdict, bool):
            raise ExtractionError(f"{source} gave {shown(verdict)}, not true or false")
        return None if verdict else f"{source} is false"


def build(params: Params, setting: Setting) -> Condition:
    with within("expression"):
        return ExpressionCondition(params.expression, setting)
