"""The path of a camera that a person carries through a home, to scan what stands on its tops."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from robomem.geometry import Array, rigid
from robomem_sim.home import boxes
from robomem_sim.home.scene import Scene
from robomem_sim.strokes import wrap

RATE = 30  # Hz
_PACE = 1.0  # m/s, when the camera points where it should
_TURN = math.radians(80)  # per second, at most
_HEIGHT = 1.4  # metres
_STAND_OFF = 1.1  # metres from a sight
_NOTICED = 3.0  # metres from which the camera turns to a sight in the same room
_SPACING = 1.0  # metres between two sights, at least
_LINGER = 0.6  # seconds
_SWAY_HZ = (0.4, 0.9, 1.8, 4.0)  # drift of the arm, strides, steps, tremor
_SWAY_M = (0.015, 0.012, 0.012, 0.001)
_SWAY_DEG = (1.2, 0.7, 0.4, 0.12)
_OPTICAL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


@dataclass(frozen=True)
class _Stance:
    x: float
    y: float
    yaw: float
    tilt: float


def walk(scene: Scene, floor: Array, seconds: float, rng: Generator) -> Array:
    """The poses (N, 4, 4) of a tour of every top, which goes on until it has lasted `seconds`.

    `rng` decides where it starts, from which side it sees each top, and how the hand sways.
    """
    plan = _Plan(scene, floor)
    at = int(rng.integers(len(floor)))
    sights = plan.tour(at, _sights(scene, rng))
    x, y = floor[at]
    stances = [_Stance(x, y, rng.uniform(-math.pi, math.pi), -0.3)]
    for done, sight in enumerate(cycle(sights)):
        if done >= len(sights) and len(stances) > seconds * RATE:
            break
        stand = plan.stand_for(sight, rng)
        stances += _approach(plan, stances[-1], plan.way(at, stand), sight)
        at = stand
    return _hand_held(stances, rng)


def _sights(scene: Scene, rng: Generator) -> list[Array]:
    """Points on the open tops, whether or not anything stands there."""
    sights: list[Array] = []
    spaces = [
        space
        for thing in scene.things
        for leaf, space in thing.spaces
        if leaf is None and not thing.small and space[0, 2] < _HEIGHT
    ]
    for low, high in (spaces[i] for i in rng.permutation(len(spaces))):
        along = (high - low) * (np.arange(3) == np.argmax((high - low)[:2]))
        middle, parts = np.append((low + high)[:2] / 2, low[2]), math.ceil(along.max() / 1.3)
        for point in (middle + along * ((i + 0.5) / parts - 0.5) for i in range(parts)):
            room = _room(scene, point)
            if all(math.dist(point, s) > _SPACING or _room(scene, s) != room for s in sights):
                sights.append(point)
    return sights


def _room(scene: Scene, point: Array) -> int:
    return int(np.argmin([boxes.distance(room.bounds, point[:2]) for room in scene.rooms]))


class _Plan:
    """The cells (N, 2) that can be walked on."""

    def __init__(self, scene: Scene, floor: Array) -> None:
        self.scene, self._floor, tree = scene, floor, KDTree(floor)
        self._steps = tree.sparse_distance_matrix(tree, 0.23).tocsr()
        self._rooms = np.array([_room(scene, cell) for cell in floor])

    def tour(self, start: int, sights: Sequence[Array]) -> list[Array]:
        """Always the nearest next, and one room after another."""
        left, tour = [(int(self._misfits(sight).argmin()), sight) for sight in sights], []
        while left:
            costs = dijkstra(self._steps, indices=start) + 5 * (self._rooms != self._rooms[start])
            start, sight = left.pop(int(np.argmin([costs[cell] for cell, _ in left])))
            tour.append(sight)
        return tour

    def stand_for(self, sight: Array, rng: Generator) -> int:
        misfits = self._misfits(sight)
        return int(rng.choice(np.flatnonzero(misfits < misfits.min() + 0.2)))

    def way(self, start: int, goal: int) -> Array:
        """Points (N, 2), a centimetre apart."""
        cells, towards = [start], dijkstra(self._steps, indices=goal, return_predecessors=True)[1]
        while cells[-1] != goal:
            cells.append(towards[cells[-1]])
        points = self._floor[cells]
        gone = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
        marks = np.arange(0, gone[-1] + 0.01, 0.01)
        return np.column_stack([np.interp(marks, gone, values) for values in points.T])

    def _misfits(self, sight: Array) -> Array:
        off = np.abs(np.linalg.norm(self._floor - sight[:2], axis=1) - _STAND_OFF)
        return np.asarray(off + 100 * (self._rooms != _room(self.scene, sight)))


def _approach(plan: _Plan, stance: _Stance, way: Array, sight: Array) -> Iterator[_Stance]:
    """Walk a way, looking ahead until the sight is near. A wide turn slows the pace."""
    gone, lingered, end, room = 0.0, 0.0, len(way) - 1, _room(plan.scene, sight)
    while lingered < _LINGER:
        here = way[int(gone)]
        near = _room(plan.scene, here) == room and math.dist(here, sight[:2]) < _NOTICED
        ahead = way[min(int(gone) + 120, end)] - here
        x, y = sight[:2] - here if near or gone == end else ahead
        tilt = math.atan2(sight[2] - _HEIGHT, max(math.hypot(x, y), 0.8)) if near else -0.35
        yaw, tilt = wrap(math.atan2(y, x) - stance.yaw), tilt - stance.tilt
        turns = np.clip(4 * np.array([yaw, tilt]), -_TURN, _TURN) / RATE
        gone = min(end, gone + 100 * _PACE / RATE * (1 if abs(yaw) < 1 else 0.5))
        lingered += (gone == end and math.hypot(yaw, tilt) < 0.2) / RATE
        stance = replace(stance, yaw=stance.yaw + turns[0], tilt=stance.tilt + turns[1])
        stance = replace(stance, x=here[0], y=here[1])
        yield stance


def _hand_held(stances: Sequence[_Stance], rng: Generator) -> Array:
    rows = [(s.x, s.y, _HEIGHT, s.yaw, -s.tilt, 0) for s in stances]
    path = gaussian_filter1d(np.array(rows), 0.15 * RATE, axis=0, mode="nearest")
    times = np.arange(len(path))[:, None] / RATE
    for hertz, metres, degrees in zip(_SWAY_HZ, _SWAY_M, _SWAY_DEG, strict=True):
        phases = math.tau * (hertz * rng.uniform(0.85, 1.15, 6) * times + rng.random(6))
        path += np.repeat([metres, math.radians(degrees)], 3) * np.sin(phases)
    turns = Rotation.from_euler("ZYX", path[:, 3:]).as_matrix() @ _OPTICAL
    return np.array([rigid(turn, eye) for turn, eye in zip(turns, path[:, :3], strict=True)])
