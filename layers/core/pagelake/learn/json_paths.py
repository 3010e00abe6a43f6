"""The values in a page's JSON, and CEL expressions that lead to them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pagelake import html
from pagelake.extraction import lenient_json
from pagelake.extraction.page import Page
from pagelake.html import Element, Node
from pagelake.learn.names import names_of

_ASSIGNMENT = re.compile(r"(?<![\w$])([A-Za-z_$][\w$]{2,60})[\"']?\]?\s*=\s*(?:[{\[]\s*[\"'{\w]|JSON\.parse)")
_IDENTIFIER = re.compile(
    r"(?!(?:in|as|if|else|for|let|var|null|true|false|package|import)$)[A-Za-z_]\w*", re.A
)
_NAMING_KEYS = ("@type", "name", "key", "label", "type", "code")
# Every schema.org type has these, so they say nothing of which item on the page is meant.
_COMMON_KEYS = ("name", "url", "description", "image", "@id")
_MOST_VARIABLES = 12
_DEEPEST = 16


class Hop(NamedTuple):
    container: Any
    key: str | int


class Leaf(NamedTuple):
    value: Any
    hops: tuple[Hop, ...]
    holder: Mapping[str, str]
    """The keys of a field that say where the JSON is. None are needed for JSON-LD or a JSON response."""


def page_leaves(
    page: Page, roots: Sequence[Node], attributes: Sequence[tuple[Element, str, str]]
) -> Iterator[Leaf]:
    if not roots:
        yield from _text_leaves(html.decode(page.body, page.content_type), {})
    for script in (script for root in roots for script in root.select("script")):
        kind = (script.attr("type") or "").lower()
        if "ld+json" in kind:
            yield from _text_leaves(script.text, {})
        elif "json" in kind:
            yield from _text_leaves(script.text, {"css": names_of(script)[0].css})
        else:
            for name in list(dict.fromkeys(_ASSIGNMENT.findall(script.text)))[:_MOST_VARIABLES]:
                with suppress(ValueError):
                    for data in lenient_json.assigned_to(name, script.text):
                        yield from value_leaves(data, {"variable": name})
    for _, name, value in attributes:
        if value.startswith(('{"', "[{")) and re.fullmatch(r"[\w-]+", name):
            yield from _text_leaves(value, {"css": f"[{name}]", "attribute": name})


def value_leaves(data: Any, holder: Mapping[str, str], hops: tuple[Hop, ...] = ()) -> Iterator[Leaf]:
    if not isinstance(data, dict | list):
        if data is not None:
            yield Leaf(data, hops, holder)
    elif len(hops) < _DEEPEST:
        for key, inner in data.items() if isinstance(data, dict) else enumerate(data):
            yield from value_leaves(inner, holder, (*hops, Hop(data, key)))


def expressions(hops: Sequence[Hop]) -> Iterator[tuple[str, float]]:
    """CEL for the value at the end of these hops, each with its cost."""
    for path, cost in _paths("data", hops):
        kind = hops[0].container.get("@type") if hops and isinstance(hops[0].container, dict) else None
        if kind and hops[0].key in _COMMON_KEYS:
            yield f'data["@type"] == {_literal(kind)} ? {path} : null', cost
            cost += 1
        yield path, cost


def list_expressions(hops: Sequence[Hop]) -> Iterator[tuple[str, float]]:
    """CEL for this value together with its like in the other elements of the innermost array."""
    for at in array_hops(hops)[-1:]:
        inner = "".join(_member(str(hop.key)) for hop in hops[at + 1 :])
        for array, cost in expressions(hops[:at]):
            yield f"{array}.map(each, each{inner})" if inner else array, cost


def array_hops(hops: Sequence[Hop]) -> list[int]:
    return [at for at, hop in enumerate(hops) if isinstance(hop.key, int)]


def _paths(start: str, hops: Sequence[Hop]) -> list[tuple[str, float]]:
    paths = [(start, 0.0)]
    for at, hop in enumerate(hops):
        steps = list(_steps(hop, hops[at + 1].key if at + 1 < len(hops) else None))
        longer = [(path + step, cost + more) for path, cost in paths for step, more in steps]
        longer += [(only, cost + 0.8) for path, cost in paths[:1] if (only := _only_entry(path, hop))]
        paths = sorted(longer, key=lambda each: each[1])[:4]
    return paths


def _steps(hop: Hop, next_key: str | int | None) -> Iterator[tuple[str, float]]:
    if isinstance(hop.key, str):
        yield _member(hop.key), 3 if re.search(r"\d{2}", hop.key) else 0.05
        return
    yield f"[{hop.key}]", 2.5 if hop.key else 0.3 if len(hop.container) == 1 else 1
    element = hop.container[hop.key]
    for key in _NAMING_KEYS if isinstance(element, dict) else ():
        if key != next_key and element.get(key) and isinstance(element[key], str | list):
            everywhere = all(isinstance(each, dict) and key in each for each in hop.container)
            test = f"each{_member(key)} == {_literal(element[key])}"
            test = test if everywhere else f"{_literal(key)} in each && {test}"
            # Beside a pair's `value`, a name is a label. Elsewhere it is the item's own, and differs by page.
            yield f".filter(each, {test})[0]", 0.35 if key == "@type" or next_key == "value" else 2


def _only_entry(path: str, hop: Hop) -> str | None:
    """For state keyed by the item's id, as in {"Product:17": …}. A page with two such keys gives nothing."""
    keyed = (
        re.match(r"([A-Za-z_]+:|[A-Za-z_-]*)(?:(?<=:).|\d)", hop.key) if isinstance(hop.key, str) else None
    )
    if not keyed or ".map(" in path or sum(key.startswith(keyed[1]) for key in hop.container) > 1:
        return None
    keys = f"{path}.filter(key, key.startsWith({_literal(keyed[1])}))"
    return f"[{keys}].filter(keys, size(keys) == 1).map(keys, {path}[keys[0]])[0]"


def _member(key: str) -> str:
    return f".{key}" if _IDENTIFIER.fullmatch(key) else f"[{_literal(key)}]"


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _text_leaves(text: str, holder: Mapping[str, str]) -> Iterator[Leaf]:
    with suppress(ValueError):
        for data in lenient_json.documents(text):
            yield from value_leaves(data, holder)
