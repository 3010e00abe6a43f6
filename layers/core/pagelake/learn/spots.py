"""Finds every place on a page where a wanted value stands."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from pagelake import html, urls
from pagelake.html import Element, Text
from pagelake.learn.json_paths import Leaf
from pagelake.learn.regions import lineage
from pagelake.learn.values import Span, Type, folded, spans
from pagelake.learn.view import View

_MOST_PLACES = 400
_LONGEST_SPLIT_VALUE = 40
_LONGEST_ATTRIBUTE_WITH_PARTS = 200


class Spot(NamedTuple):
    """The value is `span` of `text`: an element's, one text node's, an attribute's or a JSON leaf's."""

    text: str
    span: Span
    element: Element | None = None
    node: Text | None = None
    attribute: str | None = None
    leaf: Leaf | None = None
    first_node: Text | None = None
    """Where the value's text begins."""

    @property
    def is_whole(self) -> bool:
        return self.span.end - self.span.start == len(self.text)


def find_spots(view: View, wanted: Any, kind: Type = None) -> list[Spot]:
    spots = [
        *_in_text(view, wanted, kind),
        *_in_attributes(view, wanted, kind),
        *_in_json(view, wanted, kind),
    ]
    return spots[:_MOST_PLACES]


def _in_text(view: View, wanted: Any, kind: Type) -> Iterator[Spot]:
    seen: set[Element] = set()
    for nodes in islice(_stretches(view, wanted, kind), _MOST_PLACES):
        holders = [each for each in lineage(nodes[0]) if len(nodes) == 1 or each in nodes[-1].ancestors]
        if not holders:
            continue
        element, own = holders[0], html.collapse(nodes[0].data)
        around = html.text_of(element) if len(nodes) > 1 or len(element) > 1 else own
        if len(nodes) == 1 and around != own:
            for span in spans(wanted, own, kind, view.locale):
                yield Spot(own, span, element, node=nodes[0], first_node=nodes[0])
        if element not in seen:
            seen.add(element)
            for span in spans(wanted, around, kind, view.locale):
                if len(nodes) > 1 or around == own or len(around) <= 300:
                    yield Spot(around, span, element, first_node=nodes[0])


def _stretches(view: View, wanted: Any, kind: Type) -> Iterator[Sequence[Text]]:
    if kind is None:
        yield from view.stretches(str(wanted))
    elif kind == "boolean":
        yield from ([text] for text in view.texts if folded(text.data) in _truths(wanted))
    else:
        for at, text in enumerate(view.texts):
            if next(spans(wanted, html.collapse(text.data), kind, view.locale), None):
                yield [text]
            elif text.data.strip()[-1:].isdigit() or text.data.rstrip().endswith((".", ",")):
                # Shops often set the cents in an element of their own.
                for nodes in (view.texts[at : at + 2], view.texts[at : at + 3]):
                    joined = html.collapse("".join(each.data for each in nodes))
                    short = len(joined) <= _LONGEST_SPLIT_VALUE
                    if short and any(s.start == 0 for s in spans(wanted, joined, kind, view.locale)):
                        yield nodes


def _truths(wanted: Any) -> tuple[str, ...]:
    return ("true", "yes", "ja", "oui", "✓", "✔") if wanted else ("false", "no", "nein", "non", "✗", "✘")


def _in_attributes(view: View, wanted: Any, kind: Type) -> Iterator[Spot]:
    needle = folded(str(wanted))
    is_link = kind is None and needle.startswith(("http://", "https://"))
    for element, name, value in view.attributes:
        if is_link and value != wanted and name not in ("class", "id"):
            if urls.resolve(view.base_url, value) == wanted and (name in ("href", "src") or "/" in value):
                options = () if name in ("href", "src") else (("absolute", True),)
                yield Spot(wanted, Span(0, len(wanted), options), element, attribute=name)
        elif len(value) <= max(_LONGEST_ATTRIBUTE_WITH_PARTS, len(needle) + 20):
            for span in _attribute_spans(view, wanted, kind, name, value):
                yield Spot(value, span, element, attribute=name)


def _attribute_spans(view: View, wanted: Any, kind: Type, name: str, value: str) -> Iterator[Span]:
    if kind == "boolean" and folded(value) not in _truths(wanted):
        return
    if kind is not None and name in ("href", "src", "id"):
        return
    for span in spans(wanted, html.collapse(value), kind, view.locale, name in ("content", "datetime")):
        as_written = name in ("href", "src") and span.end - span.start == len(value) and "://" not in value
        yield span._replace(options=(("absolute", False),)) if as_written else span


def _in_json(view: View, wanted: Any, kind: Type) -> Iterator[Spot]:
    for leaf in view.leaves:
        text = html.collapse(str(leaf.value))
        if isinstance(leaf.value, bool) or kind == "boolean":
            if leaf.value is wanted:
                yield Spot(text, Span(0, len(text)), leaf=leaf)
        elif len(text) <= len(str(wanted)) + 60:
            yield from (Spot(text, span, leaf=leaf) for span in spans(wanted, text, kind, view.locale, True))
