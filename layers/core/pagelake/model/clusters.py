"""Answers `cosine`: filters passages by a topic, clusters them, and ranks the clusters."""

from collections.abc import Mapping, Sequence
from typing import Any

import fastcluster
import numpy as np

from pagelake.model.embeddings import Embedder, Vectors, load_embedder

_HEADING_WEIGHT = 0.5


def ranked_clusters(question: Mapping[str, Any]) -> list[dict[str, Any]]:
    embedder, passages = load_embedder(question["model_name"]), question["passages"]
    vectors = embedder.embed([each["text"] for each in passages])
    kept = np.arange(len(passages))
    if topic := question["semantic_filter"]:
        aim = embedder.embed([topic])[0]
        scores = np.maximum(vectors @ aim, _under_headings(vectors, passages, embedder) @ aim)
        kept = kept[scores >= question["sim_threshold"]]
    else:
        centre = np.average(vectors, axis=0, weights=[1 + each["words"] for each in passages])
        scores = vectors @ (centre / np.linalg.norm(centre))
    groups = [
        kept[group] for group in _groups(vectors[kept], question["linkage_method"], question["max_dist"])
    ]
    clusters = [
        {"members": members.tolist(), "score": round(float(scores[members].mean()), 4)}
        for members in groups
        if sum(passages[number]["words"] for number in members) >= question["word_count_threshold"]
    ]
    return sorted(clusters, key=lambda each: (-each["score"], each["members"]))[: question["top_k"]]


def _under_headings(vectors: Vectors, passages: Sequence[Mapping[str, Any]], embedder: Embedder) -> Vectors:
    """A review seldom says that it is one, but its heading does."""
    headings = {each["heading"] for each in passages} - {""}
    meanings = {heading: embedder.embed([heading])[0] for heading in headings} | {
        "": np.zeros_like(vectors[0])
    }
    mixed = vectors + _HEADING_WEIGHT * np.stack([meanings[each["heading"]] for each in passages])
    return np.asarray(mixed / np.linalg.norm(mixed, axis=1, keepdims=True))


def _groups(vectors: Vectors, method: str, max_dist: float) -> list[list[int]]:
    """Agglomerative clustering on cosine distance, cut at `max_dist`."""
    count = len(vectors)
    groups = {number: [number] for number in range(count)}
    if count > 1:
        distances = np.maximum(1 - vectors @ vectors.T, 0)[np.triu_indices(count, 1)]
        for step, (left, right, distance, _) in enumerate(fastcluster.linkage(distances, method)):
            if distance <= max_dist and int(left) in groups and int(right) in groups:
                groups[count + step] = groups.pop(int(left)) + groups.pop(int(right))
    return [sorted(group) for group in groups.values()]
