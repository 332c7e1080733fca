"""A simulator's truth. Only evaluation reads it; the agent never does."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from robomem.geometry import Vector
from robomem.robot import Robot


@dataclass(frozen=True)
class TrueObject:
    """An object as it really is. `position` and `size` are those of its bounding box."""

    id: str
    label: str
    position: Vector
    size: Vector
    on: str | None
    """The id of what it stands on; None for the floor or a wall."""


class World(Protocol):
    """The place that a simulated robot lives in."""

    def reset(self, seed: int) -> None:
        """Build the place anew, with the robot at its start."""

    def pass_time(self, seconds: float) -> None:
        """Let the clock run while the robot senses nothing. Residents may move things."""

    def truth(self) -> list[TrueObject]:
        """Every object as it is now."""


@runtime_checkable
class SimulatedRobot(Robot, Protocol):
    """A robot whose world can be asked for the truth."""

    @property
    def world(self) -> World: ...
