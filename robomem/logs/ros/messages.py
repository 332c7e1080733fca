"""Messages to and from bytes.

Only standard types are read, and those are the same in every distribution. So a bag's own
definitions are never needed, and none is ever compiled.
"""

import struct
from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO, JOINTS = "sensor_msgs/msg/CameraInfo", "sensor_msgs/msg/JointState"
TF, STRING = "tf2_msgs/msg/TFMessage", "std_msgs/msg/String"


def modern_name(kind: str) -> str:
    package, _, name = kind.replace("/msg/", "/").partition("/")
    return TF if (package, name) == ("tf", "tfMessage") else f"{package}/msg/{name}"


def parse(data: bytes, kind: str, ros1: bool) -> Any:
    """Raises ValueError if the bytes are no such message."""
    store = _store(ros1)
    try:
        return (store.deserialize_ros1 if ros1 else store.deserialize_cdr)(data, kind)
    except Exception as error:  # generated code raises whatever its slices and casts do
        raise ValueError(f"it is no whole {kind}") from error


def make(kind: str, **fields: Any) -> Any:
    """A ROS 2 message, of a type such as "geometry_msgs/Point"."""
    return _store(False).types[modern_name(kind)](**fields)


def serialise(message: Any) -> bytes:
    return bytes(_store(False).serialize_cdr(message, message.__msgtype__))


def definition(kind: str) -> str:
    return _store(False).generate_msgdef(kind, ros_version=2)[0]


def stamp_of(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def frame_of(message: Any) -> str:
    return frame_name(message.header.frame_id)


def frame_name(name: str) -> str:
    """tf2 takes /map and map for the same frame."""
    return name.strip().lstrip("/")


def peek_stamp(start: bytes, ros1: bool) -> float:
    """From the first 12 bytes of a message with a header. Four others come before it in both."""
    if len(start) < 12:
        raise ValueError("it is too short to have a header")
    seconds, nanoseconds = struct.unpack_from("<II" if ros1 or start[1] & 1 else ">II", start, 4)
    return float(seconds + nanoseconds / 1e9)


@cache
def _store(ros1: bool) -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    if TF not in store.types:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
    return store
