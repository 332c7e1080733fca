"""The simulated robot's interface, the same behind its own server and as a real rclpy node."""

import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from importlib.util import find_spec
from xml.etree import ElementTree

import numpy as np
import pytest

from conftest import unavailable
from rig import Rig
from robomem.frame import Intrinsics
from robomem.geometry import transform
from robomem.logs.ros.pictures import color_of, depth_of
from robomem_sim.home.arm.joints import ARM_JOINTS, STOWED
from sim_wire import (
    ABORTED,
    ARM,
    CANCELED,
    GRIPPER,
    HEAD,
    NAVIGATE,
    SUCCEEDED,
    Wire,
    grip,
    map_from,
    picture,
    place,
    seconds,
    trajectory,
    twist,
)
from sims import Sim

pytestmark = pytest.mark.ros
COMMAND = (
    "-m",
    "robomem",
    "sim-robot",
    "--set",
    "rooms=1",
    "--set",
    "width=64",
    "--set",
    "height=48",
)
TF = "tf2_msgs/msg/TFMessage"
PICTURES = {
    "color/camera_info": "CameraInfo",
    "color/image_raw": "Image",
    "color/image_raw/compressed": "CompressedImage",
    "depth/image_raw": "Image",
    "depth/image_raw/compressedDepth": "CompressedImage",
}


@pytest.fixture(scope="module", params=["bridge", "rclpy"])
def shared_sim(request, tmp_path_factory):
    with ExitStack() as stack:
        on_ros = request.param == "rclpy"
        rig = stack.enter_context(Rig(tmp_path_factory.mktemp("rig"))) if on_ros else None
        sim = stack.enter_context(Sim("on_free_floor", rig=rig, speed=3, rate=4))
        with closing(Wire(sim.url)) as wire:
            for action in (NAVIGATE, HEAD, ARM, GRIPPER):
                wire.discover(action)
        yield sim


@pytest.fixture
def sim(shared_sim):
    shared_sim.reset()
    return shared_sim


@pytest.fixture
def wire(sim):
    with closing(Wire(sim.url)) as wire:
        yield wire


def lifted(height, period):
    return trajectory(ARM_JOINTS, [[height, *STOWED[1:9]]], period)


def one_picture(wire, topics):
    """A message of each topic, all with one stamp, which the first topic's has."""
    stamped = {}
    for _ in range(5000):
        operation = wire.take(op="publish")
        message = operation["msg"]
        key = seconds(message["transforms"][0] if operation["topic"] == "/tf" else message)
        stamped.setdefault(key, {})[operation["topic"]] = message
        if len(stamped[key]) == len(topics):
            return [stamped[key][topic] for topic in topics]
    return pytest.fail("no stamp came on every topic")


def test_tf_has_every_link_of_the_description(wire):
    description = wire.once("/robot_description", type="std_msgs/msg/String")["data"]
    robot = ElementTree.fromstring(description)
    transforms = [
        t for name in ("/tf_static", "/tf") for t in wire.once(name, type=TF)["transforms"]
    ]
    children = [each["child_frame_id"] for each in transforms]
    assert sorted(children) == sorted(["odom", *(link.get("name") for link in robot.iter("link"))])
    joints = wire.once("/joint_states", type="sensor_msgs/msg/JointState")["name"]
    assert set(joints) == {j.get("name") for j in robot.iter("joint") if j.get("type") != "fixed"}


@pytest.mark.parametrize("camera", ["head", "wrist"])
def test_pictures_of_a_moving_robot_put_the_floor_at_zero(sim, wire, camera):
    static = wire.once("/tf_static", type=TF)["transforms"]
    wire.begin(HEAD, trajectory(["head_pan", "head_tilt"], [[0, -0.7], [2.5, -1.2]] * 99, 0.01))
    wire.begin(ARM, trajectory(ARM_JOINTS, [[z, *STOWED[1:9]] for z in (0.9, 0.6) * 99], 0.01))
    sim.after(1)
    topics = {f"/{camera}_camera/{name}": f"sensor_msgs/msg/{k}" for name, k in PICTURES.items()}
    for topic, kind in (topics | {"/tf": TF}).items():
        wire.send("subscribe", topic=topic, type=kind)
    info, color, jpeg, depth, png, tf = one_picture(wire, [*topics, "/tf"])
    color, jpeg = color_of(picture(color)), color_of(picture(jpeg))
    assert color.shape == (120, 160, 3)
    assert np.abs(color.astype(int) - jpeg).mean() < 5 < color.std()
    depth = depth_of(picture(depth))
    assert np.array_equal(depth, depth_of(picture(png)))
    k, pose = info["k"], map_from(info["header"]["frame_id"], static + tf["transforms"])
    points = Intrinsics(k[0], k[4], k[2], k[5]).unproject(depth / 1000)[depth > 0]
    heights = transform(pose, points)[:, 2]
    floor = heights[heights < 0.05]
    assert len(floor) > 500
    assert abs(np.median(floor)) < 0.01
    assert floor.std() > 1e-3


def test_each_action_succeeds(sim, wire):
    x, y, yaw = sim.truth()["base"]
    goals = [
        wire.begin(NAVIGATE, place(x + 0.3, y, yaw), feedback=True),
        wire.begin(HEAD, trajectory(["head_pan", "head_tilt"], [[0.5, 0]], 1)),
        wire.begin(ARM, lifted(0.6, 1)),
        wire.begin(GRIPPER, grip(0.02)),
    ]
    results = [wire.result(goal) for goal in goals]
    assert [result["status"] for result in results] == [SUCCEEDED] * 4
    assert results[3]["values"]["reached_goal"]
    assert 0 < wire.take(op="action_feedback")["values"]["distance_remaining"] < 0.35
    truth = sim.truth()
    assert truth["base"] == pytest.approx([x + 0.3, y, yaw], abs=0.03)
    joints = [truth["joints"][name] for name in ("head_pan", "lift", "gripper_opening")]
    assert joints == pytest.approx([0.5, 0.6, 0.04], abs=0.005)


def test_goals_are_rejected_replaced_and_cancelled(sim, wire):
    assert wire.do(ARM, {})["result"] is False
    first = wire.begin(ARM, lifted(1.0, 300))
    sim.until(lambda truth: truth["joints"]["lift"] > STOWED[0] + 1e-3)
    second = wire.begin(ARM, lifted(0.3, 300))
    assert wire.result(first)["status"] == ABORTED
    wire.send("cancel_action_goal", action=ARM[0], id=second)
    assert wire.result(second)["status"] == CANCELED
    kinds = [command["kind"] for command in sim.commands()]
    assert kinds == ["goal", "goal", "goal", "result", "cancel", "result"]


def test_velocity_commands_drive_until_they_cease(sim, wire):
    wire.send("advertise", topic="/cmd_vel", type="geometry_msgs/msg/TwistStamped")

    def turning(truth):
        wire.send("publish", topic="/cmd_vel", msg={"twist": twist(turn=0.3)})
        return truth["speeds"][1] > 0

    sim.until(turning)
    sim.until(lambda truth: truth["speeds"] == [0, 0])
    assert sim.commands()[0]["message"]["twist"]["angular"]["z"] == 0.3


def run(*arguments):
    command = [sys.executable, *COMMAND, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_the_command_keeps_pace_from_the_present_and_ends_on_sigint():
    command, before = [sys.executable, *COMMAND, "--port", "0", "--speed", "0.5"], time.time()
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as process:
        try:
            if not (greeting := process.stdout.readline()):
                unavailable(process.stderr.read())
            url = re.search(r"ws://127\.0\.0\.1:\d+", greeting)[0]
            with closing(Wire(url)) as wire:
                goal = wire.begin(HEAD, trajectory(["head_pan", "head_tilt"], [[1, 0]], 1000))
                asked = time.monotonic()
                stamps = [seconds(wire.once("/odom")) for _ in range(10)]
                assert before - 1 < stamps[0] < time.time()
                assert stamps[-1] - stamps[0] < 0.5 * (time.monotonic() - asked) + 0.2
                process.send_signal(signal.SIGINT)
                assert wire.result(goal)["status"] == ABORTED
            assert process.wait(60) == 0
            assert url in process.stdout.read()
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()


def test_the_command_is_a_real_node_with_rclpy(tmp_path):
    with Rig(tmp_path) as rig:
        process = rig.python(*COMMAND, "--rclpy", "--set", "stamped_twist=false")
        rig.wait_for(process, "/sim_robot", timeout=120)
        with closing(Wire(rig.url)) as wire:
            wire.send("advertise", topic="/cmd_vel", type="geometry_msgs/msg/Twist")
            wire.send("subscribe", topic="/odom", type="nav_msgs/msg/Odometry")
            deadline = time.monotonic() + 60
            while not wire.next("/odom")["twist"]["twist"]["angular"]["z"]:
                wire.send("publish", topic="/cmd_vel", msg=twist(turn=0.2))
                assert time.monotonic() < deadline
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert "Traceback" not in rig.output(process)


@pytest.mark.skipif(find_spec("rclpy") is not None, reason="rclpy is installed")
def test_rclpy_s_absence_is_explained():
    done = run("--rclpy")
    assert done.returncode == 2
    assert "setup.bash" in done.stderr


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("--port", str(taken.getsockname()[1]))
    assert done.returncode == 2
    assert "--port" in done.stderr


def test_an_unknown_setting_is_explained():
    done = run("--port", "0", "--set", "rat=15")
    assert done.returncode == 2
    assert "rate" in done.stderr
