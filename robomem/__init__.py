"""A memory for robots. The names in `__all__` are public; every other module is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from robomem.agent import Agent
    from robomem.checking import check
    from robomem.config import Config, load_config
    from robomem.connection import connect
    from robomem.detection import Detection
    from robomem.errors import InputError, RobomemError, RobotError, SetupError
    from robomem.frame import Frame, Intrinsics
    from robomem.logs.episodes.recorder import record
    from robomem.logs.inspection import inspect
    from robomem.memory.changes import Change, Period, Place
    from robomem.memory.habits.forecast import Whereabouts
    from robomem.memory.memory import Memory
    from robomem.memory.objects import Match, Object
    from robomem.memory.short_term import Recent
    from robomem.models import VLM, Detector, Embedder
    from robomem.perception.perceiver import Perceiver
    from robomem.planning.listener import Guess, Listener
    from robomem.planning.recall import Answer
    from robomem.planning.tasks import Goal, Plan
    from robomem.planning.tasks.proposals import TaskPlanner
    from robomem.planning.tasks.report import Report
    from robomem.planning.value import Option, Problem, Rule
    from robomem.playback import replay
    from robomem.policy.policy import Policy
    from robomem.policy.target import Target
    from robomem.robot import Observation, Robot
    from robomem.showing.exports import export
    from robomem.showing.viewer import Viewer

# Each is imported when first used, so that `robomem --help` needs none of them.
_NAMES = {
    "agent": ("Agent",),
    "checking": ("check",),
    "config": ("Config", "load_config"),
    "connection": ("connect",),
    "detection": ("Detection",),
    "errors": ("InputError", "RobomemError", "RobotError", "SetupError"),
    "frame": ("Frame", "Intrinsics"),
    "logs.episodes.recorder": ("record",),
    "logs.inspection": ("inspect",),
    "memory.changes": ("Change", "Period", "Place"),
    "memory.habits.forecast": ("Whereabouts",),
    "memory.memory": ("Memory",),
    "memory.objects": ("Match", "Object"),
    "memory.short_term": ("Recent",),
    "models": ("VLM", "Detector", "Embedder"),
    "perception.perceiver": ("Perceiver",),
    "planning.listener": ("Guess", "Listener"),
    "planning.recall": ("Answer",),
    "planning.tasks": ("Goal", "Plan"),
    "planning.tasks.proposals": ("TaskPlanner",),
    "planning.tasks.report": ("Report",),
    "planning.value": ("Option", "Problem", "Rule"),
    "playback": ("replay",),
    "policy.policy": ("Policy",),
    "policy.target": ("Target",),
    "robot": ("Observation", "Robot"),
    "showing.exports": ("export",),
    "showing.viewer": ("Viewer",),
}

__all__ = [
    "VLM",
    "Agent",
    "Answer",
    "Change",
    "Config",
    "Detection",
    "Detector",
    "Embedder",
    "Frame",
    "Goal",
    "Guess",
    "InputError",
    "Intrinsics",
    "Listener",
    "Match",
    "Memory",
    "Object",
    "Observation",
    "Option",
    "Perceiver",
    "Period",
    "Place",
    "Plan",
    "Policy",
    "Problem",
    "Recent",
    "Report",
    "RobomemError",
    "Robot",
    "RobotError",
    "Rule",
    "SetupError",
    "Target",
    "TaskPlanner",
    "Viewer",
    "Whereabouts",
    "check",
    "connect",
    "export",
    "inspect",
    "load_config",
    "record",
    "replay",
]


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"robomem.{module}"), name)
    raise AttributeError(f"module 'robomem' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
