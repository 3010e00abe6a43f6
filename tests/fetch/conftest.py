import pytest

from tests.support.fetching import Fetching


@pytest.fixture
def fetching(tmp_path):
    return Fetching(tmp_path)
