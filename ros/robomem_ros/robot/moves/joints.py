"""Joint trajectories, of which a controller is given only the next stretch at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array
from robomem.robot import Outcome
from robomem_ros.msg import Duration, FollowJointTrajectory, JointTrajectory, JointTrajectoryPoint
from robomem_ros.robot.moves.goals import Server

_SOONEST_S = 0.01


@dataclass(frozen=True, eq=False)
class Timeline:
    """Values (N, J) at rising times (N,), of which the first is 0: the start."""

    times: Array
    values: Array

    @property
    def end(self) -> float:
        return float(self.times[-1])

    def at(self, seconds: float) -> Array:
        return np.array([np.interp(seconds, self.times, column) for column in self.values.T])


class Following:
    """A controller finishes a trajectory whose sender has died, so it gets `horizon` s at most."""

    def __init__(
        self, server: Server, names: Sequence[str], timeline: Timeline, horizon: float
    ) -> None:
        self.channel = server.name
        self._server, self._names, self._timeline = server, [*names], timeline
        self._horizon, self._sent_until = horizon, 0.0

    def step(self, seconds: float, watched: bool) -> Outcome | None:
        outcome = self._server.poll() if self._sent_until else None
        if self._sent_until >= self._timeline.end or outcome not in (None, Outcome.DONE):
            return outcome
        if seconds > self._sent_until - self._horizon / 2:
            self._send(seconds)
        return None

    def halt(self) -> None:
        self._server.cancel()

    def _send(self, seconds: float) -> None:
        """Its stamp is 0, which means "from now" whatever the two clocks say."""
        times, end = self._timeline.times, self._timeline.end
        self._sent_until = until = max(min(seconds + self._horizon, end), seconds + _SOONEST_S)
        due = [*times[(times > seconds + _SOONEST_S) & (times < until - _SOONEST_S)], until]
        points = [
            JointTrajectoryPoint(
                positions=self._timeline.at(time).tolist(), time_from_start=_span(time - seconds)
            )
            for time in due
        ]
        trajectory = JointTrajectory(joint_names=self._names, points=points)
        self._server.send(FollowJointTrajectory.Goal(trajectory=trajectory))


def _span(seconds: float) -> Duration:
    whole, part = divmod(round(seconds * 1e9), 10**9)
    return Duration(sec=whole, nanosec=part)
