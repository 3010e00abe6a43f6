"""Tables: telling data from layout, and laying spanned cells out on a grid."""

from collections.abc import Iterator, Mapping, Sequence

from pagelake.extraction.documents.blocks import Block, Table, Unit, Written
from pagelake.html import Element

_MOST_CODE_LINES = 4
_LONGEST_REPEATED = 200
"""A spanned cell's text goes in every cell that it covers, unless it is longer than this."""


def holds_data(element: Element, table: Table, units: Sequence[Unit]) -> bool:
    """Whether the table is rows of values, rather than a way to place parts of the page."""
    if not units or element.attr("role") in ("presentation", "none"):
        return False
    if len(table.rows) > 1 and any(len(row) > 1 and _is_header(row) for row in table.rows[:3]):
        return True
    if any(unit.tag in ("table", "pre", "h1", "h2") or unit.size > 1500 for unit in units):
        return False
    if any(block.frame and block.frame.table not in (None, table) for unit in units for block in unit.blocks):
        return False
    cells = sum(map(len, table.rows))
    has_names = any(_is_name(cell) for row in table.rows for cell in row)
    if cells == len(table.rows):
        return has_names and cells > 1
    return has_names or sum(unit.lines for unit in units) <= (4 * cells if len(table.rows) > 1 else cells)


def is_program(block: Block) -> bool:
    """A cell is one line of markdown, which is no place for a program."""
    return block.tag == "pre" and block.text.count("\n") >= _MOST_CODE_LINES


def labelled_cells(table: Table, cells: Mapping[Element, Sequence[Written]]) -> Iterator[Written]:
    """The table as ordinary blocks: row by row, each cell after the name of its column."""
    names, *rows = [row for row in table.rows if row]
    is_regular = bool(rows) and _is_header(names) and all(len(row) == len(names) for row in rows)
    name_sizes = [sum(len(text) for text, _ in cells.get(name, ())) for name in names]
    if not is_regular or max(name_sizes) > _LONGEST_REPEATED or not all(cell in cells for cell in rows[0]):
        yield from (block for cell in cells.values() for block in cell)
        return
    for row in rows:
        for name, cell in zip(names, row, strict=True):
            if cell in cells:
                yield from (*cells.get(name, ()), *cells[cell])


def pipe_table(table: Table, texts: Mapping[Element, str]) -> str:
    """`texts` has the one-line markdown of each cell that is not empty. A bare lone row is a line of text."""
    rows = [row for row in table.rows if row]
    # Spans and padding may add to a table, but a few cells may not become millions.
    budget = 10_000 + 20 * sum(map(len, rows))
    grid = _spread(rows, texts, budget) or [[texts.get(cell, "") for cell in row] for row in rows]
    if len(grid) == 1 and not table.is_titled and not any(map(_is_name, rows[0])):
        return " ".join(filter(None, grid[0]))
    width = max(map(len, grid))
    header = grid.pop(0) if _is_header(rows[0]) or _is_bold(grid[0]) else []
    padded = width if width * len(grid) <= budget else 0
    lines = [
        _line(header, width),
        _line(["---"] * width, width),
        *(_line(row, padded) for row in grid if any(row)),
    ]
    return "\n".join(lines)


def _spread(rows: list[list[Element]], texts: Mapping[Element, str], budget: int) -> list[list[str]] | None:
    grid: list[dict[int, str]] = [{} for _ in rows]
    group_ends = _group_ends(rows)
    for top, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[top]:
                column += 1
            text = texts.get(cell, "")
            width = _span(cell, "colspan") or 1
            bottom = min(top + (_span(cell, "rowspan") or len(rows)), group_ends[top])
            if (budget := budget - (width if bottom == top + 1 else column + width) * (bottom - top)) < 0:
                return None
            is_banner = len(row) == 1 and not grid[top]
            repeated = "" if is_banner or len(text) > _LONGEST_REPEATED else text
            for covered in grid[top:bottom]:
                covered.update(dict.fromkeys(range(column, column + width), repeated))
            grid[top][column] = text
            column += width
    return _without_unused_columns([[row.get(column, "") for column in range(max(row) + 1)] for row in grid])


def _without_unused_columns(grid: list[list[str]]) -> list[list[str]]:
    """A generous colspan, such as 100 for "all", makes no columns of its own."""
    width = max((at + 1 for row in grid for at, text in enumerate(row) if text), default=1)
    return [row[:width] for row in grid]


def _group_ends(rows: list[list[Element]]) -> list[int]:
    """For each row, where its thead or tbody ends: a span reaches no further."""
    groups = [parent.parent if (parent := row[0].parent) else None for row in rows]
    ends = {group: at + 1 for at, group in enumerate(groups)}
    return [ends[group] for group in groups]


def _span(cell: Element, name: str) -> int:
    text = (cell.attr(name) or "").strip()
    return min(int(text), 1000) if text.isascii() and text.isdigit() and len(text) < 9 else 1


def _is_header(row: list[Element]) -> bool:
    group = parent.parent if (parent := row[0].parent) else None
    if isinstance(group, Element) and group.tag == "thead":
        return True
    return all(map(_is_name, row[1:])) and (_is_name(row[0]) or len(row) > 1)


def _is_name(cell: Element) -> bool:
    return cell.tag == "th" or cell.attr("role") in ("columnheader", "rowheader")


def _is_bold(row: list[str]) -> bool:
    return any(row) and all(text.startswith("**") and text.endswith("**") for text in row if text)


def _line(cells: list[str], width: int) -> str:
    return f"| {' | '.join(cells + [''] * (width - len(cells)))} |"
