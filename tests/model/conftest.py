import pytest

from pagelake.model import backoff
from tests.support.claude import KEY, Claude
from tests.support.site import Site


@pytest.fixture
def claude(lake, monkeypatch):
    monkeypatch.setenv("TEST_MODEL_KEY", KEY)
    monkeypatch.setattr(backoff, "FIRST_PAUSE_SECONDS", 0.001)
    with Claude({"records": []}) as server:
        lake.write("pagelake.yaml", server.settings())
        yield server


@pytest.fixture
def site():
    with Site() as site:
        yield site
