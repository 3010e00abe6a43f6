"""Checks a schema's keywords and writes out its `$ref`s, within bounds and from its own text alone."""

import re
from typing import Any
from urllib.parse import unquote

from pagelake.config.problems import Problem
from pagelake.config.wording import nearest

Path = tuple[str | int, ...]

MAX_SUBSCHEMAS = 5000
MAX_DEPTH = 40

_ONE_SCHEMA = {
    *("items", "additionalItems", "unevaluatedItems", "contains", "not", "if", "then", "else"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"),
}
_SCHEMA_LIST = {"allOf", "anyOf", "oneOf", "prefixItems", "items"}
_SCHEMA_MAP = {"properties", "patternProperties", "dependentSchemas", "dependencies"}
_DROPPED = {"$ref", "$defs", "definitions", "$id", "id", "$anchor", "$schema", "$comment", "discriminator"}
_ANNOTATIONS = {
    "title",
    "description",
    "default",
    "examples",
    "example",
    "deprecated",
    "readOnly",
    "writeOnly",
}
_ASSERTIONS = {
    *("type", "enum", "const", "format", "nullable", "required", "dependentRequired", "pattern"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"),
    *("minItems", "maxItems", "uniqueItems", "minContains", "maxContains", "minProperties", "maxProperties"),
    *("contentEncoding", "contentMediaType"),
}
_OURS = {
    "x-key",
    "x-volatile",
    "x-computed",
    "x-context",
    "x-from",
    "x-transform",
    "x-unit",
    "x-format",
    "x-timezone",
    "x-locale",
}
_KEYWORDS = _ONE_SCHEMA | _SCHEMA_LIST | _SCHEMA_MAP | _DROPPED | _ANNOTATIONS | _ASSERTIONS | _OURS
_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
# By their letters alone, without any x-.
_MEANT_KEYWORDS = {
    **{each.removeprefix("x-"): each for each in _OURS},
    **dict.fromkeys(("primarykey", "uniquekey", "pk"), "x-key"),
    **dict.fromkeys(("tz", "zone"), "x-timezone"),
    "dateformat": "x-format",
    "default": "default",
    "required": "required",
}
_MEANT_TYPES = {
    **dict.fromkeys(("float", "double", "decimal", "money"), "number"),
    **dict.fromkeys(("datetime", "date-time", "timestamp"), "string with format: date-time"),
    **dict.fromkeys(("url", "uri"), "string with format: uri"),
    "date": "string with format: date",
    "text": "string",
    "list": "array",
    "dict": "object",
}


class Subschema(dict[str, Any]):
    """A schema with no `$ref` left in it, and where it was written."""

    path: Path = ()


def resolve(body: dict[str, Any]) -> Subschema:
    schema: Subschema = _Resolver(body).schema(body, (), ())
    return schema


def foreign_keywords(body: dict[str, Any]) -> list[str]:
    """The `x-` keywords of other tools, which have no effect here."""
    resolver = _Resolver(body)
    resolver.schema(body, (), ())
    return sorted(resolver.keywords - _KEYWORDS)


class _Resolver:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._count = 0
        self.keywords: set[str] = set()

    def schema(self, body: Any, path: Path, parents: tuple[Path, ...]) -> Any:
        if isinstance(body, bool):
            return body
        if not isinstance(body, dict):
            example = body if body in _TYPES else "string"
            raise Problem(f"expected a schema, such as {{type: {example}}}", path)
        choices = body.get("enum")
        self._count += len(choices) // 20 if isinstance(choices, list) else 0  # each use copies them
        self._check_bounds(path, parents)
        parents = (*parents, path)
        schema = Subschema()
        schema.path = path
        self.keywords.update(body)
        for keyword, value in body.items():
            _check_keyword(str(keyword), path)
            if keyword not in _DROPPED:
                schema[keyword] = self._value(keyword, value, (*path, keyword), parents)
        if schema.pop("nullable", False) and "type" in schema:  # OpenAPI's spelling
            schema["type"] = list(dict.fromkeys([*schema["type"], "null"]))
        if "$ref" in body:
            target, place = self._target(body["$ref"], (*path, "$ref"), parents)
            schema["allOf"] = [self.schema(target, place, parents), *schema.get("allOf", ())]
        return schema

    def _value(self, keyword: str, value: Any, path: Path, parents: tuple[Path, ...]) -> Any:
        if keyword in _SCHEMA_LIST and isinstance(value, list):
            return [self.schema(each, (*path, index), parents) for index, each in enumerate(value)]
        if keyword in _ONE_SCHEMA:
            return self.schema(value, path, parents)
        if keyword in _SCHEMA_LIST:
            raise Problem(f"{keyword} takes a list of schemas", path)
        if keyword in _SCHEMA_MAP:
            if not isinstance(value, dict):
                raise Problem(
                    f"{keyword} takes names with a schema each, such as title: {{type: string}}", path
                )
            return {
                str(name): each
                if keyword == "dependencies" and isinstance(each, list)
                else self.schema(each, (*path, name), parents)
                for name, each in value.items()
            }
        if keyword == "required" and not (isinstance(value, list) and all(isinstance(n, str) for n in value)):
            raise Problem("required is a list of names beside properties, such as required: [title]", path)
        if keyword == "enum" and not (isinstance(value, list) and value):
            raise Problem("enum takes a list of values", path)
        return _types(value, path) if keyword == "type" else value

    def _check_bounds(self, path: Path, parents: tuple[Path, ...]) -> None:
        self._count += 1
        if self._count > MAX_SUBSCHEMAS:
            raise Problem(
                f"the schema has more than {MAX_SUBSCHEMAS} parts once its $refs are written out", path
            )
        if len(parents) > MAX_DEPTH:
            raise Problem(f"the schema is nested more than {MAX_DEPTH} deep", path)

    def _target(self, reference: Any, path: Path, parents: tuple[Path, ...]) -> tuple[Any, Path]:
        if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
            raise Problem(
                'a $ref reads no file or URL: it points into this schema, as "#/$defs/name" does', path
            )
        target: Any = self._root
        place: Path = ()
        for token in unquote(reference).split("/")[1:]:
            name = token.replace("~1", "/").replace("~0", "~")
            step = int(name) if isinstance(target, list) and name.isdecimal() else name
            try:
                target, place = target[step], (*place, step)
            except LookupError, TypeError:
                raise Problem(f'$ref "{reference}" points at nothing in this schema', path) from None
        if place in parents:
            raise Problem(
                f'$ref "{reference}" is recursive, and a column cannot be; {{type: object}} stores JSON text',
                path,
            )
        return target, place


def _check_keyword(keyword: str, path: Path) -> None:
    if keyword in _KEYWORDS:
        return
    foreign = keyword.startswith("x-")
    letters = re.sub(r"^x[\W_]|[\W_]", "", keyword.lower())
    meant = _MEANT_KEYWORDS.get(letters) or (
        _MEANT_KEYWORDS.get(nearest(letters, _MEANT_KEYWORDS, 0.75) or "") or nearest(keyword, _OURS, 0.8)
        if foreign
        else nearest(keyword, _KEYWORDS, 0.7)
    )
    if meant:
        raise Problem(f'unknown keyword "{keyword}"; did you mean "{meant}"?', (*path, keyword))
    if not foreign:
        advice = "fields go under properties, and a keyword of your own starts with x-"
        raise Problem(f'unknown keyword "{keyword}"; {advice}', (*path, keyword))


def _types(value: Any, path: Path) -> list[str]:
    # YAML reads the unquoted null of `type: [string, null]` as None.
    names = [
        "null" if name is None else str(name) for name in (value if isinstance(value, list) else [value])
    ]
    for name in names:
        if name not in _TYPES:
            meant = (
                _MEANT_TYPES.get(name.lower()) or nearest(name, _TYPES, 0.5) or f"one of {', '.join(_TYPES)}"
            )
            raise Problem(f'unknown type "{name}"; use {meant}', path)
    return names
