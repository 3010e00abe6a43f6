"""Turns what a selector matched into a value: empty text if it is blank, and None if it is not there."""

from collections.abc import Callable
from typing import Any

from pagelake import html, urls
from pagelake.config.problems import Problem
from pagelake.extraction.element_text import element_text
from pagelake.extraction.maps.model import Accessor
from pagelake.extraction.maps.visit import Visit
from pagelake.schema.hints import MACHINE, HintedText

Read = Callable[[Any, Visit], Any]

_LINKS = frozenset({"href", "src"})
_FOR_MACHINES = frozenset({"content", "datetime"})
_OWN_KEY = {"text": "recursive", "attribute": "name", "html": "inner", "text_node": "index"}


def reader(accessor: Accessor | None, selector: html.Selector, resolves: bool) -> Read:
    """`resolves` makes `href` and `src` absolute."""
    accessor = accessor or Accessor()
    for key in sorted(accessor.model_fields_set - {"type", _OWN_KEY[accessor.type]}):
        owner = next(kind for kind, own in _OWN_KEY.items() if own == key)
        raise Problem(f'"{key}" goes with an accessor of type {owner}, not {accessor.type}')
    if selector.gives_text and accessor.type != "text":
        raise Problem(
            f"{selector.expression!r} gives text, and an accessor of type {accessor.type} needs an element"
        )
    if name := selector.attribute:
        return _attribute_reader(name, resolves)
    from_node = _node_reader(accessor, resolves)
    if selector.kind == "css":
        return (lambda text, _: html.collapse(text)) if selector.gives_text else from_node

    def read(match: Any, visit: Visit) -> Any:
        if type(match) is str:
            return html.collapse(match)
        if isinstance(match, html.Node):
            return from_node(match, visit)
        if isinstance(match, html.Attribute):
            return _attribute_reader(match.name, resolves)(match, visit)
        return _number(match) if isinstance(match, float) else match

    return read


def _node_reader(accessor: Accessor, resolves: bool) -> Read:
    if accessor.type == "text":
        text = element_text if accessor.recursive else html.own_text
        return lambda node, _: text(node)
    if accessor.type == "html":
        return lambda node, _: node.inner_html.strip() if accessor.inner else node.html
    if accessor.type == "text_node":
        if not accessor.index:
            raise Problem("text nodes count from 1, or from -1 for the last")
        return lambda node, _: _text_node(node, accessor.index)
    name = (accessor.name or "").strip()
    if not name:
        raise Problem("an attribute accessor needs the attribute's name")
    return _attribute_reader(name, resolves)


def _attribute_reader(name: str, resolves: bool) -> Read:
    """Reads an element's attribute, or its value where the selector gives that."""
    is_link, is_for_machines = resolves and name.lower() in _LINKS, name.lower() in _FOR_MACHINES

    def read(match: Any, visit: Visit) -> str | None:
        written = match.attr(name) if type(match) is html.Element else match
        if not isinstance(written, str):
            return None
        if not (value := written.strip()):
            return value
        if is_link:
            return urls.resolve(visit.base_url, value) or value
        return HintedText(value, MACHINE) if is_for_machines else value

    return read


def absolute(link: str, visit: Visit) -> str:
    """A link that has no absolute form stays as written, as in a browser."""
    return urls.resolve(visit.base_url, link) or link


def _text_node(node: html.Node, index: int) -> str | None:
    texts = [text for text in map(html.collapse, html.text_pieces(node)) if text]
    return texts[index - (index > 0)] if abs(index) <= len(texts) else None


def _number(value: float) -> int | float | None:
    if value - value != 0:  # NaN is XPath's answer for text that is no number
        return None
    return int(value) if value.is_integer() and abs(value) < 2**53 else value
