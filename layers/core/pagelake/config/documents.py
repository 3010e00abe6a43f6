"""A user's YAML or JSON file as plain data that can say where each value stood."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pagelake.config.problems import MOST_PROBLEMS, Place, Problem, problems_of, trail
from pagelake.config.syntax import MAX_DEPTH, TOO_DEEP, Unreadable
from pagelake.errors import ConfigError

MAX_FILE_BYTES = 2 * 2**20


@dataclass
class Document:
    name: str
    data: Any
    text: str = ""
    """Empty for data that came from no file, whose errors then have no lines."""

    @contextmanager
    def checking(self, *path: str | int) -> Iterator[None]:
        """Turn a ValueError about the data under `path` into a ConfigError with file, line and place."""
        try:
            yield
        except ValueError as error:
            lines = dict.fromkeys(map(self.describe, problems_of(error, path)[:MOST_PROBLEMS]))
            raise ConfigError("\n".join(lines)) from None

    def describe(self, problem: Problem) -> str:
        path: Place = ()
        place, line = "", self._lines.get(())
        for step, value in trail(self.data, problem.path):
            path = (*path, step)
            line = self._lines.get(path, line)
            name = value.get("name") if isinstance(value, dict) else None
            place += f".{step}" if isinstance(step, str) else f'["{name}"]' if name else f"[{step}]"
        return ": ".join(filter(None, [_located(self.name, line), place.removeprefix("."), problem.message]))

    @cached_property
    def _lines(self) -> dict[Place, int]:
        from pagelake.config.yaml_reader import YamlReader

        reader = YamlReader(_as_yaml(self.text) if _is_json(self.name) else self.text)
        with suppress(Unreadable):
            reader.read()
        return {(): min(reader.lines.values(), default=1), **reader.lines} if self.text else {}


def load_document(name: str, data: bytes) -> Document:
    """Read JSON if `name` ends in .json, else YAML. An empty file's data is None. Raises ConfigError."""
    try:
        text = _decoded(data)
        return Document(name, _read_json(text) if _is_json(name) else _read_yaml(text), text)
    except Unreadable as error:
        raise ConfigError(f"{_located(name, error.line)}: {error}") from None


def _decoded(data: bytes) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise Unreadable(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise Unreadable(
            "not UTF-8 text; save the file as UTF-8", data[: error.start].count(b"\n") + 1
        ) from None


def _read_yaml(text: str) -> Any:
    from pagelake.config.yaml_reader import YamlReader

    return YamlReader(text).read()


def _read_json(text: str) -> Any:
    if not text.strip():
        return None
    try:
        data = json.loads(text, object_pairs_hook=_without_duplicates)
        # What cannot be written back (NaN, half a surrogate pair) could not be stored either.
        json.dumps(data, allow_nan=False, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise Unreadable(f"not valid JSON: {_json_cause(error)}", error.lineno) from None
    except RecursionError:
        raise Unreadable(TOO_DEEP) from None
    except Unreadable:
        _read_yaml(_as_yaml(text))  # finds the same fault, and knows its line
        raise
    except ValueError as error:
        raise Unreadable(f"not valid JSON: {error}") from None
    _check_depth(data)
    return data


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise Unreadable("a key is given twice")
    return mapping


def _json_cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith("```"):
        return "remove the code fence that was copied with the text"
    if rest.startswith(("//", "/*", "#")):
        return "it has no comments; remove them, or save the file as .yaml"
    if rest.startswith(tuple("'“”„‘’")):
        return "it needs straight double quotes"
    if (before.endswith(",") and rest.startswith(("}", "]"))) or "trailing comma" in error.msg:
        return "remove the comma before the closing bracket"
    return f"{error.msg.lower()} (column {error.colno})"


def _check_depth(data: Any) -> None:
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        holders = (each for each in level if isinstance(each, dict | list))
        level = [item for each in holders for item in (each.values() if isinstance(each, dict) else each)]
    if level:
        raise Unreadable(TOO_DEEP)


def _as_yaml(json_text: str) -> str:
    """JSON with the same lines, less what the YAML parser refuses: tabs and surrogate escapes."""
    return re.sub(r"\\u[dD]", "ud", json_text.replace("\t", " "))


def _is_json(name: str) -> bool:
    return name.lower().endswith(".json")


def _located(name: str, line: int | None) -> str:
    return f"{name}:{line}" if line else name
