"""Puts maps into a host file, and finds those that one has."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pagelake.config.config import Config
from pagelake.config.strict import validated
from pagelake.extraction.maps import host_data_map

_EXTRACTING_KEYS = ("schema_id", "conditions", "map", "variants")


@dataclass(slots=True)
class Draft:
    """What is proposed for one kind of page."""

    name: str
    map: dict[str, Any]
    schema: dict[str, Any] | None = None
    """The body of a schema called `name`, if the configuration lacks it."""
    paths: list[str] = field(default_factory=list)
    """URL Patterns of its pages' paths. None means every page."""


class StoredMap(NamedTuple):
    params: dict[str, Any]
    """Inside the host's data: `map`, `variants` and `schema_id`."""
    conditions: list[Any]
    locale: str | None

    def alone(self, params: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """A host file that runs only this map, or these params in its place."""
        own = {key: value for key, value in (params or self.params).items() if key in _EXTRACTING_KEYS}
        return own | {"conditions": self.conditions, "locale": self.locale}


def host_data(config: Config, host: str) -> dict[str, Any]:
    """A copy of the host's file as plain data, with any short form spelled out."""
    stored = config.host(host)
    data = config.document(stored.file).data if stored.file else {}
    if not isinstance(data, dict) or set(data) - {"$schema", *type(stored.content).model_fields}:
        data = stored.content.model_dump(mode="json", exclude_unset=True)
    data = copy.deepcopy(data)
    return data | data.pop("config") if data.get("config") else data


def stored_maps(data: dict[str, Any]) -> Iterator[StoredMap]:
    shared = _listed(data.get("conditions"))
    if data.get("map") and not data.get("pipelines"):
        yield StoredMap(data, shared, data.get("locale"))
    for pipeline in _listed(data.get("pipelines")):
        conditions = [*shared, *_listed(pipeline.get("conditions"))]
        locale = pipeline.get("locale") or data.get("locale")
        for step in pipeline["steps"]:
            for use in _listed(step["params"]):
                if step["kind"] == "condition":
                    conditions = [*conditions, use]
                elif use["kind"] in ("data_map", "host_data_map"):
                    yield StoredMap(use["params"] if use["kind"] == "data_map" else data, conditions, locale)


def with_drafts(data: Mapping[str, Any], drafts: Sequence[Draft], schemas: Sequence[str]) -> dict[str, Any]:
    """The host's data with each draft in place of any map for its schema. Only `schemas` are named in it."""
    names = {draft.name for draft in drafts}
    kept = {key: value for key, value in data.items() if key not in (*_EXTRACTING_KEYS, "pipelines")}
    earlier = _as_pipelines(data)
    pipelines = [each for each in earlier if not names & _schema_ids(each)]
    if len(drafts) == 1 and not pipelines:
        return kept | _params(drafts[0], schemas, _conditions(drafts[0]) or data.get("conditions"))
    for draft in drafts:
        conditions = {"conditions": _conditions(draft)} if draft.paths else {}
        pipelines.append({"name": draft.name, **conditions, "steps": [_step(_params(draft, schemas))]})
    return kept | {"pipelines": pipelines}


def _as_pipelines(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    """What the file extracts, as pipelines that need nothing else of it."""
    own = {key: data[key] for key in ("schema_id", "map", "variants") if data.get(key)}
    unchecked = {key: value for key, value in own.items() if key != "schema_id"}
    pipelines = copy.deepcopy(_listed(data.get("pipelines"))) or ([{"steps": [_step(own)]}] if own else [])
    for pipeline in pipelines:
        if conditions := [*_listed(data.get("conditions")), *_listed(pipeline.get("conditions"))]:
            pipeline["conditions"] = conditions
        for number, step in enumerate(pipeline["steps"]):
            if (use := _listed(step["params"])[0])["kind"] == "host_data_map":
                validates = validated(host_data_map.Params, use.get("params") or {}).validates
                pipeline["steps"][number] = _step(own if validates else unchecked)
    return pipelines


def _schema_ids(pipeline: dict[str, Any]) -> set[str]:
    return {each.params.get("schema_id", "") for each in stored_maps({"pipelines": [pipeline]})}


def _params(draft: Draft, schemas: Sequence[str], conditions: Any = None) -> dict[str, Any]:
    stated = {"schema_id": draft.name if draft.name in schemas else None, "conditions": conditions}
    return {key: value for key, value in stated.items() if value} | {"map": draft.map}


def _conditions(draft: Draft) -> list[dict[str, Any]]:
    allowed = [{"pathname": path} for path in draft.paths]
    return [{"kind": "url_patterns", "params": {"allow": allowed}}] if allowed else []


def _step(params: Mapping[str, Any]) -> dict[str, Any]:
    return {"kind": "extractor", "params": {"kind": "data_map", "params": dict(params)}}


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, dict) else list(value or ())
