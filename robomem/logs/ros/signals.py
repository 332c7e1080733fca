"""Joint states and commands as named numbers."""

from typing import Any

from robomem.logs.ros.messages import JOINTS, modern_name
from robomem.logs.ros.trajectory import values_of

KINDS = (
    JOINTS,
    *map(modern_name, ("sensor_msgs/Joy", "trajectory_msgs/JointTrajectory")),
    *(f"geometry_msgs/msg/{name}" for name in ("Twist", "TwistStamped", "Pose", "PoseStamped")),
    *(f"std_msgs/msg/Float{bits}{more}" for bits in (32, 64) for more in ("", "MultiArray")),
)


def numbers_in(message: Any, topic: str) -> list[tuple[float, dict[str, float]]]:
    """Each set of values, after the seconds from which it is the one aimed at.

    A joint goes by its own name, and any other number by its topic and field.
    """
    if hasattr(message, "points"):
        ends = [p.time_from_start.sec + p.time_from_start.nanosec / 1e9 for p in message.points]
        named = [_named(message.joint_names, point.positions) for point in message.points]
        return list(zip([0.0, *ends], named, strict=False))
    if hasattr(message, "name"):
        values = message.position if len(message.position) else message.velocity
        return [(0.0, _named(message.name, values))]
    message = getattr(message, "twist", getattr(message, "pose", message))
    if hasattr(message, "linear"):
        parts = {"linear": message.linear, "angular": message.angular}
        fields = {
            f"{kind}.{axis}": getattr(part, axis) for kind, part in parts.items() for axis in "xyz"
        }
    elif hasattr(message, "position"):
        fields = _named(("x", "y", "z", "qx", "qy", "qz", "qw"), values_of(message))
    else:
        data = message.axes if hasattr(message, "axes") else message.data
        fields = {
            str(i): value for i, value in enumerate([data] if isinstance(data, float) else data)
        }
    return [(0.0, {f"{topic.strip('/')}.{name}": float(value) for name, value in fields.items()})]


def _named(names: Any, values: Any) -> dict[str, float]:
    return dict(zip(names, map(float, values), strict=False))
