import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from pagelake.model.linkage import groups_within

METHODS = ["ward", "single", "complete", "average", "weighted", "centroid", "median"]


@pytest.mark.parametrize("method", METHODS)
def test_groups_are_those_of_scipy(method):
    random, counts = np.random.default_rng(5), set()
    for _ in range(60):
        distances = pdist(random.normal(size=(random.integers(2, 50), 4)), "cosine")
        limit = random.uniform(0, 1)
        labels = fcluster(linkage(distances, method), limit, "distance")
        expected = sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))
        assert sorted(groups_within(squareform(distances), method, limit)) == expected
        counts.add(len(expected))
    assert len(counts) > 5


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [0, 1, 300])
def test_equal_passages_make_one_group(method, count):
    assert groups_within(np.zeros((count, count)), method, 0) == [list(range(count))] * bool(count)
