"""A gripper's pose and opening as a row of `GRIPPER_ACTIONS`, and the frame that goes with it."""

import numpy as np

from robomem.geometry import Array, rigid


def to_actions(poses: Array, openings: Array) -> Array:
    """(N, 10) from poses (N, 4, 4) and openings (N,)."""
    return np.column_stack([poses[:, :3, 3], poses[:, :3, 0], poses[:, :3, 2], openings])


def to_poses(actions: Array) -> Array:
    """(N, 4, 4). Axes that blending has left askew are made square again."""
    z = _unit(actions[:, 6:9])
    y = _unit(np.cross(z, actions[:, 3:6]))
    poses = np.tile(np.eye(4), (len(actions), 1, 1))
    poses[:, :3] = np.stack([np.cross(y, z), y, z, actions[:, :3]], axis=-1)
    return poses


def base_from_hand(base_from_gripper: Array) -> Array:
    """The hand frame: at the gripper, with z up and x over the line along which it closes."""
    (x, y, _), _, (ahead, left, _) = base_from_gripper[:3, :3].T
    if np.hypot(x, y) < 0.1:  # the fingers are one above the other
        x, y = left, -ahead
    x, y = np.array([x, y]) / np.hypot(x, y)
    return rigid(np.array([[x, -y, 0], [y, x, 0], [0, 0, 1]]), base_from_gripper[:3, 3])


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))
