"""Where YAML reads something other than what was meant, and what to say about it."""

import re
from collections.abc import Sequence

import yaml

from pagelake.config.problems import Place
from pagelake.config.syntax import TOO_DEEP

_ONE_SELECTOR = {
    "css",
    "selector",
    "baseSelector",
    "expression",
    "root",
    "follow",
    "next",
    "wait_for",
    "load_more",
}
_SELECTORS = _ONE_SELECTOR | {"expressions", "selectors", "xpath", "content_xpath", "skip_tags", "json"}
_MAY_HOLD_HASH = _SELECTORS | {"regex", "pattern", "label", "value", "default", "const"}

# A comment as people write one has a space after its #.
_HASH = re.compile(r"[ \t]*(#(?![ \t#]).*)")
_ATTRIBUTE = re.compile(r"\[\s*[A-Za-z_][\w:-]*\s*(?:[~|^$*]?=.*)?\]")
_CURLY_AROUND = re.compile(r"[“”„‘’].*[“”‘’]", re.DOTALL)
_CURLY_INSIDE = re.compile(r"""(?:[^"'“”„‘’]|"[^"]*"|'[^']*')*+[“”„‘’]""")
_NO_BREAK_AS_SPACE = re.compile(r"(?:\w+:|-)?\xa0")
_COLON = re.compile(r"\s*(?::|$)")

CURLY = "curly quotes are not quotes here; type straight ones"
_NO_BREAK = "a no-break space (often from a web page) is not a space to YAML; retype the spaces"
_QUOTE = "put the value in quotes"
_CAUSES = [
    (re.compile(pattern), cause)
    for pattern, cause in [
        (r"^[ -]*\t", "a tab indents this line; YAML needs spaces"),
        (r"^ *\xa0|[:-]\xa0", _NO_BREAK),
        (r"^(?:<{7}|={7}|>{7})", "a merge conflict was left in the file"),
        (r"^\s*```", "remove the code fence that was copied with the text"),
        (r"[:\[,-] *[“”„‘’]", CURLY),
        (
            r"(?:: +|- +|\[ *|, +)([*@`%&!]|[>|](?![-+]?\s*$))",
            rf"YAML gives a leading \1 a meaning; {_QUOTE}",
        ),
        (r"[{\[].*[ \[]#[^\s#]", f"YAML reads # as the start of a comment; {_QUOTE}"),
        (r"(?:: +|- +)\[[^\]]*\] *[^\s,}\]#]", f"YAML reads a leading [ as a list; {_QUOTE}"),
        (r"[{\[].*[^\s:,{\[]\[", f"inside {{…}} or […], a [ ends the text; {_QUOTE}"),
        (r"""^[^{"']*: +[^{"'\s].*: """, f'YAML reads ": " as the end of a key; {_QUOTE}'),
        (
            r"""^[ -]*\w+: +(["']).*?\1[^\s,}\]]""",
            "the value holds its own kind of quote; wrap it in the other",
        ),
        (r"^[ -]*\w+:[^\s/]", "a key's colon needs a space after it"),
    ]
]


def in_scalar(text: str, style: str | None, path: Place, line: str, end: int) -> str | None:
    """`end` is the column of `line` at which the scalar stopped."""
    key = _nearest_key(path)
    if key in _SELECTORS and _CURLY_INSIDE.match(text):
        return CURLY
    if style == '"' and "\b" in text:
        return r"in double quotes \b is a backspace; write \\b, or in YAML use single quotes"
    if style:
        return None
    if _CURLY_AROUND.fullmatch(text):
        return CURLY
    if _NO_BREAK_AS_SPACE.match(text):
        return _NO_BREAK
    if (key in _MAY_HOLD_HASH or not text) and (lost := _HASH.match(line, end)):
        return f'YAML reads "{lost[1].strip()}" as a comment; {_QUOTE}, or if it is one, add a space after #'
    return None


def in_brackets(written: str, path: Place) -> str | None:
    """`written` is a list of one item, which may have been meant as an attribute selector."""
    wants_text = path and (
        path[-1] in _ONE_SELECTOR or (isinstance(path[-1], int) and _nearest_key(path) in _SELECTORS)
    )
    if wants_text and _ATTRIBUTE.fullmatch(written):
        return (
            f"YAML reads {written} as a list; if it is a selector, put it in quotes, else drop the brackets"
        )
    return None


def in_key(key: str, in_braces: bool, line: str, end: int) -> str | None:
    if "\xa0" in key:
        return _NO_BREAK
    if _CURLY_AROUND.fullmatch(key):
        return CURLY
    if in_braces and not _COLON.match(line, end):
        return (
            f'"{key}" reads as a key with no value: inside {{…}}, a value with a comma needs quotes, '
            "and a key's colon needs a space after it"
        )
    return None


def explain(error: yaml.MarkedYAMLError, source: Sequence[str]) -> tuple[str, int]:
    """The likely cause of a syntax error, and its line."""
    problem = error.problem or "not valid YAML"
    numbers = [mark.line for mark in (error.problem_mark, error.context_mark) if mark] or [0]
    if "nesting depth" in problem:
        return TOO_DEEP, numbers[0] + 1
    if "escape" in problem or "hexdecimal" in problem:
        return "in double quotes a backslash starts an escape; use single quotes", numbers[0] + 1
    if "quoted scalar" in (error.context or ""):
        return "a quote opens here and is never closed", numbers[-1] + 1
    # An unclosed bracket shows only on the next line.
    for number in [*numbers, max(numbers[0] - 1, 0)]:
        for pattern, cause in _CAUSES:
            if match := pattern.search(source[number][:500]):
                return match.expand(cause), number + 1
    if "simple key" in (error.context or ""):
        return "this line has no colon after its key", numbers[-1] + 1
    advice = "check the brackets and quotes" if "flow" in (error.context or "") else "check the indentation"
    return f"not valid YAML ({problem}); {advice} here and just above", numbers[0] + 1


def _nearest_key(path: Place) -> str | int | None:
    """The key that a value, or the list that holds it, belongs to."""
    return path[-2] if len(path) > 1 and isinstance(path[-1], int) else path[-1] if path else None
