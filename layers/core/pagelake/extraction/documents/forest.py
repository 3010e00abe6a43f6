"""Runs boosted decision trees over all of a page's units at once, with Python's integers as vectors.

A column is one long integer with a byte for each unit, and so is a set of units, by each top bit. A test is
an addition or a shift, and a step down a tree is one `&`: so the interpreter's work goes by the size of the
model, not of the page.
"""

import struct
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from math import exp
from operator import mul
from typing import Any

FORMAT_VERSION = 1

Node = list[Any]
"""[test, gain, yes, no]: units that pass the test gain that many points, and go on to `yes`; 0 is a leaf."""


class Forest:
    def __init__(self, model: dict[str, Any], columns: Sequence[str]) -> None:
        """A test is [column, threshold], or [column, mask] where the column holds bits."""
        if model["version"] != FORMAT_VERSION or model["columns"] != list(columns):
            raise ValueError("the content model was trained on other features; train it again")
        # Adding takes an amount past the threshold into its top bit, and shifting brings a flag there.
        self._tests = [
            (column, 0, 8 - value.bit_length())
            if columns[column].endswith("bits")
            else (column, 127 - value, 0)
            for column, value in model["tests"]
        ]
        self._additions = {addition for _, addition, _ in self._tests}
        self._trees: list[Node] = model["trees"]
        bias, scale = model["bias"], model["points per logit"]
        self._chance = cache(lambda points: 1 / (1 + exp((-points - bias) / scale)))

    def chances(self, columns: Sequence[bytes]) -> list[float]:
        """An amount must be under 128."""
        count = len(columns[0])
        ones = int.from_bytes(b"\1" * count)
        everyone = ones << 7
        numbers = list(map(int.from_bytes, columns))
        added = {addition: addition * ones for addition in self._additions}
        passing = [
            numbers[column] + added[addition] if addition else numbers[column] << shift
            for column, addition, shift in self._tests
        ]
        # How often each unit made each gain. Training sees to it that a byte is enough.
        gains: dict[int, int] = defaultdict(int)
        waiting = [(tree, everyone) for tree in self._trees]
        for node, units in waiting:
            while node:
                test, gain, yes, node = node
                if passed := units & passing[test]:
                    gains[gain] += passed
                    if yes:
                        waiting.append((yes, passed))
                    if not node or not (units := units ^ passed):
                        break
        return list(map(self._chance, _totals(gains, count)))


def _totals(gains: dict[int, int], count: int) -> Sequence[int]:
    """Each unit's points. A sum needs two bytes, so every second unit is summed apart from the rest."""
    pairs = (count + 1) // 2
    low_bytes, middles = int.from_bytes(b"\0\xff" * pairs) << 7, int.from_bytes(b"\x80\0" * pairs)
    both = sum(map(mul, gains, gains.values(), strict=True)) >> 7
    low = sum(map(mul, gains, map(low_bytes.__and__, gains.values()), strict=True)) >> 7
    totals = [0] * (2 * pairs)
    for first, sums in enumerate((both - low >> 8, low)):
        totals[first::2] = struct.unpack(f">{pairs}h", (sums + middles ^ middles).to_bytes(2 * pairs))
    return totals[-count:]
