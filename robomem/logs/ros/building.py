"""Standard ROS 2 messages from frames, poses and commands."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.frame import Frame
from robomem.geometry import Array
from robomem.logs.ros.messages import make
from robomem.robot import Drive, FollowChunk

WORLD, BASE, GRIPPER = "map", "base_link", "gripper"


def nanoseconds(seconds: float) -> int:
    return int(seconds) * 10**9 + round(seconds % 1 * 1e9)


def header(time: float, frame: str) -> Any:
    return make("std_msgs/Header", stamp=_time("Time", time), frame_id=frame)


def image(pixels: Array, time: float, frame: str) -> Any:
    """RGB, or depth in metres."""
    encoding, kind = ("rgb8", "u1") if pixels.ndim == 3 else ("32FC1", "<f4")
    data, (height, width) = np.ascontiguousarray(pixels, kind).view("u1").ravel(), pixels.shape[:2]
    return make(
        "sensor_msgs/Image",
        **{"header": header(time, frame), "height": height, "width": width, "encoding": encoding},
        **{"is_bigendian": 0, "step": len(data) // height, "data": data},
    )


def camera_info(picture: Frame, frame: str) -> Any:
    lens, (height, width) = picture.intrinsics, picture.color.shape[:2]
    p = np.array([[lens.fx, 0, lens.cx, 0], [0, lens.fy, lens.cy, 0], [0, 0, 1, 0]], float)
    whole = dict.fromkeys(("x_offset", "y_offset", "height", "width"), 0)
    return make(
        "sensor_msgs/CameraInfo",
        **{"header": header(picture.time, frame), "height": height, "width": width},
        **{"distortion_model": "plumb_bob", "d": np.zeros(5), "binning_x": 0, "binning_y": 0},
        **{"k": p[:, :3].ravel(), "r": np.eye(3).ravel(), "p": p.ravel()},
        roi=make("sensor_msgs/RegionOfInterest", **whole, do_rectify=False),
    )


def tf(links: Sequence[tuple[float, str, str, Array]]) -> Any:
    """From each link's time, parent, child and `parent_from_child`."""
    transforms = [
        make(
            "geometry_msgs/TransformStamped",
            header=header(time, parent),
            child_frame_id=child,
            transform=_transform(pose),
        )
        for time, parent, child, pose in links
    ]
    return make("tf2_msgs/TFMessage", transforms=transforms)


def joint_state(joints: Mapping[str, float], time: float) -> Any:
    return make(
        "sensor_msgs/JointState",
        **{"header": header(time, ""), "name": [*joints], "velocity": np.zeros(0)},
        **{"position": np.array([*joints.values()], float), "effort": np.zeros(0)},
    )


def pose_stamped(pose: Array, time: float, frame: str) -> Any:
    inner = make(
        "geometry_msgs/Pose", position=_xyz("Point", pose[:3, 3]), orientation=_quaternion(pose)
    )
    return make("geometry_msgs/PoseStamped", header=header(time, frame), pose=inner)


def point_stamped(point: Sequence[float], time: float) -> Any:
    return make(
        "geometry_msgs/PointStamped", header=header(time, WORLD), point=_xyz("Point", point)
    )


def twist_stamped(drive: Drive, time: float) -> Any:
    linear, angular = _xyz("Vector3", (drive.forward, 0, 0)), _xyz("Vector3", (0, 0, drive.turn))
    twist = make("geometry_msgs/Twist", linear=linear, angular=angular)
    return make("geometry_msgs/TwistStamped", header=header(time, BASE), twist=twist)


def gripper_path(chunk: FollowChunk, time: float) -> Any:
    points = [
        make(
            "trajectory_msgs/MultiDOFJointTrajectoryPoint",
            **{"transforms": [_transform(pose)], "velocities": [], "accelerations": []},
            time_from_start=_time("Duration", step * chunk.period),
        )
        for step, pose in enumerate(chunk.base_from_gripper, 1)
    ]
    kind = "trajectory_msgs/MultiDOFJointTrajectory"
    return make(kind, header=header(time, BASE), joint_names=[GRIPPER], points=points)


def gripper_openings(chunk: FollowChunk, time: float) -> Any:
    points = [
        make(
            "trajectory_msgs/JointTrajectoryPoint",
            positions=np.array([opening], float),
            **dict.fromkeys(("velocities", "accelerations", "effort"), np.zeros(0)),
            time_from_start=_time("Duration", step * chunk.period),
        )
        for step, opening in enumerate(chunk.openings, 1)
    ]
    kind = "trajectory_msgs/JointTrajectory"
    return make(kind, header=header(time, BASE), joint_names=["gripper_opening"], points=points)


def _time(kind: str, seconds: float) -> Any:
    whole, part = divmod(nanoseconds(seconds), 10**9)
    return make(f"builtin_interfaces/{kind}", sec=min(whole, 2**31 - 1), nanosec=part)


def _xyz(kind: str, values: Array | Sequence[float]) -> Any:
    return make(f"geometry_msgs/{kind}", **dict(zip("xyz", map(float, values), strict=True)))


def _quaternion(pose: Array) -> Any:
    values = Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()
    return make("geometry_msgs/Quaternion", **dict(zip("xyzw", values, strict=True)))


def _transform(pose: Array) -> Any:
    translation = _xyz("Vector3", pose[:3, 3])
    return make("geometry_msgs/Transform", translation=translation, rotation=_quaternion(pose))
