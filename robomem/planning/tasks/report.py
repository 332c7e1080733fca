"""What a robot says when it has finished with an instruction."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from robomem.memory.objects import Object
from robomem.planning.language.query import PRONOUNS
from robomem.planning.recall.answer import called, capital, joined
from robomem.planning.tasks.goal import FORMER, USUAL, Goal
from robomem.planning.tasks.steps import the


@dataclass(frozen=True)
class GoalReport:
    """`reason` says why it is not `done`. `objects` were handled, and are as they are now."""

    goal: Goal
    done: bool
    reason: str | None = None
    objects: list[Object] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    """How an instruction went.

    Attributes:
        success: Whether every goal was met, as far as the robot could check.
        summary: What was and was not done, in sentences.
        steps: What the robot did and found, as sentences.
        distance, duration: Metres driven, and seconds on the robot's clock.
        replans: How often a setback led to a new plan.
    """

    success: bool
    summary: str
    goals: list[GoalReport]
    steps: list[str]
    distance: float
    duration: float
    replans: int


def summary(reports: Sequence[GoalReport], remarks: Sequence[str]) -> str:
    return " ".join([*map(_sentences, reports), *remarks])


def _sentences(report: GoalReport) -> str:
    goal, several = report.goal, report.goal.count > 1 and not report.goal.every
    subject = f"{goal.count} x {goal.object}" if several else the(goal.object)
    if goal.object in PRONOUNS and report.objects:
        subject = joined(map(called, report.objects))
    elif goal.every:
        subject = f"every {goal.object}"
    place = "in the gripper" if goal.relation == "held" else None
    if goal.target:
        target = f"its {goal.target}" if goal.target in (FORMER, USUAL) else the(goal.target)
        place = " ".join(filter(None, (goal.relation, target, goal.target_place)))
    wanted = joined(filter(None, (*goal.states, place)))
    if report.done:
        return f"Done: {subject} {'are' if several else 'is'} {wanted}."
    why = capital(report.reason or "")
    return f"Not done: {subject} {'were' if several else 'was'} to be {wanted}. {why}."
