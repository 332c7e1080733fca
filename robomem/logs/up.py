"""Which way is up, from the surfaces that a camera saw and the way that it was held.

In a built space most surfaces are level or plumb. That gives a few exact candidates: in a plain
room, the six directions along its edges. Softer cues, added like log-odds, then choose among them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from robomem.errors import InputError
from robomem.frame import Frame
from robomem.geometry import Array, Vector, transform, vector
from robomem.logs.planes import flat_patches

SNAP = np.radians(2)  # an estimate this near a world axis is that axis
SAME_PLANE = np.radians(8)  # between the normals of one flat surface
DIRECTIONS = 5  # commonest normals from which candidates are made
MAX_PATCHES, MAX_SEEDS = 4000, 300  # bound the time that it takes
REACH = 2.2  # m; little in a room is further above or below the camera
HEADROOM = 0.5  # m; a ceiling is at least this far above the camera
USUAL_ROLL = np.radians(6)
WAVER = 0.3  # m; a path this short says little about which way is level

# The cues' log-odds, each per unit of the share that it measures.
LEVEL_OR_PLUMB = 8.0
FLOOR = 3.0
OUT_OF_REACH = -10.0
LOW_CEILING = -14.0
ROLL = -1.6
CLIMB = -4.0
Z_UP, Y_UP = 1.2, 0.6  # the usual worlds; y-down is that of a first camera taken as the origin
# By the camera's pitch, in degrees below the horizon.
PITCH = {-180: -12.0, -90: -7.5, -40: -4.0, -10: 0.0, 45: 0.0, 90: -2.0, 120: -7.5, 180: -12.0}
# By the picture's upper edge: its top, left, right or bottom. No floor alone outweighs these.
MOUNTS = (0.0, -1.6, -1.6, -2.5)


@dataclass(frozen=True, eq=False)
class _Scene:
    """Flat patches and cameras, in the world frame.

    Attributes:
        offsets: From the camera that saw it to each patch.
        weights: Each patch's share of the view; they sum to 1 at most.
        axes: (N, 3, 3): towards each picture's right, towards its top, and along the view.
    """

    normals: Array
    offsets: Array
    weights: Array
    axes: Array
    positions: Array


def estimate_up(frames: Sequence[Frame]) -> Vector:
    """The unit vector against gravity, in the world frame, from one posed frame or many.

    A single view of bare planes cannot tell a wall from a floor; it is then taken to be upright.
    """
    scene = _scene(frames)
    up = max(_candidates(scene), key=lambda up: _surface_odds(scene, up) + _camera_odds(scene, up))
    nearest = np.abs(up).argmax()
    if abs(up[nearest]) >= np.cos(SNAP):
        up = np.eye(3)[nearest] * np.sign(up[nearest]) + 0.0
    return vector(up)


def describe_up(up: Vector) -> str:
    """The direction as `--up` takes it."""
    for name, value in zip("xyz", up, strict=True):
        if abs(value) == 1:
            return f"{'+' if value > 0 else '-'}{name}"
    return ",".join(f"{value:.3f}" for value in up)


def _scene(frames: Sequence[Frame]) -> _Scene:
    patches, axes, positions = [np.zeros((0, 7))], [], []
    for frame in frames:
        if (pose := frame.world_from_camera) is None:
            continue
        camera = frame.intrinsics
        axes.append((pose[:3, :3] * (np.sign(camera.fx), -np.sign(camera.fy), 1)).T)
        positions.append(pose[:3, 3])
        if frame.depth is not None:
            centres, normals, weights = flat_patches(frame.depth, camera)
            offsets = transform(pose, centres) - pose[:3, 3]
            patches.append(np.column_stack([normals @ pose[:3, :3].T, offsets, weights]))
    if not axes:
        raise InputError("No frame has a pose, so up cannot be estimated.", "Give --up.")
    table = np.concatenate(patches)
    if len(table) > MAX_PATCHES:
        table = np.random.default_rng(0).permutation(table)[:MAX_PATCHES]
    weights = table[:, 6] / max(table[:, 6].sum(), 1e-9)
    return _Scene(table[:, :3], table[:, 3:6], weights, np.array(axes), np.array(positions))


def _near(cosines: Array, width: float = SAME_PLANE) -> Array:
    """1 where two directions are the same, falling off over `width` radians."""
    closeness: Array = np.exp((np.minimum(cosines, 1) - 1) / width**2)
    return closeness


def _square(cosines: Array, width: float = SAME_PLANE) -> Array:
    """1 where two directions are perpendicular, falling off over `width` radians."""
    closeness: Array = np.exp(-0.5 * (cosines / width) ** 2)
    return closeness


def _candidates(scene: _Scene) -> list[Array]:
    """Each common normal as a floor's, each two as walls', and the pictures' own edges."""
    seeds = scene.normals[:: 1 + len(scene.normals) // MAX_SEEDS]
    likeness = _near(np.abs(seeds @ scene.normals.T))
    weights, common = scene.weights, []
    for _ in range(min(DIRECTIONS, len(seeds))):
        common.append(seeds[(likeness @ weights).argmax()])
        weights = weights * (1 - _near(np.abs(scene.normals @ common[-1]), 2 * SAME_PLANE))
    corners = [np.cross(one, other) for one, other in combinations(common, 2)]
    guesses = [*common, *corners, *scene.axes[:, :2].mean(axis=0), scene.axes[0, 1]]
    # A short guess comes from directions that nearly cancel, and points anywhere.
    lines = [_refine(scene, g / np.linalg.norm(g)) for g in guesses if np.linalg.norm(g) > 0.3]
    return [sign * line for line in lines for sign in (1, -1)]


def _refine(scene: _Scene, up: Array) -> Array:
    """Turn `up` until nearly level surfaces are level and nearly plumb ones are plumb."""
    for width in SAME_PLANE * np.array([1.5, 1.5, 1, 1, 0.6, 0.6, 0.4, 0.4]):
        cosines = scene.normals @ up
        pull = scene.weights * (_near(np.abs(cosines), width) - _square(cosines, width))
        # The last term holds `up` in place about an axis that the surfaces leave free.
        scatter = (scene.normals.T * pull) @ scene.normals + 0.005 * np.outer(up, up)
        up = np.linalg.eigh(scatter)[1][:, -1]
    return up


def _surface_odds(scene: _Scene, up: Array) -> float:
    """Surfaces are level or plumb; level ones face up, from not far below, unless well overhead."""
    cosines, heights = scene.normals @ up, scene.offsets @ up
    level_or_plumb = scene.weights @ (_near(np.abs(cosines)) + _square(cosines))
    out_of_reach = np.abs(heights) > REACH
    floor = scene.weights @ (_near(cosines) * ~out_of_reach)
    low_ceiling = scene.weights @ (_near(-cosines) * (heights < HEADROOM))
    # Roots, and a cap: that a thing is there says more than how much of the view it fills.
    return float(
        LEVEL_OR_PLUMB * level_or_plumb
        + FLOOR * min(np.sqrt(floor), 0.5)
        + OUT_OF_REACH * np.sqrt(scene.weights @ out_of_reach)
        + LOW_CEILING * np.sqrt(low_ceiling)
    )


def _camera_odds(scene: _Scene, up: Array) -> float:
    """Cameras hardly roll, look ahead or down, and keep their height; worlds are z-up or y-up."""
    right, top, ahead = (scene.axes @ up).T
    attitudes = []
    for upper, across in ((top, right), (-right, top), (right, top), (-top, right)):
        pitch = np.interp(np.degrees(np.arctan2(-ahead, upper)), list(PITCH), list(PITCH.values()))
        attitudes.append(np.mean(pitch + ROLL * np.log1p((across / USUAL_ROLL) ** 2)))
    # Views in many directions count as up to four witnesses, and views in one direction as one.
    witnesses = 1 + 3 * np.sqrt(scene.axes[:, 2].var(axis=0).sum())
    attitude = np.max(witnesses * np.array(attitudes) + MOUNTS)
    travel = np.sqrt(scene.positions.var(axis=0).sum())
    climb = (scene.positions @ up).std() / (travel + WAVER)
    world = Z_UP * (up[2] >= np.cos(SNAP)) + Y_UP * (abs(up[1]) >= np.cos(SNAP))
    return float(attitude + CLIMB * climb + world)
