"""A data schema: the columns of a table, and the check that a record passes to enter it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from pagelake.config.problems import Problem
from pagelake.schema.columns import Column
from pagelake.schema.names import check_table_name
from pagelake.schema.placement import check_placement, named_fields
from pagelake.schema.plain import plain_text
from pagelake.schema.resolve import resolve
from pagelake.schema.scalars import Reading
from pagelake.schema.shapes import Shape, shape_of
from pagelake.schema.structure import ObjectConverter, null_filler

MAX_ERRORS = 50


class Checked(NamedTuple):
    record: dict[str, Any] | None
    """Plain JSON values under every field of the schema, or None if the record is rejected."""
    errors: list[str]
    """Beside a record, these name the values that were left out of it."""
    lacks_required: bool = False


class Schema:
    def __init__(self, name: str, body: dict[str, Any], builtin: bool = False) -> None:
        """Raises Problem, with a path inside `body`.

        A built-in schema states only types and required fields, which conversion itself enforces.
        """
        if not builtin:
            check_table_name(name)
        if not isinstance(body, dict):
            raise Problem("a schema is a mapping with type: object and properties", ())
        resolved = resolve(body)
        shape = shape_of(resolved, top_level=True)
        fill = null_filler(shape)
        if not shape.fields or fill is None:
            raise Problem("a schema needs type: object and properties, which become its table's columns", ())
        self.name = name
        self.body = body
        self.builtin = builtin
        self.columns = tuple(Column(field, each.type) for field, each in shape.fields.items())
        self.required: tuple[str, ...] = tuple(dict.fromkeys(shape.keywords["required"]))
        check_placement(shape)
        self.key, self.volatile = named_fields(shape, "x-key"), named_fields(shape, "x-volatile")
        self.reads_urls = _has_url(shape)
        self._converter = ObjectConverter(shape)
        self.strays = self._converter.strays
        self._fill = fill
        self._validator = None
        if not builtin:
            from pagelake.schema.validator import Validator

            self._validator = Validator(resolved, body.get("$schema"))

    def check(
        self,
        record: Mapping[str, Any],
        *,
        context: Mapping[str, Any] = MappingProxyType({}),
        base_url: str = "",
        locale: str | None = None,
        page_url: str = "",
    ) -> Checked:
        """Convert a record to the schema's types and validate it."""
        reading = Reading(context, base_url, locale, [], page_url or base_url)
        converted, whole, lacking = self._converter.fields_of(record, reading)
        errors = [plain_text(f"{place[1:]}: {message}") for place, message in reading.faults]
        if whole and self._validator and (broken := self._validator.errors(converted)):
            errors, whole = broken + errors, False
        if len(errors) > MAX_ERRORS:
            errors[MAX_ERRORS:] = [f"and {len(errors) - MAX_ERRORS} more"]
        return Checked(self._fill(converted) if whole else None, errors, lacking)

    def salvage(
        self,
        record: Mapping[str, Any],
        context: Mapping[str, Any],
        base_url: str,
        locale: str | None,
        page_url: str,
    ) -> dict[str, Any]:
        """The fields of a rejected record that can be converted."""
        return self._converter.fields_of(record, Reading(context, base_url, locale, [], page_url))[0]


def _has_url(shape: Shape) -> bool:
    parts = [shape.item] if shape.item else shape.fields.values()
    return shape.keywords.get("format") in ("uri", "iri") or any(map(_has_url, parts))
