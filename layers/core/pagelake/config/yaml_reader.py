"""YAML as plain JSON data, built from the parser's events so that limits apply as it is read."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import yaml

from pagelake.config import yaml_traps
from pagelake.config.problems import Place
from pagelake.config.syntax import MAX_DEPTH, TOO_DEEP, Unreadable

MAX_ALIAS_GROWTH = 4 * 2**20

# YAML 1.2's words and JSON's numbers: `no`, `010`, `12:30` and dates stay text.
_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_FLOAT = re.compile(r"-?(?:(?:0|[1-9][0-9]{0,17})?\.[0-9]+(?:[eE][-+]?[0-9]{1,2})?|[1-9][eE][-+][0-9]{1,2})")
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_WEIGHT_OF_VALUE = 16
_TEXT_TAG = "tag:yaml.org,2002:str"


class _Anchor(NamedTuple):
    value: Any
    weight: int
    height: int


class YamlReader:
    """`read()` gives the data and fills `lines`, the line of each key and list item."""

    def __init__(self, text: str) -> None:
        self.lines: dict[Place, int] = {}
        self._text = text
        self._source = [*_LINE_BREAK.split(text), ""]
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self._anchors: dict[str, _Anchor] = {}
        self._weight = self._growth = self._deepest = 0

    def read(self) -> Any:
        try:
            return self._only_document()
        except yaml.MarkedYAMLError as error:
            raise Unreadable(*yaml_traps.explain(error, self._source)) from None
        except yaml.reader.ReaderError as error:
            line = self._text.encode()[: error.position].count(b"\n") + 1
            raise Unreadable("holds a control character, so it is not a text file", line) from None

    def _only_document(self) -> Any:
        data = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, ())) is not None:
                if data is not None:
                    raise _at(event, "a second document starts here; remove the --- above, or split the file")
                data = value
        return data

    def _value(self, event: Any, path: Place) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, len(path))
        if event.tag and event.tag != _TEXT_TAG:
            raise _at(event, "YAML reads a leading ! as a tag; put the value in quotes")
        weight, deepest = self._weight, self._deepest
        self._weight += _WEIGHT_OF_VALUE
        self._deepest = len(path)
        if len(path) > MAX_DEPTH:
            raise _at(event, TOO_DEEP)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, path)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(event, path)
        else:
            value = self._sequence(event, path)
        if event.anchor:
            self._anchors[event.anchor] = _Anchor(value, self._weight - weight, self._deepest - len(path))
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        anchor = self._anchors.get(event.anchor)
        if anchor is None:
            raise _at(event, f"*{event.anchor} refers to no earlier anchor; if it is text, put it in quotes")
        self._weight += anchor.weight
        self._growth += anchor.weight
        self._deepest = max(self._deepest, depth + anchor.height)
        if self._growth > MAX_ALIAS_GROWTH:
            raise _at(event, f"aliases expand to more than {MAX_ALIAS_GROWTH >> 20} MiB")
        if self._deepest > MAX_DEPTH:
            raise _at(event, TOO_DEEP)
        return anchor.value

    def _scalar(self, event: Any, path: Place) -> Any:
        text: str = event.value
        self._weight += len(text)
        end = event.end_mark
        if trap := yaml_traps.in_scalar(text, event.style, path, self._source[end.line], end.column):
            raise _at(event, trap)
        if event.style or event.tag:
            return text
        if _INTEGER.fullmatch(text):
            return int(text)
        return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text, text)

    def _sequence(self, start: Any, path: Place) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            place = (*path, len(items))
            self.lines[place] = event.start_mark.line + 1
            items.append(self._value(event, place))
        first, last = start.start_mark, cast(Any, event.end_mark)
        if start.flow_style and len(items) == 1 and first.line == last.line:
            written = self._source[first.line][first.column : last.column]
            if trap := yaml_traps.in_brackets(written, path):
                raise _at(start, trap)
        return items

    def _mapping(self, start: Any, path: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._key(event, start.flow_style)
            if key in own:
                first = self.lines[(*path, key)]
                raise _at(event, f'duplicate key "{key}", first given on line {first}; keep one of them')
            self.lines[(*path, key)] = event.start_mark.line + 1
            own[key] = self._value(next(self._events), (*path, key))
        return _merged(own, start) if "<<" in own else own

    def _key(self, event: Any, in_braces: bool) -> str:
        if not isinstance(event, yaml.ScalarEvent):
            raise _at(event, "a key must be text; put a value that starts with { or [ in quotes")
        key: str = event.value
        self._weight += len(key)
        end: Any = event.end_mark
        if not event.style and (
            trap := yaml_traps.in_key(key, in_braces, self._source[end.line], end.column)
        ):
            raise _at(event, trap)
        return key


def _merged(own: dict[str, Any], start: Any) -> dict[str, Any]:
    bases = own.pop("<<")
    for base in bases if isinstance(bases, list) else [bases]:
        if not isinstance(base, dict):
            raise _at(start, "<< merges a mapping or a list of mappings")
        own = base | own
    return own


def _at(event: Any, message: str) -> Unreadable:
    return Unreadable(message, event.start_mark.line + 1)
