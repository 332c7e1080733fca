"""An instruction's goals and steps, once it is known that they can be met."""

import re
from dataclasses import dataclass, field

from robomem.errors import InputError
from robomem.memory.objects import Object
from robomem.perception.vocabulary import Vocabulary, plain
from robomem.planning.tasks.goal import Goal
from robomem.planning.tasks.lexicon import is_room
from robomem.planning.tasks.reading import read
from robomem.planning.tasks.steps import Step, needs_the_gripper, steps_of

_CARRIED_M = 0.3  # furniture and fixtures that are never smaller than this stay where they are


@dataclass(frozen=True)
class Plan:
    """`objects` has what each phrase is taken for, if a memory knows it."""

    goals: list[Goal]
    steps: list[Step]
    objects: dict[str, Object] = field(default_factory=dict)


def make_plan(instruction: str, vocabulary: Vocabulary) -> Plan:
    """Raises `InputError`, with the reason, if the instruction is unclear or impossible."""
    return checked_plan(read(instruction, vocabulary), vocabulary)


def checked_plan(goals: list[Goal], vocabulary: Vocabulary) -> Plan:
    goals = _in_order(goals)
    for goal in goals:
        if why := _obstacle(goal, vocabulary):
            raise InputError(f"That cannot be done: {why}.", "Check which thing is meant.")
    return Plan(goals, steps_of(goals))


def _in_order(goals: list[Goal]) -> list[Goal]:
    """What is to be held is taken once the gripper is no longer needed for anything else."""
    held = [goal for goal in goals if goal.relation == "held"]
    if sum(goal.count for goal in held) > 1:
        raise InputError(
            "The robot has one gripper, and is asked to hold several things.",
            "Say where they are to go.",
        )
    ordered: list[Goal] = []
    for goal in goals:
        waiting = (
            index
            for index, earlier in enumerate(ordered)
            if needs_the_gripper(goal) and earlier.relation == "held"
        )
        ordered.insert(next(waiting, len(ordered)), goal)
    return ordered


def _obstacle(goal: Goal, vocabulary: Vocabulary) -> str | None:
    """Of things that the vocabulary knows. Anything is believed of the others."""
    if goal.relation != "near" and goal.target and plain(goal.target) == plain(goal.object):
        return f"the {goal.object} cannot be put {goal.relation} itself"
    if re.match(r"(?:some|any|every)thing\b|stuff$", goal.object):
        return f'"{goal.object}" does not say what kind of thing is meant'
    if is_room(goal.object):
        return f"the {goal.object} is a place, and no thing"
    if (noun := vocabulary.noun(goal.object)) is None:
        return None
    entry = vocabulary[noun]
    fixed = entry.role in ("furniture", "fixture") and entry.size[0] >= _CARRIED_M
    if needs_the_gripper(goal) and (fixed or entry.role in ("person", "background")):
        return f"the {goal.object} is not a thing that the robot can carry"
    passive = entry.role == "furniture" and not entry.device
    if passive and {*goal.states} & {"on", "off"} and entry.kinds & {"seat", "table"}:
        return f"the {goal.object} has no switch"
    if passive and {*goal.states} & {"open", "closed"} and "seat" in entry.kinds:
        return f"the {goal.object} has no door or drawer"
    is_food = "food" in entry.kinds
    if "sliced" in goal.states and entry.kinds - {plain(noun).rpartition(" ")[2]} and not is_food:
        return f"the {goal.object} is no food, and cannot be sliced"
    if is_food and {*goal.states} & {"on", "off", "open", "closed"}:
        return f"the {goal.object} cannot be opened, closed or switched"
    return None
