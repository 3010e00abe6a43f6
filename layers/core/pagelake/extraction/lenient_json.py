"""JSON as pages really carry it. Slips of syntax are mended; missing data is never made up."""

import re
from typing import Any

import orjson

# An HTML comment around the whole value is a wrapper; any other hides its content.
_NOISE = r"(?:\s|\ufeff|/\*.*?\*/|//[^\n]*|<!--(?!\s*[{\[/]).*?-->|<!--|-->|<!\[CDATA\[|\]\]>)*+"
_SKIP = re.compile(_NOISE, re.DOTALL)
_BETWEEN_DOCUMENTS = re.compile(rf"{_NOISE}(?:[;,]{_NOISE})*+", re.DOTALL)
# A quote ends its string only where JSON could go on; any other is the text's own, as in 12" pizza.
_AFTER_STRING = (
    r"""\s*+(?:\Z|[}\]]|/[/*]|<!--|:\s*+(?:["'{\[\d!.+/-]|true|false|null|undefined|void|NaN|Infinity)"""
    r"""|,\s*+(?:\Z|["'{}\[\],\d!.+/-]|<!--|true|false|null|undefined|[\w$@]+\s*+:))|\s++["']"""
)
_STRINGS = {
    quote: re.compile(rf"{quote}((?:[^{quote}\\]++|\\.|{quote}(?!{_AFTER_STRING}))*+){quote}", re.DOTALL)
    for quote in "\"'"
}
_PLAIN_STRING = re.compile(r""""((?:[^"\\]++|\\.)*+)"|'((?:[^'\\]++|\\.)*+)'""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "\n": "", **{c: c for c in "\"'\\/&<>!-$"}}
_WORD = re.compile(r"void 0|![01]|[\w$@.+-]+")
_NUMBER = re.compile(r"-?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
# A bar code or postcode that lost its quotes.
_CODE = re.compile(r"0\d++\s*[,}]")
_CONSTANTS = {"true": True, "!0": True, "false": False, "!1": False} | dict.fromkeys(
    ["null", "undefined", "void 0", "NaN", "Infinity", "-Infinity"]
)
_ENTITY_QUOTED = re.compile(r"[\s\[]*\{\s*&(?:quot|#34|#x22);")
_JSON_PARSE = re.compile(r"JSON\.parse\(\s*")

MAX_DEPTH = 200
MAX_MENDED_VALUES = 1_000_000
# Each of these costs a pass over the rest of a script.
_LARGE_LITERALS = 3
_MAX_FAILURES = 200


class TooLargeError(ValueError):
    """The text needs mending, and mending this much would take too long."""


def loads(text: str) -> Any:
    """The text's value, or a list of them if several stand side by side. Raises ValueError."""
    values = documents(text)
    return values[0] if len(values) == 1 else values


def documents(text: str) -> list[Any]:
    """Each top-level value of the text: at least one. Raises ValueError."""
    try:
        return [orjson.loads(text)]
    except orjson.JSONDecodeError:
        reader = _Reader(_unescaped(text))
    values = [reader.value()]
    while reader.skip(_BETWEEN_DOCUMENTS) in ("{", "["):
        values.append(reader.value())
    # Templates often close one bracket too many.
    if reader.text[reader.position :].strip("}]; \t\r\n"):
        raise reader.error("text after the value")
    return values


def assigned_to(variable: str, script: str) -> list[Any]:
    """The literals that a script gives to a variable or property of this name, in order.

    Raises ValueError if the name is assigned to, but never a literal. No code is run.
    """
    name = re.sub(r"^(?:window|self|globalThis)\.", "", variable)
    assignment = re.compile(
        rf"""{re.escape(name)}(?<![\w$-]{re.escape(name)})(?:["']\]?)?\s*(?:=(?![=>])|:)"""
    )
    values: list[Any] = []
    failures: list[ValueError] = []
    position = 0
    while found := assignment.search(script, position):
        reader = _Reader(script, found.end())
        try:
            values.append(reader.literal(may_be_large=len(values) + len(failures) < _LARGE_LITERALS))
        except TooLargeError:
            raise
        except ValueError as error:
            failures.append(error)
            if len(failures) > _MAX_FAILURES:
                break
        position = reader.position
    if failures and not values:
        raise failures[0]
    return values


def _unescaped(text: str) -> str:
    """Some templates escape a whole script as if it were HTML text."""
    if not _ENTITY_QUOTED.match(text):
        return text
    from html import unescape

    return unescape(text)


class _Reader:
    """Reads JSON and JavaScript's plain literals, with comments, wrappers and stray or missing commas."""

    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.position = position
        self._values = 0

    def error(self, what: str) -> ValueError:
        near = self.text[self.position : self.position + 30]
        return ValueError(
            f"not JSON: {what} at character {self.position + 1}" + (near and f", near {near!r}")
        )

    def skip(self, noise: re.Pattern[str] = _SKIP) -> str:
        """Move to the next character that matters, and return it."""
        if skipped := noise.match(self.text, self.position):
            self.position = skipped.end()
        return self.text[self.position : self.position + 1]

    def literal(self, may_be_large: bool) -> Any:
        """The right side of an assignment, which must be a literal and nothing more."""
        first = self.skip()
        if call := _JSON_PARSE.match(self.text, self.position):
            self.position = call.end()
            return loads(self._string(_PLAIN_STRING))
        if first in ("{", "["):
            return self._strict_prefix() if may_be_large else self.value()
        value = self._string(_PLAIN_STRING) if first in _STRINGS else self.value()
        if self.skip() in tuple("+-*/%?.[(|&"):
            raise self.error("code")
        return value

    def _strict_prefix(self) -> Any:
        """A script's state is often megabytes of valid JSON, which the library reads far faster."""
        rest = self.text[self.position :]
        try:
            try:
                value, length = orjson.loads(rest), len(rest)
            except orjson.JSONDecodeError as error:
                value, length = orjson.loads(rest[: error.pos]), error.pos
        except orjson.JSONDecodeError:
            return self.value()
        self.position += length
        return value

    def value(self, depth: int = 0) -> Any:
        first = self.skip()
        self._values += 1
        if self._values > MAX_MENDED_VALUES:
            raise TooLargeError(f"the JSON is not valid, and has more than {MAX_MENDED_VALUES:,} values")
        if depth > MAX_DEPTH:
            raise self.error(f"more than {MAX_DEPTH} levels")
        if first == "{":
            members = {}
            self.position += 1
            while self._has_more("}"):
                key = self._key()
                members[key] = self._member(depth + 1)
            return members
        if first == "[":
            items = []
            self.position += 1
            while self._has_more("]"):
                items.append(self.value(depth + 1))
                if self.skip().isdigit():  # 1 299 may be one number or two
                    raise self.error("a missing comma")
            return items
        return self._string(_STRINGS[first]) if first in _STRINGS else self._constant()

    def _member(self, depth: int) -> Any:
        if self.skip() in (",", "}"):  # a template with nothing to print leaves `"price": ,`
            return None
        return self._word() if _CODE.match(self.text, self.position) else self.value(depth)

    def _has_more(self, closer: str) -> bool:
        while (next_character := self.skip()) == ",":
            self.position += 1
        if next_character == closer:
            self.position += 1
        return next_character != closer

    def _key(self) -> str:
        key = self._string(_PLAIN_STRING) if self.skip() in _STRINGS else self._word()
        if self.skip() != ":":
            raise self.error("a key with no value")
        self.position += 1
        return key

    def _word(self) -> str:
        word = _WORD.match(self.text, self.position)
        if not word:
            raise self.error("an unexpected character" if self.skip() else "an early end")
        self.position = word.end()
        return word[0]

    def _constant(self) -> Any:
        word = self._word()
        if word in _CONSTANTS:
            return _CONSTANTS[word]
        if not _NUMBER.fullmatch(word) or abs(float(word)) == float("inf"):
            self.position -= len(word)
            raise self.error("a word that is no value")
        return int(word) if word.lstrip("-").isdigit() else float(word)

    def _string(self, pattern: re.Pattern[str]) -> str:
        string = pattern.match(self.text, self.position)
        if not string:
            raise self.error("a string with no end")
        self.position = string.end()
        text = string[0][1:-1]
        if "\\" not in text:
            return text
        # Through UTF-16, which joins escaped surrogate pairs and replaces a half that stands alone.
        return _ESCAPE.sub(_character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]
    return chr(int(code, 16)) if code else _ESCAPED.get(escape[3], escape[0])
