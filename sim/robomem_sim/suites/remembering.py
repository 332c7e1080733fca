"""The memory file that a week of patrols leaves, shared by all runs that see alike."""

from collections.abc import Callable
from pathlib import Path

from robomem.agent import Agent
from robomem.evaluation.episode import Episode
from robomem.memory.config import MemoryConfig
from robomem.memory.memory import Memory
from robomem_sim.suites.seeing import agent_config
from robomem_sim.suites.week import WEEK_CODE, Week

_MAPPING = "agent", "anchoring", "looking", "mapper", "memory", "models", "perception"
MAPPING_CODE = tuple(f"robomem.{name}" for name in _MAPPING)


def remember(episode: Episode, week: Week) -> bytes:
    def watch() -> Memory:
        memory = episode.open_memory("week", agent_config(episode))
        for frames in week.patrols():
            agent = Agent(memory, perceiver=week.perceiver, up=week.up)  # as after a restart
            for frame, attention in frames:
                agent.observe(frame, attention=attention)
        return memory

    return keep(episode, week, watch)


def keep(episode: Episode, week: Week, watch: Callable[[], Memory]) -> bytes:
    """`watch` gives a memory that has seen the week. It is called only if none is kept yet."""

    def write() -> Path:
        with watch() as memory:
            return memory.path

    config = agent_config(episode)
    seeing = {name: getattr(config, name) for name in (*MemoryConfig.model_fields, "perception")}
    code = *WEEK_CODE, *MAPPING_CODE, __name__
    return episode.kept_file("week's memory", write, settings=[week.settings, seeing], code=code)
