"""Code blocks: their exact text and their language."""

import re
from itertools import islice

from pagelake.html import Element, Text

GUTTER_CLASSES = ("linenos", "lineno", "linenodiv", "rouge-gutter", "hljs-ln-numbers", "line-numbers-rows")
# Outside code, these could be anything.
_SHORT_GUTTER_CLASSES = ("line-number", "linenumber", "gutter", "ln", "lnt")
_LINE_CLASSES = ".line, .code-line, .token-line, .cm-line, .ec-line"
_NOT_CODE = ", .".join(("button, script, style, svg, .ttc", *GUTTER_CLASSES, *_SHORT_GUTTER_CLASSES))
_NAMED = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|brush:\s*|sourceCode\s)([\w+#.-]+)"
)
_LANGUAGE = re.compile(r"[\w+#.-]{1,30}")
_LANGUAGES = """
    bash c cpp csharp css dart diff dockerfile elixir go graphql haskell html ini java javascript js json jsx
    kotlin lua makefile markdown nginx perl php powershell py python r ruby rust scala scss sh shell sql swift
    toml ts tsx typescript xml yaml yml
"""
_WELL_KNOWN = frozenset(_LANGUAGES.split())
_NO_LANGUAGE = frozenset({"default", "none", "plain", "plaintext", "text", "undefined", "auto", "wrapper"})


def code_of(element: Element) -> str:
    """The text as displayed, without line numbers or copy buttons."""
    dropped, wrapped = element.select(_NOT_CODE), element.select(f"div, p, li, tr, {_LINE_CLASSES}")
    pieces: list[str] = []
    if dropped or wrapped or element.select_one("br"):
        _collect(element, pieces, set(dropped), set(wrapped))
    else:
        pieces.append(element.text)
    lines = "".join(pieces).replace("\xa0", " ").rstrip().split("\n")
    return "\n".join(lines[next((at for at, line in enumerate(lines) if line.strip()), 0) :])


def has_lines(element: Element) -> bool:
    return element.select_one(_LINE_CLASSES) is not None


def is_listing(code: Element) -> bool:
    """Whether a `code` element with no `pre` around it is shown as a block."""
    if not len(code.attrs) or "\n" not in code.text.strip():
        return False
    return bool(language_of(code) or "white-space" in (code.attr("style") or ""))


def is_line_numbers(code: str) -> bool:
    lines = code.split("\n")
    return lines[0].strip() == "1" and all(line.strip() == str(at) for at, line in enumerate(lines, 1))


def language_of(element: Element) -> str:
    """The language that the block, its `code` child or a close wrapper declares, else ""."""
    for holder in (
        element.find("code"),
        element,
        *islice(element.ancestors, 5 if element.closest("td") else 3),
    ):
        if isinstance(holder, Element):
            name = _named_by(holder)
            if _LANGUAGE.fullmatch(name):
                return "" if name.lower() in _NO_LANGUAGE else name.lower()
    return ""


def _named_by(holder: Element) -> str:
    classes = holder.attr("class") or ""
    if name := holder.attr("data-language") or holder.attr("data-lang"):
        return name
    if named := _NAMED.search(classes):
        return named[1]
    # A bare name could be anything, so it counts only if it is well known and plainly about the code.
    names = classes.lower().split()
    if holder.tag in ("pre", "code") or "highlight" in names:
        return next((name for name in (*names, holder.attr("lang")) if name and name in _WELL_KNOWN), "")
    return ""


def _collect(element: Element, pieces: list[str], dropped: set[Element], lines: set[Element]) -> None:
    previous = None
    for node in element:
        if type(node) is Text:
            pieces.append(node.text)
        elif type(node) is Element and node not in dropped:
            # Highlighters that wrap each line leave the line break to the style sheet.
            starts_line = node in lines and (previous in lines or node.tag == "div")
            if node.tag == "br" or (starts_line and pieces and not pieces[-1].endswith("\n")):
                pieces.append("\n")
            before = len(pieces)
            _collect(node, pieces, dropped, lines)
            if starts_line and len(pieces) == before and node.next_sibling in lines:
                pieces.append("\n")
        previous = node
