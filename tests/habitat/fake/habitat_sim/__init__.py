"""A fake of habitat-sim 0.3.3 that draws boxes. It runs on Python 3.9, and knows no robomem.

Names, arguments and defaults are upstream's; any other raises. x is right, y up and z back. A scene
file is JSON, whatever its name. FAKE_HABITAT_BUILD may hold "no-bullet" or "old".
"""

import os

from habitat_sim import geo, physics
from habitat_sim.nav import NavMeshSettings
from habitat_sim.physics import built_with_bullet
from habitat_sim.simulator import Simulator
from habitat_sim.specs import (
    AgentConfiguration,
    AgentState,
    CameraSensorSpec,
    Configuration,
    SensorType,
    SimulatorConfiguration,
    SixDOFPose,
)

__version__ = "0.3.1" if os.environ.get("FAKE_HABITAT_BUILD") == "old" else "0.3.3"
__all__ = [
    "AgentConfiguration",
    "AgentState",
    "CameraSensorSpec",
    "Configuration",
    "NavMeshSettings",
    "SensorType",
    "Simulator",
    "SimulatorConfiguration",
    "SixDOFPose",
    "built_with_bullet",
    "geo",
    "physics",
]
