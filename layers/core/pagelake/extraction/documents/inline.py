"""A block's runs of text as CommonMark: emphasis, code spans, links, images and escapes."""

import re

from pagelake.extraction.documents import targets
from pagelake.extraction.documents.blocks import (
    BOLD,
    BREAK,
    CODE,
    IMAGE,
    ITALIC,
    MATH,
    PLAIN,
    RAISED,
    STRUCK,
    Block,
    Style,
)
from pagelake.html import Element, collapse

_END: Style = (None, -1, None)
"""Unlike any run's style."""

# Only what a parser would take for markup: snake_case, a < b and R&D stay as they are.
_MARKUP = re.compile(
    r"\\|`|\*|_(?<![^\W_]_)|_(?![^\W_])|\](?=[(:])|<(?![\s=<])|&(?=#?\w{1,32};)|~(?=~)|~(?<=~~)"
)
_BRACKET = re.compile(r"\\.|[\[\]]")
_BACKTICKS = re.compile(r"`+")
_EMPHASIS = BOLD | ITALIC | STRUCK
_MARKS = [
    "**" * bool(flags & BOLD) + "*" * bool(flags & ITALIC) + "~~" * bool(flags & STRUCK)
    for flags in range(_EMPHASIS + 1)
]
_TARGET_ESCAPES = str.maketrans({" ": "%20", "(": "\\(", ")": "\\)", "\\": "%5C", "<": "%3C", "`": "%60"})
_PERMALINKS = frozenset({"", "#", "¶", "§", "◆", "🔗", "\u200b", "\uf0c1"})
_ORDINALS = frozenset({"st", "nd", "rd", "th", "er", "re", "e", "TM", "SM"})


def escape(text: str) -> str:
    # A search for one character is many times quicker than a pattern's.
    is_doubtful = "_" in text or "&" in text or "*" in text or "]" in text
    if is_doubtful or "<" in text or "`" in text or "~" in text or "\\" in text:
        return _MARKUP.sub(_with_backslash, text)
    return text


def _with_backslash(mark: re.Match[str]) -> str:
    return f"\\{mark[0]}"


def code_span(code: str) -> str:
    fence = fence_for(code, 1)
    return f"{fence} {code} {fence}" if len(fence) > 1 else f"`{code}`"


def fence_for(code: str, shortest: int) -> str:
    longest = max(map(len, _BACKTICKS.findall(code))) if "`" in code else 0
    return "`" * max(shortest, longest + 1)


class InlineWriter:
    def __init__(self, base: str) -> None:
        self._base = base
        self._last_link: Element | None = None

    def write(self, block: Block, *, heading: bool = False) -> str:
        """The block's markdown, in which a newline stands for a line break."""
        if block.styles.count(PLAIN) == len(block.styles):
            return escape(block.text)
        pieces: list[str] = []
        marks = ITALIC | STRUCK if heading else _EMPHASIS
        for link, start, end, flags in _by_link(block.styles):
            runs = block.runs[start:end]
            if flags:
                text = self._styled(runs, block.styles[start:end], marks & flags)
            else:
                text = _escaped("".join(runs), link)
            if link is not None:
                text = self._linked(text, link, heading)
            if text:
                if pieces and text[0] == "[" and pieces[-1][-1] == "!":
                    pieces[-1] = f"{pieces[-1][:-1]}\\!"
                pieces.append(_after(pieces[-1], text) if pieces and text[0] == "`" else text)
        text = "".join(pieces).strip()
        return " ".join(filter(None, text.split(" "))) if "  " in text else text

    def _linked(self, text: str, link: Element, heading: bool) -> str:
        label = text.strip()
        reference = link.attr("href") or ""
        is_local = reference.startswith("#")
        if not label or (is_local and label in _PERMALINKS):
            return text and " "
        # A link around a whole card is written once, on its heading or first text.
        is_repeat = link == self._last_link and not heading
        target = None if is_repeat or (heading and is_local) else targets.link_target(reference, self._base)
        if target is None:
            return text
        if not label.startswith("![") or not label.endswith(")"):
            self._last_link = link
        label = label.replace("\n", " ")
        return _padded(f"[{label}]{_in_parentheses(target)}", text)

    def _styled(self, runs: list[str], styles: list[Style], marks: int) -> str:
        """`marks` are the kinds of emphasis to write."""
        if len(runs) == 1:
            return _emphasised([(self._atom(styles[0][1] & ~_EMPHASIS, runs, styles), marks)])
        parts: list[tuple[str, int]] = []
        wanted = marks | ~_EMPHASIS
        start, flags = 0, styles[0][1] & wanted
        for at, style in enumerate([*styles, _END]):
            if (following := style[1] & wanted) != flags:
                text = self._atom(flags & ~_EMPHASIS, runs[start:at], styles[start:at])
                if parts and parts[-1][1] == flags & marks:
                    text = parts.pop()[0] + text
                parts.append((text, flags & marks))
                start, flags = at, following
        return _emphasised(parts)

    def _atom(self, flags: int, runs: list[str], styles: list[Style]) -> str:
        if flags == IMAGE:
            return "".join([self._image(image) for _, _, image in styles if image is not None])
        if flags == BREAK:
            return "\n" * len(runs)
        text = "".join(runs)
        link = styles[0][0]
        if flags == MATH:
            return text
        if not flags or not (words := collapse(text)):
            return _escaped(text, link)
        if flags & CODE:
            return _padded(code_span(words), text)
        # Without a mark, ten squared would read as a hundred and two.
        if flags & RAISED and link is None and words not in _ORDINALS and words[-1].isalnum():
            return _padded(
                f"^{escape(words)}" if words.lstrip("-−").isalnum() else f"^({escape(words)})", text
            )
        return _escaped(text, link)

    def _image(self, image: Element) -> str:
        source = targets.image_source(image, self._base)
        if source is None:
            return ""
        label = _without_brackets(escape(collapse(image.attr("alt") or "")))
        return f"![{label}]{_in_parentheses(source)}"


def _by_link(styles: list[Style]) -> list[tuple[Element | None, int, int, int]]:
    """Where the runs in each link and between links start and end, with all the flags among them."""
    spans = []
    link = styles[0][0]
    start = end = flags = 0
    for each, more, _ in styles:
        if each is not link:
            spans.append((link, start, end, flags))
            link, start, flags = each, end, more
        elif more:
            flags |= more
        end += 1
    spans.append((link, start, end, flags))
    return spans


def _escaped(text: str, link: Element | None) -> str:
    if not text.isprintable():
        # The dots keep a space at each end that had white space.
        text = " " if text.isspace() else collapse(f".{text}.")[1:-1]
    text = escape(text)
    return text if link is None else _without_brackets(text)


def _in_parentheses(url: str) -> str:
    is_unsafe = " " in url or "(" in url or ")" in url or "\\" in url or "<" in url or "`" in url
    return f"({url.translate(_TARGET_ESCAPES) if is_unsafe else url})"


def _without_brackets(label: str) -> str:
    return (
        _BRACKET.sub(lambda found: found[0].rjust(2, "\\"), label) if "[" in label or "]" in label else label
    )


def _padded(markup: str, text: str) -> str:
    """The markup, with a space on each side where the text had white space."""
    if text[0].isspace():
        markup = f" {markup}"
    return f"{markup} " if text[-1].isspace() else markup


def _emphasised(parts: list[tuple[str, int]]) -> str:
    if len(parts) == 1 and not parts[0][1]:
        return parts[0][0]
    parts = [(text, flags) for text, flags in parts if text]
    written = ""
    pieces = []
    for at, (text, flags) in enumerate(parts):
        if flags and (core := text.strip()):
            before = " " if text[0].isspace() else written[-1:]
            after = " " if text[-1].isspace() or at + 1 == len(parts) else parts[at + 1][0][0]
            mark = _MARKS[flags]
            is_mixed = mark[0] != mark[-1]
            if _is_read_as_mark(before, core[0], is_mixed) and _is_read_as_mark(after, core[-1], is_mixed):
                text = _padded(f"{mark}{core}{mark[::-1]}", text)
        pieces.append(written := _after(written, text))
    return "".join(pieces)


def _after(written: str, text: str) -> str:
    """Two code spans that touch would be read as one."""
    return f" {text}" if text.startswith("`") and written.endswith("`") else text


def _is_read_as_mark(outside: str, inside: str, is_mixed: bool) -> bool:
    """CommonMark shows a mark between a letter and punctuation, or beside another, as it is."""
    if outside in ("*", "~") or inside == "~":
        return False
    return not outside.isalnum() or (inside.isalnum() and not is_mixed)
