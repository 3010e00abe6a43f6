"""What Scrapy, jQuery and Beautiful Soup users add to CSS, reduced to standard CSS."""

import re
from dataclasses import dataclass

_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_STRUCTURE = re.compile(rf"{_STRING}|\\.|[(\[\]),]")
_ENDING = re.compile(r"""(\s*)::(?:text|attr\(\s*["']?([^\s"')]+)["']?\s*\))$""")
_ADDITION = re.compile(
    rf"""{_STRING}|\\.|:(?:-soup-)?contains\(\s*(?:(?P<quoted>{_STRING})|(?P<bare>[^"'()]*?))\s*\)"""
    rf"""|\[(?P<name>[^\]"'=]+)!=(?P<unequal>(?:{_STRING}|[^\]"'])*)\]"""
)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))")
_LEAVES_DESCENDANTS = re.compile(r":scope\s*(?:[+~:.\[#]|$)")
_ALTERNATIVES = {
    r":(?:first|last|eq|lt|gt|even|odd|nth)(?![\w-])": "use :nth-child(), or an XPath such as (//li)[2]",
    r":(?:has-text|text|text-is|icontains|-soup-contains-own)\(": 'use :contains("…"), or `label`',
    r"::": "only ::text and ::attr(name) are read, and only at the end",
    r"\.[\w-]+[:/]\w": 'a class with ":" or "/" in its name is written [class~="md:flex"]',
    r"[“”‘’]": "use straight quotes",
}

MARKER = "pagelake-contains-"


@dataclass(frozen=True, slots=True)
class Css:
    standard: str
    """With `[<MARKER>n]` where the nth of `contains` was asked for."""
    contains: tuple[str, ...]
    beyond_descendants: bool
    """It may match the element it starts from, or that element's siblings."""
    attribute: str | None
    """From `::attr(name)`."""
    text_nodes: str | None
    """From `::text`: an XPath to the text nodes of a match."""


def read_css(selector: str) -> Css:
    arms = [_split_ending(arm.strip()) for arm in _arms(selector)]
    if len({arm[1:] for arm in arms}) > 1:
        raise ValueError(f"the parts of {selector!r} end differently: give them as a list of selectors")
    bodies = [f":scope {body}" if body.startswith((">", "+", "~")) else body for body, _, _ in arms]
    contains: list[str] = []

    def standardise(match: re.Match[str]) -> str:
        if match["name"]:
            return f":not([{match['name']}={match['unequal']}])"
        if match["quoted"] is None and match["bare"] is None:
            return match[0]
        contains.append(_ESCAPE.sub(_unescape, match["quoted"][1:-1] if match["quoted"] else match["bare"]))
        return f"[{MARKER}{len(contains) - 1}]"

    standard = _ADDITION.sub(standardise, ", ".join(bodies))
    beyond_descendants = any(_LEAVES_DESCENDANTS.match(body) for body in bodies)
    return Css(standard, tuple(contains), beyond_descendants, *arms[0][1:])


def _arms(selector: str) -> list[str]:
    """The selector cut at the commas that are outside brackets and strings."""
    arms, depth, start = [], 0, 0
    for token in _STRUCTURE.finditer(selector):
        depth += (token[0] in "([") - (token[0] in ")]")
        if token[0] == "," and not depth:
            arms.append(selector[start : token.start()])
            start = token.end()
    return [*arms, selector[start:]]


def _split_ending(arm: str) -> tuple[str, str | None, str | None]:
    ending = _ENDING.search(arm)
    if not ending:
        return arm, None, None
    body, space, attribute = arm[: ending.start()], ending[1], ending[2]
    if attribute:
        return f"{body} *" if space else body or ":scope", attribute.lower(), None
    return body or ":scope", None, ".//text()" if space or not body else "text()"


def _unescape(match: re.Match[str]) -> str:
    return match[2] or chr(min(int(match[1], 16), 0x10FFFF))


def advice(selector: str) -> str:
    """What to write in place of a habit that is not supported, as a clause to end an error with."""
    for habit, alternative in _ALTERNATIVES.items():
        if re.search(habit, selector):
            return f"; {alternative}"
    return ""
