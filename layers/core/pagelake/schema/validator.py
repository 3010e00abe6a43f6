"""JSON Schema's constraints, checked on converted values. The one module that uses the validator."""

from typing import Any

import jsonschema_rs

from pagelake.config.problems import Problem
from pagelake.schema.plain import plain
from pagelake.schema.resolve import Subschema

# Patterns run in linear time unless they look around or refer back; those get a budget.
_PATTERNS = jsonschema_rs.FancyRegexOptions(backtrack_limit=100_000)
# Conversion has proved these, and by the URL Standard, which allows more than RFC 3986.
_PROVED_FORMATS: dict[str, Any] = dict.fromkeys(("uri", "iri", "time", "duration"), bool)
_MAX_MESSAGE = 300


class Validator:
    def __init__(self, schema: Subschema, dialect: Any) -> None:
        try:
            self._validator = jsonschema_rs.validator_for(
                plain(schema) | ({"$schema": dialect} if dialect else {}),
                offline=True,
                validate_formats=True,
                formats=_PROVED_FORMATS,
                pattern_options=_PATTERNS,
            )
        except jsonschema_rs.ValidationError as error:
            raise Problem(f"not a valid JSON Schema: {_message(error)}", tuple(error.instance_path)) from None
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise Problem(f"not a valid JSON Schema: {error}", ()) from None

    def errors(self, record: dict[str, Any]) -> list[str]:
        if self._validator.is_valid(record):
            return []
        return [f"{_place(error)}: {_message(error)}" for error in self._validator.iter_errors(record)]


def _place(error: jsonschema_rs.ValidationError) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.instance_path)
    return "".join(steps).removeprefix(".") or "record"


def _message(error: jsonschema_rs.ValidationError) -> str:
    """The error's text; for a union, what each choice other than null found."""
    causes = [_message(choice[0]) for choice in getattr(error.kind, "context", ()) if choice]
    text = ", and ".join(cause for cause in causes if not cause.endswith('type "null"')) or error.message
    half = _MAX_MESSAGE // 2
    return text if len(text) <= _MAX_MESSAGE else f"{text[:half]}…{text[-half:]}"
