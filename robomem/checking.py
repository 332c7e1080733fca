"""Running the agent again on a recorded episode, to find the first decision that differs."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from robomem.agent import Agent
from robomem.config import Config
from robomem.config_text import dotted, read_values, validated
from robomem.errors import InputError, RobomemError, SetupError
from robomem.logs.episodes.episode import Event, RecordedEpisode
from robomem.logs.episodes.events import RecordedError
from robomem.logs.episodes.machine import describe_machine
from robomem.logs.episodes.rerun import Difference, Rerun, Stopped
from robomem.logs.opening import readable
from robomem.logs.problems import Unusable
from robomem.memory.memory import Memory
from robomem.settings import is_class_path

_CALLS = "patrol", "ask", "plan", "do", "finish"


@dataclass
class Checked:
    """
    Attributes:
        same: Whether every decision that the episode holds was made again.
        decisions: How many were the same before any `difference`.
        complete: False if the recording ends in the middle of a call, or is cut short.
        objects: How many the memory holds where the rerun stopped.
    """

    same: bool = True
    decisions: int = 0
    difference: Difference | None = None
    complete: bool = True
    objects: int = 0
    warnings: list[str] = field(default_factory=list)


def check(
    episode: str | os.PathLike[str],
    *,
    memory: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    on_progress: Callable[[str, int, int], None] = lambda name, done, total: None,
    **parts: Any,
) -> Checked:
    """Give an agent what the recorded one sensed, and compare their decisions. Nothing moves.

    Args:
        memory: A new file, to keep the memory as it is where the rerun stops.
        config, overrides: As for `load_config`. They are laid over the episode's own settings.
        parts: As for `Agent`. Those that the recorded agent was given are needed again.
    """
    recorded = _open(Path(episode).expanduser())
    robot = Rerun(recorded, lambda done: on_progress(recorded.path.name, done, len(recorded)))
    with ExitStack() as opened:
        folder = opened.enter_context(tempfile.TemporaryDirectory(prefix="robomem-"))
        path = Path(folder, "memory.db") if memory is None else Path(memory).expanduser()
        if path.exists():
            raise InputError(
                f"{path} exists already.", "Give --memory a new file, or leave it out."
            )
        with readable(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        desk = _Desk(recorded, robot, path, dotted(read_values(config, overrides)), parts, opened)
        result = Checked()
        try:
            while event := robot.next_call():
                desk.play(event)
        except Stopped as stop:
            result = Checked(stop.difference is None, 0, stop.difference, bool(stop.difference))
        if desk.memory is None:
            raise InputError(
                f"{recorded.path} ends before an agent had the robot, so it has nothing to check.",
                " ".join(recorded.findings.messages) or "Give the recorded robot to an Agent.",
            )
        result.decisions, result.objects = robot.decisions, len(desk.memory.objects())
    result.complete &= not recorded.findings.entries
    result.warnings = [
        *recorded.findings.messages,
        *(_machines(recorded) if not result.same else ()),
    ]
    return result


class _Desk:
    """The recorded agents, made anew."""

    def __init__(
        self,
        episode: RecordedEpisode,
        robot: Rerun,
        path: Path,
        given: dict[str, Any],
        parts: dict[str, Any],
        opened: ExitStack,
    ) -> None:
        self._episode, self._robot, self._path = episode, robot, path
        self._given, self._parts, self._opened = given, parts, opened
        self._agents: dict[int, Agent] = {}
        self.memory: Memory | None = None

    def play(self, event: Event) -> None:
        if event.kind == "agent":
            self._make_agent(event.facts)
            return
        with self._episode.sound():
            facts = event.facts
            agent, method, arguments = (
                self._agents[facts["agent"]],
                facts["method"],
                facts["arguments"],
            )
            if method == "observe":
                arguments = self._frame_for(**arguments)
            elif method not in _CALLS:
                raise ValueError(f"it calls {method!r}")
        try:
            getattr(agent, method)(**arguments)
        except (RobomemError, RecordedError):
            pass  # it has been compared like any result
        except Stopped as stop:
            if isinstance(stop.__context__, SetupError | Unusable):  # no decision of the agent's
                raise stop.__context__ from None
            raise

    def _make_agent(self, facts: dict[str, Any]) -> None:
        with self._episode.sound():
            number, zone, settings = (
                int(facts["agent"]),
                facts["timezone"],
                dotted(facts["settings"]),
            )
            lacking = sorted({*facts["parts"]} - {*self._parts, "vlm"})
        if lacking:
            raise InputError(
                f"The agent in {self._episode.path} had its own {' and '.join(lacking)}.",
                f"Give it again, in Python: robomem.check(episode, {lacking[0]}=...).",
            )
        config = validated(Config, read_values(None, self._trusted(settings) | self._given))
        if self.memory is None:
            self._episode.copy_memory(self._path)
            self.memory = self._opened.enter_context(Memory(self._path, config, timezone=zone))
        self.memory.config = config
        # Its own VLM is never called, since the replies are in the record.
        own_vlm: dict[str, Any] = {"vlm": object()} if "vlm" in facts["parts"] else {}
        self._agents[number] = Agent(self.memory, self._robot, **own_vlm | self._parts)

    def _trusted(self, settings: dict[str, Any]) -> dict[str, Any]:
        """A file from somebody else must not choose code to import, or a server to send to."""
        sends = settings.get("states.judge") == "vlm"
        for key, value in settings.items():
            names_code = isinstance(value, str) and is_class_path(value)
            runs = (names_code and key != "models.vlm") or (
                sends and key in ("models.vlm", "models.endpoint.url")
            )
            if runs and value and key not in self._given:
                raise InputError(
                    f"{self._episode.path} names code or a server: {key} is {value}.",
                    f"If you trust it, say so again: --set {key}={value}",
                )
        return settings

    def _frame_for(self, attention: str, detections: bool, bare: bool) -> dict[str, Any]:
        if detections:
            raise InputError(
                f"The agent in {self._episode.path} was given detections, which are not recorded.",
                "Give your detector to the agent as its perceiver, and record again.",
            )
        if self._robot.latest is None:
            raise ValueError("it uses a frame before it has one")
        seen = self._episode.observation(self._robot.latest)
        return {"frame": next(iter(seen.frames.values())) if bare else seen, "attention": attention}


def _open(path: Path) -> RecordedEpisode:
    if not path.exists():
        raise InputError(f"{path} does not exist.", "Check the path.")
    if (episode := RecordedEpisode.at(path)) is None:
        raise InputError(
            f"{path} is no recorded episode, so it holds no decisions to check.",
            "Record one with --record FILE.mcap, or replay this without --check. "
            "If it was one, it has been cut short before its first event.",
        )
    return episode


def _machines(episode: RecordedEpisode) -> Iterator[str]:
    then, now = episode.robot.get("machine", {}), describe_machine()
    if others := [
        f"{key} was {then.get(key)}, and is {now[key]}" for key in now if then.get(key) != now[key]
    ]:
        yield f"Models round differently from one set-up to another. Here, {'; '.join(others)}."
