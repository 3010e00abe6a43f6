"""Text that stands where a script has yet to put something."""

import re

# Valid in both Python and JavaScript: the browser is handed the same pattern.
PATTERN = (
    r"(?:loading|fetching|please wait|one moment|just a moment|wird geladen|lädt|chargement"
    r"|chargement en cours|cargando|carregando|caricamento|ładowanie|загрузка|加载中|読み込み中|로딩 중)"
    r"(?:[ .…!]*|,? [^.…]{1,30}(?:\.\.\.|…))"
    r"|\{\{[^{}]{1,60}\}\}"
)
_PLACEHOLDER = re.compile(PATTERN, re.IGNORECASE)
NEEDS_SCRIPT = re.compile(
    r"(?:enable|requires?|needs?|turn on|without) javascript"
    r"|javascript (?:is |must be )?(?:required|needed|(?:en|dis)abled)",
    re.IGNORECASE,
)
_SUSPECT = re.compile(
    r"(?:loading|fetching|initiali[sz]ing|please wait)\b.{0,50}|[-–—.…?]{1,3}", re.IGNORECASE
)


def may_be_placeholder(text: str) -> bool:
    """Such as a dash or "Loading dock": it takes a script that aims at it to tell."""
    return len(text) < 70 and _SUSPECT.fullmatch(text) is not None


def is_placeholder(text: str) -> bool:
    return len(text) < 70 and _PLACEHOLDER.fullmatch(text) is not None
