"""The options that every engine has."""

from pydantic import Field

from robomem.settings import Settings
from robomem_sim.clock import DEFAULT_START_S, LATEST_S


class EngineSettings(Settings):
    seed: int = Field(default=0, ge=0)
    """Decides what is moved between visits."""
    start: float = Field(default=DEFAULT_START_S, ge=0, lt=LATEST_S)
    """The clock's first reading, in seconds since 1970."""
    step: float = Field(default=0.5, ge=0.001, le=10)
    """Seconds that each observation advances the clock by."""
    width: int = Field(default=640, ge=16, le=4096)
    """Pixels."""
    height: int = Field(default=480, ge=16, le=4096)
    """Pixels."""
    max_depth: float = Field(default=8.0, gt=0)
    """Metres beyond which there is no reading."""
    reach: float = Field(default=1.5, gt=0)
    """Metres along the floor, from the base's centre, within which a verb works."""
    shuffle_hours: float = Field(default=8.0, ge=0.01)
    """Between two shuffles. They take place only while the robot is away."""
    shuffle_moves: int = Field(default=1, ge=0)
    """Things that a shuffle carries elsewhere."""
    shuffle_states: float = Field(default=0.3, ge=0, le=1)
    """The chance that a shuffle also opens, shuts or switches something."""
