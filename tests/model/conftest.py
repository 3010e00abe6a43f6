from types import SimpleNamespace

import pytest

from pagelake.extract.stage import ExtractStage
from pagelake.local.laptop import Laptop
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


@pytest.fixture(autouse=True)
def extraction_in_this_process(request, monkeypatch):
    """Spares each run a second of start-up, unless the test asks for `real_workers`."""

    def new_extractor(laptop):
        return SimpleNamespace(handle=ExtractStage(laptop.ports).handle, close=lambda: None)

    if "real_workers" not in request.fixturenames:
        monkeypatch.setattr(Laptop, "_new_extractor", new_extractor)


@pytest.fixture
def real_workers():
    pass


@pytest.fixture
def site():
    with Site() as site:
        yield site
