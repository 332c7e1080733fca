"""What a user can say about a log."""

import re
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat, ValidationError
from scipy.spatial.transform import Rotation

from robomem.errors import InputError, suggest
from robomem.frame import Intrinsics
from robomem.geometry import Vector, direction
from robomem.logs.limits import QUATERNION_TOLERANCE
from robomem.logs.ros.messages import frame_name
from robomem.settings import Settings
from robomem.times import LATEST

Axes: TypeAlias = Literal["optical", "opengl", "unity", "body"]
Pose: TypeAlias = tuple[float, float, float, float, float, float, float]
"""x y z qx qy qz qw."""

BAG_ONLY = (
    *("color_topic", "depth_topic", "info_topic", "depth_info_topic", "pose_topic"),
    *("world_frame", "camera_frame", "pose_frame", "static_tf", "depth_offset", "part"),
)
_POSE = "x,y,z,yaw,pitch,roll in metres and radians, or x,y,z,qx,qy,qz,qw"
_EXPECTED = {
    "intrinsics": "four numbers in pixels, fx,fy,cx,cy, as in 525,525,319.5,239.5",
    "depth_scale": "the depth units per metre, above 0: 1000 for millimetres",
    "up": "an axis, as in --up=+z, or a vector, as in --up=0,-0.98,-0.2",
    "start": "a time from 1970 on, such as 2026-03-02T09:30",
    "fps": "the frames per second, above 0",
    "camera_axes": "one of optical, opengl, unity and body",
    "mount": _POSE,
    "static_tf": f'{_POSE}, then the parent and the child, as in "0.1 0 1.2 0 0.3 0 base camera"',
    "part": "a number from 1 on",
    "pose_scale": "the poses' units per metre, above 0: 100 for centimetres",
    **dict.fromkeys(("invert_poses", "w_first"), "as true or false"),
    **dict.fromkeys(("pose_offset", "depth_offset"), "in seconds"),
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _words(value: Any) -> list[Any]:
    return re.findall(r"[^\s,]+", value) if isinstance(value, str) else [*np.ravel(value)]


def _pinhole(value: Any) -> list[float]:
    numbers = [float(word) for word in _words(value)]
    if len(numbers) == 4:
        Intrinsics(*numbers)
    return numbers


def _pose(value: Any) -> list[float]:
    """In either of the forms that ROS's static_transform_publisher takes."""
    numbers = [float(word) for word in _words(value)]
    if len(numbers) == 6 and max(map(abs, numbers[3:])) < 7:  # more would be degrees
        return [*numbers[:3], *Rotation.from_euler("ZYX", numbers[3:]).as_quat()]
    if abs(np.linalg.norm(numbers[3:]) - 1) > QUATERNION_TOLERANCE:
        raise ValueError("no rotation")
    return numbers


def _links(value: Any) -> list[tuple[list[float], str, str]]:
    texts = [value] if isinstance(value, str) or np.isscalar(value) else value
    links = [str(text).replace(",", " ").split() for text in texts]
    return [(_pose(words[:-2]), *map(frame_name, words[-2:])) for words in links]  # type: ignore[misc]


_Topic: TypeAlias = Annotated[str, BeforeValidator(lambda name: "/" + str(name).strip("/ "))]
_Frame: TypeAlias = Annotated[str, BeforeValidator(lambda name: frame_name(str(name)))]


class LogOptions(Settings):
    """Each value overrides the files and the layout. docs/logs.md says more.

    Attributes:
        intrinsics: fx, fy, cx, cy in pixels, for the colour pictures as they are stored.
        depth_scale: Depth units per metre.
        up: The direction against gravity, in the log's world frame.
        start: The first frame's time, in seconds since 1970.
        fps: Frames per second of a log without stamps.
        invert_poses: The poses are world-to-camera.
        w_first: Their quaternions are w x y z.
        pose_scale: Their units per metre.
        camera_axes: Those of the camera whose poses are given.
        mount: The poses are a base's, and this is the camera's body on it: x forward, z up.
        pose_offset, depth_offset: Seconds to add to those stamps.
        pose_frame: The frame whose poses `pose_topic` gives.
        static_tf: Links that tf lacks, each as text.
        part: Which stretch between the jumps back of a bag's clock, from 1.
    """

    intrinsics: Annotated[tuple[float, float, float, float], BeforeValidator(_pinhole)] | None = (
        None
    )
    depth_scale: PositiveFloat | None = None
    up: Annotated[Vector, BeforeValidator(direction)] | None = None
    start: Annotated[float, Field(ge=0, lt=LATEST)] | None = None
    fps: PositiveFloat | None = None
    invert_poses: bool = False
    w_first: bool = False
    pose_scale: PositiveFloat | None = None
    camera_axes: Axes | None = None
    mount: Annotated[Pose, BeforeValidator(_pose)] | None = None
    pose_offset: float | None = None

    color_topic: _Topic | None = None
    depth_topic: _Topic | None = None
    info_topic: _Topic | None = None
    depth_info_topic: _Topic | None = None
    pose_topic: _Topic | None = None
    world_frame: _Frame | None = None
    camera_frame: _Frame | None = None
    pose_frame: _Frame | None = None
    static_tf: Annotated[tuple[tuple[Pose, str, str], ...], BeforeValidator(_links)] = ()
    depth_offset: float | None = None
    part: Annotated[int, Field(ge=1)] | None = None

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            name, known = str(error.errors()[0]["loc"][0]), type(self).model_fields
            if name not in known:
                raise InputError(f"'{name}' is no log option.", suggest(name, known)) from error
            raise InputError(
                f"{flag(name)} cannot be {values[name]!r}.", f"Give {flag(name)} {_EXPECTED[name]}."
            ) from error

    @property
    def given(self) -> list[str]:
        return [*self.model_dump(exclude_defaults=True)]
