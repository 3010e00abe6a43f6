"""How a map tells conversion the way a piece of text was written."""

from typing import NamedTuple, Self


class Hints(NamedTuple):
    locale: str | None = None
    format: str | None = None
    """A strptime pattern for dates."""
    machine: bool = False
    """From JSON or a `content` attribute: dot decimals under any locale."""
    glued: str | None = None
    """Digits that stand together in the text but in two elements on the page."""


NO_HINTS = Hints()
MACHINE = Hints(machine=True)


class HintedText(str):
    """Text with its hints attached, which survive nesting and `rows`. Plain text needs none."""

    hints: Hints

    def __new__(cls, text: str, hints: Hints) -> Self:
        self = super().__new__(cls, text)
        self.hints = hints
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[str, Hints]]:
        return type(self), (str(self), self.hints)
