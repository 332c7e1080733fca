"""The memory file that a week of patrols leaves, shared by all runs that see alike."""

from collections.abc import Callable
from pathlib import Path

from robomem.agent import Agent
from robomem.config import Config
from robomem.evaluation.episode import Episode
from robomem.evaluation.oracle import Oracle, TrueOutline
from robomem.memory.config import MemoryConfig
from robomem.memory.memory import Memory
from robomem_sim.suites.week import CODE, Week

_MAPPING = "agent", "anchoring", "looking", "mapper", "memory", "models", "perception"
MAPPING_CODE = tuple(f"robomem.{name}" for name in _MAPPING)


def remember(episode: Episode, week: Week) -> bytes:
    config, outlines = agent_config(episode), list[TrueOutline]()
    oracle = Oracle(lambda: outlines) if config.perception == "oracle" else None

    def watch() -> Memory:
        memory, agent, day = episode.open_memory("week", config), None, None
        for frame, note in week.history:
            if agent is None or note["day"] != day:  # as after a restart
                agent, day = Agent(memory, perceiver=oracle, up=week.up), note["day"]
            outlines[:] = note["true"]
            agent.observe(frame, attention=note["attention"])
        return memory

    return keep(episode, week, watch)


def keep(episode: Episode, week: Week, watch: Callable[[], Memory]) -> bytes:
    """`watch` gives a memory that has seen the week. It is called only if none is kept yet."""

    def write() -> Path:
        with watch() as memory:
            return memory.path

    config = agent_config(episode)
    seeing = {name: getattr(config, name) for name in (*MemoryConfig.model_fields, "perception")}
    code = *CODE, *MAPPING_CODE
    return episode.kept_file("week's memory", write, settings=[week.settings, seeing], code=code)


def agent_config(episode: Episode) -> Config:
    """The episode's settings, with an oracle's labels kept as they are."""
    config = episode.config
    trusting = config.labels.model_copy(update={"trust_detector": True})
    return config if config.perception == "real" else config.model_copy(update={"labels": trusting})
