"""The items of a page's JSON-LD, with `@id` references followed across its scripts."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from pagelake import html
from pagelake.extraction import lenient_json
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.schema_org.items import Item, term
from pagelake.schema.hints import MACHINE, HintedText

_SCRIPTS = html.Selector('script[type*="ld+json" i]')
_TELLING_ROLES = frozenset(
    {
        "mainentity",
        "item",
        "itemlistelement",
        "hasvariant",
        "isrelatedto",
        "issimilarto",
        "subevent",
        "superevent",
    }
)
_Node = dict[str, Any]
_FREE_STEPS = 200_000
_STEPS_PER_PROPERTY = 20


class _Graph:
    """A page's nodes. References let a small graph stand for a huge tree, so reading it has a budget."""

    def __init__(self) -> None:
        self.by_id: dict[str, _Node] = {}
        self.steps_left = _FREE_STEPS

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise ExtractionError("the page's JSON-LD repeats itself too often through @id references")


class _JsonItem(Item):
    def __init__(self, node: _Node, graph: _Graph, parent: Item | None = None, role: str = "") -> None:
        self._node = node
        self._graph = graph
        self.parent = parent
        self.role = role
        self.variants: list[Item] = []

    @cached_property
    def _properties(self) -> _Node:
        """A reference has the properties of the node that it names."""
        identifier = self._node.get("@id")
        named = self._graph.by_id.get(identifier, {}) if isinstance(identifier, str) else {}
        # Templates give one @id, the page's URL, to things of different types.
        if "@type" in self._node and named.get("@type") != self._node["@type"]:
            named = {}
        self._graph.spend(len(named))
        return {term(key): value for node in (named, self._node) for key, value in node.items()}

    @cached_property
    def types(self) -> frozenset[str]:  # type: ignore[override]
        return _types_of(self._properties)

    def values(self, name: str) -> Iterator[Item | str]:
        if name == "hasvariant":
            yield from self.variants
        pending = [self._properties.get(name)]
        while pending:
            value = pending.pop()
            if isinstance(value, list):
                self._graph.spend(len(value))
                pending += reversed(value)
            elif isinstance(value, dict):
                wrapped = [value[key] for key in ("@value", "@list", "@set") if key in value]
                if wrapped or all(key.isdigit() for key in value):  # PHP writes a list with gaps as an object
                    pending.append(wrapped or list(value.values()))
                else:
                    yield _JsonItem(value, self._graph, self, name)
            elif value is not None and not isinstance(value, bool):
                yield HintedText(str(value), MACHINE)


def json_ld_items(document: html.Document, types: frozenset[str]) -> list[Item]:
    """The items of these types at any depth, in the page's order."""
    graph = _Graph()
    found: list[_JsonItem] = []
    roles: dict[str, str] = {}
    pending: list[tuple[Any, Item | None, str]] = [(_scripts(document), None, "")]
    while pending:
        value, parent, role = pending.pop()
        if isinstance(value, list):
            pending += [(each, parent, role) for each in reversed(value) if isinstance(each, dict | list)]
            continue
        graph.steps_left += _STEPS_PER_PROPERTY * len(value)
        identifier = value.get("@id")
        if isinstance(identifier, str) and len(value) > len(graph.by_id.get(identifier, "@")):
            graph.by_id[identifier] = value
        if isinstance(identifier, str) and role in _TELLING_ROLES and not _is_breadcrumb(parent):
            roles[identifier] = "mainentity" if roles.get(identifier) == "mainentity" else role
        item = _JsonItem(value, graph, parent, role)
        if not types.isdisjoint(_types_of(value)):
            found.append(item)
        for key, each in reversed(value.items()):
            if isinstance(each, dict | list) and key != "@context":
                pending.append((each, parent, role) if key == "@graph" else (each, item, term(key)))
    _apply_references(found, roles)
    return list(found)


def _apply_references(items: list[_JsonItem], roles: dict[str, str]) -> None:
    """A flattened graph says by reference what nesting would show: what is listed, and whose variant."""
    loose = [item for item in items if not item.role]
    groups = {item.text("@id"): item for item in loose if "productgroup" in item.types}
    for item in loose:
        item.role = roles.get(item.text("@id") or "", "")
        group_id = item.item("isvariantof").text("@id")
        if group_id and group_id in groups and groups[group_id] is not item and item.role != "hasvariant":
            groups[group_id].variants.append(item)
            item.role = "hasvariant"


def _is_breadcrumb(entry: Item | None) -> bool:
    return entry is not None and any(
        "breadcrumblist" in each.types for each in (entry, entry.parent or entry)
    )


def _scripts(document: html.Document) -> list[Any]:
    values = []
    for script in _SCRIPTS.all(document):
        with suppress(ValueError):  # the other scripts and syntaxes may still state the item
            values += lenient_json.documents(script.text)
    return values


def _types_of(node: _Node) -> frozenset[str]:
    given = node.get("@type") or node.get("type")
    return frozenset(
        term(name) for name in (given if isinstance(given, list) else [given]) if isinstance(name, str)
    )
