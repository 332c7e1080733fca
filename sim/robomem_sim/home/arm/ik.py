"""Inverse kinematics, by mink."""

import math

import mink
import numpy as np

from robomem.geometry import Array, invert, transform
from robomem_sim.home.arm.joints import ARM, FINGERS, JOINTS, STOWED
from robomem_sim.home.arm.kinematics import Links, arm_spec, free_joint_position

TURN_COST_M_RAD = 0.3  # what a radian of error counts for, in metres
EXACT_M = 2e-4
NEAR_ENOUGH_M = 2e-3
HIGHEST_M = 2.0
STALLED = 1e-3  # a step of the joints this small ends the search
OTHER_ROLLS_RAD = (0.0, 2.0, -2.0)
MAX_ITERATIONS = 30
# The shoulder's pitch is the spare joint: it stays level until the lift runs out of travel.
LEVEL_BOOM_COST = 0.01

_STAGES = np.array([name.startswith("reach") for name in JOINTS])


class InverseKinematics:
    """Finds the joint angles for a pose of the gripper."""

    def __init__(self) -> None:
        spec = arm_spec()
        spec.delete(spec.equalities[0])
        model = spec.compile()
        self._configuration = mink.Configuration(model)
        self._limits = [mink.ConfigurationLimit(model, gain=1.0)]
        self._gripper = mink.FrameTask("gripper", "body", 1.0, TURN_COST_M_RAD, lm_damping=0.05)
        costs = np.zeros(model.nv)
        costs[JOINTS.index("shoulder_pitch")] = LEVEL_BOOM_COST
        self._level = mink.PostureTask(model, costs)
        self._level.set_target(STOWED)
        # The wrist's centre rules most far poses out without a search.
        stretched = np.where(_STAGES, model.jnt_range[:, 1], STOWED)
        wrist, gripper = (Links().base_from(link, stretched) for link in ("wrist", "gripper"))
        self._wrist = transform(invert(gripper), wrist[:3, 3])
        self._farthest = math.hypot(*wrist[:2, 3]) + NEAR_ENOUGH_M

    def solve(self, base_from_gripper: Array, near: Array) -> Array | None:
        """Angles, close to `near` if there are such, and with its fingers. None if out of reach."""
        x, y, z = wrist = transform(base_from_gripper, self._wrist)
        if not np.linalg.norm(wrist[:2]) < self._farthest or abs(z) > HIGHEST_M:
            return None
        self._gripper.set_target(mink.SE3(np.roll(free_joint_position(base_from_gripper), 4)))
        # A search from `near` can end against a joint's limit when another way round exists.
        facing = [z, math.atan2(y, x), 0, 0.1, 0.1, 0.1, 0.8, 0]
        for start in (near[ARM], *(np.array([*facing, roll]) for roll in OTHER_ROLLS_RAD)):
            if (found := self._search(start)) is not None:
                return np.concatenate([found, near[FINGERS]])
        return None

    def _search(self, start: Array) -> Array | None:
        configuration = self._configuration
        low, high = configuration.model.jnt_range.T
        angles = np.concatenate([start, STOWED[FINGERS]])
        # The stages share their travel equally, and the solver keeps them so by symmetry.
        angles[_STAGES] = angles[_STAGES].mean()
        configuration.update(np.clip(angles, low, high))
        for _ in range(MAX_ITERATIONS):
            tasks = [self._gripper, self._level]
            step = mink.solve_ik(configuration, tasks, 1.0, "daqp", 1e-6, limits=self._limits)
            configuration.integrate_inplace(step, 1.0)
            offset = self._gripper.compute_error(configuration)
            error = math.hypot(*offset[:3], *(TURN_COST_M_RAD * offset[3:]))
            if error < EXACT_M or np.abs(step).max() < STALLED:
                break
        return configuration.q[ARM] if error < NEAR_ENOUGH_M else None
