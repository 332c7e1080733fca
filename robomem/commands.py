"""What every robot makes sure of before it takes a command on."""

import math

import numpy as np

from robomem.errors import InputError
from robomem.geometry import is_rigid
from robomem.robot import Command, Drive, FollowChunk, Navigate


def check_command(command: Command, timeout: float) -> None:
    """Refuse one that is malformed, or that has a number that is not finite."""
    if not 0 < timeout < math.inf:
        raise InputError(f"The timeout is {timeout}.", "Give a finite time above 0 seconds.")
    if isinstance(command, FollowChunk):
        _check_chunk(command)
    elif isinstance(command, Navigate):
        if not is_rigid(np.asarray(command.world_from_base, float)):
            raise InputError(
                "Navigate's goal is not a finite 4x4 rotation and translation.",
                "Give such a pose, for example from robomem.geometry.planar_pose(x, y, yaw).",
            )
    elif isinstance(command, Drive):
        numbers = command.forward, command.turn, command.seconds
        if not np.isfinite(numbers).all() or command.seconds < 0:
            raise InputError(
                f"{command} cannot be carried out.", "Give finite speeds and 0 or more seconds."
            )
    elif np.shape(command.point) != (3,) or not np.isfinite(command.point).all():
        raise InputError(f"{command} cannot be carried out.", "Give three finite numbers: x, y, z.")


def _check_chunk(chunk: FollowChunk) -> None:
    if not 1e-6 <= chunk.period < math.inf:
        raise InputError(
            f"FollowChunk's period is {chunk.period}.", "Give a finite time, such as 0.1 seconds."
        )
    poses, openings = (np.asarray(a, float) for a in (chunk.base_from_gripper, chunk.openings))
    if poses.ndim != 3 or not len(poses) or openings.shape != poses.shape[:1]:
        raise InputError(
            f"FollowChunk has poses of shape {poses.shape} and openings of shape {openings.shape}.",
            "Give poses (N, 4, 4) and openings (N,), with N at least 1.",
        )
    for index, (pose, opening) in enumerate(zip(poses, openings, strict=True)):
        if not is_rigid(pose) or not math.isfinite(opening):
            raise InputError(
                f"Step {index} of a FollowChunk is not a finite pose and opening.",
                "Give 4x4 rotations and translations, and openings in metres.",
            )
