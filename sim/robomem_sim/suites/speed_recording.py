"""Filming a walk with the flaws of a hand-held camera, into a folder in the TUM layout."""

import math
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import astuple, dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from robomem.geometry import Array, invert, transform
from robomem.world import TrueObject
from robomem_sim.home import sensor
from robomem_sim.home.localisation import PoseError, Travel
from robomem_sim.home.rendering.renderer import Renderer
from robomem_sim.home.scene import Scene, Thing
from robomem_sim.suites.speed_walk import RATE

SIZE = 640, 480
DEPTH_SCALE = 5000  # units per metre, as in TUM
_LENS = sensor.intrinsics(*SIZE)
_SHUTTER = 0.01  # seconds
_ADAPTING = 0.7  # seconds that the exposure takes to follow the light
_GRAIN = 2.0  # levels out of 255
_CHECKED = 5  # frames between two counts of what is in view
_SHOWN = 400, 15  # pixels that a thing must cover, and in how many frames


@dataclass(frozen=True)
class Recording:
    """`shown` holds the ids of the small things in the open that it gave a fair view of."""

    folder: Path
    start: float
    seconds: float
    metres: float
    truth: list[TrueObject]
    shown: set[str]


def film(folder: Path, scene: Scene, poses: Array, start: float, rng: Generator) -> Recording:
    """Write the pictures from some true poses, with the poses that a SLAM system would report."""
    things = [thing for thing in scene.things if thing.small and thing.inside is None]
    stamps = [f"{start + i / RATE:.6f}" for i in range(len(poses))]
    kinds = {"rgb": "jpg", "depth": "png"}
    for kind, suffix in kinds.items():
        (folder / kind).mkdir(parents=True)
        (folder / f"{kind}.txt").write_text("".join(f"{s} {kind}/{s}.{suffix}\n" for s in stamps))
    steps = np.linalg.inv(np.concatenate([poses[:1], poses[:-1]])) @ poses
    rows = [f"{s} {row}\n" for s, row in zip(stamps, _reported(poses, steps, rng), strict=True)]
    (folder / "groundtruth.txt").write_text("".join(rows))
    np.savetxt(folder / "intrinsics.txt", [astuple(_LENS)])

    camera, frames = _Camera(rng), Counter[str]()
    with closing(Renderer(*SIZE)) as renderer:
        for i, (stamp, pose, step) in enumerate(zip(stamps, poses, steps, strict=True)):
            color, depth = renderer.render(scene, pose)
            for thing in things if i % _CHECKED == 0 else ():
                frames[thing.id] += _CHECKED * (_pixels(thing, pose, depth) >= _SHOWN[0])
            depth = np.rint(sensor.measure_depth(depth, 1.0, rng) * DEPTH_SCALE).astype(np.uint16)
            bgr = cv2.cvtColor(camera.expose(color, step), cv2.COLOR_RGB2BGR)
            (folder / "rgb" / f"{stamp}.jpg").write_bytes(cv2.imencode(".jpg", bgr)[1].data)
            (folder / "depth" / f"{stamp}.png").write_bytes(cv2.imencode(".png", depth)[1].data)
    if hasattr(os, "sync"):  # or the disk is written while the replay is timed
        os.sync()
    return Recording(
        folder,
        start,
        len(poses) / RATE,
        float(np.linalg.norm(np.diff(poses[::RATE, :2, 3], axis=0), axis=1).sum()),
        [thing.truth for thing in scene.things],
        {name for name, count in frames.items() if count >= _SHOWN[1]},
    )


class _Camera:
    """Motion blur, an exposure that follows the light, and grain."""

    def __init__(self, rng: Generator) -> None:
        self._rng, self._gain = rng, 1.0
        self._grain = rng.normal(0, _GRAIN, (2 * SIZE[1], SIZE[0], 3)).astype(np.float32)

    def expose(self, color: Array, step: Array) -> Array:
        """`step` is the camera's motion since the last frame, in its own axes."""
        pitch, yaw, _ = Rotation.from_matrix(step[:3, :3]).as_rotvec()
        smear = np.array([-yaw, pitch]) * _LENS.fx * RATE * _SHUTTER
        reach = math.ceil(np.abs(smear).max() / 2)
        kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
        columns, rows = np.rint(reach + np.linspace(-smear / 2, smear / 2, 16)).astype(int).T
        np.add.at(kernel, (rows, columns), 1 / 16)
        color = cv2.filter2D(sensor.measure_color(color), -1, kernel)
        wanted = np.clip(128 / (color[::8, ::8].mean() + 1), 0.8, 1.25)
        self._gain += (wanted - self._gain) / (_ADAPTING * RATE)
        grain = self._grain[self._rng.integers(SIZE[1]) :][: SIZE[1]]
        return cv2.addWeighted(color, self._gain, grain, 1, 0, dtype=cv2.CV_8U)


def _reported(poses: Array, steps: Array, rng: Generator) -> Iterator[str]:
    error, travel = PoseError(rng, 1.0), Travel()
    turns = Rotation.from_matrix(steps[:, :3, :3]).magnitude()
    for pose, step, turn in zip(poses, steps, turns, strict=True):
        travel += Travel(float(np.linalg.norm(step[:3, 3])), turn)
        told = error.reported(pose, travel)
        numbers = *told[:3, 3], *Rotation.from_matrix(told[:3, :3]).as_quat()
        yield " ".join(f"{number:.6f}" for number in numbers)


def _pixels(thing: Thing, world_from_camera: Array, depth: Array) -> int:
    """How many pixels of an exact depth picture lie in a thing's box, above what it stands on."""
    local = transform(invert(world_from_camera), thing.vertices)
    rows, columns, inside = _LENS.project(local, depth.shape)
    if not inside.all():
        return 0
    rows, columns = np.mgrid[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    rays = [(columns - _LENS.cx) / _LENS.fx, (rows - _LENS.cy) / _LENS.fy, np.ones(rows.shape)]
    points = transform(world_from_camera, np.stack(rays, -1) * depth[rows, columns][..., None])
    low, high = thing.bounds + np.array([[-0.003, -0.003, 0.003], [0.003, 0.003, 0.003]])
    return int(((points > low) & (points < high)).all(axis=-1).sum())
