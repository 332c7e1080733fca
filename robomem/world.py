"""A simulator's truth. Only evaluation reads it; the agent never does."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable

from robomem.geometry import Array, Vector
from robomem.robot import Robot


@dataclass(frozen=True)
class TrueObject:
    """An object as it really is. `position` and `size` are those of its box, with doors shut."""

    id: str
    label: str
    position: Vector
    size: Vector
    on: str | None
    """The id of what it stands on; None for the floor, a wall or the inside of a container."""
    room: str | None = None
    """The name of its room."""
    inside: str | None = None
    """The id of the container that it is in, whether that is open or shut."""
    state: Mapping[str, bool] = field(default_factory=dict, hash=False)
    """`open` if it has a door or a drawer, and `on` if it has a switch."""
    small: bool = False
    """False for furniture and for what is fixed to the building."""


@dataclass(frozen=True)
class TrueRoom:
    """A room, with the corners (x, y) of its floor in anticlockwise order."""

    id: str
    name: str
    outline: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class TrueEvent:
    """A change to the object `id`, from `old` to `new`. None stands for its being away."""

    time: float
    kind: Literal["appeared", "moved", "disappeared", "state"]
    id: str
    old: TrueObject | None
    new: TrueObject | None


class World(Protocol):
    """The place that a simulated robot lives in."""

    @property
    def collisions(self) -> int:
        """How often the robot's base has run into something since the last reset."""

    def reset(self, seed: int) -> None:
        """Build the place anew, with the robot at its start."""

    def pass_time(self, seconds: float) -> None:
        """Let the clock run while the robot senses nothing. Residents may change things."""

    def truth(self) -> list[TrueObject]:
        """Every object as it is now."""

    def rooms(self) -> list[TrueRoom]:
        """Every room."""

    def reachable_floor(self) -> Array:
        """The centres (N, 2) of the 0.1 m cells that the base's centre can get to now."""

    def events(self, since: float, until: float) -> list[TrueEvent]:
        """The changes so far with `since < time <= until`, in order."""


@runtime_checkable
class SimulatedRobot(Robot, Protocol):
    """A robot whose world can be asked for the truth."""

    @property
    def world(self) -> World: ...


@runtime_checkable
class Masking(Protocol):
    """A simulated robot that can serve oracle perception."""

    def true_masks(self) -> dict[str, Array]:
        """The pixels (H, W) of each object that the main camera sees now, by the object's id."""
