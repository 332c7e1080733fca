"""The loop in which the action head moves the arm."""

from collections.abc import Callable

from robomem.policy.policy import Policy
from robomem.policy.target import Remembered
from robomem.robot import Action, Observation, Outcome, Robot

_SPARE_S = 1.0  # added to a chunk's length for its deadline
_STUCK_CHUNKS = 8  # that fail in a row. One alone is common, as when the fingers meet a thing


def manipulate(
    robot: Robot,
    policy: Policy,
    instruction: str,
    target: Remembered | None = None,
    *,
    until: Callable[[Observation], bool],
    steps: int = 200,
) -> Outcome:
    """Act until `until` holds, for at most `steps`. However it ends, the arm is stopped.

    The policy keeps what it has watched. The base must have stood still since its `reset`.

    Returns:
        DONE, TIMED_OUT, CANCELLED if another command took over, or BLOCKED or UNREACHABLE if
        chunk after chunk ended so.
    """
    policy.check(robot)
    action: Action | None = None
    sent, failures = policy.revision, 0
    try:
        for _ in range(steps):
            observation = robot.observe()
            if until(observation):
                return Outcome.DONE
            outcome = action.outcome if action else None
            if outcome is Outcome.CANCELLED:
                return outcome
            policy.act(observation, instruction, target)
            if policy.revision == sent:
                continue
            failures = failures + 1 if outcome in (Outcome.BLOCKED, Outcome.UNREACHABLE) else 0
            if outcome and failures == _STUCK_CHUNKS:
                return outcome
            chunk, sent = policy.command(), policy.revision
            action = robot.send(chunk, timeout=len(chunk.openings) * chunk.period + _SPARE_S)
        return Outcome.TIMED_OUT
    finally:
        policy.drop_plan()
        if action:
            action.cancel()
