import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from stage import open_memory

SHARED = Path(__file__).parents[2] / "shared" / "data"

# A shell starts a background job with SIGINT ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def unavailable(reason):
    """Skip for users; fail in CI, where everything a test needs must be there."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED.is_dir():
        unavailable("needs the public recordings in ../shared/data")
    return SHARED


@pytest.fixture
def memory(tmp_path):
    """An empty memory that sees through the stage's colour embedder."""
    with open_memory(tmp_path / "home.db") as memory:
        yield memory


@pytest.fixture
def robomem_cli(tmp_path):
    """Runs the installed command in a scratch folder."""

    def run(*arguments, stdin=None, **environment):
        return subprocess.run(
            [Path(sys.executable).with_name("robomem"), *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)} | environment,
            input=stdin,
            capture_output=True,
            text=True,
        )

    return run
