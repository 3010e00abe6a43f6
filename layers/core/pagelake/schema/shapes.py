"""What a JSON Schema says about a value's column: one kind, whatever way it was spelled."""

from dataclasses import dataclass, field
from typing import Any

from pagelake.config.problems import Problem
from pagelake.schema.columns import Column, ColumnType, ListOf, Scalar, Struct
from pagelake.schema.names import check_field_names
from pagelake.schema.resolve import Path, Subschema

_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_SCALARS: dict[str, Scalar] = {
    "string": "string",
    "integer": "integer",
    "number": "number",
    "boolean": "boolean",
}
_TIMES: dict[str, Scalar] = {"date": "date", "date-time": "timestamp"}


@dataclass(slots=True)
class Shape:
    type: ColumnType
    nullable: bool
    keywords: dict[str, Any]
    path: Path
    fields: dict[str, Shape] = field(default_factory=dict)
    item: Shape | None = None

    def problem(self, keyword: str, message: str) -> Problem:
        return Problem(message, (*self.path, keyword))


def shape_of(schema: Subschema | bool, *, top_level: bool = False) -> Shape:
    keywords = _flattened(schema)
    types = _types_of(keywords)
    shape = Shape("json", not types or "null" in types, keywords, getattr(schema, "path", ()))
    kinds = types - {"null"} - ({"integer"} if "number" in types else set())
    kind = kinds.pop() if len(kinds) == 1 else None
    if kind == "object" and keywords.get("properties"):
        _read_fields(shape, top_level)
    elif kind == "array" and isinstance(keywords.get("items"), dict) and "prefixItems" not in keywords:
        shape.item = shape_of(keywords["items"])
        shape.type = ListOf(shape.item.type)
    elif kind == "string":
        shape.type = _TIMES.get(str(keywords.get("format")), "string")
    elif kind in _SCALARS:
        shape.type = _SCALARS[kind]
    return shape


def _read_fields(shape: Shape, top_level: bool) -> None:
    properties = shape.keywords["properties"]
    check_field_names(properties, (*shape.path, "properties"), top_level=top_level)
    shape.fields = {name: shape_of(each) for name, each in properties.items()}
    shape.type = Struct(tuple(Column(name, each.type) for name, each in shape.fields.items()))
    for name in shape.keywords.get("required", ()):
        if name not in properties:
            raise shape.problem("required", f'"{name}" is required but is none of {", ".join(properties)}')


def _flattened(schema: Subschema | bool) -> dict[str, Any]:
    """The schema's keywords with those of its `allOf`, and of a union that leaves one choice of column."""
    if isinstance(schema, bool):
        return {}
    parts = [_flattened(part) for part in schema.get("allOf", ())]
    parts += [
        _union([_flattened(each) for each in schema[key]]) for key in ("anyOf", "oneOf") if key in schema
    ]
    merged: dict[str, Any] = {}
    for part in (*parts, schema):
        properties = merged.get("properties", {}).copy()
        for name, each in part.get("properties", {}).items():
            properties[name] = _both(properties[name], each) if name in properties else each
        required = [*merged.get("required", ()), *part.get("required", ())]
        merged |= {**part, "properties": properties, "required": required}
    return merged


def _both(first: Subschema | bool, second: Subschema | bool) -> Subschema:
    both = Subschema(allOf=[first, second])
    both.path = getattr(second, "path", ())
    return both


def _union(choices: list[dict[str, Any]]) -> dict[str, Any]:
    if not all(_types_of(choice) for choice in choices):
        return {}
    types = {name for choice in choices for name in _types_of(choice)}
    real = [choice for choice in choices if _types_of(choice) != {"null"}]
    if len(real) == 1:
        return {**real[0], "type": types}
    if [_types_of(choice) for choice in real] == [{"number"}, {"string"}] and not real[1].get("enum"):
        return {"type": types - {"string"}}  # how Pydantic spells Decimal
    return {"type": types}


def _types_of(keywords: dict[str, Any]) -> set[str]:
    """The JSON types allowed, stated or implied; empty if any is."""
    if "type" in keywords:
        return set(keywords["type"])
    if values := [keywords["const"]] if "const" in keywords else keywords.get("enum"):
        return {_JSON_TYPES.get(type(value), "array") for value in values}
    if keywords.get("properties"):
        return {"object"}
    if "items" in keywords:
        return {"array"}
    return {"string"} if "format" in keywords or "pattern" in keywords else set()
