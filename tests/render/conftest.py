import pytest

from tests.support.browser import Renderer
from tests.support.site import Site


@pytest.fixture(scope="module")
def renderer():
    with Renderer() as renderer:
        yield renderer


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def other():
    with Site(host="127.0.0.2") as other:
        yield other
