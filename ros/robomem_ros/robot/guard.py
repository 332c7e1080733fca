"""The guard: every command runs on its thread, which stops the robot whatever the agent is doing.

It is no certified safety device. See docs/ros.md.
"""

import logging
import math
import threading
from collections.abc import Callable
from time import monotonic
from typing import Protocol

from robomem.errors import RobotError
from robomem.robot import Outcome

_TICK_S = 0.02  # of wall time
_log = logging.getLogger(__name__)


class Move(Protocol):
    """A command under way. Neither method may block."""

    channel: str
    """What it commands. A move on the same channel takes over from it without a stop."""

    def step(self, seconds: float, watched: bool) -> Outcome | None:
        """Go on, so long after the start. `watched`: whether the agent has lately looked."""

    def halt(self) -> None:
        """Bring what it has moved to a stop."""


class Guarded:
    """The `Action` that `send` returns."""

    def __init__(self, guard: "Guard", move: Move, began: float, timeout: float) -> None:
        self._guard, self.move, self.began, self.timeout = guard, move, began, timeout
        self.outcome: Outcome | None = None

    def cancel(self) -> None:
        self._guard.end(self, Outcome.CANCELLED)


class Guard:
    """
    Args:
        hazard: Why the robot must not move at present, if so.
        unwatched: Seconds after `watched`, from which a move is told that nobody looks.

    Attributes:
        ended: When the last command ended.
        halted_at: The same, by `time.monotonic`.
    """

    def __init__(
        self, now: Callable[[], float], hazard: Callable[[], RobotError | None], unwatched: float
    ) -> None:
        self._now, self._hazard, self._unwatched = now, hazard, unwatched
        self._changed = threading.Condition()
        self._running: Guarded | None = None
        self._stopped_by: RobotError | None = None
        self._closed, self._looked, self.ended, self.halted_at = False, 0.0, 0.0, -math.inf
        self._thread = threading.Thread(target=self._watch, name="guard", daemon=True)
        self._thread.start()

    def begin(self, move: Move, timeout: float) -> Guarded:
        with self._changed:
            self.check()
            if hazard := self._hazard():
                self._end_running(Outcome.CANCELLED)
                raise RobotError(f"The robot may not move. {hazard.cause}", hazard.fix)
            if (last := self._running) and last.move.channel == move.channel:
                last.outcome = Outcome.CANCELLED
            else:
                self._end_running(Outcome.CANCELLED)
            self._looked = self._now()
            self._running = action = Guarded(self, move, self._looked, timeout)
            self._step(action)
            self._changed.notify()
            return action

    def end(self, action: Guarded, outcome: Outcome) -> None:
        with self._changed:
            if action is self._running:
                self._end_running(outcome)

    def stop(self, why: RobotError) -> None:
        """The next `check` raises it, so that the agent does not simply go on."""
        with self._changed:
            self._stopped_by = self._stopped_by or why
            self._end_running(Outcome.CANCELLED)

    def check(self) -> None:
        with self._changed:
            why, self._stopped_by = self._stopped_by, None
            if self._closed:
                raise RobotError("The robot is closed.", "Connect to it again.")
        if why:
            raise RobotError(f"The robot was stopped. {why.cause}", why.fix) from why

    def watched(self) -> None:
        self._looked = self._now()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._end_running(Outcome.CANCELLED)
            self._changed.notify()

    def _watch(self) -> None:
        with self._changed:
            while not self._closed:
                self._changed.wait(_TICK_S if self._running else None)
                if self._running:
                    self._step(self._running)

    def _step(self, action: Guarded) -> None:
        try:
            now = self._now()
            if hazard := self._hazard():
                self.stop(hazard)
            elif now < action.began:
                self.stop(RobotError("Its clock was set back.", "Give the command again."))
            elif outcome := action.move.step(
                now - action.began, now - self._looked < self._unwatched
            ):
                self._end_running(outcome)
            elif now - action.began >= action.timeout:
                self._end_running(Outcome.TIMED_OUT)
        except RobotError as error:
            self.stop(error)
        except Exception as error:
            _log.exception("A command failed.")
            self.stop(RobotError(f"A command failed: {error!r}.", "Please report this."))

    def _end_running(self, outcome: Outcome) -> None:
        if (action := self._running) is None:
            return
        try:
            action.move.halt()
        except Exception:  # the guard must outlive it
            _log.exception("The robot could not be told to stop.")
        finally:
            self.halted_at = monotonic()
            self.ended, self._running, action.outcome = self._now(), None, outcome
