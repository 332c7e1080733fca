"""Where the package's own data and the user's cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent
# A wheel carries the data inside the package; a checkout has it at the top.
_DATA = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

ASSETS = _DATA / "assets"
CONFIGS = _DATA / "configs"
ROBOTS = CONFIGS / "robots"
LAUNCH = _DATA / "launch"


def cache_folder() -> Path:
    """The folder for things that can be computed again; `ROBOMEM_CACHE` moves it."""
    return Path(os.environ.get("ROBOMEM_CACHE") or user_cache_path("robomem"))
