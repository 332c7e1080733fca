"""The events of an episode, as JSON. They hold every number exactly, which tf cannot."""

from collections.abc import Mapping
from dataclasses import astuple, fields
from typing import Any, get_args

import numpy as np
from pydantic_core import to_jsonable_python

from robomem import errors
from robomem.errors import RobomemError
from robomem.frame import Frame
from robomem.robot import Command, Observation

FORMAT = 1
TOPICS = {
    "/robomem/episode": ("robot", "agent"),
    "/robomem/observations": ("observation",),
    "/robomem/used_frames": ("used", "finish"),
    "/robomem/instructions": ("call",),
    "/robomem/model_replies": ("model",),
    "/robomem/decisions": ("command", "step", "skill", "grip", "result"),
    "/robomem/robot": ("clock", "outcome", "cancel", "stream", "failure"),
}
"""The kinds of event on each."""
TOPIC_OF = {kind: topic for topic, kinds in TOPICS.items() for kind in kinds}
CHUNKS = "/robomem/commands/chunk"
MEMORY = "memory.db"
"""The attachment that holds the memory as it was at the start."""
COMMANDS: dict[str, type[Command]] = {kind.__name__: kind for kind in get_args(Command)}
POSES = "world_from_base", "base_from_gripper", "body"


def plain(value: Any) -> Any:
    """Made only of what JSON has."""
    return to_jsonable_python(value, fallback=_from_numpy, inf_nan_mode="strings")


def command_facts(command: Command) -> dict[str, Any]:
    values = {field.name: getattr(command, field.name) for field in fields(command)}
    return {"command": type(command).__name__, **values}


def observation_facts(seen: Observation, topics: Mapping[str, str]) -> dict[str, Any]:
    """`topics` has the namespace under which each camera's pictures are."""
    return {
        "time": seen.time,
        "frames": {name: _frame_facts(frame, topics[name]) for name, frame in seen.frames.items()},
        "joints": dict(seen.joints),
        "holding": seen.holding,
        **{name: getattr(seen, name) for name in POSES},
    }


def failure_facts(error: BaseException) -> dict[str, str]:
    if isinstance(error, RecordedError):
        return {"error": error.error, "cause": error.cause, "fix": error.fix}
    if isinstance(error, RobomemError):
        kind = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
        return {"error": kind.__name__, "cause": error.cause, "fix": error.fix}
    return {"error": type(error).__name__, "cause": str(error), "fix": ""}


class RecordedError(Exception):
    """Stands in for an exception that was none of robomem's own."""

    def __init__(self, facts: Mapping[str, str]) -> None:
        super().__init__(facts["cause"])
        self.error, self.cause, self.fix = facts["error"], facts["cause"], facts["fix"]


def failure_of(facts: Mapping[str, str]) -> Exception:
    kind = getattr(errors, facts["error"], None)
    if isinstance(kind, type) and issubclass(kind, RobomemError):
        return kind(facts["cause"], facts["fix"])
    return RecordedError(facts)


def _frame_facts(frame: Frame, topic: str) -> dict[str, Any]:
    return {
        "topic": topic,
        "time": frame.time,
        "camera": frame.camera,
        "intrinsics": astuple(frame.intrinsics),
        "world_from_camera": frame.world_from_camera,
        "has_depth": frame.depth is not None,
    }


def _from_numpy(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)
