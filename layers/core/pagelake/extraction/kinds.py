"""The kinds of extractor and condition. Each is a module, imported when a pipeline first names it."""

from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

from pagelake.config.formats import Use
from pagelake.config.problems import Problem, within
from pagelake.config.strict import validated
from pagelake.config.wording import unknown

EXTRACTORS = {
    "data_map": "maps.data_map",
    "host_data_map": "maps.host_data_map",
    "markdown": "documents.markdown",
    "chunks": "documents.chunks",
    "cosine": "asking.cosine",
    "llm": "asking.llm",
    "learned": "asking.learned",
    "raw": "raw_page",
    "schema_org": "schema_org.extractor",
}
CONDITIONS = {
    "url_patterns": "conditions.url_patterns",
    "regex_patterns": "conditions.regex_patterns",
    "expression": "conditions.expression",
    "host_labels": "conditions.host_labels",
    "url_labels": "conditions.url_labels",
    "heuristics": "conditions.heuristics",
    "fingerprint": "conditions.fingerprint",
}
BUILTIN_SCHEMAS = ("documents.schemas", "schema_org.schemas")


def module(name: str) -> ModuleType:
    return import_module(f"pagelake.extraction.{name}")


def build(kinds: Mapping[str, str], use: Use, scope: object) -> Any:
    """The extractor or condition that `use` describes. Problems are placed within `use`."""
    if use.kind not in kinds:
        raise Problem(_no_such_kind(kinds, use.kind), ("kind",))
    kind = module(kinds[use.kind])
    with within("params"):
        return kind.build(validated(kind.Params, use.params), scope)


def _no_such_kind(kinds: Mapping[str, str], kind: str) -> str:
    if kind in EXTRACTORS:
        return f'"{kind}" is an extractor, and goes in a step of kind extractor'
    if kind in CONDITIONS:
        return f'"{kind}" is a condition, and goes in a step of kind condition'
    return unknown("kind", kind, kinds)
