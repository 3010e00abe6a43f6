"""The cells that a table's header cell stands for."""

from pagelake.html import Element

CELLS = ("th", "td")


def cells_of(row: Element) -> list[Element]:
    return [each for each in row if isinstance(each, Element) and each.tag in CELLS]


def column_below(header: Element, rows: list[Element]) -> list[Element]:
    """The data cells that start in the header's column, counting the cells that span."""
    below, column = [], None
    reached: dict[int, int] = {}  # for each column, the last row that an earlier cell covers
    for number, row in enumerate(rows):
        at = 0
        for cell in cells_of(row):
            while reached.get(at, -1) >= number:
                at += 1
            if cell == header:
                column = at
            elif at == column and cell.tag == "td":
                below.append(cell)
            columns = range(at, at + _span(cell, "colspan"))
            reached.update(dict.fromkeys(columns, number + _span(cell, "rowspan") - 1))
    return below


def _span(cell: Element, name: str) -> int:
    written = (cell.attr(name) or "").strip()[:4]
    return min(max(int(written), 1), 1000) if written.isdecimal() else 1
