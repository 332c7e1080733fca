import numpy as np
import pytest

from robomem.errors import InputError
from robomem.logs.ros import building, pictures
from robomem_ros import msg
from robomem_ros.msg import from_dict, to_dict
from robomem_ros.node import Duration, Time

pytestmark = pytest.mark.ros


def test_what_the_recorder_builds_can_be_sent_nested_and_decoded():
    pixels = np.arange(24, dtype="u1").reshape(2, 4, 3)
    image = from_dict(msg.Image, to_dict(building.image(pixels, 1.5, "camera")))
    np.testing.assert_array_equal(pictures.color_of(image), pixels)
    goal = msg.NavigateToPose.Goal(pose=building.pose_stamped(np.eye(4), 1.5, "map"))
    assert to_dict(goal)["pose"]["header"]["stamp"] == {"sec": 1, "nanosec": 500_000_000}


def test_humbles_fields_are_tolerated():
    assert from_dict(msg.NavigateToPose.Result, {"result": {}}) == msg.NavigateToPose.Result()


@pytest.mark.parametrize(
    ("message", "field"),
    [
        (msg.UInt8(data=256), "UInt8.data"),
        (msg.Int32(data=1.5), "Int32.data"),
        (msg.Float32(data=1e39), "Float32.data"),
        (msg.String(data=None), "String.data"),
        (msg.CameraInfo(k=[1.0]), "CameraInfo.k"),
        (msg.JointState(position=[0, np.nan]), r"JointState.position\[1\]"),
        (msg.Pose(position=msg.Vector3()), "Pose.position"),
    ],
)
def test_an_unfit_field_is_named(message, field):
    with pytest.raises(InputError, match=field):
        to_dict(message)


@pytest.mark.parametrize("values", [[], {"k": [1]}, {"d": 1}, {"width": None}, {"roi": 3}])
def test_unfit_values_are_an_input_error(values):
    with pytest.raises(InputError, match="no sensor_msgs/msg/CameraInfo"):
        from_dict(msg.CameraInfo, values)


def test_a_misspelt_field_lists_the_right_ones():
    with pytest.raises(AttributeError, match="linear, angular"):
        msg.Twist().liner = msg.Vector3()


def test_a_type_of_ones_own():
    dock = msg.define("my_msgs/srv/Dock", "uint8 FAST=1 # why\ngeometry_msgs/Pose at\n---\nbool ok")
    assert (dock.Request.FAST, dock.Request().at.orientation.w) == (1, 1)
    assert to_dict(dock.Response(ok=np.True_)) == {"ok": True}
    for name, text in (("Dock", ""), ("a/srv/B", ""), ("a/msg/B", "!"), ("a/msg/B", "c/D e")):
        with pytest.raises(InputError):
            msg.define(name, text)


def test_times_add_up():
    later = Time(seconds=1.75) + Duration(seconds=0.5)
    assert later.to_msg() == msg.Time(sec=2, nanosec=250_000_000)
    assert Time.from_msg(later.to_msg()) - Time(seconds=3) == Duration(seconds=-0.75) < Duration()
