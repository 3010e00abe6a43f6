"""The keywords that make or change a value: `x-computed`, `x-context` and `x-transform`."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from pagelake.config.problems import Problem
from pagelake.schema.context import context_value, with_plain_keys
from pagelake.schema.hints import HintedText
from pagelake.schema.plain import ConversionError, plain
from pagelake.schema.scalars import Reading
from pagelake.schema.shapes import Shape

_Derivation = Callable[[Mapping[str, Any], dict[str, Any], Reading], Any]
_Step = Callable[[Any], Any]

_PLAIN_STEPS: dict[str, Callable[[str], str]] = {
    "trim": str.strip,
    "lowercase": str.lower,
    "uppercase": str.upper,
    "collapse": lambda text: " ".join(text.split()),
}
_STEP_FORMS = (
    "trim, lowercase, uppercase, collapse, {regex: PATTERN}, {replace: [OLD, NEW]}, {split: TEXT}, "
    "{join: TEXT}, {map: {OLD: NEW}} or {cel: EXPRESSION}"
)


def context_reader(key: str) -> _Derivation:
    def read(_raw: Mapping[str, Any], _record: dict[str, Any], reading: Reading) -> Any:
        return context_value(reading.context, key)

    return read


def computation(shape: Shape, earlier: list[str]) -> _Derivation:
    source = shape.keywords["x-computed"]
    words = set(re.findall(r"\w+", source))
    inputs = [name for name in earlier if name in words]
    try:
        evaluate = _expression(source, list(dict.fromkeys([*inputs, "record", "context", "page_url"])))
    except ValueError as error:
        raise shape.problem("x-computed", str(error)) from None

    def compute(_raw: Mapping[str, Any], record: dict[str, Any], reading: Reading) -> Any:
        fields = {name: record.get(name) for name in inputs}
        try:
            page = {
                "record": fields | record,
                "context": with_plain_keys(reading.context),
                "page_url": reading.page_url,
            }
            return evaluate(page | fields)
        except ConversionError:
            if None in fields.values():  # as in SQL, what is computed from null is null
                return None
            raise

    return compute


def transformation(shape: Shape) -> _Step:
    given = shape.keywords["x-transform"]
    steps = []
    for index, step in enumerate(given if isinstance(given, list) else [given]):
        try:
            steps.append(_step(step))
        except ValueError as error:
            raise Problem(str(error), (*shape.path, "x-transform", index)) from None

    def transform(value: Any) -> Any:
        for step in steps:
            if (value := step(value)) is None:
                break
        return value

    return transform


def _step(step: Any) -> _Step:
    match step:
        case str() if step in _PLAIN_STEPS:
            return _on_text(_PLAIN_STEPS[step])
        case {"regex": str(source), **others} if not others:
            return _on_text(_regex(source))
        case {"replace": [str(old), str(new)], **others} if old and not others:
            return _on_text(lambda text: text.replace(old, new))
        case {"split": str(mark), **others} if mark and not others:
            return _on_text(lambda text: [part.strip() for part in text.split(mark) if part.strip()])
        case {"join": str(mark), **others} if not others:
            return lambda value: mark.join(_texts(value)) if isinstance(value, list) else value
        case {"map": dict(table), **others} if not others:
            folded = {str(old).casefold(): new for old, new in table.items()}
            return _on_text(lambda text: folded.get(text.strip().casefold(), text))
        case {"cel": str(source), **others} if not others:
            evaluate = _expression(source, ["value"])
            return lambda value: _hinted_like(value, evaluate({"value": plain(value)}))
    raise ValueError(f"unknown transform {step!r}; expected {_STEP_FORMS}")


def _texts(values: list[Any]) -> list[str]:
    if any(isinstance(value, dict | list) for value in values):
        raise ConversionError("holds more than text, so it cannot be joined")
    return [str(value) for value in values if value is not None]


def _on_text(change: Callable[[str], Any]) -> _Step:
    def step(value: Any) -> Any:
        if isinstance(value, list):
            return [step(item) for item in value]
        return _hinted_like(value, change(value)) if isinstance(value, str) else value

    return step


def _hinted_like(original: Any, value: Any) -> Any:
    if not isinstance(original, HintedText):
        return value
    if isinstance(value, list):
        return [_hinted_like(original, item) for item in value]
    return HintedText(value, original.hints) if isinstance(value, str) else value


def _regex(source: str) -> Callable[[str], str | None]:
    from pagelake.regexes import Pattern

    pattern = Pattern(source)

    def search(text: str) -> str | None:
        try:
            match = pattern.search(plain(text))
        except (ValueError, TimeoutError) as error:
            raise ConversionError(f"could not be searched: {error}") from None
        if match is None:
            raise ConversionError(f"does not match {source}")
        found: str | None = match.group(1 if match.groups() else 0)
        return found

    return search


def _expression(source: str, variables: list[str]) -> Callable[[dict[str, Any]], Any]:
    from pagelake import cel

    expression = cel.Expression(source, variables)

    def evaluate(values: dict[str, Any]) -> Any:
        try:
            return expression.evaluate(values)
        except cel.CelError as error:
            raise ConversionError(f"could not be computed: {error}") from None

    return evaluate
