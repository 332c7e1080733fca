"""Habitat scenes as a robot. habitat-sim runs in an interpreter of its own."""

from collections.abc import Iterator
from typing import Any

from robomem.config_text import validated
from robomem.diagnosis import Check
from robomem_sim.engines import conformance
from robomem_sim.engines.robot import EngineRobot
from robomem_sim.habitat.engine import HabitatEngine
from robomem_sim.habitat.settings import HabitatSettings

__all__ = ["HabitatSettings", "connect", "examine"]


def connect(**options: Any) -> EngineRobot:
    """Load a scene. The options are the fields of `HabitatSettings`."""
    settings = validated(HabitatSettings, options)
    return EngineRobot(HabitatEngine(settings), settings)


def examine(**options: Any) -> Iterator[Check]:
    """Move, turn and tilt, and check that the pictures agree with the poses."""
    validated(HabitatSettings, options)
    return conformance.examine(lambda: connect(**options))
