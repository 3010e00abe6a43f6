import os

import pytest
from hypothesis import settings

from tests.support.lake import Lake

# Nothing here may reach real AWS or Claude, or report home.
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    SAM_CLI_TELEMETRY="0",
    HF_HUB_DISABLE_TELEMETRY="1",
)
# Tests start many processes, and each would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "AWS_PROFILE", "AWS_SESSION"))]:
    del os.environ[name]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture
def lake(tmp_path):
    return Lake(tmp_path)


def pytest_make_parametrize_id(val, argname):
    # gzip data holds the time, and parallel workers must agree on each test's name.
    return argname if isinstance(val, bytes) else None
