"""From an instruction to goals, and from goals to steps."""

from robomem.planning.tasks.goal import Goal
from robomem.planning.tasks.plan import Plan, make_plan
from robomem.planning.tasks.steps import Step

__all__ = ["Goal", "Plan", "Step", "make_plan"]
