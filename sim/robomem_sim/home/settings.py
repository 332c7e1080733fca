"""The options of the built-in home."""

from pydantic import Field

from robomem.settings import Settings

DEFAULT_START_S = 1_772_442_000.0  # 2026-03-02 09:00 UTC


class HomeSettings(Settings):
    """What `connect` takes."""

    seed: int = Field(default=0, ge=0)
    """Decides the room, what the resident does and the sensor noise."""
    start: float | None = Field(default=None, ge=0, lt=1e10)
    """The clock's first reading, in seconds since 1970. None is a fixed morning."""
    width: int = Field(default=640, ge=16, le=4096)
    """Pixels."""
    height: int = Field(default=480, ge=16, le=4096)
    """Pixels."""
    depth_noise: float = Field(default=1.0, ge=0, le=10)
    """A multiple of a consumer depth camera's noise. 0 gives exact depth with no dropouts."""
