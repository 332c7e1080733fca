"""The self filter: the robot's body, and what it carries, are taken out of its pictures."""

from dataclasses import replace

import cv2
import numpy as np
from pydantic import Field

from robomem.errors import InputError
from robomem.frame import Frame, Intrinsics
from robomem.geometry import Array, invert, transform
from robomem.perception.regions import grown
from robomem.perception.view import BLANK
from robomem.robot import Observation
from robomem.settings import Settings

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class BodyConfig(Settings):
    margin: float = Field(0.015, ge=0)
    """Metres added to each of the body's spheres, for errors of depth and calibration."""
    fringe: int = Field(2, ge=0)
    """Pixels taken out all round, since those at an outline mix it with the background."""
    grip: float = Field(0.1, gt=0)
    """Metres from a gripper that holds something, within which all is taken for its load."""
    load: float = Field(0.35, gt=0)
    """Metres from the gripper to which its load may reach."""
    step: float = Field(0.05, gt=0)
    """Metres of depth across three pixels that part the load from its background."""


def without_body(observation: Observation, config: BodyConfig) -> Observation:
    """No reading, and a blank picture, where the robot sees itself or its load.

    A frame that shows neither is passed on as it is, as is one without depth or a pose.
    """
    if observation.body is None and not observation.holding:
        return observation
    frames = {
        name: _filtered(frame, observation, config) for name, frame in observation.frames.items()
    }
    return replace(observation, frames=frames)


def _filtered(frame: Frame, observation: Observation, config: BodyConfig) -> Frame:
    if frame.depth is None or frame.world_from_camera is None:
        return frame
    if observation.world_from_base is None:
        raise InputError(
            "An observation tells of the robot's body, but not where its base is.",
            "Give world_from_base too. For a fixed arm it is a constant.",
        )
    camera_from_base = invert(frame.world_from_camera) @ observation.world_from_base
    spheres = np.zeros((0, 4)) if observation.body is None else observation.body.copy()
    spheres[:, :3] = transform(camera_from_base, spheres[:, :3])
    own, holes = _within(frame.depth, frame.intrinsics, spheres, config.margin)
    if observation.holding and observation.base_from_gripper is not None:
        gripper = transform(camera_from_base, observation.base_from_gripper[:3, 3])
        own |= _load(frame.depth, frame.intrinsics, gripper, config)
        holes |= _within(frame.depth, frame.intrinsics, np.array([[*gripper, config.grip]]), 0)[1]
    if not own.any():
        return frame
    # What is too near or too dark for depth still shows in the picture.
    mask = grown(_joined(own | holes, own), config.fringe)
    color = frame.color.copy()
    color[mask] = BLANK
    return replace(frame, color=color, depth=np.where(mask, np.float32(0), frame.depth))


def _within(depth: Array, k: Intrinsics, spheres: Array, margin: float) -> tuple[Array, Array]:
    """The readings that lie in camera-frame spheres, and the holes whose rays meet one."""
    met = np.zeros(depth.shape, bool)
    for (x, y, z, radius), window in _in_view(depth.shape, k, spheres, margin):
        part, reach = depth[window], radius + margin
        possible = (((part > z - reach) & (part < z + reach)) | (part == 0)) & ~met[window]
        if not possible.any():
            continue
        rows, columns = np.divmod(np.flatnonzero(possible), part.shape[1])
        u, v = (columns + (window[1].start - k.cx)) / k.fx, (rows + (window[0].start - k.cy)) / k.fy
        measured = part[possible]
        along = np.where(measured > 0, measured, (u * x + v * y + z) / (u * u + v * v + 1))
        squared = (u * along - x) ** 2 + (v * along - y) ** 2 + (along - z) ** 2
        # Every ray meets a sphere that holds the camera, as the head's do: it must lie ahead.
        meets = (squared < radius**2) & (along > radius / 2)
        met[window][possible] = np.where(measured > 0, squared < reach**2, meets)
    return met & (depth > 0), met & (depth == 0)


def _in_view(
    shape: tuple[int, ...], k: Intrinsics, spheres: Array, margin: float
) -> list[tuple[Array, tuple[slice, slice]]]:
    """The spheres that the picture may show, each with the rows and columns that bound it."""
    reach = spheres[:, 3:] + margin
    depths = np.maximum(spheres[:, 2:3] + reach * (-1, 1), 1e-4)
    sides = spheres[:, [1, 0], None] + reach[:, None] * (-1, 1)
    slopes = (sides[..., None] / depths[:, None, None]).reshape(-1, 2, 4)
    pixels = slopes * [[k.fy], [k.fx]] + [[k.cy], [k.cx]]
    first = np.floor(pixels.min(axis=2)).clip(0, shape).astype(int)
    last = np.ceil(pixels.max(axis=2) + 1).clip(0, shape).astype(int)
    shown = (last > first).all(axis=1) & (depths[:, 1] > depths[:, 0])
    return [
        (spheres[i], (slice(first[i, 0], last[i, 0]), slice(first[i, 1], last[i, 1])))
        for i in np.flatnonzero(shown)
    ]


def _load(depth: Array, k: Intrinsics, gripper: Array, config: BodyConfig) -> Array:
    """Within a load's reach, all but the surfaces that come from outside and miss the gripper.

    The load's shape is unknown, and the arm may hide where its parts join.
    """
    if not _in_view(depth.shape, k, np.array([[*gripper, config.load]]), 0):
        return np.zeros(depth.shape, bool)
    offsets = k.unproject(depth) - gripper.astype(np.float32)
    squared = np.einsum("ijk,ijk->ij", offsets, offsets)
    near = (depth > 0) & (squared < config.load**2)
    smooth = (depth > 0) & (cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, _CROSS) < config.step)
    held = _joined(smooth, near & (squared < config.grip**2))
    surroundings = _joined(smooth & ~held, ~near)
    return np.asarray(near & ~grown(surroundings, 2))  # with their own edges


def _joined(mask: Array, seeds: Array) -> Array:
    """The connected parts of a mask that have a seed in them."""
    _, parts = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    return np.isin(parts, parts[mask & seeds])
