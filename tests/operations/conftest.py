import pytest

from tests.support.site import Site


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def shop(lake):
    """Every h1 is a row of `item`, and a failure is final at once."""
    return lake.map_titles(extra="fetch: {retries: 0, render: never}\n")
