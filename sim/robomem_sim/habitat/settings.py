"""The options of `--robot habitat`."""

from pathlib import Path

from pydantic import Field

from robomem.geometry import Vector
from robomem.settings import Settings
from robomem_sim.engines.settings import EngineSettings


class AddedObject(Settings):
    config: Path
    """A file that ends in `.object_config.json`."""
    label: str | None = Field(default=None, min_length=1)
    """By default, the words in the file's name."""
    at: Vector | None = None
    """The point that it stands on, in our frame. By default the seed chooses one."""


class HabitatSettings(EngineSettings):
    python: str | None = Field(default=None, min_length=1)
    """The interpreter that has habitat-sim. By default, the one that runs robomem."""
    python_path: tuple[Path, ...] = ()
    """Folders that it imports from first, as for a build from source. It ignores PYTHONPATH."""
    scene: str | None = Field(default=None, min_length=1, coerce_numbers_to_str=True)
    """A scene file, or the name of a scene in `dataset`."""
    dataset: Path | None = None
    """A file that ends in `.scene_dataset_config.json`."""
    navmesh: Path | None = None
    """By default one is computed for `radius`, round the furniture."""
    objects: tuple[AddedObject, ...] = ()
    labels: dict[str, str] = Field(default_factory=dict)
    """For the scene's own objects, by the name of their template."""
    position: Vector | None = None
    """Where the robot starts, in our frame. By default the seed chooses open floor."""
    yaw: float | None = None
    """Degrees to the left of x, at the start. By default the seed chooses."""
    camera_height: float = Field(default=1.25, ge=0.2, le=3)
    """Metres above the floor."""
    hfov: float = Field(default=90.0, ge=20, le=150)
    """Degrees across the picture."""
    radius: float = Field(default=0.2, ge=0.05, le=1)
    """Metres."""
    max_climb: float = Field(default=0.15, ge=0.05, le=0.5)
    """Metres of a step that the base gets over."""
    portable_size: float = Field(default=0.5, gt=0)
    """Metres. An object of the scene with a longer side is furniture, and stays where it is."""
    gpu: int = Field(default=0, ge=-1)
    """The CUDA device that renders. With -1, a headless build leaves the choice to EGL."""
    load_timeout: float = Field(default=300.0, gt=0, le=86400)
    """Seconds of wall time for importing habitat-sim, and again for loading the scene."""
    timeout: float = Field(default=30.0, gt=0, le=86400)
    """Seconds of wall time for any other answer."""
