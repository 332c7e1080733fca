"""Geometry from depth: what the height map keeps, and what the cloud leaves out."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robomem import Frame, Intrinsics, Observation
from robomem.policy.cells import Cells
from robomem.policy.cloud import cloud

TABLE_M = 0.5


def scene(height, hidden=(9, 9)):
    """A table with a block on it, but for the strip of x that is `hidden`."""
    x, y = np.mgrid[0.002:0.4:0.005, 0.002:0.4:0.005].reshape(2, -1)
    z = TABLE_M + height * ((abs(x - 0.2) < 0.04) & (abs(y - 0.2) < 0.04))
    z = z + np.random.default_rng(0).uniform(0, 1e-3, len(z))
    return np.column_stack([x, y, z, np.ones(len(z))])[(x < hidden[0]) | (x > hidden[1])]


def tallest(*clouds):
    cells = Cells(((0, 0.4), (0, 0.4), (0, 1)))
    return [cells.look(each)[0][:, -1].max() / 10 for each in clouds]


def test_a_hidden_thing_keeps_its_height():
    seen = tallest(scene(0.1), scene(0.0, hidden=(0.1, 0.3)), scene(0.0))
    assert seen == pytest.approx([0.1, 0.1, 0], abs=0.003)


def test_a_thing_that_comes_down_leaves_no_ghost_in_its_own_shadow():
    seen = tallest(scene(0.15), scene(0.06, hidden=(0.22, 0.26)))
    assert seen == pytest.approx([0.15, 0.06], abs=0.003)


def test_a_stray_point_is_no_thing():
    assert tallest(np.vstack([scene(0.0), [0.2, 0.2, 0.8, 1]])) == pytest.approx([0], abs=0.003)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 10**6))
def test_the_cloud_lacks_just_the_points_on_the_body(seed):
    rng = np.random.default_rng(seed)
    depth = rng.uniform(0.3, 1, (30, 40)).astype(np.float32)
    frame = Frame(
        time=0,
        color=np.zeros((30, 40, 3), np.uint8),
        depth=depth,
        intrinsics=Intrinsics(fx=40, fy=40, cx=20, cy=15),
        world_from_camera=np.eye(4),
    )
    spheres = rng.uniform((-0.3, -0.3, 0.3, 0.01), (0.3, 0.3, 1, 0.08), (60, 4))
    every, kept = (
        cloud(Observation(0, {"eye": frame}, {}, np.eye(4), body=body), ("eye",))
        for body in (None, spheres)
    )
    gaps = (np.linalg.norm(every[:, None, :3] - spheres[:, :3], axis=2) - spheres[:, 3]).min(axis=1)
    is_kept = (every[:, None] == kept).all(axis=2).any(axis=1)
    assert (gaps < 0).any()
    assert not is_kept[gaps < 0].any()
    assert is_kept[gaps > 0.004].all()
