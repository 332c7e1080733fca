"""What commands would go to, and the e-stop. No command topic is advertised, and no goal sent."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from robomem.diagnosis import Check, failed, passed, warned
from robomem_ros import msg
from robomem_ros.doctor.listening import Heard, Tally
from robomem_ros.doctor.topics import Topics
from robomem_ros.msg import Bool, FollowJointTrajectory, PoseStamped, Twist, TwistStamped
from robomem_ros.node import ActionClient, Node
from robomem_ros.robot.settings import BaseSettings, RosSettings

_DISCOVERY_S = 5.0


def check(heard: Heard, topics: Topics, node: Node) -> Iterator[Check]:
    settings = heard.settings
    if settings.base and settings.base.velocity:
        yield _velocity(settings.base, settings.base.velocity, topics)
    if settings.arm and settings.arm.pose_topic:
        yield _command_topic("arm pose_topic", settings.arm.pose_topic, PoseStamped, topics)
    patience = min(settings.patience, _DISCOVERY_S)
    with ThreadPoolExecutor() as pool:
        yield from pool.map(lambda each: _action(node, patience, *each), _actions(settings))
    if settings.base or settings.jointed:
        yield _estop(heard.estop, topics)


def _velocity(base: BaseSettings, topic: str, topics: Topics) -> Check:
    kind, other = (TwistStamped, Twist) if base.stamped else (Twist, TwistStamped)
    if topics.kind_of(topic) == other.__msgtype__:
        found = f"{topic} is a {other.__msgtype__}, so commands would vanish without a word."
        return failed("velocity", found, f"Set base.stamped to {str(not base.stamped).lower()}.")
    return _command_topic("velocity", topic, kind, topics, other)


def _command_topic(name: str, topic: str, kind: Any, topics: Topics, *akin: Any) -> Check:
    wanted, actual = kind.__msgtype__, topics.kind_of(topic)
    if not topics.listed:
        fix = f"See that `ros2 topic type {topic}` prints {wanted}."
        return warned(name, f"Without rosapi, the type of {topic} is not known.", fix)
    if actual == wanted:
        return passed(name, f"{topic} is a {wanted}.")
    found = f"{topic} is a {actual}." if actual else f"There is no topic {topic}."
    near = topics.near(topic, kind, *akin)
    return failed(name, found, f"{near}Start the controller, and name its topic of {wanted}.")


def _actions(settings: RosSettings) -> Iterator[tuple[str, Any, str]]:
    if settings.base and settings.base.navigate:
        yield "base.navigate", msg.NavigateToPose, settings.base.navigate
    for key, part in (("head.action", settings.head), ("arm.action", settings.arm)):
        if part and part.action:
            yield key, FollowJointTrajectory, part.action
    if settings.gripper:
        yield "gripper.action", getattr(msg, settings.gripper.kind), settings.gripper.action


def _action(node: Node, patience: float, key: str, kind: Any, action: str) -> Check:
    name = key.replace(".", " ")
    if ActionClient(node, kind, action).wait_for_server(patience):
        return passed(name, f"{action} has a server.")
    start = "Start Nav2" if kind is msg.NavigateToPose else "Start its controller"
    fix = f"{start}, or set {key} to a {kind.__msgtype__} of `ros2 action list -t`."
    return failed(name, f"{action} has no server.", fix)


def _estop(tally: Tally | None, topics: Topics) -> Check:
    name = "e-stop"
    if tally is None:
        fix = "Set guard.estop to a topic of std_msgs/Bool."
        return warned(name, "No topic stops robomem's commands.", fix)
    topic, kind = tally.topic, topics.kind_of(tally.topic)
    if tally.arrivals and tally.last.data:
        return failed(name, f"{topic} says that it is pressed.", "Release it, once that is safe.")
    if tally.arrivals:
        return passed(name, f"{topic} says that it is released.")
    fix = "Have a button publish on it, and try that before the robot first moves."
    if kind not in (None, Bool.__msgtype__):
        return topics.silent(name, topic, Bool, fix)
    return warned(name, f"Nothing has come on {topic}.", f"{topics.near(topic, Bool)}{fix}")
