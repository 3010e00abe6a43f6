"""Reads URL lists as people save them: a URL a line, or a table with a url column."""

import csv
import gzip
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from io import BufferedReader
from itertools import chain, islice
from typing import BinaryIO, NamedTuple, cast

import webencodings

from pagelake import urls
from pagelake.errors import UsageError

MAX_LINE_LENGTH = 60_000
_MAX_LINES_IN_ROW = 100
_MAX_TITLE_ROWS = 5
_SAMPLE_LINES = 50
_SEPARATORS = ",;\t|"
_URL_COLUMNS = ("url", "urls", "pageurl", "uri", "link", "links", "href", "website", "webaddress", "address")
_LINE_END = re.compile(r"\r\n|[\r\n]")
_PADDING = " \t\xa0\ufeff\u200b\x1a"
_BULLET = re.compile(r"(?:[-*•]|\d+[.)])\s+")
_COMMENT = re.compile(r"\s+#(?:\s.*)?$|\s+#\w.*$")
_NEXT_URL = re.compile(r"[\s,;|]*\s[\s,;|]*(?=https?://)|^[^?]*?([,;|]+)(?=https?://)")
_MEANT_AS_URL = re.compile(r"://|^\W*(?:ht+ps?\b|www\.|/)|^[a-z]+:\S", re.IGNORECASE)


class Listed(NamedTuple):
    """A normalised URL; or, with a `problem`, the text that was not one."""

    url: str
    context: dict[str, str] | None = None
    problem: str | None = None


def read_list(stream: BinaryIO, note: Callable[[str], None] = lambda _: None) -> Iterator[Listed]:
    """Streams the list. `note` hears of title rows that are passed over."""
    buffered = BufferedReader(cast("BufferedReader", stream))
    magic = buffered.peek(4)[:4]
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"{\\rt", b"PAR1")):
        raise UsageError("this is a workbook or document, not a list: save it as CSV or plain text")
    source = gzip.GzipFile(fileobj=buffered) if magic.startswith(b"\x1f\x8b") else buffered
    text, _ = webencodings.iter_decode(iter(partial(source.read, 2**16), b""), "utf-8")
    return read_lines(_lines(text), note)


def read_lines(lines: Iterable[str], note: Callable[[str], None] = lambda _: None) -> Iterator[Listed]:
    numbered = enumerate(lines, 1)
    opening: list[tuple[int, str]] = []
    for number, line in numbered:
        if opening or not _is_blank(line):
            opening.append((number, line))
        if len(opening) >= _SAMPLE_LINES * 4:
            break
    sample = [(number, line) for number, line in opening if not _is_blank(line)][:_SAMPLE_LINES]
    header = _find_header(sample)
    first = header.number if header else _first_url_line(sample)
    for number, line in sample:
        if number < first and not _names_url_column(line.strip(_PADDING + '",;')):
            note(f"line {number} of the list was taken for a title: {line[:80]}")
    if not header and (separator := _shared_separator([line for number, line in sample if number >= first])):
        note(
            f"each line was read whole, {separator!r} included: a table needs a header row with a url column"
        )
    rest = (pair for pair in chain(opening, numbered) if pair[0] >= first + bool(header))
    return header.rows(rest) if header else _plain(rest)


def listed(text: str, place: str = "", context: dict[str, str] | None = None) -> Listed:
    try:
        if "\ufffd" in text or "\0" in text:
            raise urls.BadUrlError("not UTF-8 text: save the list as UTF-8")
        return Listed(urls.from_user(text), context)
    except urls.BadUrlError as error:
        return _bad(text, place, str(error), context)


def _bad(text: str, place: str, problem: str, context: dict[str, str] | None = None) -> Listed:
    shown = urls.without_credentials(text.replace("\0", "").strip()[:2000])
    return Listed(shown, context, f"{problem} ({place})" if place else problem)


def _lines(chunks: Iterable[str]) -> Iterator[str]:
    rest = ""
    for chunk in chunks:
        text = rest + chunk
        # A carriage return at the end may be half of a line end.
        held = "\r" if text.endswith("\r") else ""
        *lines, rest = _LINE_END.split(text.removesuffix(held))
        yield from lines
        rest = rest[: MAX_LINE_LENGTH + 1] + held
    yield rest.removesuffix("\r")


def _is_blank(line: str) -> bool:
    return not line.strip(_PADDING + _SEPARATORS + '"') or line.lstrip(_PADDING + '"').startswith(
        ("#", "```")
    )


def _plain(lines: Iterable[tuple[int, str]]) -> Iterator[Listed]:
    for number, line in lines:
        if not _is_blank(line):
            yield from _in_line(line, f"line {number}")


def _in_line(line: str, place: str) -> Iterator[Listed]:
    line = line.strip(_PADDING + _SEPARATORS)
    if " " in line or "\t" in line:
        line = _COMMENT.sub("", line[bullet.end() :] if (bullet := _BULLET.match(line)) else line)
    while line.count("://") > 1 and (gap := _NEXT_URL.search(line[: urls.MAX_URL_LENGTH])):
        yield from _in_line(line[: gap.start(1) if gap[1] else gap.start()], place)
        line = line[gap.end() :]
    if line[:1] + line[-1:] in ('""', "''", "<>", "“”"):
        line = line[1:-1]
    if line.startswith(('{"', '["')):
        yield _bad(line, place, "JSON is not read: give a URL a line, or CSV with a url column")
    elif "\t" in line or re.search(r'[,;] |"[,;]|[,;]"|^[^:/]*[,;|]https?://', line):
        yield _bad(line, place, "several columns, but no header row that names a url column")
    elif not _names_url_column(line):
        yield listed(line, place)


def _shared_separator(lines: list[str]) -> str | None:
    """URLs may hold commas, but one in every line is more likely a table that lacks its header."""
    singles = [line.strip(_PADDING + _SEPARATORS) for line in lines if line.count("://") < 2]
    return next((mark for mark in ",;|" if singles and len(lines) == sum(mark in it for it in singles)), None)


def _is_url(text: str) -> bool:
    return listed(text).problem is None


def _first_url_line(sample: list[tuple[int, str]]) -> int:
    """Rows above it are titles, unless there are many, or no URL follows."""
    for number, line in sample[: _MAX_TITLE_ROWS + 1]:
        if _MEANT_AS_URL.search(line) or any(not each.problem for each in _in_line(line, "")):
            return number
    return 0


def _column_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell[:40]).lower()


def _names_url_column(cell: str) -> bool:
    return len(cell) < 20 and "." not in cell and _column_name(cell) in _URL_COLUMNS


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip(_PADDING) for cell in cells]


@dataclass
class _Header:
    number: int
    separator: str
    names: list[str]
    url_column: int

    def __post_init__(self) -> None:
        self._names_length = len(json.dumps(self.names))

    def rows(self, lines: Iterator[tuple[int, str]]) -> Iterator[Listed]:
        returned: list[tuple[int, str]] = []
        while pair := (returned.pop(0) if returned else next(lines, None)):
            number, line = pair
            if _is_blank(line) and (self.url_column == 0 or "://" not in line):
                continue
            # A quoted cell may hold line ends; a stray quote must not swallow the rows after it.
            if line.count('"') % 2 and re.search(f'(?:^|[{self.separator}]) *"', line):
                returned += islice(lines, _MAX_LINES_IN_ROW - len(returned))
                ends = (count for count, (_, more) in enumerate(returned, 1) if more.count('"') % 2)
                taken = next(ends, 0)
                whole = "\n".join([line, *(more for _, more in returned[:taken])])
                if not taken or not self._is_well_quoted(whole):
                    yield _bad(line, f"line {number}", "a quote is never closed")
                    continue
                line, returned = whole, returned[taken:]
            yield from self._row(line, f"line {number}")

    def _is_well_quoted(self, row: str) -> bool:
        try:
            return bool(next(csv.reader([row], delimiter=self.separator, skipinitialspace=True, strict=True)))
        except csv.Error:
            return False

    def _row(self, line: str, place: str) -> Iterator[Listed]:
        if len(json.dumps(line)) + self._names_length > MAX_LINE_LENGTH:
            yield _bad(line, place, f"the row is longer than {MAX_LINE_LENGTH} bytes")
            return
        cells = _cells(line, self.separator)
        text = cells[self.url_column] if self.url_column < len(cells) else ""
        context = {name: cell for name, cell in zip(self.names, cells, strict=False) if name and cell}
        context.pop(self.names[self.url_column], None)
        if any(cells[len(self.names) :]):
            yield _bad(line, place, f"more cells than the header has: quote any that hold {self.separator!r}")
        elif not text:
            yield _bad(line, place, "the url cell is empty")
        elif "\ufffd" in line:
            yield _bad(text, place, "not UTF-8 text: save the list as UTF-8")
        elif cells != self.names:
            yield listed(text, place, context or None)


def _find_header(sample: list[tuple[int, str]]) -> _Header | None:
    sample = [(number, line) for number, line in sample if len(line) <= MAX_LINE_LENGTH]
    best: tuple[int, _Header] | None = None
    for position, (number, line) in enumerate(sample[: _MAX_TITLE_ROWS + 1]):
        for separator in _SEPARATORS:
            names = _cells(line, separator)
            if len(names) < 2 or any("://" in name or _is_url(name) for name in names):
                continue
            rows = [_cells(row, separator) for _, row in sample[position + 1 :]]
            column, certainty = _url_column(names, rows)
            # Titles stand above the header, so of two equal claims the later wins.
            if certainty and (best is None or certainty >= best[0]):
                best = certainty, _Header(number, separator, names, column)
        if best and best[0] == 2:
            break
    if best:
        named = [name for name in best[1].names if name]
        if repeated := next((name for name in named if named.count(name) > 1), None):
            raise UsageError(f'line {best[1].number} names two columns "{repeated}"')
    return best[1] if best else None


def _url_column(names: list[str], rows: list[list[str]]) -> tuple[int, int]:
    """Its position, and 2 if the header names it, 1 if only its cells tell, 0 if there is none."""
    full = [row for row in rows if len(row) == len(names)]
    holds_urls = [
        column for column in range(len(names)) if 2 * sum(_is_url(row[column]) for row in full) > len(rows)
    ]
    for wanted in _URL_COLUMNS:
        for column, name in enumerate(names):
            if _column_name(name) == wanted and (wanted == "url" or column in holds_urls):
                return column, 2
    if len(holds_urls) > 1 and all(names):
        choices = " and ".join(f'"{names[column]}"' for column in holds_urls)
        raise UsageError(f"the columns {choices} all hold URLs: name the one to fetch url")
    is_header = holds_urls and names[holds_urls[0]] and sum(map(bool, names)) > 1
    return (holds_urls[0], 1) if is_header else (0, 0)
