"""Parts that several of the robot's messages have."""

from robomem.geometry import Array
from robomem.logs.ros.building import nanoseconds
from robomem_sim.home.arm.kinematics import free_joint_position
from robomem_sim.on_ros.graph import Message

MAP, ODOM, BASE = "map", "odom", "base"


def stamp(seconds: float) -> Message:
    """To the microsecond, which is all that a float holds of a present date."""
    sec, nanosec = divmod(round(nanoseconds(seconds), -3), 10**9)
    return {"sec": sec, "nanosec": nanosec}


def header(seconds: float, frame: str) -> Message:
    return {"stamp": stamp(seconds), "frame_id": frame}


def xyz(x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Message:
    return {"x": x, "y": y, "z": z}


def pose(matrix: Array) -> Message:
    x, y, z, w, *axis = free_joint_position(matrix).tolist()
    return {"position": xyz(x, y, z), "orientation": xyz(*axis) | {"w": w}}


def transform(seconds: float, parent: str, child: str, parent_from_child: Array) -> Message:
    translation, rotation = pose(parent_from_child).values()
    return {
        "header": header(seconds, parent),
        "child_frame_id": child,
        "transform": {"translation": translation, "rotation": rotation},
    }
