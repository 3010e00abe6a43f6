"""The places that a value can come from, besides JSON."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from pagelake import html
from pagelake.extraction.maps import labels
from pagelake.extraction.maps.accessors import Read
from pagelake.extraction.maps.visit import PAGE, Scope, Visit
from pagelake.schema.context import context_value


class Lookup(Protocol):
    description: str
    """As the user wrote it."""

    def matches(self, scope: Scope, visit: Visit) -> Iterable[Any]: ...

    def read(self, match: Any, visit: Visit, /) -> Any:
        """The value of one match, which may be empty, or None if it has none."""

    def why_no_match(self, scope: Scope, visit: Visit) -> str: ...


class Selected:
    def __init__(self, selector: html.Selector, read: Read) -> None:
        self.selector = selector
        self.read = read
        self.description = f"{selector.kind} {selector.expression}"
        self._all = selector.all

    def matches(self, scope: Scope, visit: Visit) -> list[Any]:
        return self._all(visit.page.document if scope is PAGE else scope)

    def why_no_match(self, scope: Scope, visit: Visit) -> str:
        if visit.is_json:
            return "the page is JSON, not HTML"
        if scope is not PAGE and scope.parent and scope in self._all(scope.parent):
            return "it matches the item itself and nothing inside it: use :scope"
        if start := self.selector.longest_matching_start(visit.node(scope)):
            return f"nothing matches, although {start} does"
        return "nothing matches"


class Labelled:
    def __init__(self, label: str, regions: Sequence[html.Selector]) -> None:
        self.description = f"label {label}"
        self._label = labels.Label(label)
        self._regions = regions

    def matches(self, scope: Scope, visit: Visit) -> Iterable[str]:
        node = visit.node(scope)
        regions = (match for selector in self._regions for match in selector.all(node))
        for region in regions if self._regions else [node]:
            if isinstance(region, html.Node):
                yield from self._label.values(region, visit)

    def read(self, match: str, visit: Visit) -> str:
        return match

    def why_no_match(self, scope: Scope, visit: Visit) -> str:
        return "no text starts with this label and a colon, and no element holds just the label"


class FromContext:
    def __init__(self, key: str) -> None:
        self.description = f"context {key}"
        self._key = key

    def matches(self, scope: Scope, visit: Visit) -> list[Any]:
        value = context_value(visit.page.context, self._key)
        return [] if value is None else [value]

    def read(self, match: Any, visit: Visit) -> Any:
        return match

    def why_no_match(self, scope: Scope, visit: Visit) -> str:
        keys = ", ".join(visit.page.context)
        return f"the context has only {keys}" if keys else "the URL came with no context"


class Constant:
    description = "constant"

    def __init__(self, value: Any) -> None:
        self._value = value

    def matches(self, scope: Scope, visit: Visit) -> list[Any]:
        return [self._value]

    def read(self, match: Any, visit: Visit) -> Any:
        return match

    def why_no_match(self, scope: Scope, visit: Visit) -> str:
        return "it is null"
