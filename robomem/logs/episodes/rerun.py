"""A robot that answers as a recorded one did, for as long as the agent asks what it asked then."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robomem.geometry import vector
from robomem.logs.episodes import events
from robomem.logs.episodes.episode import Event, RecordedEpisode
from robomem.robot import Action, Command, Observation, Outcome, Robot

TOLERANCE = 1e-3
"""By which two numbers may differ: metres, radians or a share of the number, whichever is more."""
_ASIDES = "clock", "outcome", "cancel", "stream"  # which an agent may ask for more or less often
_INTERRUPTS = "KeyboardInterrupt", "SystemExit"


@dataclass(frozen=True)
class Difference:
    """
    Attributes:
        time: On the robot's clock.
        field: The path to the first value that differs; "kind" if the decisions are unalike.
        recorded, replayed: The two decisions, whole.
    """

    time: float
    field: str
    recorded: dict[str, Any]
    replayed: dict[str, Any]


class Stopped(BaseException):
    """The record has ended, or the agent has left it. No handler of the agent's may catch this."""

    def __init__(self, difference: Difference | None = None) -> None:
        self.difference = difference


class Rerun(Robot):
    """A `Witness`.

    Attributes:
        decisions: How many have been the same so far.
        latest: The last observation that has been passed.
    """

    def __init__(self, episode: RecordedEpisode, on_event: Callable[[int], None]) -> None:
        facts, self._episode, self._on_event = episode.robot, episode, on_event
        with episode.sound():
            self.name, self.up, self.radius = facts["name"], vector(facts["up"]), facts["radius"]
            self.capabilities = frozenset(events.COMMANDS[name] for name in facts["capabilities"])
            self.verbs = frozenset(facts["verbs"])
        self.decisions, self._passed, self._stopped = 0, 0, False
        self.latest: Event | None = None
        self._events = episode.events()
        self._next = next(self._events, None)
        self._outcome: Outcome | None = None
        self.reason: str | None = None
        self._now: float = self._take().time

    def next_call(self) -> Event | None:
        """Pass over what the recording's program did with the robot between two calls."""
        while self._next and self._next.kind not in ("agent", "call"):
            self._take()
        return self._take() if self._next else None

    def now(self) -> float:
        self._hear("clock")
        return self._now

    def observe(self) -> Observation:
        return self._episode.observation(self._expect("observation"))

    def send(self, command: Command, *, timeout: float) -> Action:
        self.note("command", **events.command_facts(command), timeout=timeout)
        self._outcome = self.reason = None
        self._hear("failure")
        return self

    @property
    def outcome(self) -> Outcome | None:
        """As the `Action` of its latest command."""
        self._hear("outcome")
        return self._outcome

    def cancel(self) -> None:
        if self._next and self._next.kind == "cancel":
            self._take()

    def close(self) -> None:
        pass

    def join(self, memory: object, copy_memory: Callable[[Path], None], **facts: Any) -> int:
        return 0

    def show(self, seen: Observation) -> None:
        pass

    def note(self, kind: str, **facts: Any) -> None:
        if kind != "call" and not self._stopped:
            self._compare(self._expect(kind, facts), facts)

    def consult(self, ask: Callable[[], Any], **question: Any) -> Any:
        event = self._expect("model", {"question": question})
        with self._episode.sound():
            asked = event._replace(facts={"question": event.facts["question"]})
            self._compare(asked, {"question": question})
            if "error" not in event.facts:
                return event.facts["reply"]
            failure = events.failure_of(event.facts)
        raise failure

    def _hear(self, kind: str) -> None:
        """Take the next event if it is of this kind, or a failure in its place."""
        while self._next and self._next.kind == "stream":
            self._take()
        if self._next and self._next.kind in (kind, "failure"):
            self._raise_failure(self._take())

    def _expect(self, kind: str, facts: dict[str, Any] | None = None) -> Event:
        while self._next and self._next.kind in _ASIDES:
            self._take()
        if self._next is None or self._next.facts.get("error") in _INTERRUPTS:
            raise self._stop(None)
        if (event := self._take()).kind != kind:
            self._raise_failure(event)
            recorded, ours = {"kind": event.kind, **event.facts}, {"kind": kind, **(facts or {})}
            raise self._stop(Difference(event.time, "kind", recorded, events.plain(ours)))
        return event

    def _raise_failure(self, event: Event) -> None:
        if event.kind == "failure":
            with self._episode.sound():
                failure = events.failure_of(event.facts)
            raise failure

    def _compare(self, event: Event, facts: dict[str, Any]) -> None:
        ours, kind = events.plain(facts), {"kind": event.kind}
        if (field := _first_difference(event.facts, ours, "")) is not None:
            raise self._stop(Difference(event.time, field[1:], kind | event.facts, kind | ours))
        self.decisions += 1

    def _stop(self, difference: Difference | None) -> Stopped:
        self._stopped = True
        return Stopped(difference)

    def _take(self) -> Event:
        assert self._next
        event, self._next = self._next, next(self._events, None)
        with self._episode.sound():
            if event.kind == "clock":
                self._now = event.facts["now"]
            elif event.kind == "outcome":
                self._outcome = event.facts["outcome"] and Outcome(event.facts["outcome"])
                self.reason = event.facts.get("reason")
            elif event.kind == "observation":
                self.latest, self._now = event, max(self._now, event.facts["time"])
        self._passed += 1
        self._on_event(self._passed)
        return event


def _first_difference(theirs: Any, ours: Any, path: str) -> str | None:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        # A key that a later robomem adds to a result is no difference.
        pairs = [(value, ours.get(key), f"{path}.{key}") for key, value in theirs.items()]
        pairs += [(None, ours["error"], f"{path}.error")] if "error" in ours.keys() - theirs else []
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        pairs = [(a, b, f"{path}.{i}") for i, (a, b) in enumerate(zip(theirs, ours, strict=True))]
    elif isinstance(theirs, float) and isinstance(ours, float | int):
        stamp = abs(theirs) > 1e6
        close = math.isclose(theirs, ours, rel_tol=0 if stamp else TOLERANCE, abs_tol=TOLERANCE)
        return None if close else path
    else:
        return None if theirs == ours else path
    return next((found for pair in pairs if (found := _first_difference(*pair))), None)
