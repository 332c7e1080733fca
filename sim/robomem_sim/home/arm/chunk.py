"""Turns a `FollowChunk` into targets for the servos, and judges how it ends."""

from collections import deque
from collections.abc import Callable

import numpy as np

from robomem.geometry import Array
from robomem.robot import FollowChunk, Outcome
from robomem_sim.home.arm.joints import ARM, FINGERS, MAX_OPENING_M, SPEEDS, apart
from robomem_sim.strokes import INSTANT_S

ARRIVED_M = 0.006
SETTLING_S = 0.3  # how long the arm may take to arrive after the last pose is due
BLOCKED_M = 0.03
BLOCKED_S = 0.15  # how long it may be that far behind
GRIPPING_S = 0.06  # what the fingers need after their target has stopped

Solver = Callable[[Array, Array], Array | None]


class Chunk:
    """A chunk under way: the `Action` that `send` returns.

    The joints move evenly from pose to pose, taking longer than the period if their speed limits
    ask for it. The fingers go to each opening at their own speed, and hold up only the end.
    """

    def __init__(self, command: FollowChunk, timeout: float, solve: Solver) -> None:
        # Copies, so that the sender may reuse its arrays.
        poses, openings = np.array(command.base_from_gripper, float), np.array(command.openings)
        self._waiting = deque(zip(poses, np.clip(openings, 0, MAX_OPENING_M), strict=True))
        self._period, self._seconds_left, self._solve = command.period, timeout, solve
        self._goal: Array | None = None
        self._due_s = self._behind_s = self._ended_s = self._gripped_s = 0.0
        self._ending = Outcome.DONE
        self._outcome: Outcome | None = None

    @property
    def outcome(self) -> Outcome | None:
        return self._outcome

    def cancel(self) -> None:
        self._outcome = self._outcome or Outcome.CANCELLED

    def eased(self, targets: Array, angles: Array) -> Array:
        """Fingers that are to let go start from where they are, and not from their squeeze."""
        now = angles[FINGERS].mean()
        if self._goal is None or not targets[FINGERS].mean() < now < self._goal[FINGERS].mean():
            return targets
        return np.concatenate([targets[ARM], np.full(2, now)])

    def advance(self, targets: Array, seconds: float) -> Array:
        """The servos' targets this much later."""
        targets, budget = targets.copy(), seconds
        while budget > INSTANT_S and (self._due_s > INSTANT_S or self._take_next(targets)):
            assert self._goal is not None
            span = min(budget, self._due_s)
            targets[ARM] += (self._goal[ARM] - targets[ARM]) * span / self._due_s
            self._due_s -= span
            budget -= span
        if self._goal is not None:
            most = SPEEDS[FINGERS] * seconds
            change = np.clip(self._goal[FINGERS] - targets[FINGERS], -most, most)
            targets[FINGERS] += change
            self._gripped_s = 0.0 if abs(change[0]) > 1e-9 else self._gripped_s + seconds
        return targets

    def judge(self, targets: Array, angles: Array, seconds: float) -> None:
        """End the command if it is time, given where the arm has got to."""
        lag = apart(targets, angles)
        self._seconds_left -= seconds
        self._behind_s = self._behind_s + seconds if lag > BLOCKED_M else 0.0
        finished = not self._waiting and self._due_s <= INSTANT_S
        if finished and (self._goal is None or self._gripped_s >= GRIPPING_S):
            self._ended_s += seconds
        if self._ended_s and lag < ARRIVED_M:
            self._outcome = self._ending
        elif self._behind_s > BLOCKED_S or self._ended_s > SETTLING_S:
            self._outcome = Outcome.BLOCKED
        elif self._seconds_left < INSTANT_S:
            self._outcome = Outcome.TIMED_OUT

    def _take_next(self, targets: Array) -> bool:
        if not self._waiting:
            return False
        pose, opening = self._waiting.popleft()
        goal = self._solve(pose, targets)
        if goal is None:
            self._waiting.clear()
            self._ending = Outcome.UNREACHABLE
            return False
        goal[FINGERS] = opening / 2
        if self._goal is None:
            self._gripped_s = GRIPPING_S
        self._goal = goal
        self._due_s = max(self._period, float((np.abs(goal - targets) / SPEEDS)[ARM].max()))
        return True
