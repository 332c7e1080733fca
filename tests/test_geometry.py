"""Angles from poses, against SciPy's rotations."""

import math

import pytest
from scipy.spatial.transform import Rotation

from robomem.geometry import optical_yaw_of, rigid, yaw_of

BODY_FROM_OPTICAL = [[0, 0, 1], [-1, 0, 0], [0, -1, 0]]


@pytest.mark.parametrize("yaw", [-3.0, -0.4, 0.0, 2.0])
def test_yaw_is_the_turn_about_z_whatever_the_pitch(yaw):
    body, downwards = Rotation.from_euler("ZY", [[yaw, 0.6], [yaw, math.pi / 2]]).as_matrix()
    assert yaw_of(rigid(body, (1, 2, 3))) == pytest.approx(yaw)
    assert optical_yaw_of(body @ BODY_FROM_OPTICAL) == pytest.approx(yaw)
    assert optical_yaw_of(downwards @ BODY_FROM_OPTICAL) == pytest.approx(yaw)
