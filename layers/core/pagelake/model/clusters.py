"""Answers `cosine`: filters passages by a topic, clusters them, and ranks the clusters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pagelake.model.embeddings import Embedder, Vectors, load_embedder
from pagelake.model.linkage import groups_within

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
    distances = np.maximum(1 - vectors[kept] @ vectors[kept].T, 0).astype(np.float64)
    groups = [
        kept[group] for group in groups_within(distances, question["linkage_method"], question["max_dist"])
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
