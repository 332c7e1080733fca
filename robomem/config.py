"""All settings, read from a preset or a YAML file and `KEY=VALUE` overrides."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from robomem.config_text import read_values, validated
from robomem.memory.config import MemoryConfig
from robomem.memory.holding import HoldingConfig
from robomem.perception.body import BodyConfig
from robomem.planning.config import QuestionConfig
from robomem.planning.occupancy import OccupancyConfig
from robomem.planning.sights import SightConfig
from robomem.planning.tasks.config import TaskConfig
from robomem.skills.motion import DrivingConfig
from robomem.skills.patrol import PatrolConfig


class Config(MemoryConfig):
    perception: Literal["real", "oracle"] = "real"
    """With "oracle", a simulator outlines and names things. Only benchmarks can give that."""
    policy: str | None = None
    """The action head: a folder from `robomem train`. None: the one shipped for the task."""
    body: BodyConfig = BodyConfig()
    holding: HoldingConfig = HoldingConfig()
    driving: DrivingConfig = DrivingConfig()
    patrol: PatrolConfig = PatrolConfig()
    occupancy: OccupancyConfig = OccupancyConfig()
    sights: SightConfig = SightConfig()
    questions: QuestionConfig = QuestionConfig()
    tasks: TaskConfig = TaskConfig()


def load_config(
    source: str | os.PathLike[str] | None = None, overrides: Mapping[str, Any] | None = None
) -> Config:
    """Read settings.

    Args:
        source: A preset's name or a YAML file; None for the defaults.
        overrides: Values by dotted key, such as `{"models.device": "cpu"}`.
    """
    return validated(Config, read_values(source, overrides))
