"""Fits boosted trees. It runs in an environment of its own, with LightGBM, and imports nothing of ours.

Reads a pickle of {bits, pages, splits} from standard input, and writes one model for each split as JSON.
"""

import json
import pickle
import sys
from collections import Counter
from functools import partial
from typing import Any

import lightgbm
import numpy as np

LABEL_TREES, F1_TREES = 160, 70
"""The first learn each unit's label. The last climb each page's F1, and so give up on odd labels."""
SHIPPED_TREES = 24
"""These learn what the others predict, which is much less noisy than the labels, so a few do as well."""
F1_STEP = 12
SETTINGS = {
    "objective": "none",
    "learning_rate": 0.07,
    "num_leaves": 16,
    "min_data_in_leaf": 20,
    "min_sum_hessian_in_leaf": 5,
    "feature_fraction": 0.4,
    "extra_trees": True,
    "lambda_l2": 20,
    "max_bin": 16,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
SHIPPED_SETTINGS = {**SETTINGS, "learning_rate": 0.6, "feature_fraction": 1, "lambda_l2": 5}
POINTS_PER_LOGIT = 16


class Examples:
    """Two objectives, each of which gives a gradient and a curvature for every unit's logit."""

    def __init__(self, pages: list[dict[str, Any]]) -> None:
        self.labels, self.weights, self.words = (
            np.concatenate([page[name] for page in pages]) for name in ("labels", "weights", "words")
        )
        self.page = np.repeat(np.arange(len(pages)), [len(page["labels"]) for page in pages])
        # Twenty more words keep a page with next to no content from outweighing the rest.
        self.wanted = np.array([page["wanted"] + 20 for page in pages])

    def cross_entropy(self, labels: Any, logits: Any, _: Any) -> tuple[Any, Any]:
        chances = _chances(logits)
        return self.weights * (chances - labels), self.weights * chances * (1 - chances)

    def expected_f1(self, logits: Any, _: Any) -> tuple[Any, Any]:
        chances = _chances(logits)
        both = (np.bincount(self.page, chances * self.words) + self.wanted)[self.page]
        half_f1 = np.bincount(self.page, chances * self.words * self.labels)[self.page] / both
        curvature = 100 * np.minimum(2 * self.words / both, 0.25) * chances * (1 - chances)
        return F1_STEP * curvature * (half_f1 - self.labels), curvature


def fit(bits: list[bool], pages: list[dict[str, Any]]) -> dict[str, Any]:
    # A column of bits becomes eight features; each feature is (column, mask), with 0 for an amount.
    features = [(at, mask) for at, flags in enumerate(bits) for mask in (2 ** np.arange(8) if flags else [0])]
    columns = [
        np.frombuffer(b"".join(page["columns"][at] for page in pages), np.uint8) for at in range(len(bits))
    ]
    table = np.array([columns[at] & mask if mask else columns[at] for at, mask in features], np.float32).T
    examples = Examples(pages)
    of_labels = partial(examples.cross_entropy, examples.labels)
    teacher = _boosted(table, SETTINGS, [of_labels] * LABEL_TREES + [examples.expected_f1] * F1_TREES)
    of_teacher = partial(examples.cross_entropy, _chances(teacher.predict(table, num_threads=1)))
    booster = _boosted(table, SHIPPED_SETTINGS, [of_teacher] * SHIPPED_TREES)
    tests: dict[tuple[int, int], int] = {}

    def convert(node: dict[str, Any]) -> tuple[int, Any]:
        """The points of a unit that passes no test from here on, and the node in the forest's form."""
        if "leaf_value" in node:
            return round(node["leaf_value"] * POINTS_PER_LOGIT), 0
        column, mask = features[node["split_feature"]]
        test = tests.setdefault((column, int(mask or node["threshold"])), len(tests))
        (low, no), (high, yes) = convert(node["left_child"]), convert(node["right_child"])
        return low, [test, high - low, yes, no] if high != low or yes or no else 0

    converted = [convert(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    gains = Counter(gain for _, tree in converted for gain in _gains(tree))
    if max(gains.values()) > 255:
        raise SystemExit("a gain occurs more often than the forest's byte can count; raise POINTS_PER_LOGIT")
    return {
        "points per logit": POINTS_PER_LOGIT,
        "bias": sum(points for points, _ in converted),
        "tests": list(tests),
        "trees": [tree for _, tree in converted if tree],
    }


def _boosted(table: Any, settings: dict[str, Any], objectives: list[Any]) -> Any:
    """A tree for each objective."""
    booster = lightgbm.Booster(settings, lightgbm.Dataset(table, params=settings))
    for objective in objectives:
        booster.update(fobj=objective)
    return booster


def _chances(logits: Any) -> Any:
    return 1 / (1 + np.exp(-logits))


def _gains(node: Any) -> list[int]:
    return [node[1], *_gains(node[2]), *_gains(node[3])] if node else []


if __name__ == "__main__":
    task = pickle.load(sys.stdin.buffer)
    json.dump(
        [fit(task["bits"], [task["pages"][at] for at in split]) for split in task["splits"]], sys.stdout
    )
