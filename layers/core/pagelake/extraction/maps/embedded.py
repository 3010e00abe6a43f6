"""Values from JSON: in a script or an attribute, a whole response, or a list's item."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from pagelake import cel, html
from pagelake.extraction import lenient_json
from pagelake.extraction.maps.visit import PAGE, Scope, Visit
from pagelake.schema.hints import MACHINE, HintedText

_JSON_LD = html.Selector('script[type*="ld+json" i]')
_SCRIPTS = html.Selector("script")

Holder = tuple[html.Selector, str | None]
"""Elements that hold JSON, and the attribute it is in if it is not their text."""


class FromJson:
    def __init__(
        self, expression: str, holders: Sequence[Holder], variable: str | None, *, of_item: bool, spread: bool
    ) -> None:
        """`of_item`: the scope is the JSON itself. `spread`: each element of an array is a match."""
        self.description = f"json {expression}"
        self._expression = cel.Expression(expression, ["data"], over_json=True)
        self._reads_response = not holders and not variable
        self._holders = holders or [(_SCRIPTS if variable else _JSON_LD, None)]
        self._variable = variable
        self._of_item = of_item
        self._spread = spread

    def matches(self, scope: Scope, visit: Visit) -> Iterator[Any]:
        for value in self._attempts(scope, visit):
            if self._spread and isinstance(value, list):
                yield from value
            elif value is not None and not isinstance(value, Exception):
                yield value

    def read(self, match: Any, visit: Visit) -> Any:
        if isinstance(match, str):
            return HintedText(match, MACHINE) if match.strip() else ""
        return _for_machines(match)

    def why_no_match(self, scope: Scope, visit: Visit) -> str:
        causes = [
            str(each) if isinstance(each, Exception) else f"the value is {json.dumps(each)}"
            for each in self._attempts(scope, visit)
        ]
        if causes:
            return "; ".join([*list(dict.fromkeys(causes))[:5], *self._advice(scope, visit)])
        if self._variable:
            return f"no script assigns to {self._variable}"
        return f"nothing matches {' or '.join(selector.expression for selector, _ in self._holders)}"

    def _advice(self, scope: Scope, visit: Visit) -> Iterator[str]:
        source = self._expression.source
        documents = [] if self._of_item else list(self._documents(scope, visit))
        if "@graph" not in source and any(isinstance(each, dict) and "@graph" in each for each in documents):
            yield 'a script keeps its items in data["@graph"]'
        if not source.startswith(("data[", "data.filter")) and any(
            isinstance(each, list) for each in documents
        ):
            yield "one document is an array: use data[0] or data.filter(…)"

    def _attempts(self, scope: Scope, visit: Visit) -> Iterator[Any]:
        """For each JSON document, the expression's value or the error that stood in its way."""
        for data in [scope] if self._of_item else self._documents(scope, visit):
            visit.spend(0)
            try:
                yield data if isinstance(data, ValueError) else self._expression.evaluate({"data": data})
            except cel.CelLimitError as error:
                raise ValueError(str(error)) from None
            except cel.CelError as error:
                yield error

    def _documents(self, scope: Scope, visit: Visit) -> Iterator[Any]:
        if self._reads_response and scope is PAGE and visit.is_json:
            yield from self._parsed(PAGE, None, visit)
            return
        for selector, attribute in self._holders:
            for match in selector.all(visit.node(scope)):
                yield from self._parsed(match, attribute, visit)

    def _parsed(self, holder: Any, attribute: str | None, visit: Visit) -> list[Any]:
        key = (holder, attribute, self._variable)
        if key not in visit.parsed:
            try:
                text = _written(holder, attribute, visit)
                visit.spend(len(text))
                if self._variable:
                    visit.parsed[key] = lenient_json.assigned_to(self._variable, text)
                else:
                    visit.parsed[key] = lenient_json.documents(text)
            except lenient_json.TooLargeError:
                raise
            except ValueError as error:
                visit.parsed[key] = [error]
        return visit.parsed[key]


def _written(holder: Any, attribute: str | None, visit: Visit) -> str:
    if holder is PAGE:
        return html.decode(visit.page.body, visit.page.content_type)
    if isinstance(holder, html.Element) and attribute:
        return holder.attr(attribute) or ""
    if isinstance(holder, html.Comment):
        return holder.data
    return holder.text if isinstance(holder, html.Node) else str(holder)


def _for_machines(value: Any) -> Any:
    if isinstance(value, str):
        return HintedText(value, MACHINE)
    if isinstance(value, list):
        return [_for_machines(item) for item in value]
    if isinstance(value, dict):
        return {key: _for_machines(item) for key, item in value.items()}
    return value
