"""The robot's arm and gripper, with contact physics. MuJoCo is imported on first use."""

from robomem_sim.home.arm.arm import Arm
from robomem_sim.home.arm.looks import link_models

__all__ = ["Arm", "link_models"]
