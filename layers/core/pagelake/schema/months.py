"""Finds the month that a text names."""

import re
from functools import cache

from pagelake.schema import locales
from pagelake.schema.digits import simplified

# Names that mean the same month in every language that has them, so that they need no locale.
_COMMON = (
    "january jan januar jänner janvier janv enero gennaio janeiro januari",
    "february feb februar février févr febrero febbraio fevereiro februari",
    "march mar märz mars marzo março maart",
    "april apr avril abril aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet julio luglio julho",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre déc diciembre dicembre dezembro",
)
_LETTER = r"[^\W\d_]"


def find_month(text: str, locale: str | None) -> tuple[int, re.Match[str]] | None:
    """The month in lower-case text and where it stands, if exactly one is named."""
    names, pattern = _names(locale)
    found = list(pattern.finditer(text))
    if len(found) > 1 and locale:  # "mar" is both Tuesday and March in Spanish
        weekday = next((each for each in found if each[0] in locales.date_fillers(locale)), None)
        found = [each for each in found if each is not weekday]
    return (names[found[0][0]], found[0]) if len(found) == 1 else None


@cache
def _names(locale: str | None) -> tuple[dict[str, int], re.Pattern[str]]:
    names = {name: number for number, line in enumerate(_COMMON, 1) for name in line.split()}
    if locale:
        names = {name: number for name, number in names.items() if name not in locales.date_fillers(locale)}
        names |= {simplified(name): number for name, number in locales.month_names(locale).items()}
    choices = "|".join(
        rf"(?<!\d){re.escape(name)}(?!\d)" if re.search(r"\d", name) else re.escape(name)
        for name in sorted(names, key=len, reverse=True)
    )
    return names, re.compile(f"(?<!{_LETTER})(?:{choices})(?!{_LETTER})")
