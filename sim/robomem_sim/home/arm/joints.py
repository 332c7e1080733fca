"""The arm's joints. An array of `angles` holds them in this order, in metres or radians."""

import numpy as np

from robomem.geometry import Array
from robomem_sim.home.body import joint_limit

ARM_JOINTS = (
    "lift",
    "shoulder_yaw",
    "shoulder_pitch",
    "reach_1",
    "reach_2",
    "reach_3",
    "wrist_pitch",
    "wrist_yaw",
    "wrist_roll",
)
JOINTS = (*ARM_JOINTS, "left_finger_slide", "right_finger_slide")
ARM = slice(len(ARM_JOINTS))
FINGERS = slice(len(ARM_JOINTS), len(JOINTS))

SPEEDS = np.array([joint_limit(name, "velocity") for name in JOINTS])
MAX_OPENING_M = 2 * joint_limit("left_finger_slide", "upper")

# Boom in, gripper shut and hanging over the base.
STOWED = np.array([0.42, 0, 0, 0, 0, 0, np.pi / 2, 0, 0, 0, 0])
STOWED.flags.writeable = False

# About how many metres the gripper moves for one unit of each arm joint.
_LEVERS = np.array([1, 0.6, 0.6, 1, 1, 1, 0.18, 0.18, 0.06])


def apart(first: Array, second: Array) -> float:
    """Roughly the metres between the gripper's places for two sets of angles, fingers aside."""
    return float(np.abs(first[ARM] - second[ARM]) @ _LEVERS)


def with_opening(angles: Array, opening: float) -> Array:
    """The same arm with its fingers this far apart."""
    return np.concatenate([angles[ARM], [opening / 2] * 2])
