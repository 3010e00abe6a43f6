"""Our own inline markdown, read back as the words alone."""

import re

_LABEL = r"((?:\\.|[^\\\[\]\n])*+)"
_TARGET = r"\((?:\\.|[^\\()\s])*+\)"
_IMAGE = re.compile(rf"!\[{_LABEL}\]{_TARGET}")
_MARKUP = re.compile(rf"\[{_LABEL}\]{_TARGET}|\\(.)|`([^`\n]*)`|\*+|~~")


def plain_text(markdown: str) -> str:
    return _MARKUP.sub(_words, _IMAGE.sub("", markdown).replace("<br>", " "))


def _words(found: re.Match[str]) -> str:
    return _MARKUP.sub(_words, found[1]) if found[1] else found[2] or found[3] or ""
