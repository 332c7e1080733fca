"""The files that demonstrations come in. The format is told from the path."""

import os
from pathlib import Path

from robomem.errors import InputError
from robomem.policy.demonstrations import Demonstrations
from robomem.policy.recipe import DataConfig


def open_demonstrations(source: str | os.PathLike[str], config: DataConfig) -> Demonstrations:
    """A folder from `robomem collect`, a LeRobot data set, a Zarr store, or bags."""
    from robomem.policy.formats import bags, collected, zarr_store

    path = Path(source).expanduser()
    found: Demonstrations
    if not path.exists():
        raise InputError(f"{path} does not exist.", "Give the folder of the demonstrations.")
    if (path / collected.INDEX).is_file():
        found = collected.Collected(path)
    elif (path / "meta" / "info.json").is_file():
        from robomem.policy.formats.lerobot import LeRobotSet

        found = LeRobotSet(path, config)
    elif store := zarr_store.locate(path):
        found = zarr_store.ZarrStore(store, config)
    elif paths := bags.locate(path):
        found = bags.open_bags(paths, config)
    else:
        raise InputError(
            f"{path} holds no demonstrations in a known format.",
            f"Give a folder from `robomem collect` (it has {collected.INDEX}), a LeRobot data set "
            "(meta/info.json), a Zarr store (data/action and meta/episode_ends), a bag, or a "
            "folder of bags.",
        )
    if not len(found):
        raise InputError(f"{path} has no episodes.", "Record at least one demonstration.")
    return found
