"""`robomem doctor` finds each fault that is put in its way, and the shipped files are valid."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

import robomem
import robots
from robomem.connection import describe, presets, settings_of
from robomem_ros.doctor import examine
from robomem_ros.msg import Bool, CameraInfo
from robomem_ros.node import Node, spin
from robomem_ros.robot.settings import RosSettings
from sims import Sim

pytestmark = pytest.mark.ros
HEAD = describe("sim")[1]["cameras"]["head"]


@pytest.fixture(scope="module")
def sim():
    with Sim(rate=5) as sim:
        yield sim


def failures(checks):
    found = {c.name: f"{c.message} {c.fix}" for c in checks if c.status == "failed"}
    assert all(check.fix for check in checks if check.status != "ok")
    return found


def test_a_sound_robot_passes_and_gets_no_command(sim, tmp_path, robomem_cli):
    (tmp_path / "robot.yaml").write_text(yaml.safe_dump(robots.options(sim.url) | {"robot": "ros"}))
    run = robomem_cli("doctor", "--robot", "robot.yaml", "--json", "--allow-motion")
    report = json.loads(run.stdout)
    assert run.returncode == 0 and report["success"], run.stdout
    passed = {c["name"]: c["message"] for c in report["checks"] if c["status"] == "ok"}
    assert passed.keys() >= {"clock", "head tf", "wrist frame", "URDF", "velocity", "arm action"}
    assert "160x120 16uc1" in passed["head depth"] and not sim.commands()


def test_each_fault_fails_its_own_check_with_its_fix(sim):
    other = Node("other", url=sim.url, link_timeout=30)
    pressed = other.create_publisher(Bool, "/pressed", 1)
    blank = other.create_publisher(CameraInfo, "/blank", 1)
    other.create_timer(0.2, lambda: (pressed.publish(Bool(data=True)), blank.publish(CameraInfo())))
    threading.Thread(target=spin, args=[other], daemon=True).start()
    misnamed = {"color": "/head_camera/colour/image_raw/compressed", "info": "/blank"}
    wrong = {
        "cameras": {
            "wrist": HEAD | misnamed,
            "swapped": HEAD | {"depth": "/head_camera/color/image_raw", "frame": "lens"},
            "scaled": HEAD | {"depth_scale": 1},
        },
        "base": {"stamped": False, "navigate": "/nav2"},
        "head": {"joints": ["head_pan", "head_tlit"]},
        "guard": {"estop": "/pressed"},
    }
    astray = {"use_sim_time": False, "world_frame": "world", "base": {"velocity": "/cmdvel"}}

    def faults(changes, without=()):
        options = robots.options(sim.url, without=without, patience=10, **changes)
        return failures([*examine(**options)])

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(faults, [wrong, astray], [(), ["cameras.wrist"]])
    other.destroy_node()
    for found, expected in (
        (
            first,
            {
                "wrist color": "Did you mean /head_camera/color/image_raw/compressed",
                "wrist calibration": "never calibrated",
                "swapped depth": "holds no distances",
                "swapped tf": "no transform from 'map' to 'lens'",
                "scaled frame": "depth_scale",
                "joint states": "Did you mean 'head_tilt'",
                "URDF": "head_tlit",
                "velocity": "Set base.stamped to true",
                "base navigate": "Start Nav2",
                "e-stop": "pressed",
            },
        ),
        (
            second,
            {
                "clock": "Set use_sim_time to true",
                "head tf": "map > odom > base",
                "base tf": "world_frame",
                "velocity": "Did you mean /cmd_vel",
            },
        ),
    ):
        assert found.keys() == expected.keys(), found
        assert not {name: found[name] for name in found if expected[name] not in found[name]}


def test_without_a_bridge_it_says_so_and_exits_with_1(robomem_cli):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"robot.url=ws://127.0.0.1:{unheard.getsockname()[1]}"
        run = robomem_cli("doctor", "--robot=turtlebot4", "--set", url, "--set=robot.patience=0.1")
    assert run.returncode == 1 and "failed   connection" in run.stdout and not run.stderr


def test_the_machine_and_a_robot_without_a_doctor_are_checked_too(robomem_cli, tmp_path):
    (tmp_path / "file").touch()
    cache = str(tmp_path / "file" / "cache")
    run = robomem_cli("doctor", "--robot=stage_robot:Tripod", "--json", ROBOMEM_CACHE=cache)
    checks = json.loads(run.stdout)["checks"]
    assert [(c["name"], c["status"]) for c in checks] == [("cache", "failed"), ("robot", "ok")]


@pytest.mark.parametrize("name", ["camera", "sim", "stretch", "turtlebot4"])
def test_each_shipped_robot_is_valid_and_says_that_it_is_untried(name):
    kind, options = describe(name)
    assert kind == "ros" and not RosSettings(**options).allow_motion
    robomem.load_config(None, settings_of(name))
    assert all(words in presets()[name].read_text() for words in ("Source", "untried on hardware"))


def test_the_shipped_files_can_be_found(robomem_cli):
    files = json.loads(robomem_cli("files", "--json").stdout)["files"]
    assert files.keys() >= {*presets(), "robomem.launch.py", "rosbridge.launch.py", "robomem.rviz"}
    assert "/robomem/markers" in str(yaml.safe_load(Path(files["robomem.rviz"]).read_text()))
    assert robomem_cli("files", "stretch").stdout == f"{files['stretch']}\n"
