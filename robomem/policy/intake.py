"""What a running head makes sure of before it takes an observation in."""

import statistics
from collections import deque
from dataclasses import replace

import numpy as np

from robomem.errors import InputError, RobotError
from robomem.geometry import Array, transform
from robomem.policy.checkpoint import Card
from robomem.policy.target import base_from_world_of
from robomem.robot import Observation

_OFF_RATE = 1.6  # observations that come this much faster or slower are another rate
_RATE_STEPS = 5  # intervals that show the rate, since any one may be late or lost
_MOVED_M = 0.16  # two cells. Less than this may be the localisation's jitter


class Intake:
    """One episode's."""

    def __init__(self, card: Card) -> None:
        self._card = card
        self._times: deque[float] = deque(maxlen=9)
        self._workspace: Array | None = None

    def admit(self, observation: Observation) -> Observation:
        """A copy, since a driver may write the next reading into the same buffers."""
        if not isinstance(observation, Observation):
            raise InputError(
                f"A policy cannot be given a {type(observation).__name__}.",
                "Give a robomem.Observation(time, frames, joints).",
            )
        embodiment = self._card.embodiment
        embodiment.check(observation)
        embodiment.check_units(observation, *map(np.array, self._card.joint_range))
        self._check_time(observation.time)
        if embodiment.depth:
            self._check_base(observation)
        frames = {name: observation.frames[name] for name in embodiment.cameras}
        return replace(
            observation,
            frames={name: replace(each, color=each.color.copy()) for name, each in frames.items()},
            joints=dict(observation.joints),
            world_from_base=_copied(observation.world_from_base),
            base_from_gripper=_copied(observation.base_from_gripper),
        )

    def _check_time(self, time: float) -> None:
        fix = "Give it one at every step, stamped in seconds, and call reset() between episodes."
        if not np.isfinite(time) or (self._times and time < self._times[-1]):
            raise RobotError(f"An observation's stamp, {time}, does not follow the last.", fix)
        self._times.append(time)
        if len(self._times) > _RATE_STEPS:
            interval, rate = statistics.median(np.diff(self._times)), self._card.embodiment.rate
            if not 1 / _OFF_RATE < interval * rate < _OFF_RATE:
                raise RobotError(
                    f"The observations come {interval:.3g} s apart, and the policy was trained "
                    f"with {1 / rate:.3g} s.",
                    fix,
                )

    def _check_base(self, observation: Observation) -> None:
        """The height map and its banks are in the base frame."""
        centre = np.mean(self._card.recipe.senses.workspace, axis=1)
        now = transform(np.linalg.inv(base_from_world_of(observation)), centre)
        if self._workspace is None:
            self._workspace = now
        elif (moved := np.linalg.norm(now - self._workspace)) > _MOVED_M:
            raise RobotError(
                f"The base has moved the workspace by {moved:.2f} m since the episode began.",
                "Call reset() whenever the base has moved.",
            )


def _copied(pose: Array | None) -> Array | None:
    return None if pose is None else np.array(pose)
