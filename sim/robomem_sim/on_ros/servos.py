"""Joins the arm's and the gripper's controllers into the one guide that the simulated arm takes."""

import numpy as np

from robomem.geometry import Array
from robomem.robot import Outcome
from robomem_sim.home.arm.joints import ARM, FINGERS
from robomem_sim.on_ros.arm import ArmController
from robomem_sim.on_ros.gripper import GripperController


class Servos:
    """While neither controller is active it has an outcome, which lets physics rest."""

    def __init__(self, arm: ArmController, gripper: GripperController) -> None:
        self._parts = ((arm, ARM), (gripper, FINGERS))

    @property
    def outcome(self) -> Outcome | None:
        return None if any(part.active for part, _ in self._parts) else Outcome.DONE

    def cancel(self) -> None:
        for part, _ in self._parts:
            part.abort("The robot was halted.")

    def eased(self, targets: Array, angles: Array) -> Array:
        return np.concatenate([part.eased(targets[own], angles[own]) for part, own in self._parts])

    def advance(self, targets: Array, seconds: float) -> Array:
        return np.concatenate([part.advance(targets[own], seconds) for part, own in self._parts])

    def judge(self, targets: Array, angles: Array, seconds: float) -> None:
        for part, own in self._parts:
            part.judge(targets[own], angles[own], seconds)
