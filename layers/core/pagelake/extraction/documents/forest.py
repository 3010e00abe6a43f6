"""Runs boosted decision trees over all of a page's units at once, with Python's integers as vectors.

A set of units is one long integer with a byte for each, 1 or 0. A test on a column is `bytes.translate`,
and a step down a tree is one `&`: so the interpreter's work goes by the size of the model, not of the page.
"""

import struct
from collections import defaultdict
from collections.abc import Sequence
from math import exp
from typing import Any

FORMAT_VERSION = 1

Node = list[Any]
"""[test, gain, yes, no]: units that pass the test gain that many points, and go on to `yes`; 0 is a leaf."""


class Forest:
    def __init__(self, model: dict[str, Any], columns: Sequence[str]) -> None:
        """A test is [column, threshold], or [column, mask] where the column holds bits."""
        if model["version"] != FORMAT_VERSION or model["columns"] != list(columns):
            raise ValueError("the content model was trained on other features; train it again")
        self._tests = [(column, _table(columns[column], value)) for column, value in model["tests"]]
        self._trees: list[Node] = model["trees"]
        self._bias: int = model["bias"]
        self._scale: int = model["points per logit"]

    def chances(self, columns: Sequence[bytes]) -> list[float]:
        count = len(columns[0])
        passing = [
            int.from_bytes(columns[column].translate(table), "little") for column, table in self._tests
        ]
        # How often each unit made each gain. Training sees to it that a byte is enough.
        gains: dict[int, int] = defaultdict(int)
        everyone = int.from_bytes(b"\1" * count, "little")
        nodes, reaching = self._trees.copy(), [everyone] * len(self._trees)
        for (test, gain, yes, no), units in zip(nodes, reaching, strict=True):
            if passed := units & passing[test]:
                gains[gain] += passed
                if yes:
                    nodes.append(yes)
                    reaching.append(passed)
            if no and (failed := units ^ passed):
                nodes.append(no)
                reaching.append(failed)
        bias, scale = self._bias, self._scale
        return [1 / (1 + exp((-points - bias) / scale)) for points in _totals(gains, count)]


def _table(column: str, value: int) -> bytes:
    if column.endswith("bits"):
        return (bytes(value) + b"\1" * value) * (128 // value)
    return bytes(value + 1) + b"\1" * (255 - value)


def _totals(gains: dict[int, int], count: int) -> Sequence[int]:
    """Each unit's points, summed in lanes of two bytes around the middle of their range."""
    lanes = bytearray(b"\0\x80" * count)
    total = int.from_bytes(lanes, "little")
    lanes[1::2] = bytes(count)
    for gain, times in gains.items():
        lanes[::2] = times.to_bytes(count, "little")
        total += gain * int.from_bytes(lanes, "little")
    return [points - 0x8000 for points in struct.unpack(f"<{count}H", total.to_bytes(2 * count, "little"))]
