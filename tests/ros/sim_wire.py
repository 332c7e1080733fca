"""A bare rosbridge client, so that the simulated robot's tests see exactly what it sends."""

import base64
import itertools
import json
import math
import time
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
from scipy.spatial.transform import Rotation
from websockets.sync.client import connect

from robomem.geometry import rigid

SUCCEEDED, CANCELED, ABORTED = 4, 5, 6
NAVIGATE = "/navigate_to_pose", "nav2_msgs/action/NavigateToPose"
HEAD, ARM = (
    (f"/{part}_controller/follow_joint_trajectory", "control_msgs/action/FollowJointTrajectory")
    for part in ("head", "arm")
)
GRIPPER = "/gripper_controller/gripper_cmd", "control_msgs/action/GripperCommand"
PATIENCE_S = 60


class Wire:
    def __init__(self, url, **options):
        self.socket = connect(url, max_size=None, proxy=None, **options).__enter__()
        self.unread, self._ids = [], (f"id{number}" for number in itertools.count())

    def close(self):
        self.socket.close()

    def send(self, op, **fields):
        fields = {"op": op, "id": next(self._ids)} | fields
        self.socket.send(json.dumps(fields))
        return fields["id"]

    def take(self, patience=PATIENCE_S, **fields):
        """The oldest unread operation that has these fields."""
        deadline = time.monotonic() + patience
        for index in itertools.count():
            if index == len(self.unread):
                self.unread.append(json.loads(self.socket.recv(deadline - time.monotonic())))
            if fields.items() <= self.unread[index].items():
                return self.unread.pop(index)
        return None

    def next(self, topic):
        return self.take(op="publish", topic=topic)["msg"]

    def once(self, topic, **fields):
        """A message from now on, or a latched one."""
        self.unread = [each for each in self.unread if each.get("topic") != topic]
        key = self.send("subscribe", topic=topic, **fields)
        message = self.next(topic)
        self.send("unsubscribe", topic=topic, id=key)
        self.call("/no_service")  # after its answer, no more of the topic comes
        return message

    def call(self, service, **args):
        return self.take(id=self.send("call_service", service=service, args=args))

    def discover(self, action):
        """On real ROS, a request or its answer is lost until bridge and server have met."""
        deadline, service = time.monotonic() + PATIENCE_S, f"{action[0]}/_action/cancel_goal"
        while time.monotonic() < deadline:
            self.send("call_service", service=service, type="action_msgs/srv/CancelGoal", args={})
            with suppress(TimeoutError):
                return self.take(1, service=service, result=True)
        raise TimeoutError(f"{action[0]} was never found")

    def begin(self, action, args, **fields):
        name, kind = action
        return self.send("send_action_goal", action=name, action_type=kind, args=args, **fields)

    def result(self, goal):
        return self.take(op="action_result", id=goal)

    def do(self, action, args):
        return self.result(self.begin(action, args))


def stamp(time):
    sec, nanosec = divmod(round(time * 1e6) * 1000, 10**9)
    return {"sec": sec, "nanosec": nanosec}


def seconds(message):
    return message["header"]["stamp"]["sec"] + message["header"]["stamp"]["nanosec"] / 1e9


def twist(forward=0.0, turn=0.0):
    return {"linear": {"x": forward}, "angular": {"z": turn}}


def place(x, y, yaw, frame="map"):
    turn = {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}
    pose = {"position": {"x": float(x), "y": float(y)}, "orientation": turn}
    return {"pose": {"header": {"frame_id": frame}, "pose": pose}}


def trajectory(joints, points, period, start=0.0):
    points = [
        {"positions": [*map(float, point)], "time_from_start": stamp(step * period)}
        for step, point in enumerate(points, 1)
    ]
    header = {"stamp": stamp(start)}
    return {"trajectory": {"header": header, "joint_names": [*joints], "points": points}}


def grip(position):
    return {"command": {"position": position}}


def matrix(pose):
    """Of a Pose or a Transform."""
    where, turn = pose.get("position") or pose["translation"], pose.get("orientation")
    turn = turn or pose["rotation"]
    rotation = Rotation.from_quat([turn[axis] for axis in "xyzw"]).as_matrix()
    return rigid(rotation, [where[axis] for axis in "xyz"])


def map_from(frame, transforms):
    links = {each["child_frame_id"]: each for each in transforms}
    pose = np.eye(4)
    while frame != "map":
        pose, frame = matrix(links[frame]["transform"]) @ pose, links[frame]["header"]["frame_id"]
    return pose


def picture(message):
    """As the decoders of bags take it."""
    return SimpleNamespace(**message | {"data": base64.b64decode(message["data"])})
