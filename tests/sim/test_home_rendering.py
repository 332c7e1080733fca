"""What the pictures show, checked against the truth."""

import math
from dataclasses import replace

import numpy as np
import pytest
from homes import HOUR, SEEDS, corners, world_of

from conftest import unavailable
from robomem.errors import SetupError
from robomem.geometry import rigid, transform
from robomem_sim.home.body import CAMERA_HEIGHT_M, Posture
from robomem_sim.home.rendering import culling
from robomem_sim.home.rendering.renderer import Renderer
from robomem_sim.home.scene import Thing
from robomem_sim.home.sensor import intrinsics

SIZE = 160, 120


@pytest.fixture(scope="module")
def renderer():
    try:
        renderer = Renderer(*SIZE)
    except SetupError as error:
        unavailable(str(error))
    yield renderer
    renderer.close()


def aimed(spot, point):
    dx, dy, dz = np.subtract(point, (*spot, CAMERA_HEIGHT_M))
    tilt = math.atan2(dz, math.hypot(dx, dy))
    return Posture(*spot, math.atan2(dy, dx), tilt=tilt).world_from_camera


def pixels_on(renderer, scene, thing, spot, extras=(), fov_deg=30):
    """How many pixels of a view from a spot fall in a `TrueObject`'s box."""
    pose = aimed(spot, thing.position)
    _, depth = renderer.render(scene, pose, extras, fov_deg)
    points = transform(pose, intrinsics(*SIZE, fov_deg).unproject(depth))
    low, high = corners(thing)
    return ((points > low + np.array([-1, -1, 3]) / 1000) & (points < high + 1e-3)).all(-1).sum()


def spots_near(floor, thing):
    ranges = np.linalg.norm(floor - thing.position[:2], axis=1)
    return np.random.default_rng(0).permutation(floor[(ranges > 0.5) & (ranges < 1.3)])[:40]


@pytest.mark.parametrize("seed", SEEDS[3::4])
def test_everything_in_the_open_can_be_seen_and_is_gone_once_moved(renderer, seed):
    world = world_of(seed)
    floor = world.reachable_floor()

    def seen(thing):
        return (pixels_on(renderer, world.scene, thing, s) for s in spots_near(floor, thing))

    for thing in world.truth():
        if thing.small and thing.on:
            assert any(pixels > 40 for pixels in seen(thing)), thing
    world.pass_time(HOUR)
    moved = next(event for event in world.events(0, np.inf) if event.kind == "moved")
    assert not any(seen(moved.old))
    assert any(pixels > 40 for pixels in seen(moved.new))


def test_containers_hide_their_contents_until_opened(renderer):
    world = world_of(3)
    floor, stored = world.reachable_floor(), [t for t in world.scene.things if t.inside]
    for thing in stored:
        scene = world.scene.with_leaves(world.scene.by_id[thing.inside], frozenset({thing.behind}))
        shown = scene.by_id[thing.id].truth
        spot = next(
            s for s in spots_near(floor, shown) if pixels_on(renderer, scene, shown, s) > 40
        )
        assert pixels_on(renderer, world.scene, thing.truth, spot) == 0
    assert stored


def test_a_screen_that_is_on_is_brighter(renderer):
    scene = world_of(3).scene
    screen = next(thing for thing in scene.things if thing.label == "television")
    pose = aimed((screen.world_from_model @ (0, -1, 0, 1))[:2], screen.truth.position)
    lit = scene.having(replace(screen, switched_on=True))
    off, on, off_again = (renderer.render(s, pose)[0][50:70, 70:90] for s in (scene, lit, scene))
    assert on.mean() > off.mean() + 30
    assert np.array_equal(off, off_again)


def test_culling_changes_no_pixel_and_the_shell_has_no_cracks(renderer, monkeypatch):
    world, rng = world_of(3), np.random.default_rng(0)
    doorways = [way.bounds.mean(axis=0) for way in world.scene.doorways]
    spots = [*rng.permutation(world.reachable_floor())[:30]]
    spots += [middle + rng.uniform(-0.3, 0.3, 2) for middle in doorways * 4]
    targets = [(*(rng.choice(doorways) + rng.uniform(-1, 1, 2)), 2 * rng.random()) for _ in spots]
    poses = list(map(aimed, spots, targets))
    culled = [renderer.render(world.scene, pose) for pose in poses]
    monkeypatch.setattr(culling, "visible", lambda *_: True)
    for pose, (color, depth) in zip(poses, culled, strict=True):
        whole_color, whole_depth = renderer.render(world.scene, pose)
        assert np.array_equal(color, whole_color)
        assert np.array_equal(depth, whole_depth)
        assert depth.max() < 20


def test_draws_extra_models_where_they_are_put(renderer):
    scene = world_of(0, rooms=1).scene
    (x, y, _), model = scene.start, next(t.model for t in scene.things if t.label == "mug")
    here, there = (Thing("x", "x", model, rigid(np.eye(3), (x + 0.5, y, z))) for z in (0.8, 1.1))
    for shown, absent in ((here, there), (there, here)):
        assert pixels_on(renderer, scene, shown.truth, (x, y), [shown]) > 100
        assert pixels_on(renderer, scene, absent.truth, (x, y), [shown]) == 0
