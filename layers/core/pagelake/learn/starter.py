"""A first schema for a learned map, for its user to refine."""

from collections.abc import Mapping, Sequence
from typing import Any

from pagelake.learn.values import is_absent

_MOST_REQUIRED = 2
_TYPES: dict[str, dict[str, str]] = {
    "number": {"type": "number"},
    "integer": {"type": "integer"},
    "boolean": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
}


def starter_schema(data_map: Mapping[str, Any], records: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """`records` are what the map gives on the samples.

    A few pages cannot show which fields are optional. The first two that all of them fill are required,
    which is enough to keep an error page out of the table.
    """
    fields = [field for field in data_map["fields"] if field["name"] != data_map.get("rows")]
    fields = [f for each in data_map["fields"] if each not in fields for f in each["fields"]] + fields
    schema = _object(fields, records)
    always = [f["name"] for f in fields if not any(is_absent(record.get(f["name"])) for record in records)]
    return schema | ({"required": always[:_MOST_REQUIRED]} if always else {})


def _object(fields: Sequence[Mapping[str, Any]], records: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    properties = {}
    for field in fields:
        values = [record.get(field["name"]) for record in records]
        flat = [one for value in values for one in (value if isinstance(value, list) else [value]) if one]
        inner = _object(field["fields"], flat) if "fields" in field else _scalar(field, flat)
        is_list = ("root" in field and not field.get("first")) or field.get("all")
        properties[field["name"]] = {"type": "array", "items": inner} if is_list else inner
    return {"type": "object", "properties": properties}


def _scalar(field: Mapping[str, Any], values: Sequence[Any]) -> dict[str, str]:
    if "type" in field:
        return dict(_TYPES[field["type"]])
    are_links = values and all(str(value).startswith(("http://", "https://")) for value in values)
    return {"type": "string", "format": "uri"} if are_links else {"type": "string"}
