"""The options of `robomem sim-robot`."""

import math
import time

from pydantic import Field

from robomem.settings import Settings
from robomem_sim.home.settings import HomeSettings

LONGEST_STEP_S = 0.05
LATEST_STAMP_S = 2**31 - 10**7  # a stamp's seconds are an int32, and the clock needs room to run


class SimRobotSettings(Settings):
    """What `--set` takes."""

    seed: int = Field(default=0, ge=0)
    """Decides the home and the sensors' noise."""
    rooms: int | None = Field(default=None, ge=1, le=6)
    """1 is a studio. None is 3 to 6, by the seed."""
    start: float | None = Field(default=None, ge=0, lt=LATEST_STAMP_S)
    """The clock's first reading, in seconds since 1970. None is the wall clock's present."""
    speed: float = Field(default=1.0, gt=0)
    """Simulated seconds to a second of wall time, as far as the machine keeps up."""
    width: int = Field(default=640, ge=16, le=4096)
    """Pixels, for both cameras."""
    height: int = Field(default=480, ge=16, le=4096)
    """Pixels, for both cameras."""
    rate: float = Field(default=10.0, ge=0.1, le=60)
    """Pictures to a simulated second."""
    jpeg_quality: int = Field(default=90, ge=1, le=100)
    pack_depth: bool = True
    """Whether compressedDepth's PNG is compressed. If not, it has twice the bytes, made faster."""
    depth_noise: float = Field(default=1.0, ge=0, le=10)
    """A multiple of a consumer depth camera's noise. 0 gives exact depth with no dropouts."""
    pose_noise: float = Field(default=1.0, ge=0, le=10)
    """A multiple of the localisation's error and the odometry's drift. 0 gives exact poses."""
    stamped_twist: bool = True
    """Whether /cmd_vel is a TwistStamped, as in Jazzy, or a Twist, as in Humble."""
    command_timeout: float = Field(default=0.5, gt=0)
    """Seconds after the last velocity command at which the base brakes."""
    acceleration: float = Field(default=0.5, gt=0)
    """m/s², gentle enough for a held thing. A command of zero brakes at once."""
    turn_acceleration: float = Field(default=1.0, gt=0)
    """rad/s²."""

    @property
    def steps_per_picture(self) -> int:
        return math.ceil(1 / (self.rate * LONGEST_STEP_S) - 1e-9)

    @property
    def step(self) -> float:
        """The clock's step in seconds. A whole number of them lies between two pictures."""
        return 1 / (self.rate * self.steps_per_picture)

    def home(self) -> HomeSettings:
        shared = {"seed", "rooms", "width", "height", "depth_noise", "pose_noise"}
        start = math.floor(time.time()) if self.start is None else self.start
        return HomeSettings(**self.model_dump(include=shared), start=start)
