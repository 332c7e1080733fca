import os
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared" / "data"


def unavailable(reason):
    """Skip for users; fail in CI, where everything a test needs must be there."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED.is_dir():
        unavailable("needs the public recordings in ../shared/data")
    return SHARED
