"""Common Expression Language over JSON values, with bounds on what an expression may cost."""

import math
import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import Any

MAX_LENGTH = 10_000
MAX_GROWTH = 1024
MAX_COPIED_BYTES = 32 * 2**20
MAX_LOOP_STEPS = 10_000  # fixed by the library

_STRING = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_KEY = re.compile(r"""\.(\w+)\b(?!\s*\()|\[["']([^"'\\]+)["']\]""")
_COPYING_MACRO = re.compile(r"\.\s*(?:map|optMap|optFlatMap)\s*\(\s*(\w+)\s*,")
_SPLICE = re.compile(rf"\.\s*(replace|join)\s*\(\s*(?:({_STRING})\s*(?:,\s*({_STRING})\s*)?[,)]|(\)))?")
_DIVISION = re.compile(rf"{_STRING}|//.*|\b(?:size|u?int)\([^()]*\)\s*/|/")
_FILTER = re.compile(r"\.\s*filter\s*\(\s*(\w+)\s*,")
_BRACKET = re.compile(rf"{_STRING}|[()]")
_UNSAFE_CHARACTER = re.compile("[\0\ud800-\udfff]")

Keys = dict[str, "Keys"] | None
"""The parts of a value that an expression names. None is all of it."""


class CelError(Exception):
    """The expression has no value for this input, as when a key is missing."""


class CelLimitError(CelError):
    """The expression was stopped, so its value is unknown."""


class Expression:
    def __init__(self, source: str, variables: Iterable[str], over_json: bool = False) -> None:
        """`over_json`: the values are a page's, so no schema says which are whole or present."""
        if len(source) > MAX_LENGTH:
            raise ValueError(f"a CEL expression may have at most {MAX_LENGTH:,} characters")
        if math.prod(_growth_factors(source)) > MAX_GROWTH:
            raise ValueError(
                f"the CEL expression could make its input over {MAX_GROWTH} times larger: "
                "use fewer chained map, replace and join calls"
            )
        names = tuple(sorted(variables))
        self.source = source
        self._program = _compile(source, names)
        if over_json and (adapted := _for_json(source)) != source:
            self._program = _compile(adapted, names)
        self._keys = _named_keys(source, names)
        self._repeated_keys = _named_keys(" ".join(_copied_in_loops(source, names)), names)

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """The result as plain JSON. Times come as ISO text, and an object's keys in sorted order."""
        try:
            data = _to_cel(values, self._keys)
            if self._repeated_keys:
                self._refuse_huge_result(data)
            result = self._program.eval(data=data)
            value = result.plain_value()
        except RecursionError:
            raise CelLimitError("the value is nested too deeply for CEL") from None
        except RuntimeError as error:
            if "budget exceeded" in str(error):
                raise CelLimitError(f"{self.source} took more than {MAX_LOOP_STEPS:,} loop steps") from None
            if "Unimplemented type" in str(error):
                raise CelError("an optional value must end in .orValue(…)") from None
            raise CelError(_without_code(str(error))) from None
        if isinstance(value, str) and result.type().name() == "ERROR":
            raise CelError(_without_code(value))
        return _from_cel(value)

    def _refuse_huge_result(self, data: dict[str, Any]) -> None:
        most_steps = min(repr(data).count(",") + 1, MAX_LOOP_STEPS)
        if most_steps * len(repr(_to_cel(data, self._repeated_keys))) > MAX_COPIED_BYTES:
            raise CelLimitError(f"{self.source} copies a large value once for each item of a list")


def _for_json(source: str) -> str:
    """`/` keeps the fraction, and a filter's `==` is false, not an error, for an item that lacks the key."""
    source = _DIVISION.sub(lambda match: "* 1.0 /" if match[0] == "/" else match[0], source)
    for item in set(_FILTER.findall(source)):
        compared = rf"{_STRING}|(?<![\w.]){item}(?:\.(?P<name>\w+)|\[(?P<quoted>{_STRING})\])(?=\s*==)"
        source = re.sub(compared, partial(_null_if_absent, item), source)
    return source


def _null_if_absent(item: str, match: re.Match[str]) -> str:
    key = match["quoted"] or (match["name"] and f'"{match["name"]}"')
    return f"{item}[?{key}].orValue(dyn(null))" if key else match[0]


def _compile(source: str, variables: tuple[str, ...]) -> Any:
    environment = _environment(variables)
    try:
        return environment.compile(source)
    except RuntimeError as error:
        problems = re.findall(r"<input>:\S+ (.*?)(?: \(in container ''\))?$", str(error), re.MULTILINE)
    # The checker wants both arms of `?:` to have one type, which forbids the everyday `… : null`.
    if problems and all("'_?_:_'" in problem and "null_type" in problem for problem in problems):
        return environment.compile(source, disable_check=True)
    message = "; ".join(problems) or "it cannot be read"
    if "undeclared reference" in message:
        message += f" (variables here: {', '.join(variables)})"
    elif "@" in source and "Syntax" in message:
        message += ' (a key such as @type is written ["@type"])'
    raise ValueError(f"invalid CEL expression {source!r}: {message}")


@lru_cache(maxsize=256)
def _environment(variables: tuple[str, ...]) -> Any:
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_optional, ext_strings

    # JSON writes 20 and 20.5 for the same field, and CEL alone refuses to mix the two.
    whole, real = cel.Type.INT, cel.Type.DOUBLE
    operators = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
    mixed_arithmetic = [
        cel.FunctionDecl(
            f"_{sign}_",
            [
                cel.Overload(f"int{sign}double", real, [whole, real], impl=function),
                cel.Overload(f"double{sign}int", real, [real, whole], impl=function),
            ],
        )
        for sign, function in operators.items()
    ]
    return cel.NewEnv(
        variables=dict.fromkeys(variables, cel.Type.DYN),
        extensions=[
            ext_strings.ExtStrings(),
            ext_optional.ExtOptional(),
            cel.CelExtension("mixed_arithmetic", mixed_arithmetic),
        ],
    )


def _growth_factors(source: str) -> Iterator[float]:
    """The library bounds loops but not sizes, and forty `.map(s, s + s)` would fill any memory."""
    for variable, body in _loops(source):
        yield max(len(re.findall(rf"(?<![\w.]){variable}\b", body)), 1)
    for function, first, second, no_arguments in _SPLICE.findall(source):
        if function == "join":
            yield 1 + len(first) / 32 if first or no_arguments else MAX_GROWTH / 8
        elif second:
            old, new = len(first) - 2, len(second) - 2
            yield max(new / old, 1) if old else new + 1
        else:
            yield MAX_GROWTH / 8


def _copied_in_loops(source: str, variables: tuple[str, ...]) -> Iterator[str]:
    """The paths whose whole value a loop may put into each of its results."""
    path = rf"(?<!size\()(?<!in )\b(?:{'|'.join(variables)})\b(?:{_KEY.pattern})*+(?=\s*(?:[,)}}\]+:]|$))"
    return (mention[0] for _, body in _loops(source) for mention in re.finditer(path, body))


def _loops(source: str) -> Iterator[tuple[str, str]]:
    for macro in _COPYING_MACRO.finditer(source):
        yield macro[1], source[macro.end() : _closing_bracket(source, macro.end())]


def _closing_bracket(source: str, start: int) -> int:
    depth = 1
    for token in _BRACKET.finditer(source, start):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            return token.start()
    return len(source)


def _named_keys(source: str, variables: tuple[str, ...]) -> Keys:
    """The library copies all its input at each call, so it is given only the branches it can reach."""
    paths = [
        [name, *(dotted or quoted for dotted, quoted in _KEY.findall(mention[1]))]
        for name in variables
        for mention in re.finditer(rf"\b{re.escape(name)}\b((?:{_KEY.pattern})*)", source)
    ]
    return _tree(paths)


def _tree(paths: list[list[str]]) -> Keys:
    if not all(paths):
        return None
    return {key: _tree([rest for first, *rest in paths if first == key]) for key in {p[0] for p in paths}}


def _to_cel(value: Any, keys: Keys = None) -> Any:
    """The library takes only exact built-in types and 64-bit integers, and cuts text at a NUL."""
    if isinstance(value, str):
        return str(value) if value.isprintable() else _UNSAFE_CHARACTER.sub("\ufffd", str(value))
    if isinstance(value, int | float) or value is None:
        return float(value) if isinstance(value, int) and not -(2**63) <= value < 2**64 else value
    if isinstance(value, list | tuple):
        return [_to_cel(item) for item in value]
    if not isinstance(value, dict | Mapping):
        return value
    if keys is None:
        return {_to_cel(key): _to_cel(item) for key, item in value.items()}
    return {key: _to_cel(value[key], inner) for key, inner in keys.items() if key in value}


def _from_cel(value: Any) -> Any:
    if isinstance(value, str | int) or value is None:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list):
        return [_from_cel(item) for item in value]
    if isinstance(value, dict):
        # The library's order differs from one process to the next.
        return {str(key): _from_cel(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"PT{value.total_seconds():f}".rstrip("0").rstrip(".") + "S"
    raise CelError(f"the result {value!r} is not a JSON value")


def _without_code(message: str) -> str:
    return re.sub(r"^[A-Z_]+: | \[[A-Z_]+\]$", "", message)
