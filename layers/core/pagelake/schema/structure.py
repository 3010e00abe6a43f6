"""Converts objects and lists, and decides how far a bad value's failure reaches."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pagelake.schema.derived import computation, context_reader, transformation
from pagelake.schema.plain import ConversionError, shown
from pagelake.schema.scalars import Converter, Reading, scalar_converter
from pagelake.schema.shapes import Shape

Fault = tuple[str, str]
"""Where (`.offers[2].price`) and what."""


class _PartFailedError(ConversionError):
    """An object or list lacks a part that it needs. The part's own fault is already noted."""


def converter(shape: Shape) -> Converter:
    if shape.fields:
        convert: Converter = ObjectConverter(shape)
    else:
        convert = _list_converter(shape.item) if shape.item else scalar_converter(shape)
    if "x-transform" not in shape.keywords:
        return convert
    transform = transformation(shape)
    return lambda value, reading: None if (changed := transform(value)) is None else convert(changed, reading)


@dataclass(slots=True)
class _Field:
    name: str
    convert: Converter
    required: bool
    nullable: bool
    default: Any
    derive: Callable[[Mapping[str, Any], dict[str, Any], Reading], Any] | None
    """Finds the value from the raw object and the fields converted so far."""


class ObjectConverter:
    """Leaves out optional fields that are null, which is how JSON Schema expects to see them."""

    def __init__(self, shape: Shape) -> None:
        names = sorted(shape.fields, key=lambda name: "x-computed" in shape.fields[name].keywords)
        self._fields = [_field(name, shape, names[:index]) for index, name in enumerate(names)]
        sources = (each.keywords["x-from"] for each in shape.fields.values() if "x-from" in each.keywords)
        self._known = {*names, *sources}
        self._others = shape.keywords.get("additionalProperties")

    def strays(self, names: Iterable[str]) -> list[str]:
        """The names whose values would be reported as having no column."""
        # JSON-LD's @type and @id say what an object is, and are not its data.
        unknown = [name for name in names if name not in self._known and not name.startswith("@")]
        return [] if self._others is True else unknown

    def __call__(self, value: Any, reading: Reading) -> dict[str, Any] | None:
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if not isinstance(value, dict):
            if value in ("", []):
                return None
            raise ConversionError("is not an object")
        if all(each is None for each in value.values()):
            return None
        record, whole, _ = self.fields_of(value, reading)
        if not whole:
            raise _PartFailedError
        return record

    def fields_of(self, raw: Mapping[str, Any], reading: Reading) -> tuple[dict[str, Any], bool, bool]:
        """The converted fields, whether they make a whole object, and whether a required one had no value."""
        record: dict[str, Any] = {}
        whole, lacking = True, False
        faults = reading.faults
        for field in self._fields:
            name, noted, value = field.name, len(faults), None
            try:
                value = field.derive(raw, record, reading) if field.derive else raw.get(name)
                result = None if value is None else field.convert(value, reading)
                if result is None and field.default is not None:
                    result = field.convert(field.default, Reading({}, reading.base_url, None, faults))
            except ConversionError as error:
                _note(faults, value, error)
                whole = whole and not field.required
            else:
                if result is not None or (field.required and field.nullable):
                    record[name] = result
                elif field.required:
                    faults.append(("", "is required, but has no value"))
                    whole, lacking = False, True
            if len(faults) > noted:
                _locate(faults, noted, f".{name}")
        if self._others is not True and not self._known.issuperset(raw):
            whole = self._note_others(raw, faults) and whole
        return record, whole, lacking

    def _note_others(self, raw: Mapping[str, Any], faults: list[Fault]) -> bool:
        """Report values that have no column; false if the schema forbids them."""
        names = self.strays(str(name) for name, value in raw.items() if value is not None)
        effect = "allows no others" if self._others is False else "has no column for it"
        faults += [(f".{name}", f"is not in the schema, which {effect}") for name in names]
        return not names or self._others is not False


def _field(name: str, parent: Shape, earlier: list[str]) -> _Field:
    shape = parent.fields[name]
    keywords = shape.keywords
    required = name in parent.keywords["required"]
    field = _Field(name, converter(shape), required, shape.nullable, keywords.get("default"), None)
    sources = [keyword for keyword in ("x-computed", "x-context", "x-from") if keyword in keywords]
    if len(sources) > 1:
        raise shape.problem(sources[1], f"a field has one source, but this has {' and '.join(sources)}")
    if sources and not isinstance(keywords[sources[0]], str):
        raise shape.problem(sources[0], f"{sources[0]} takes text")
    if "x-computed" in keywords:
        field.derive = computation(shape, earlier)
    elif "x-context" in keywords:
        field.derive = context_reader(keywords["x-context"])
    elif "x-from" in keywords:
        field.derive = lambda raw, *_: raw.get(keywords["x-from"]) if raw.get(name) is None else raw[name]
    if field.default is not None:
        try:
            field.convert(field.default, Reading({}, "https://example.com/", None, []))
        except ConversionError as error:
            message = f"the default, {shown(field.default)}, {str(error) or 'does not fit the field'}"
            raise shape.problem("default", message) from None
    return field


def _list_converter(shape: Shape) -> Converter:
    convert = converter(shape)

    def convert_list(value: Any, reading: Reading) -> list[Any] | None:
        if value == "":
            return None
        items, whole, faults = [], True, reading.faults
        for index, item in enumerate(value if isinstance(value, list | tuple) else [value]):
            noted = len(faults)
            try:
                result = None if item is None else convert(item, reading)
            except ConversionError as error:
                _note(faults, item, error)
                result, whole = None, whole and shape.nullable
            if result is not None or shape.nullable:
                items.append(result)
            if len(faults) > noted:
                _locate(faults, noted, f"[{index}]")
        if not whole:
            raise _PartFailedError
        return items

    return convert_list


def _note(faults: list[Fault], value: Any, error: ConversionError) -> None:
    if not isinstance(error, _PartFailedError):
        faults.append(("", str(error) if value is None else f"{shown(value)} {error}"))


def _locate(faults: list[Fault], start: int, step: str) -> None:
    """Paths are built on the way out of a failure, so that good values pay nothing for them."""
    faults[start:] = [(step + place, message) for place, message in faults[start:]]


def null_filler(shape: Shape) -> Callable[[Any], Any] | None:
    """What gives a converted value all its fields, in the schema's order; None if it has none."""
    if shape.item:
        fill_item = null_filler(shape.item)
        if fill_item is None:
            return None
        return lambda items: [None if item is None else fill_item(item) for item in items]
    if not shape.fields:
        return None
    blank = dict.fromkeys(shape.fields)
    nested = [(name, fill) for name, each in shape.fields.items() if (fill := null_filler(each))]

    def fill_object(value: dict[str, Any]) -> dict[str, Any]:
        full = blank | value
        for name, fill_field in nested:
            if full[name] is not None:
                full[name] = fill_field(full[name])
        return full

    return fill_object
