"""The loop in which the action head moves the arm."""

from collections.abc import Callable

from robomem.policy.policy import Policy
from robomem.policy.target import Remembered
from robomem.robot import Action, Observation, Robot

_SPARE_S = 1.0  # added to a chunk's length for its deadline


def manipulate(
    robot: Robot,
    policy: Policy,
    instruction: str,
    target: Remembered | None = None,
    *,
    until: Callable[[Observation], bool],
    steps: int = 200,
) -> bool:
    """Act until `until` holds, and say whether it did within `steps`. The arm is always stopped.

    The policy keeps what it has watched. The base must have stood still since its `reset`.
    """
    policy.check(robot)
    action: Action | None = None
    sent = policy.revision
    try:
        for _ in range(steps):
            observation = robot.observe()
            if until(observation):
                return True
            policy.act(observation, instruction, target)
            if policy.revision != sent:
                chunk, sent = policy.command(), policy.revision
                action = robot.send(chunk, timeout=len(chunk.openings) * chunk.period + _SPARE_S)
        return False
    finally:
        if action:
            action.cancel()
