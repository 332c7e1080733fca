"""What a camera-only rig gives, and what is said when its messages are wrong."""

from dataclasses import replace

import numpy as np
import pytest

import robomem
from mock_bridge import until
from mock_camera import CAMERA, VIEW, connect, rigged
from robomem import InputError, RobotError
from robomem.geometry import rigid
from robomem.logs.ros import building

pytestmark = pytest.mark.ros


def on(wanted, change):
    return lambda topic, message: change(message) if topic == wanted else message


def test_a_frame_has_the_pose_of_its_stamp_and_a_slow_reader_gets_the_newest():
    with rigged() as rig, connect(rig) as robot:
        first = robot.observe().frames["eye"]
        assert np.array_equal(first.color, VIEW.color) and np.allclose(first.depth, VIEW.depth)
        assert first.intrinsics == VIEW.intrinsics
        assert np.allclose(first.world_from_camera, rig.pose(first.time), atol=1e-4)
        until(lambda: rig.stamp > first.time + 4)
        later = robot.observe()
        assert later.time > first.time + 2 and later.world_from_base is None


def test_depth_of_another_size_and_unit_is_brought_onto_the_colour():
    def coarse(message):
        small = np.ascontiguousarray(VIEW.depth[::2, ::2] * 1000)
        return replace(building.image(small, 0, "eye"), header=message.header)

    with rigged(on("/depth", coarse)) as rig, connect(rig, {"depth_scale": 1000}) as robot:
        assert np.median(abs(robot.observe().frames["eye"].depth - VIEW.depth)) < 0.02


def test_a_link_that_tf_lacks_can_be_given():
    mount = {"parent": "eye", "child": "lens", "pose": (0, 0, 0.5, 0, 0, 0, 1)}
    with rigged() as rig, connect(rig, {"frame": "lens"}, static_links=[mount]) as robot:
        frame = robot.observe().frames["eye"]
    expected = rig.pose(frame.time) @ rigid(np.eye(3), (0, 0, 0.5))
    assert np.allclose(frame.world_from_camera, expected, atol=1e-4)


def late(message):
    message.header.stamp.sec -= 100
    return message


def scaled(message):
    return replace(message, data=(message.data.view("<f4") * 1000).view("u1"))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (on("/depth", lambda _: None), "Nothing has come on /depth"),
        (on("/tf", lambda _: None), "no transform from 'map' to 'eye'. No tf has come"),
        (on("/depth", late), "never within 50 ms"),
        (on("/depth", scaled), "depth_scale"),
        (on("/color", lambda m: replace(m, data=m.data[:99])), "/color cannot be read.*too few"),
        (on("/info", lambda m: replace(m, k=np.zeros(9))), "never calibrated"),
    ],
)
def test_a_fault_is_named(spoil, words):
    with rigged(spoil) as rig, pytest.raises(RobotError, match=words):
        connect(rig, patience=3)


def test_a_camera_that_stops_is_named_and_may_go_on():
    with rigged() as rig, connect(rig, patience=3) as robot:
        rig.paused = True
        with pytest.raises(RobotError, match="no new picture"):
            while robot.observe():
                pass
        rig.paused = False
        assert robot.observe().mappable


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"guard": {"sped": 1}}, "Did you mean 'speed'"),
        ({"cameras": {"eye": CAMERA | {"deph": "/d"}}}, "Did you mean 'depth'"),
        ({"base": {"navigte": "/go"}}, "Did you mean 'navigate'"),
        ({"base": {}}, "of base do not fit"),
        ({"guard": {"speed": float("nan")}}, "finite"),
        ({"base": {"velocity": "/cmd_vel"}}, "needs a base_frame"),
        ({"url": "127.0.0.1:9090"}, "Give ws://HOST:PORT"),
    ],
)
def test_wrong_settings_are_refused_before_connecting(options, words):
    with pytest.raises(InputError, match=words):
        robomem.connect("ros", **options)
