"""Refuses our keywords in places where they would have no effect."""

from pagelake.schema.shapes import Shape

_OF_RECORD = ("x-key", "x-volatile")
_OF_FIELD = ("x-computed", "x-context", "x-from")
_OF_SINGLE_VALUE = ("x-unit", "x-format", "x-timezone", "x-locale")


def check_placement(record: Shape) -> None:
    _refuse(record, (*_OF_FIELD, *_OF_SINGLE_VALUE, "x-transform"), "goes on a field, under properties")
    for name, field in record.fields.items():
        _check_part(field, name)


def named_fields(record: Shape, keyword: str) -> tuple[str, ...]:
    given = record.keywords.get(keyword, [])
    names = given if isinstance(given, list) else [given]
    for name in names:
        if not isinstance(name, str) or name not in record.fields:
            raise record.problem(
                keyword, f'{keyword} names "{name}", which is none of {", ".join(record.fields)}'
            )
    return tuple(dict.fromkeys(names))


def _check_part(shape: Shape, column: str) -> None:
    _refuse(
        shape, _OF_RECORD, f"goes beside the outermost properties, and lists their names, as in [{column}]"
    )
    if shape.item:
        _refuse(shape, _OF_SINGLE_VALUE, "goes on the list's items")
        _refuse(shape.item, _OF_FIELD, "goes on the list itself, or on a field of its items")
    elif shape.fields:
        _refuse(shape, _OF_SINGLE_VALUE, "goes on a field of the object")
    for part in [shape.item] if shape.item else shape.fields.values():
        _check_part(part, column)


def _refuse(shape: Shape, keywords: tuple[str, ...], advice: str) -> None:
    for keyword in keywords:
        if keyword in shape.keywords:
            raise shape.problem(keyword, f"{keyword} {advice}")
