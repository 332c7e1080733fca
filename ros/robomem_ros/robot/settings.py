"""What a robot's YAML file says: its topics, its frames and the guard's limits.

A part that is left out is one that the robot does not have.
"""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, Field, model_validator

from robomem.geometry import Vector
from robomem.logs.ros.messages import frame_name
from robomem.settings import Settings

Name: TypeAlias = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]
FrameName: TypeAlias = Annotated[str, Field(min_length=1), AfterValidator(frame_name)]
Placement: TypeAlias = tuple[float, float, float, float, float, float, float]
"""x y z qx qy qz qw."""


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if not ends[0] < ends[1]:
        raise ValueError("it must be a least and a greater most")
    return ends


def _unit(values: Placement) -> Placement:
    if abs(sum(value**2 for value in values[3:]) - 1) > 0.02:
        raise ValueError("its last four numbers must be a unit quaternion, qx qy qz qw")
    return values


Span: TypeAlias = Annotated[tuple[float, float], AfterValidator(_rising)]


class CameraSettings(Settings):
    """A topic whose name ends in /compressed or /compressedDepth is a CompressedImage."""

    color: Name
    info: Name
    depth: Name | None = None
    depth_info: Name | None = None
    """For depth that is not aligned to colour."""
    depth_scale: float | None = Field(None, gt=0)
    """Units per metre. None is 1000 for whole numbers, and 1 for floats."""
    frame: FrameName | None = None
    """The optical frame, if the colour pictures' headers name another."""
    maps: bool = True
    """False for one that only the action head looks through, such as a wrist camera."""


class BaseSettings(Settings):
    navigate: Name | None = None
    """A nav2_msgs/NavigateToPose action."""
    velocity: Name | None = None
    """A topic of velocity commands."""
    stamped: bool = True
    """TwistStamped, as is usual from Jazzy on, or else Twist."""
    near: float = Field(0.3, ge=0)
    """Metres within which a goal is reached by velocity, since Nav2 may take it as reached."""
    tolerance: tuple[Annotated[float, Field(gt=0)], Annotated[float, Field(gt=0)]] = (0.03, 0.03)
    """Metres and radians from a goal, at which driving by velocity ends."""

    @model_validator(mode="after")
    def _has_a_way(self) -> "BaseSettings":
        if not (self.navigate or self.velocity):
            raise ValueError("it must name a navigate action, a velocity topic, or both")
        return self


class HeadSettings(Settings):
    action: Name
    """A control_msgs/FollowJointTrajectory action."""
    joints: tuple[str, ...] = Field(min_length=1)
    """Those that aim the main camera."""


class ArmSettings(Settings):
    action: Name | None = None
    """A control_msgs/FollowJointTrajectory action."""
    pose_topic: Name | None = None
    """In place of the action: a Cartesian controller's topic for `link`'s PoseStamped."""
    joints: tuple[str, ...] = Field(min_length=1)
    link: str
    """The URDF's link at the arm's end."""
    link_from_gripper: Annotated[Placement, AfterValidator(_unit)] = (0, 0, 0, 0, 0, 0, 1)
    """To midway between the fingertips, with z along the fingers and x the way that they close."""
    prefer: dict[str, float] = Field(default_factory=dict)
    """Where spare joints stay, as long as the others can reach."""
    thickness: float = Field(0.06, gt=0)
    """The radius in metres of a link whose shape is a mesh, for masking it in pictures."""

    @model_validator(mode="after")
    def _has_one_way(self) -> "ArmSettings":
        if bool(self.action) == bool(self.pose_topic):
            raise ValueError("it must name either an action or a pose_topic")
        if unknown := self.prefer.keys() - {*self.joints}:
            raise ValueError(f"it prefers a place for {min(unknown)}, which is none of its joints")
        return self


class GripperSettings(Settings):
    action: Name
    kind: Literal["GripperCommand", "ParallelGripperCommand"] = "GripperCommand"
    joint: str
    closed: float = 0.0
    """The joint's position with the fingers together."""
    open: float
    """And with them `opening` apart."""
    opening: float = Field(gt=0)
    """Metres."""
    effort: float = Field(0.0, ge=0)
    """The most, in the controller's unit. 0 leaves it to the controller."""

    @model_validator(mode="after")
    def _moves(self) -> "GripperSettings":
        if self.open == self.closed:
            raise ValueError("its open and closed positions must differ")
        return self


class Box(Settings):
    x: Span
    y: Span
    z: Span = (-1e9, 1e9)

    def holds(self, point: Vector) -> bool:
        spans = zip((self.x, self.y, self.z), point, strict=True)
        return all(low <= value <= high for (low, high), value in spans)


class GuardSettings(Settings):
    """Seconds are on the robot's clock, unless it says otherwise."""

    speed: float = Field(0.25, gt=0)
    """Of the base, in m/s. Nav2 keeps to its own limits."""
    turn_speed: float = Field(0.8, gt=0)
    """rad/s."""
    acceleration: float = Field(0.4, gt=0)
    """m/s², when the base gains speed."""
    goal_distance: float = Field(10, gt=0)
    """Metres to the farthest goal that the base takes."""
    area: Box | None = None
    """In the world frame. The base takes no goal outside, and is stopped if it leaves."""
    arm_speed: float = Field(0.3, gt=0)
    """Of the gripper, in m/s."""
    joint_speed: float = Field(1.0, gt=0)
    """rad/s or m/s. A joint also keeps to its limit in the URDF."""
    arm_step: float = Field(0.75, gt=0)
    """Metres between two poses of the gripper, beyond which the second is refused."""
    workspace: Box = Box(x=(-1.2, 1.2), y=(-1.2, 1.2), z=(0.0, 2.0))
    """For the gripper, in the base frame."""
    horizon: float = Field(2.0, ge=0.5)
    """Seconds of a trajectory that a controller has at a time, and may finish if the link dies."""
    camera_age: float = Field(1.0, gt=0)
    """Seconds after which the newest picture is stale."""
    tf_age: float = Field(1.0, gt=0)
    """The same, for the robot's pose and joint states."""
    link_silence: float = Field(1.5, gt=0)
    """Seconds of wall time without a sign of the bridge, or of a simulated clock."""
    link_lag: float = Field(0.35, ge=0.2)
    """The same, after which velocities are held back, since a tunnel would deliver them late."""
    linger: float = Field(1.0, ge=0)
    """Seconds after a stop for which a closing robot keeps its link, so that the stop is read."""
    unwatched: float = Field(1.5, gt=0)
    """Seconds without an `observe`, after which velocity commands are zero until the next."""
    estop: Name | None = "/emergency_stop"
    """A std_msgs/Bool topic. True stops the robot until false is heard."""
    estop_age: float | None = Field(None, gt=0)
    """Seconds of wall time without a message on it, that count as a press. None waits for none."""


class StaticLink(Settings):
    parent: FrameName
    child: FrameName
    pose: Annotated[Placement, AfterValidator(_unit)]


_REALSENSE = CameraSettings(
    color="/camera/camera/color/image_raw/compressed",
    info="/camera/camera/color/camera_info",
    depth="/camera/camera/aligned_depth_to_color/image_raw/compressedDepth",
)


class RosSettings(Settings):
    """What `connect` takes."""

    name: str = Field("ros", min_length=1)
    """By which memories and trained heads know this robot."""
    url: str = "ws://127.0.0.1:9090"
    ca_file: Path | None = None
    """Certificates to trust for wss, in place of the system's."""
    use_sim_time: bool = False
    allow_motion: bool = False
    patience: float = Field(15, gt=0)
    """Seconds of wall time to wait for the bridge, a first message or the next picture."""
    world_frame: FrameName = "map"
    """Its z is up."""
    base_frame: FrameName | None = None
    """On the floor under the robot, with x forward."""
    radius: float = Field(0.3, ge=0)
    """Metres from the base's centre to its farthest edge."""
    tf: Name = "/tf"
    tf_static: Name = "/tf_static"
    static_links: tuple[StaticLink, ...] = ()
    """Those that tf lacks."""
    cameras: dict[str, CameraSettings] = Field(default={"camera": _REALSENSE}, min_length=1)
    """The main one first."""
    joint_states: Name = "/joint_states"
    """It is read for a head or an arm, as is the URDF."""
    description: Name = "/robot_description"
    urdf: Path | None = None
    """A file, in place of the `description` topic."""
    base: BaseSettings | None = None
    head: HeadSettings | None = None
    arm: ArmSettings | None = None
    gripper: GripperSettings | None = None
    guard: GuardSettings = GuardSettings()

    @property
    def main_camera(self) -> str:
        return next(iter(self.cameras))

    @property
    def jointed(self) -> bool:
        return bool(self.head or self.arm)

    @property
    def driven_joints(self) -> list[str]:
        """The head's, the arm's and the gripper's."""
        joints = [joint for part in (self.head, self.arm) if part for joint in part.joints]
        return [*joints, self.gripper.joint] if self.gripper else joints

    @model_validator(mode="after")
    def _parts_fit(self) -> "RosSettings":
        if (self.base or self.jointed) and not self.base_frame:
            raise ValueError("a robot with a base, a head or an arm needs a base_frame")
        if bool(self.arm) != bool(self.gripper):
            raise ValueError("an arm and a gripper go together")
        if not self.cameras[self.main_camera].maps:
            raise ValueError("the first camera is the main one, and must map")
        return self
