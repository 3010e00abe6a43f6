"""Results on standard output: for people, or as JSON for programs."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

import orjson

from pagelake.cli.progress import printable


def add_format_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=["text", "jsonl"], default="text", help="jsonl is one JSON object"
    )
    parser.add_argument("--json", dest="format", action="store_const", const="jsonl", help="--format jsonl")


def as_json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z).decode()


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def columns(header: Sequence[str], rows: Sequence[Sequence[str]], numbers: int = 0) -> Iterator[str]:
    """The last `numbers` columns are set to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    sides = "<" * (len(header) - numbers) + ">" * numbers
    for row in (header, *rows):
        yield "  ".join(f"{cell:{s}{w}}" for cell, s, w in zip(row, sides, widths, strict=True)).rstrip()


def clock(moment: float | datetime) -> str:
    when = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    return f"{when:%Y-%m-%d %H:%M:%S} UTC"
