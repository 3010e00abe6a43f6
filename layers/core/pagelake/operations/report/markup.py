"""Builds HTML in which every plain string is text."""

from collections.abc import Iterable
from html import escape


class Markup(str):
    """HTML that is ours, and so is not escaped again."""


Content = str | Iterable["Content"] | None


def tag(name: str, *content: Content, **attributes: str | float | None) -> Markup:
    """An attribute's name loses a final underscore, and its others become hyphens."""
    stated = "".join(
        f' {key.removesuffix("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{stated}>{_html(content)}</{name}>")


def link(url: str) -> Markup:
    """A list's bad line is a `page_url` too, and may be a script."""
    if url.startswith(("http://", "https://")):
        return tag("a", clipped(url, 120), href=url, rel="noreferrer noopener", class_="url")
    return tag("span", clipped(url, 120), class_="url")


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def table(
    header: Iterable[str], rows: Iterable[Iterable[Content | int]], numeric: Iterable[int] = ()
) -> Markup:
    """`numeric` gives the positions of the columns that are set to the right."""
    right = set(numeric)

    def line(name: str, cells: Iterable[Content | int]) -> Markup:
        shown = (
            tag(name, _number(cell) if isinstance(cell, int) else cell, class_="n" if n in right else None)
            for n, cell in enumerate(cells)
        )
        return tag("tr", shown)

    body = tag("tbody", (line("td", row) for row in rows))
    return tag("div", tag("table", tag("thead", line("th", header)), body), class_="scroll")


def _number(count: int) -> Markup:
    return tag("span", f"{count:,}", class_=None if count else "faint")


def _html(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else escape(content)
    return "".join(map(_html, content or ()))
