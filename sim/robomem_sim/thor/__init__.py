"""AI2-THOR as a robot: iTHOR scenes by name, and ProcTHOR houses from files."""

from collections.abc import Iterator
from typing import Any

from robomem.config_text import validated
from robomem.diagnosis import Check
from robomem_sim.engines import conformance
from robomem_sim.engines.robot import EngineRobot
from robomem_sim.thor.engine import ThorEngine
from robomem_sim.thor.settings import ThorSettings

__all__ = ["ThorSettings", "connect", "examine"]


def connect(**options: Any) -> EngineRobot:
    """Start Unity and load the scene. The options are the fields of `ThorSettings`."""
    settings = validated(ThorSettings, options)
    return EngineRobot(ThorEngine(settings), settings)


def examine(**options: Any) -> Iterator[Check]:
    validated(ThorSettings, options)
    return conformance.examine(lambda: connect(**options))
