"""What the tests of the built-in home share."""

import os

import cv2
import numpy as np

from robomem.geometry import transform
from robomem_sim.home.body import HEIGHT_M
from robomem_sim.home.modelling.model import meshes_of
from robomem_sim.home.settings import HomeSettings
from robomem_sim.home.world import HomeWorld

# Seeds 0 to 3 have 3 to 6 rooms. HOME_SEEDS=200 makes a thorough run.
SEEDS = range(int(os.environ.get("HOME_SEEDS", "4")))
HOMES = [(seed, None) for seed in SEEDS] + [(seed, 1 + seed % 2) for seed in SEEDS]
HOUR, DAY = 3600, 86400
PIXEL_M = 0.01


def world_of(seed=0, rooms=None, **options):
    return HomeWorld(HomeSettings(seed=seed, rooms=rooms, **options))


def run(world, command, timeout=60):
    motion = world.begin(command, timeout)
    while motion.outcome is None:
        world.step(0.5)
    return motion.outcome


def drawn_triangles(scene):
    """All that is drawn within the robot's height, from above: (N, 3, 2)."""
    posed = [(np.eye(4), scene.shell.parts)]
    for thing in scene.things:
        posed.append((thing.world_from_model, thing.model.parts))
        posed += [
            (thing.world_from_leaf(i), leaf.parts) for i, leaf in enumerate(thing.model.leaves)
        ]
    triangles = np.concatenate(
        [transform(pose, m.vertices)[m.faces] for pose, parts in posed for m in meshes_of(parts)]
    )
    heights = triangles[..., 2]
    return triangles[(heights.max(axis=1) > 0.01) & (heights.min(axis=1) < HEIGHT_M), :, :2]


def floor_within(scene, radius):
    """Where (N, 2) a disc can get to from the start, judged from the drawn triangles alone."""
    triangles = drawn_triangles(scene)
    origin = triangles.min(axis=(0, 1))
    pixels = np.rint((triangles - origin) / PIXEL_M).astype(np.int32)
    free = np.ones(pixels.max(axis=(0, 1))[::-1] + 1, np.uint8)
    cv2.polylines(free, list(pixels), True, 0)
    clearance = cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * PIXEL_M
    _, regions = cv2.connectedComponents((clearance >= radius).astype(np.uint8))
    column, row = np.rint((scene.start[:2] - origin) / PIXEL_M).astype(int)
    assert regions[row, column]
    return origin + PIXEL_M * np.argwhere(regions == regions[row, column])[:, ::-1]


def corners(thing):
    """The low and high corners of a `TrueObject`."""
    return np.add(thing.position, np.outer((-0.5, 0.5), thing.size))


def assert_sound(world):
    """Everything is in its room and on its support, and no two things overlap."""
    things = world.truth()
    by_id = {thing.id: thing for thing in things}
    floors = {room.name: np.array(room.outline)[[0, 2]] for room in world.rooms()}
    assert len(by_id) == len(things)
    for thing in things:
        low, high = corners(thing)
        assert (low[:2] > floors[thing.room][0] - 1e-6).all()
        assert (high[:2] < floors[thing.room][1] + 1e-6).all()
        if holder := by_id.get(thing.on or thing.inside):
            heights = [space[0, 2] for _, space in world.scene.by_id[holder.id].spaces]
            assert np.abs(np.subtract(heights, low[2])).min() < 1e-3
            if not (thing.inside and holder.state["open"]):
                assert (low[:2] > corners(holder)[0, :2]).all()
                assert (high[:2] < corners(holder)[1, :2]).all()
        elif thing.label not in ("window", "picture"):
            assert not thing.small
            assert abs(low[2]) < 1e-3
    low, high = np.array([corners(thing) for thing in things]).transpose(1, 0, 2)
    gaps = np.maximum(low[:, None] - high, low - high[:, None]).max(axis=-1)
    for i, j in np.argwhere(np.triu(gaps < 0.15 - 1e-6, 1)):
        a, b = things[i], things[j]
        if a.id not in (b.on, b.inside) and b.id not in (a.on, a.inside):
            assert gaps[i, j] > 0, (a, b)
            assert not (a.small and a.on and b.small and b.on), (a, b)
