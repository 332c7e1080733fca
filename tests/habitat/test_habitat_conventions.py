"""Cases worked by hand from habitat-sim v0.3.3's own files. None uses the fake."""

import math

import numpy as np
import pytest

from robomem.geometry import transform
from robomem_sim.habitat import axes, floor, inventory

pytestmark = pytest.mark.habitat

COS_5, SIN_5 = 0.9961947, 0.0871557
COS_10, SIN_10 = 0.9848078, 0.1736482


def test_forward_left_and_up():
    """tests/test_controls.py: steps of 0.25 m. src/esp/geo/Geo.h: FRONT is -z, and UP is +y."""
    steps = [(0, 0, -0.25), (-0.25, 0, 0), (0, 0.25, 0)]
    assert axes.ours(steps) == pytest.approx(0.25 * np.eye(3))
    assert axes.theirs(0.25 * np.eye(3)) == pytest.approx(np.array(steps))


def test_turning_left_and_looking_up():
    """tests/test_controls.py: turn_left is positive about UP, and look_up about RIGHT.

    src_python/habitat_sim/utils/common.py: the real part comes last.
    """
    left, up, ten = (0, SIN_5, 0, COS_5), (SIN_5, 0, 0, COS_5), math.radians(10)
    assert axes.quaternion(ten) == pytest.approx(left, abs=1e-6)
    assert axes.quaternion(0, ten) == pytest.approx(up, abs=1e-6)
    for turn, ahead in (left, (COS_10, SIN_10, 0)), (up, (COS_10, 0, SIN_10)):
        assert axes.world_from_camera((0, 0, 0), turn)[:3, 2] == pytest.approx(ahead, abs=1e-6)


def test_the_tilt_is_about_the_turned_agent():
    """agent/agent.py: a sensor's rotation is the agent's times its own. (1 + j)(1 + i) / 2."""
    assert axes.quaternion(math.pi / 2, math.pi / 2) == pytest.approx((0.5, 0.5, -0.5, 0.5))


def test_the_rays_of_the_middle_and_the_last_pixel():
    """tests/test_gfx.py, test_unproject: 501 pixels square, 90 degrees, standing at x = 0.5."""
    pose = axes.world_from_camera((0.5, 0, 0), (0, 0, 0, 1))
    points = transform(pose, axes.intrinsics(501, 501, 90).unproject(np.ones((501, 501))))
    assert points[250, 250] == pytest.approx((1, -0.5, 0))
    ray = points[500, 500] - (0, -0.5, 0)
    assert ray / np.linalg.norm(ray) == pytest.approx((0.581161, -0.569653, -0.581161), abs=0.01)


def test_the_field_of_view_is_horizontal():
    """src/esp/sensor/CameraSensor.cpp: the near plane is 2 near tan(hfov / 2) wide."""
    camera = axes.intrinsics(640, 480, 90)
    assert (camera.fx, camera.fy, camera.cx, camera.cy) == pytest.approx((320, 320, 319.5, 239.5))


def test_an_oriented_box():
    """src/esp/bindings/GeoBindings.cpp: x, y, z, w. A quarter turn about x stands its z up."""
    box = axes.box_round((1, 2, 3), (0.1, 0.2, 0.3), (0.5**0.5, 0, 0, 0.5**0.5))
    assert box == pytest.approx(np.array([(-3.2, -1.1, 1.7), (-2.8, -0.9, 2.3)]))


@pytest.mark.parametrize("order", [1, -1])
def test_a_region(order):
    """tests/test_semantic_scene.py, test_semantic_regions: the bedroom, and points in and out."""
    loop = [(-20, -10), (-25, 0), (-20, 10), (-10, 10), (-5, 0), (-10, -10)][::order]
    entry = {"id": "a", "name": "bedroom", "loop": loop, "box": [(-25, -2, -10), (-5, 2, 10)]}
    (region,) = inventory.regions_of({"regions": [entry]})
    x, y = np.array(region.room.outline).T
    assert (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2 == pytest.approx(300)
    assert all(map(region.holds, [(-0.01, 5.1, 1), (-0.01, 24.9, 0), (9.9, 15.1, 0)]))
    assert not any(map(region.holds, [(-10.01, 6, 0), (-0.01, 5.1, 2.1), (-0.01, 0, 0)]))


@pytest.mark.parametrize(
    ("handle", "label"),
    [
        ("003_cracker_box_:0000", "cracker box"),
        ("072-a_toy_airplane_:0002", "toy airplane"),
        ("frl_apartment_indoor_plant_01_:0000", "indoor plant"),
        ("CoffeeMachine_12_:0000", "coffee machine"),
        ("entryway/foyer/lobby", "entryway"),
        ("laundryroom/mudroom", "laundry room"),
        ("bedroom", "bedroom"),
        ("00a2b0f3886ccb5ffddac704f8eeec324a5e14c6_part_1_:0000", ""),
    ],
)
def test_labels_are_plain_words(handle, label):
    assert inventory.words(inventory.template_of(handle)) == label


def test_a_sloping_triangle_becomes_cells():
    cells = floor.cells_of(np.array([[(0, 0, 0), (0.25, 0, 0.5), (0, 0.25, 0)]]))
    assert cells == pytest.approx(
        np.array([(0.05, 0.05, 0.1), (0.05, 0.15, 0.1), (0.15, 0.05, 0.3)])
    )
