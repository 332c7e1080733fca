"""The messages that the robot takes. Omitted fields have ROS's defaults; numbers must be finite."""

import math
from typing import TypeVar

from pydantic import ConfigDict, Field, ValidationError
from scipy.spatial.transform import Rotation

from robomem.errors import InputError
from robomem.geometry import Array, rigid
from robomem.settings import Settings
from robomem_sim.on_ros.graph import Message

_Kind = TypeVar("_Kind", bound=Settings)


def parse(kind: type[_Kind], message: Message) -> _Kind:
    try:
        return kind.model_validate(message)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "the message"
        raise InputError(
            f"This is no valid {kind.__name__}: {field}: {first['msg']}.",
            "Send that type's fields, with finite numbers.",
        ) from error


class Time(Settings):
    sec: int = Field(default=0, ge=-(2**31), lt=2**31)
    nanosec: int = Field(default=0, ge=0, lt=2**32)

    @property
    def seconds(self) -> float:
        return self.sec + self.nanosec / 1e9


class Header(Settings):
    stamp: Time = Time()
    frame_id: str = ""


class Vector3(Settings):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


class Quaternion(Vector3):
    w: float = 1.0


class Pose(Settings):
    position: Vector3 = Vector3()
    orientation: Quaternion = Quaternion()

    def matrix(self) -> Array:
        p, q = self.position, self.orientation
        if abs(math.hypot(q.x, q.y, q.z, q.w) - 1) > 0.01:
            raise InputError(f"The orientation {q} is no unit quaternion.", "Normalise it.")
        return rigid(Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix(), (p.x, p.y, p.z))


class PoseStamped(Settings):
    header: Header = Header()
    pose: Pose = Pose()


class Twist(Settings):
    linear: Vector3 = Vector3()
    angular: Vector3 = Vector3()


class TwistStamped(Settings):
    header: Header = Header()
    twist: Twist = Twist()


class NavigateToPose(Settings):
    pose: PoseStamped = PoseStamped()
    behavior_tree: str = ""


class JointTrajectoryPoint(Settings):
    positions: tuple[float, ...] = ()
    velocities: tuple[float, ...] = ()
    accelerations: tuple[float, ...] = ()
    effort: tuple[float, ...] = ()
    time_from_start: Time = Time()


class JointTrajectory(Settings):
    header: Header = Header()
    joint_names: tuple[str, ...] = ()
    points: tuple[JointTrajectoryPoint, ...] = ()


class FollowJointTrajectory(Settings):
    model_config = ConfigDict(extra="ignore")  # the tolerances, which are the robot's own

    trajectory: JointTrajectory = JointTrajectory()


class Grip(Settings):
    position: float = 0.0
    max_effort: float = 0.0


class GripperCommand(Settings):
    command: Grip = Grip()
