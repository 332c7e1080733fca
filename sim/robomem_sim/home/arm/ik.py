"""Inverse kinematics, by mink."""

import math

import mink
import numpy as np

from robomem.geometry import Array
from robomem_sim.home.arm.joints import ARM, ARM_JOINTS, FINGERS, STOWED
from robomem_sim.home.arm.kinematics import arm_spec, free_joint_position

TURN_COST_M_RAD = 0.3  # what a radian of error counts for, in metres
EXACT_M = 2e-4
NEAR_ENOUGH_M = 2e-3
STALLED = 1e-4  # a step of the joints this small ends the search
MAX_ITERATIONS = 30
# The shoulder's pitch is the spare joint: it stays level until the lift runs out of travel.
LEVEL_BOOM_COST = 0.01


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
        costs[ARM_JOINTS.index("shoulder_pitch")] = LEVEL_BOOM_COST
        self._level = mink.PostureTask(model, costs)
        self._level.set_target(STOWED)

    def solve(self, base_from_gripper: Array, near: Array) -> Array | None:
        """Angles, close to `near` if there are such, and with its fingers. None if out of reach."""
        target = np.roll(free_joint_position(base_from_gripper), 4)
        self._gripper.set_target(mink.SE3(target))
        # A search from `near` can end against a joint's limit when another way round exists.
        x, y, z = base_from_gripper[:3, 3]
        facing = np.array([0.7, np.clip(math.atan2(y, x), -1.5, 1.5), 0, 0.1, 0.1, 0.1, 0.8, 0, 0])
        if max(abs(x), abs(y), abs(z)) > 2:
            return None
        for start in (near[ARM], facing):
            if (found := self._search(start)) is not None:
                return np.concatenate([found, near[FINGERS]])
        return None

    def _search(self, start: Array) -> Array | None:
        configuration = self._configuration
        low, high = configuration.model.jnt_range.T
        angles = np.concatenate([start, STOWED[FINGERS]])
        # The stages share their travel equally, and the solver keeps them so by symmetry.
        stages = [name.startswith("reach") for name in ARM_JOINTS] + [False] * 2
        angles[stages] = angles[stages].mean()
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
