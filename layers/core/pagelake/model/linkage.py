"""Agglomerative clustering. scipy is too large for Lambda, and fastcluster has no wheels for our Python."""

import numpy as np
import numpy.typing as npt

type Distances = npt.NDArray[np.float64]

_ON_SQUARES = ("ward", "centroid", "median")


def groups_within(distances: Distances, method: str, limit: float) -> list[list[int]]:
    """Joins the two nearest groups until none are within `limit`. Gives each group's row numbers."""
    power = 2 if method in _ON_SQUARES else 1
    apart, limit = distances**power, limit**power
    np.fill_diagonal(apart, np.inf)
    groups = {number: [number] for number in range(len(apart))}
    sizes = np.ones(len(apart))
    # A lower bound for each row, made exact only when that row comes first.
    least = apart.min(axis=1, initial=np.inf)
    while len(groups) > 1 and least[kept := int(least.argmin())] <= limit:
        joined = int(apart[kept].argmin())
        if apart[kept, joined] > least[kept]:
            least[kept] = apart[kept, joined]
            continue
        row = _to_union(apart, sizes, kept, joined, method)
        row[[kept, joined]] = np.inf
        apart[kept] = apart[:, kept] = row
        apart[:, joined] = np.inf
        least = np.minimum(least, row)
        least[kept], least[joined] = row.min(), np.inf
        sizes[kept] += sizes[joined]
        groups[kept] += groups.pop(joined)
    return [sorted(group) for group in groups.values()]


def _to_union(apart: Distances, sizes: Distances, first: int, second: int, method: str) -> Distances:
    """Every group's distance to the union of two, by the formulas of Lance and Williams."""
    left: Distances = apart[first]
    right: Distances = apart[second]
    between, m, n = float(left[second]), float(sizes[first]), float(sizes[second])
    match method:
        case "single":
            return np.minimum(left, right)
        case "complete":
            return np.maximum(left, right)
        case "weighted":
            return (left + right) / 2
        case "median":
            return (left + right) / 2 - between / 4
        case "average":
            return (m * left + n * right) / (m + n)
        case "centroid":
            return (m * left + n * right) / (m + n) - m * n * between / (m + n) ** 2
    return ((m + sizes) * left + (n + sizes) * right - sizes * between) / (m + n + sizes)
