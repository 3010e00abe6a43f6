"""JSON Schemas of our own formats, for editors. Run as a module, it writes them to the folder named."""

import ast
import inspect
import json
import sys
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from pagelake.config.config import FORMAT_ID_PREFIX
from pagelake.config.formats import HostFile, Pipeline, SchemaFile, Settings
from pagelake.config.saved_pages import Expectation
from pagelake.extraction import kinds
from pagelake.extraction.maps.model import Map
from pagelake.intake.messages import UrlMessage

_FORMATS: dict[str, type[BaseModel]] = {
    "pagelake": Settings,
    "host": HostFile,
    "schema": SchemaFile,
    "expected": Expectation,
    "message": UrlMessage,
}


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        """pydantic can read fields' docstrings too, but does so at import, which slows every start."""
        result, model = super().model_schema(schema), schema["cls"]
        for name, text in _docstrings(model):
            if field := model.model_fields.get(name):
                result["properties"][field.alias or name]["description"] = text
        return result

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        """A list that is validated by hand first also takes its one item bare."""
        result = super().function_before_schema(schema)
        return {"anyOf": [result, result["items"]]} if result.get("type") == "array" else result


def _docstrings(model: type[BaseModel]) -> Iterator[tuple[str, str]]:
    """Each attribute's name and docstring, inherited ones first."""
    for cls in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        [definition] = ast.parse(inspect.getsource(cls)).body
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    yield name, inspect.cleandoc(text)


def schema_files() -> dict[str, str]:
    """The text of each schema, by file name."""
    params = {kind: kinds.module(name).Params for kind, name in (kinds.EXTRACTORS | kinds.CONDITIONS).items()}
    models: list[type[BaseModel]] = [*_FORMATS.values(), Map, Pipeline, *params.values()]
    found, top = models_json_schema([(model, "validation") for model in models], schema_generator=_Generator)
    refs = {model: ref for (model, _), ref in found.items()}
    definitions = top["$defs"]
    _describe_steps(definitions, {kind: refs[model] for kind, model in params.items()})
    _describe_short_forms(definitions, refs[Map])
    return {f"{name}.schema.json": _text(name, refs[model], definitions) for name, model in _FORMATS.items()}


def _describe_steps(definitions: dict[str, Any], params: Mapping[str, Any]) -> None:
    """The models leave `params` open, because each kind is loaded only when it is used."""
    for name, table in (("Extractor", kinds.EXTRACTORS), ("Condition", kinds.CONDITIONS)):
        properties = {"kind": {"enum": list(table)}, "params": {"type": ["object", "null"]}}
        rules = [_params_for(kind, params[kind]) for kind in table]
        definitions[name] = definitions["Use"] | {"properties": properties, "allOf": rules}
    conditions = {"anyOf": [{"type": "array", "items": _ref("Condition")}, _ref("Condition")]}
    step = definitions["Step"]
    step["allOf"] = [_params_for("extractor", _ref("Extractor")), _params_for("condition", conditions)]
    step["properties"]["params"] = {"description": step["properties"]["params"]["description"]}
    for holder in ("HostFile", "Pipeline"):
        definitions[holder]["properties"]["conditions"] |= conditions


def _describe_short_forms(definitions: dict[str, Any], a_map: dict[str, Any]) -> None:
    host = definitions["HostFile"]["properties"]
    host["map"] = a_map
    host["variants"]["items"] = a_map
    host |= definitions["Map"]["properties"]
    host["steps"] = definitions["Pipeline"]["properties"]["steps"]
    for holder in ("JobSettings", "UrlMessage"):
        definitions[holder]["properties"]["pipelines"] = definitions["Manifest"]["properties"]["pipelines"]
    for each in _FORMATS.values():
        definitions[each.__name__]["properties"]["$schema"] = {"type": "string"}
    bare = {
        "type": "object",
        "required": ["properties"],
        "description": "A JSON Schema named after its file.",
    }
    definitions["SchemaFile"] = {"anyOf": [definitions["SchemaFile"], bare]}


def _params_for(kind: str, schema: dict[str, Any]) -> dict[str, Any]:
    is_kind = {"properties": {"kind": {"const": kind}}, "required": ["kind"]}
    return {"if": is_kind, "then": {"properties": {"params": schema}}}


def _ref(name: str) -> dict[str, str]:
    return {"$ref": f"#/$defs/{name}"}


def _text(name: str, root: dict[str, Any], definitions: dict[str, Any]) -> str:
    used: dict[str, Any] = {}
    while missing := [
        key for key in definitions if key not in used and f'"#/$defs/{key}"' in json.dumps([root, used])
    ]:
        used |= {key: definitions[key] for key in missing}
    header = {"$schema": _Generator.schema_dialect, "$id": f"{FORMAT_ID_PREFIX}{name}"}
    return (
        json.dumps(header | root | {"$defs": dict(sorted(used.items()))}, indent=1, ensure_ascii=False) + "\n"
    )


if __name__ == "__main__":
    for file_name, text in schema_files().items():
        Path(sys.argv[1], file_name).write_text(text, encoding="utf-8")
