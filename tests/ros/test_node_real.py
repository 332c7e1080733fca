"""The node through a real rosbridge server and DDS, against real rclpy."""

import json
import math
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

import robomem_ros.node as rclpy
from mock_bridge import ABORTED, CANCELED, SUCCEEDED, until
from mock_fixtures import LATCHED, join, listen, outcome, spin_until  # noqa: F401
from rig import HERE, Rig
from robomem.errors import RobotError
from robomem_ros import msg

pytestmark = pytest.mark.ros
EXAMPLE = Path(__file__).parents[2] / "examples" / "odometer.py"
RCLPY_IMPORTS = """\
import rclpy
from nav_msgs.msg import Odometry
from rclpy.node import Node
from std_msgs.msg import Float64
from std_srvs.srv import Trigger
"""
DEFAULTS = """
import base64, importlib, json, sys
def plain(value):
    if hasattr(value, "get_fields_and_field_types"):
        return {name: getattr(value, name) for name in value.get_fields_and_field_types()}
    return base64.b64encode(value).decode() if memoryview(value).format == "B" else value.tolist()
names = [name.replace("/", ".").rpartition(".") for name in sys.argv[1:]]
print(json.dumps([getattr(importlib.import_module(m), n)() for m, _, n in names], default=plain))
"""


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("rig")) as rig:
        rig.peer = rig.python(HERE / "rig_peer.py")
        rig.wait_for(rig.peer, "ready")
        yield rig


def send(node, kind, name, goal, *feedback):
    client = rclpy.ActionClient(node, kind, name)
    assert client.wait_for_server(30)
    return client.send_goal_async(goal, *feedback).result()


def navigate(node, order, *feedback):
    goal = msg.NavigateToPose.Goal(behavior_tree=order)
    return send(node, msg.NavigateToPose, "navigate_to_pose", goal, *feedback)


def test_the_rig_has_only_loopback(rig):
    links = rig.start("ip", "-json", "link", "show", "up", stdout=subprocess.PIPE).communicate()[0]
    assert [link["ifname"] for link in json.loads(links)] == ["lo"]


def test_our_types_have_the_fields_and_defaults_of_rclpys(rig):
    services = (msg.Trigger, msg.SetBool, msg.CancelGoal)
    names = [part.__msgtype__ for kind in services for part in (kind.Request, kind.Response)]
    names += ["visualization_msgs/msg/Marker", "sensor_msgs/msg/CameraInfo", "std_msgs/msg/Empty"]
    names += ["sensor_msgs/msg/NavSatFix", "nav_msgs/msg/Odometry", "action_msgs/msg/GoalStatus"]
    printed = rig.python("-c", DEFAULTS, *names, stdout=subprocess.PIPE).communicate()[0]
    theirs = dict(zip(names, json.loads(printed), strict=True))
    assert theirs == {name: msg.to_dict(msg.type_named(name)()) for name in names}


def test_messages_come_back_whole(rig, join):
    node, pixels = join(rig), np.random.default_rng(0).integers(256, size=640 * 480 * 3, dtype="u1")
    for topic, message in {
        "text": msg.String(data="tasse bleue, 青いマグ"),
        "markers": msg.MarkerArray(markers=[msg.Marker(type=msg.Marker.CUBE, text="mug")]),
        "image": msg.Image(height=480, width=640, encoding="rgb8", step=1920, data=pixels),
    }.items():
        heard = listen(node, type(message), f"{topic}/echo", 1)
        publisher = node.create_publisher(type(message), topic, 1)
        publisher.publish(message)
        timer = node.create_timer(1, lambda p=publisher, m=message: p.publish(m))
        assert spin_until(node, heard.copy)[0] == message
        node.destroy_timer(timer)


def test_latched_topics_both_ways(rig, join):
    node = join(rig)
    heard = listen(node, msg.TFMessage, "/tf_static", LATCHED)
    description = listen(node, msg.String, "robot_description", LATCHED)
    spin_until(node, lambda: len(heard) == 3 and description)
    assert {links.transforms[0].child_frame_id for links in heard} == {*"abc"}
    assert description[0].data == "<robot/>"
    node.create_publisher(msg.String, "kept", LATCHED).publish(msg.String(data="once"))
    rig.wait_for(rig.peer, "kept once")

    until(
        lambda: all(op.get("topic") != "tf_static" for op in node._link._standing.copy().values())
    )
    late = msg.TFMessage(transforms=[msg.TransformStamped(child_frame_id="late")])
    node.create_publisher(msg.TFMessage, "tf_static", LATCHED).publish(late)
    spin_until(node, lambda: late in heard)


def test_simulated_time_and_a_best_effort_publisher_that_starts_late(rig, join):
    node = join(rig, use_sim_time=True)
    heard = listen(node, msg.JointState, "joint_states", rclpy.qos_profile_sensor_data)
    until(lambda: node.get_clock().now() == rclpy.Time(seconds=1234))
    node.create_client(msg.Trigger, "start_joints").call(msg.Trigger.Request(), 30)
    np.testing.assert_equal([*spin_until(node, heard.copy)[0].position], [1, math.nan])


def test_services_both_ways(rig, join):
    node = join(rig)

    def negate(request, response):
        response.success, response.message = not request.data, "from here"
        return response

    node.create_service(msg.SetBool, "theirs", negate)
    future = node.create_client(msg.SetBool, "call_back").call_async(msg.SetBool.Request())
    rclpy.spin_until_future_complete(node, future, timeout_sec=30)
    assert future.result() == msg.SetBool.Response(success=True, message="from here")


def test_goals_succeed_abort_are_rejected_and_are_cancelled(rig, join):
    node, feedback = join(rig), []
    for order, status in (("arrive", SUCCEEDED), ("abort", ABORTED)):
        ended = outcome(navigate(node, order).get_result_async())
        assert (ended.status, ended.result.error_msg) == (status, order)
    rejected = navigate(node, "reject")
    with pytest.raises(RobotError, match="not accepted"):
        outcome(rejected.get_result_async())
    assert not rejected.accepted

    running = navigate(node, "wander", feedback.append)
    assert spin_until(node, feedback.copy)[0].feedback.distance_remaining == 2.5
    for handle in (running, navigate(node, "cancelled at once")):
        assert outcome(handle.cancel_goal_async()).goals_canceling
        assert outcome(handle.get_result_async()).status == CANCELED


def test_the_controllers_actions(rig, join):
    node, path, grip = join(rig), msg.FollowJointTrajectory.Goal(), msg.GripperCommand.Goal()
    path.trajectory.joint_names = ["elbow"]
    path.trajectory.points = [msg.JointTrajectoryPoint(positions=np.ones(1))]
    grip.command.position = 0.02
    followed = send(node, msg.FollowJointTrajectory, "follow", path).get_result_async()
    gripped = send(node, msg.GripperCommand, "grip", grip).get_result_async()
    assert outcome(followed).result.error_string == "elbow"
    assert outcome(gripped).result == msg.GripperCommand.Result(position=0.02, stalled=True)


def test_a_missing_server_is_noticed(rig, join):
    node = join(rig)
    client = rclpy.ActionClient(node, msg.NavigateToPose, "nowhere")
    goal = client.send_goal_async(msg.NavigateToPose.Goal()).result().get_result_async()
    call = node.create_client(msg.Trigger, "nothing").call_async(msg.Trigger.Request())
    assert not client.wait_for_server(0)
    for future, cause in ((goal, "No action server"), (call, "call to /nothing failed")):
        with pytest.raises(RobotError, match=cause):
            outcome(future)


@pytest.mark.parametrize("library", ["robomem_ros", "rclpy"])
def test_the_example_runs_on_both_with_only_its_imports_changed(rig, join, tmp_path, library):
    source = EXAMPLE.read_text()
    if library == "rclpy":
        source, changed = re.subn(r"(?m)(^(import|from) robomem_ros.*\n)+", RCLPY_IMPORTS, source)
        assert changed == 1 and "robomem_ros" not in source
    (tmp_path / "odometer.py").write_text(source)
    example, node = rig.python(tmp_path / "odometer.py"), join(rig)
    distances, odometry = listen(node, msg.Float64, "distance", 1), msg.Odometry()
    publisher = node.create_publisher(msg.Odometry, "odom", 10)

    def drive():
        odometry.pose.pose.position.x += 1
        publisher.publish(odometry)

    spin_until(node, lambda: distances and distances[-1].data >= 3, drive)
    reset = node.create_client(msg.Trigger, "odometer/reset").call(msg.Trigger.Request(), 30)
    assert reset.success and 3 <= float(reset.message.split()[0]) < odometry.pose.pose.position.x
    example.send_signal(signal.SIGINT)
    example.wait(30)


def test_a_goal_left_running_by_a_killed_bridge_is_cancelled(rig, join):
    node = join(rig)
    orphan = navigate(node, "orphan")
    rig.wait_for(rig.peer, "started orphan")
    rig.kill_bridge()
    with pytest.raises(RobotError, match="link"):
        outcome(orphan.get_result_async())
    assert "ended orphan" not in rig.output(rig.peer)
    rig.start_bridge()
    rig.wait_for(rig.peer, "ended orphan")
    assert outcome(navigate(node, "arrive").get_result_async()).status == SUCCEEDED
