"""What robomem needs from a robot, real or simulated."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from types import TracebackType
from typing import Any, Protocol, TypeAlias, TypeVar, runtime_checkable

import numpy as np

from robomem.errors import InputError, RobotError
from robomem.frame import Frame
from robomem.geometry import Array, Vector


@dataclass(frozen=True, eq=False)
class Observation:
    """Everything the robot senses at one moment.

    The base frame is on the floor under the robot, with x forward and z up. Its pose is None for a
    robot that has no base or does not know where it is. `base_from_gripper` is None without an arm;
    with one, `joints` has `gripper_opening`, in metres.

    Attributes:
        body: (N, 4) spheres that cover what the cameras may see of the robot: centres in the base
            frame, and radii. None if no picture shows it.
        holding: Whether the gripper was told to close and has stopped short. None if unknown.
    """

    time: float
    frames: Mapping[str, Frame]
    joints: Mapping[str, float] = field(default_factory=dict)
    world_from_base: Array | None = None
    base_from_gripper: Array | None = None
    body: Array | None = None
    holding: bool | None = None

    def __post_init__(self) -> None:
        if self.body is not None:
            body = np.array(self.body, dtype=float)
            if body.shape[1:] != (4,) or not np.isfinite(body).all() or (body[:, 3] < 0).any():
                raise InputError(
                    f"An observation's body, of shape {body.shape}, is not a list of spheres.",
                    "Give finite rows of x, y, z and radius, in metres in the base frame.",
                )
            object.__setattr__(self, "body", body)
        if self.holding and self.base_from_gripper is None:
            raise InputError(
                "An observation says that the gripper holds something, but not where it is.",
                "Give base_from_gripper too.",
            )

    @property
    def mappable(self) -> list[Frame]:
        """The frames that have both depth and a pose."""
        return [
            frame
            for frame in self.frames.values()
            if frame.depth is not None and frame.world_from_camera is not None
        ]


@dataclass(frozen=True, eq=False)
class Navigate:
    """Drive the base to a pose."""

    world_from_base: Array


@dataclass(frozen=True)
class Drive:
    """Drive at `forward` m/s, turning left at `turn` rad/s, for `seconds`."""

    forward: float
    turn: float
    seconds: float


@dataclass(frozen=True)
class LookAt:
    """Aim the main camera at a point in the world."""

    point: Vector


@dataclass(frozen=True, eq=False)
class FollowChunk:
    """Move the gripper through poses (N, 4, 4) and openings (N,) in metres, `period` s apart.

    The gripper's frame is midway between its fingertips, with a camera's axes: z points out along
    the fingers, x is the line along which they close, and y points away from the wrist camera.
    The first pose is due one period after the start. An opening narrower than a thing grips it.
    The arm stops before the first pose that is out of its reach, as UNREACHABLE.
    """

    base_from_gripper: Array
    openings: Array
    period: float


@dataclass(frozen=True)
class Interact:
    """Apply a verb, such as "open", at a point in the world."""

    verb: str
    point: Vector


Command: TypeAlias = Navigate | Drive | LookAt | FollowChunk | Interact


class Outcome(str, Enum):
    """How a command ended."""

    DONE = "done"
    BLOCKED = "blocked"
    UNREACHABLE = "unreachable"
    TIMED_OUT = "timed_out"
    CANCELLED = "cancelled"


class Action(Protocol):
    """A command that a robot has taken on."""

    @property
    def outcome(self) -> Outcome | None:
        """None while the command runs."""

    def cancel(self) -> None:
        """Stop moving. Does nothing to a command that has ended."""


@runtime_checkable
class Explaining(Protocol):
    """An action that may say why it failed, in a clause such as "there is no room"."""

    @property
    def reason(self) -> str | None: ...


_Self = TypeVar("_Self", bound="Robot")


class Robot(Protocol):
    """A robot: it owns the clock, senses, and carries out one command at a time."""

    name: str
    up: Vector
    """Which way is up in the robot's world frame."""
    radius: float
    """Metres from the base's centre to its farthest edge."""
    capabilities: frozenset[type[Command]]
    """The kinds of command that `send` takes."""

    def now(self) -> float:
        """The robot's clock, in seconds since 1970."""

    def observe(self) -> Observation:
        """The newest observation. A simulator first advances by one fixed step."""

    def send(self, command: Command, *, timeout: float) -> Action:
        """Start a command, cancelling the one before. It ends within `timeout` robot seconds."""

    def close(self) -> None:
        """Stop moving and let go of the robot."""

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()


@runtime_checkable
class Resumable(Protocol):
    """A simulated robot, whose clock can take up where a memory left off."""

    def resume(self, time: float) -> None:
        """Set the clock forward to `time`, if it is behind."""


@runtime_checkable
class Interacting(Protocol):
    """A robot that takes `Interact`, and says which verbs.

    Instructions use "open", "close", "switch on", "switch off" and "slice" at a thing, and "clean",
    "heat" and "cool" at an appliance, for the thing that is held. With "pick" and "place", it needs
    no action head.
    """

    verbs: frozenset[str]


@dataclass(frozen=True)
class Stream:
    """What a control loop needs: `rate` observations a second, with pictures in every so many."""

    cameras: tuple[str, ...]
    rate: float
    picture_every: int
    width: int
    """The pixels across a picture that are enough."""


@runtime_checkable
class Streaming(Protocol):
    """A robot that senses one way for mapping, and another while a policy moves its arm."""

    def streaming(self, stream: Stream) -> AbstractContextManager[None]:
        """Within it, `observe` gives this stream, starting with pictures."""


@runtime_checkable
class Witness(Protocol):
    """A robot that is being recorded, or that checks an agent against a record."""

    def join(self, memory: object, copy_memory: Callable[[Path], None], **facts: Any) -> int:
        """A new agent has this robot. Gives its number."""

    def note(self, kind: str, **facts: Any) -> None:
        """Something that the agent has been asked, or has decided."""

    def show(self, seen: Observation) -> None:
        """What the agent is given, which need not come from this robot."""

    def consult(self, ask: Callable[[], Any], **question: Any) -> Any:
        """A model's reply, in JSON's types."""


class Wrapped(Robot):
    """Passes everything on to another robot. A subclass adds to that."""

    def __init__(self, robot: Robot) -> None:
        self.robot, self.verbs = robot, verbs_of(robot)
        self.name, self.up, self.radius = robot.name, robot.up, robot.radius
        self.capabilities = robot.capabilities

    def now(self) -> float:
        return self.robot.now()

    def observe(self) -> Observation:
        return self.robot.observe()

    def send(self, command: Command, *, timeout: float) -> Action:
        return self.robot.send(command, timeout=timeout)

    def streaming(self, stream: Stream) -> AbstractContextManager[None]:
        return streaming(self.robot, stream)

    def resume(self, time: float) -> None:
        if isinstance(self.robot, Resumable):
            self.robot.resume(time)

    def close(self) -> None:
        self.robot.close()


def note(robot: Robot | None, kind: str, **facts: Any) -> None:
    """For the record, if one is kept."""
    if isinstance(robot, Witness):
        robot.note(kind, **facts)


def streaming(robot: Robot, stream: Stream) -> AbstractContextManager[None]:
    """A robot that has only one way to sense goes on as it is."""
    return robot.streaming(stream) if isinstance(robot, Streaming) else nullcontext()


def reason_of(action: Action) -> str | None:
    return action.reason if isinstance(action, Explaining) else None


def verbs_of(robot: Robot) -> frozenset[str]:
    takes = Interact in robot.capabilities
    return robot.verbs if takes and isinstance(robot, Interacting) else frozenset()


def require(robot: Robot, *kinds: type[Command]) -> None:
    """Refuse, before anything moves, to use a capability that the robot lacks."""
    lacking = [kind.__name__ for kind in kinds if kind not in robot.capabilities]
    if lacking:
        has = ", ".join(sorted(kind.__name__ for kind in robot.capabilities)) or "none"
        raise RobotError(
            f"The robot '{robot.name}' does not take {' or '.join(lacking)} commands.",
            f"Use a robot that does. This one's capabilities are: {has}.",
        )
