"""The `heuristics` condition: tells pages with content from indexes, stubs and shells."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from pagelake import html
from pagelake.config.problems import Problem
from pagelake.config.settings import Texts
from pagelake.extraction.conditions.condition import Condition, Needs, Setting, Tests
from pagelake.extraction.conditions.region import Region, words_of
from pagelake.extraction.extractor import Memory
from pagelake.extraction.page import Page

_MEASURES = {"words": "word count", "text_density": "text density", "link_density": "link density"}
_SEEN_LINKS = f"a[href]:not([hidden], :is(a[href], [hidden], {', '.join(sorted(html.UNSEEN))}) *)"
# Read from the text, so that JSON-LD too broken to parse still shows its types.
_JSON_LD_TYPE = re.compile(r"""["']@type["']\s*:\s*(\[[^\]]{0,1000}\]|["'][^"']{0,200}["'])""")
_TYPE_NAME = re.compile(r"""(\w+)/?(?=["'\s]|$)""")


class Params(Tests):
    """Measures the page. Every bound that is given must hold."""

    min_words: int | None = Field(None, ge=0)
    max_words: int | None = Field(None, ge=0)
    min_text_density: float | None = Field(None, ge=0, le=1)
    """Characters of visible text for each character of HTML."""
    max_text_density: float | None = Field(None, ge=0, le=1)
    min_link_density: float | None = Field(None, ge=0, le=1)
    """The share of the visible text that is inside links."""
    max_link_density: float | None = Field(None, ge=0, le=1)
    structured_data: bool | Texts | None = None
    """Whether the page must have JSON-LD, microdata or RDFa; or the types, of which it must have one."""
    selector: str | None = None
    """Measure words and densities only in what this CSS selector or XPath matches."""

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        for measure in _MEASURES:
            least, most = self.bounds(measure)
            if least is not None and most is not None and least > most:
                raise Problem(f"is above max_{measure}, so no page could pass", (f"min_{measure}",))
        return self

    def bounds(self, measure: str) -> tuple[float | None, float | None]:
        return getattr(self, f"min_{measure}"), getattr(self, f"max_{measure}")


class _Measures:
    def __init__(self, nodes: Sequence[html.Node]) -> None:
        self._nodes = nodes

    @cached_property
    def _text(self) -> str:
        return " ".join(map(html.text_of, self._nodes))

    def words(self) -> int:
        return sum(word.isalnum() or any(map(str.isalnum, word)) for word in words_of(self._text))

    def text_density(self) -> float:
        return len(self._text) / max(sum(len(node.html) for node in self._nodes), 1)

    def link_density(self) -> float:
        linked = sum(_length(html.text_of(link)) for node in self._nodes for link in _links(node))
        return min(linked / max(_length(self._text), 1), 1)


class Heuristics:
    needs = Needs.TREE

    def __init__(self, params: Params) -> None:
        self._region = Region(params.selector)
        self._wanted_types = params.structured_data
        self._bounds = {
            name: params.bounds(name) for name in _MEASURES if params.bounds(name) != (None, None)
        }

    def objection(self, page: Page, memory: Memory) -> str | None:
        measures = _Measures(self._region.nodes(page))
        for name, (least, most) in self._bounds.items():
            value = round(getattr(measures, name)(), 4)
            if least is not None and value < least:
                return f"{_MEASURES[name]} {value} is below {least}"
            if most is not None and value > most:
                return f"{_MEASURES[name]} {value} is above {most}"
        return None if self._wanted_types is None else self._structure_objection(page)

    def _structure_objection(self, page: Page) -> str | None:
        types = {name.lower() for name in _structured_types(page.document)}
        if isinstance(self._wanted_types, tuple):
            wanted = any(name.rpartition("/")[2].lower() in types for name in self._wanted_types)
            return None if wanted else f"no structured data of type {' or '.join(self._wanted_types)}"
        if bool(types) == self._wanted_types:
            return None
        return "the page has structured data" if types else "the page has no structured data"


def build(params: Params, setting: Setting) -> Condition:
    return Heuristics(params)


def _structured_types(document: html.Document) -> Iterator[str]:
    for script in document.select('script[type*="ld+json" i]'):
        for types in _JSON_LD_TYPE.findall(script.text):
            yield from _TYPE_NAME.findall(types)
    for element in document.select("[itemtype], [typeof]"):
        yield from _TYPE_NAME.findall((element.attr("itemtype") or element.attr("typeof") or "")[:1000])


def _links(node: html.Node) -> Sequence[html.Node]:
    is_link = isinstance(node, html.Element) and node.matches("a[href]")
    return [node] if is_link else node.select(_SEEN_LINKS)


def _length(text: str) -> int:
    return len(text) - text.count(" ")
