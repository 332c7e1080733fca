import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from boxroom import POSES, Room, degrees_between, frame_of, look, turned
from robomem.errors import InputError
from robomem.frame import Intrinsics
from robomem.logs import estimate_up

CAMERA, SIZE = Intrinsics(140, 140, 79.5, 59.5), (160, 120)
ANYHOW = Rotation.from_rotvec([0.7, -1.9, 0.4]).as_matrix()


def view(pose, camera=CAMERA):
    return frame_of(Room().depth(pose, camera, SIZE), pose, camera)


def error(frames, quarter_turns=0, rotation=ANYHOW):
    up = estimate_up([turned(frame, quarter_turns, rotation) for frame in frames])
    return degrees_between(up, rotation[:, 2])


@pytest.mark.parametrize("seed", range(8))
def test_up_is_found_in_any_world_with_any_mounting_and_poor_depth(seed):
    random = np.random.default_rng(seed)
    frames = []
    for pose in POSES[::3]:
        depth = view(pose).depth * random.normal(1, 0.005, SIZE[::-1])
        frames.append(frame_of(depth * (random.random(depth.shape) < 0.3), pose, CAMERA))
    assert error(frames, seed % 4, Rotation.random(random_state=seed).as_matrix()) < 2


@pytest.mark.parametrize("pitch", [0, 20, 45, 70])
def test_one_upright_frame_is_enough(pitch):
    assert error([view(look((0.3, -0.5, 1.4), 20, pitch, roll=4))]) < 1


def test_one_sideways_frame_of_a_furnished_room_is_enough():
    assert error([view(POSES[4])], quarter_turns=1) < 1


@pytest.mark.parametrize("yaw", [180, 200, 220])
def test_a_bare_wall_is_not_taken_for_the_floor(yaw):
    assert error([view(look((-2.2, 0.5, 1.3), yaw, 0))]) < 1


def test_a_camera_that_looks_straight_down_in_a_z_up_world():
    assert estimate_up([view(look((1.2, 0, 1.6), 30, 90))]) == (0, 0, 1)


def test_a_negative_fy_turns_the_cameras_y_axis_up():
    pose = POSES[0] @ np.diag([-1, -1, 1, 1])
    assert error([view(pose, Intrinsics(140, -140, 79.5, 59.5))]) < 1


def test_only_a_nearly_level_world_snaps_to_its_axis():
    def tilted(degrees):
        return Rotation.from_euler("x", degrees, degrees=True).as_matrix()

    assert estimate_up([turned(view(POSES[0]), 0, tilted(1.5))]) == (0, 0, 1)
    assert error([view(POSES[0])], rotation=tilted(3)) < 0.5


def test_without_depth_the_top_of_the_picture_is_up():
    assert estimate_up([frame_of(np.zeros((60, 80)), look((0, 0, 1), 30, 0))]) == (0, 0, 1)


def test_without_a_pose_up_is_asked_for():
    with pytest.raises(InputError, match="--up"):
        estimate_up([frame_of(np.ones((60, 80)), None)])
