"""The options of the built-in home."""

from typing import Literal, TypeAlias

from pydantic import Field

from robomem.settings import Settings
from robomem_sim.clock import LATEST_S

Camera: TypeAlias = Literal["head", "wrist"]


class HomeSettings(Settings):
    """What `connect` takes."""

    seed: int = Field(default=0, ge=0)
    """Decides the home, what its residents do and the sensors' noise."""
    rooms: int | None = Field(default=None, ge=1, le=6)
    """1 is a studio. None is 3 to 6, by the seed."""
    start: float | None = Field(default=None, ge=0, lt=LATEST_S)
    """The clock's first reading, in seconds since 1970. None is a fixed morning."""
    step: float = Field(default=0.5, ge=0.001, le=10)
    """Seconds that each observation advances the clock by."""
    cameras: tuple[Camera, ...] = Field(default=("head",), min_length=1)
    """Those that take a picture at each step, the main one first."""
    width: int = Field(default=640, ge=16, le=4096)
    """Pixels."""
    height: int = Field(default=480, ge=16, le=4096)
    """Pixels."""
    picture_every: int = Field(default=1, ge=1)
    """Steps between pictures. The observations between repeat the last ones, with their stamps."""
    depth_noise: float = Field(default=1.0, ge=0, le=10)
    """A multiple of a consumer depth camera's noise. 0 gives exact depth with no dropouts."""
    pose_noise: float = Field(default=1.0, ge=0, le=10)
    """A multiple of a localised robot's error, of 1 cm and 0.3 degrees. 0 gives exact poses."""
    scramble_names: bool = False
    """Whether ids, labels and room names are nonsense. Nothing that the robot senses changes."""
