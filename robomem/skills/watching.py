"""Looking on without moving, as a camera on a stand does."""

import math
from collections.abc import Callable

from robomem.errors import InputError, RobotError
from robomem.robot import Observation, Robot

_BLIND = 50  # observations in a row without depth or a pose


def watch(
    robot: Robot,
    remember: Callable[[Observation], None],
    seconds: float | None,
    until: Callable[[], bool] | None,
) -> None:
    """As `Agent.watch` describes it."""
    if seconds is not None and not seconds > 0:
        raise InputError(f"A robot cannot watch for {seconds} seconds.", "Give more than 0.")
    end, blind = robot.now() + (seconds or math.inf), 0
    while not (until and until()) and robot.now() < end:
        seen = robot.observe()
        remember(seen)
        if (blind := 0 if seen.mappable else blind + 1) >= _BLIND:
            raise RobotError(
                f"The robot '{robot.name}' gives no depth, or does not know where its camera is.",
                "Start its depth camera and its localisation. Nothing is remembered without them.",
            )
