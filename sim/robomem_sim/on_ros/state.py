"""What the robot says of itself: its clock, description, joints, odometry and tf."""

from xml.etree import ElementTree

import numpy as np

from robomem.geometry import Array, invert
from robomem_sim.home.arm.joints import JOINTS
from robomem_sim.home.arm.kinematics import Links
from robomem_sim.home.body import URDF
from robomem_sim.home.world import HomeWorld
from robomem_sim.on_ros import outgoing
from robomem_sim.on_ros.graph import Delivery, Graph, Message, Topic
from robomem_sim.on_ros.head import HEAD_JOINTS
from robomem_sim.on_ros.outgoing import BASE, MAP, ODOM
from robomem_sim.on_ros.wheels import Wheels

CLOCK = Topic("/clock", "rosgraph_msgs/msg/Clock")
TF = Topic("/tf", "tf2_msgs/msg/TFMessage")
TF_STATIC = Topic("/tf_static", "tf2_msgs/msg/TFMessage", Delivery.LATCHED)
JOINT_STATES = Topic("/joint_states", "sensor_msgs/msg/JointState")
DESCRIPTION = Topic("/robot_description", "std_msgs/msg/String", Delivery.LATCHED)
ODOMETRY = Topic("/odom", "nav_msgs/msg/Odometry")


class StatePublisher:
    def __init__(self, graph: Graph, world: HomeWorld, wheels: Wheels) -> None:
        self._graph, self._world, self._wheels = graph, world, wheels
        self._links, self._positions = Links(), self._measure()
        for topic in (CLOCK, TF, TF_STATIC, JOINT_STATES, DESCRIPTION, ODOMETRY):
            graph.advertise(topic)
        description = URDF.read_text(encoding="utf-8")
        fixed: list[tuple[str, str]] = []
        self._moving: list[tuple[str, str]] = []
        for joint in ElementTree.fromstring(description).findall("joint"):
            parent, child = (joint.findall(end)[0].attrib["link"] for end in ("parent", "child"))
            (fixed if joint.get("type") == "fixed" else self._moving).append((parent, child))
        graph.publish(DESCRIPTION, {"data": description})
        graph.publish(TF_STATIC, {"transforms": self._transforms(fixed)})

    def publish(self, seconds: float) -> None:
        """After a step of this length."""
        before, self._positions = self._positions, self._measure()
        graph, now = self._graph, self._world.time
        graph.publish(CLOCK, {"clock": outgoing.stamp(now)})
        if graph.wanted(TF):
            odometry = self._wheels.odom_from_base
            correction = self._wheels.reported_from_base @ invert(odometry)
            transforms = [
                outgoing.transform(now, MAP, ODOM, correction),
                outgoing.transform(now, ODOM, BASE, odometry),
                *self._transforms(self._moving),
            ]
            graph.publish(TF, {"transforms": transforms})
        if graph.wanted(JOINT_STATES):
            graph.publish(JOINT_STATES, self._joint_state((self._positions - before) / seconds))
        if graph.wanted(ODOMETRY):
            graph.publish(ODOMETRY, self._odometry())

    def _measure(self) -> Array:
        posture = self._world.posture
        return np.array([posture.pan, posture.tilt, *self._world.arm.angles])

    def _transforms(self, joints: list[tuple[str, str]]) -> list[Message]:
        world, posture = self._world, self._world.posture
        poses = self._links.all(world.arm.angles, posture.pan, posture.tilt)
        return [
            outgoing.transform(world.time, parent, child, invert(poses[parent]) @ poses[child])
            for parent, child in joints
        ]

    def _joint_state(self, speeds: Array) -> Message:
        return {
            "header": outgoing.header(self._world.time, ""),
            "name": [*HEAD_JOINTS, *JOINTS],
            "position": self._positions.tolist(),
            "velocity": speeds.tolist(),
            "effort": [],
        }

    def _odometry(self) -> Message:
        (forward, turn), unknown = self._wheels.speeds.tolist(), [0.0] * 36
        twist = {"linear": outgoing.xyz(x=forward), "angular": outgoing.xyz(z=turn)}
        return {
            "header": outgoing.header(self._world.time, ODOM),
            "child_frame_id": BASE,
            "pose": {"pose": outgoing.pose(self._wheels.odom_from_base), "covariance": unknown},
            "twist": {"twist": twist, "covariance": unknown},
        }
