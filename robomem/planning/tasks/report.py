"""What a robot says when it has finished with an instruction."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from robomem.memory.objects import Object
from robomem.planning.recall.answer import capital, joined
from robomem.planning.tasks.goal import SPOTS, Goal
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
    """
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


def summary(reports: Sequence[GoalReport], load: str | None) -> str:
    """`load` is what the gripper still holds."""
    sentences = [
        f"Done: {_wanted(report)}."
        if report.done
        else f"Not done: {_wanted(report)}. {capital(report.reason or '')}."
        for report in reports
    ]
    asked = reports[-1].done and reports[-1].goal.relation == "held"
    return " ".join(sentences + [f"I still hold {load}."] * bool(load and not asked))


def _wanted(report: GoalReport) -> str:
    goal = report.goal
    amount = "every" if goal.every else f"{goal.count} x"
    subject = (
        the(goal.object) if goal.count == 1 or goal.object == "them" else f"{amount} {goal.object}"
    )
    place = "in the gripper" if goal.relation == "held" else ""
    if goal.target:
        article = "its" if goal.target in SPOTS[:2] else "the"
        place = f"{goal.relation} {article} {goal.target}"
    return f"{subject} {joined(filter(None, (*goal.states, place)))}"
