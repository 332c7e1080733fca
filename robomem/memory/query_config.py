"""The settings that queries use. Unlike the rest, they can be had without the writer's code."""

from pathlib import Path

from robomem.memory.habits.model import HabitConfig
from robomem.memory.pictures import Privacy
from robomem.memory.rooms import RoomConfig
from robomem.memory.scoring import SearchConfig
from robomem.memory.short_term import ShortTermConfig
from robomem.memory.steps import ChangeConfig
from robomem.models import ModelConfig
from robomem.settings import Settings


class QueryConfig(Settings):
    models: ModelConfig = ModelConfig()
    vocabulary: Path | None = None
    """A file of further display names, in the format of the built-in one."""
    privacy: Privacy = Privacy()
    changes: ChangeConfig = ChangeConfig()
    rooms: RoomConfig = RoomConfig()
    search: SearchConfig = SearchConfig()
    short_term: ShortTermConfig = ShortTermConfig()
    habits: HabitConfig = HabitConfig()
