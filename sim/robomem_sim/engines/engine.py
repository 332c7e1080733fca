"""What a back end must supply. All is in our frames: metres, z up, and optical camera axes."""

from dataclasses import dataclass
from typing import Protocol

from robomem.frame import Intrinsics
from robomem.geometry import Array
from robomem.robot import Outcome
from robomem.world import TrueObject, TrueRoom
from robomem_sim.strokes import Stance

FLOOR_CELL_M = 0.1


@dataclass(frozen=True, eq=False)
class Sight:
    """What the robot senses.

    Attributes:
        depth: Planar, with 0 for no reading.
        hand: The point in the world at which a thing is carried, or would be.
    """

    color: Array
    depth: Array
    intrinsics: Intrinsics
    world_from_camera: Array
    hand: Array
    holding: bool


class Refusal(Exception):
    """A verb has failed. The reason goes to the agent, so it must not name or place an object."""

    def __init__(self, reason: str, outcome: Outcome = Outcome.UNREACHABLE) -> None:
        super().__init__(reason)
        self.reason, self.outcome = reason, outcome


class Engine(Protocol):
    """A simulator in which nothing happens between calls. Its camera tilts, and does not pan.

    Any call raises `RobotError` within seconds once the simulator has died.
    """

    name: str
    radius: float
    verbs: frozenset[str]
    tilts: tuple[float, float]
    """The lowest and the highest, in radians upwards."""

    def load(self, seed: int) -> None:
        """Build the scene anew, with the robot at its start and its hand empty."""

    def stance(self) -> Stance: ...

    def floor_height(self) -> float:
        """Under the base."""

    def aim(self, yaw: float, tilt: float) -> None:
        """Turn on the spot, which is never blocked."""

    def advance(self, metres: float) -> bool:
        """Straight ahead, or back if negative. False if it was stopped short."""

    def sense(self) -> Sight: ...

    def act(self, verb: str, point: Array) -> None:
        """Apply a verb at the pixel that shows a point, or raise `Refusal`."""

    def close(self) -> None:
        """May be called again."""

    # The truth, and the residents' hands. None of what follows serves the agent.

    def things(self) -> list[TrueObject]: ...

    def masks(self) -> dict[str, Array]:
        """The pixels of each of the things that is in sight."""

    def rooms(self) -> list[TrueRoom]: ...

    def floor(self) -> Array:
        """The centres (N, 2) of the cells that the base can get to."""

    def held(self) -> str | None: ...

    def portable(self) -> list[str]:
        """The things that can be picked up."""

    def tops(self) -> list[str]:
        """The furniture that things are set down on. A scene that is one mesh has none."""

    def spots(self, thing: str, top: str | None) -> Array:
        """Points (N, 3) on a top, or on any level surface, on which a thing might stand."""

    def put(self, thing: str, spot: Array) -> bool:
        """Stand a thing on a point, out of the hand too. False, and no change, if it won't fit."""

    def set_state(self, thing: str, state: str, value: bool) -> bool:
        """Of those in its `TrueObject.state`. False if the simulator refuses."""

    def teleport(self, stance: Stance) -> None:
        """To where it has stood before."""
