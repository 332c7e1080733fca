"""From goals to the steps that meet them, for a robot with one gripper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from robomem.planning.tasks.goal import FORMER, START, TREATMENTS, USUAL, Goal, State
from robomem.planning.tasks.lexicon import APPLIANCES, shuts
from robomem.planning.tasks.phrases import split

Skill: TypeAlias = Literal[
    "find", "go", "pick", "place", "open", "close", "switch", "clean", "heat", "cool", "slice"
]

_SKILLS: dict[State, Skill] = {
    "clean": "clean",
    "hot": "heat",
    "cold": "cool",
    "open": "open",
    "closed": "close",
    "on": "switch",
    "off": "switch",
}
_VERBS: dict[Skill, str] = {"go": "go to", "pick": "pick up"}


@dataclass(frozen=True)
class Step:
    """`detail` is the rest of its sentence, such as "on the desk" or "off"."""

    skill: Skill
    object: str
    detail: str | None = None

    def __str__(self) -> str:
        words = _VERBS.get(self.skill, self.skill), "the", self.object, self.detail
        return " ".join(filter(None, words))


def needs_the_gripper(goal: Goal) -> bool:
    return goal.relation is not None or any(state in TREATMENTS for state in goal.states)


def steps_of(goals: Sequence[Goal]) -> list[Step]:
    """What is shut is opened when need be and closed again, unless a goal has opened it."""
    steps, opened = list[Step](), set[str]()
    for goal in goals:
        if not needs_the_gripper(goal):
            for name in _names(goal):
                steps += _visit(name, goal.object_place)
                steps += [_operate(name, state) for state in goal.states]
            opened = opened - {goal.object} | {goal.object for s in goal.states if s == "open"}
            continue
        cut = "sliced" in goal.states
        for number, name in enumerate(_names(goal)):
            steps += _fetch(goal, name, opened, slices=cut and number == 0)
            steps += _deliver(goal, name, opened)
    return steps


def _names(goal: Goal) -> list[str]:
    name = f"{goal.object} slice" if "sliced" in goal.states else goal.object
    return [name, *[f"next {name}"] * (goal.count - 1)]


def _visit(name: str, place: str | None = None) -> list[Step]:
    known = name in (FORMER, USUAL, START)
    return [Step("find", name, place), Step("go", name)][known:]


def _operate(name: str, state: State) -> Step:
    return Step(_SKILLS[state], name, state if state in ("on", "off") else None)


def _fetch(goal: Goal, name: str, opened: set[str], *, slices: bool) -> Iterator[Step]:
    """Take the thing and treat it. One that is only to be sliced stays where it is."""
    taken = [Step("pick", name)] if goal.relation or goal.states != ("sliced",) else []
    if slices:
        yield from (*_visit("knife"), Step("pick", "knife"))
        knife_down = Step("place", "knife", f"near the {goal.object}")
        taken = [Step("slice", goal.object), knife_down, *taken]
    whole = goal.object if slices else name
    source = split(f"it {goal.object_place}")[1][0] if goal.object_place else None
    if source and source.link == "in" and shuts(source.noun) and source.noun not in opened:
        yield from _visit(source.noun)
        yield from _inside(source.noun, [Step("find", whole, goal.object_place), *taken])
    elif taken:
        yield from (*_visit(whole, goal.object_place), *taken)
    for state in goal.states:
        if state in APPLIANCES:
            appliance = APPLIANCES[state].split("|")[0]
            yield from (*_visit(appliance), Step(_SKILLS[state], name, f"in the {appliance}"))


def _deliver(goal: Goal, name: str, opened: set[str]) -> list[Step]:
    if goal.relation == "held" or (goal.relation is None and goal.states == ("sliced",)):
        return []
    target = goal.target or FORMER
    placing = [Step("place", name, f"{goal.relation or 'in'} the {target}")]
    if goal.relation == "in" and shuts(target) and target not in opened:
        placing = _inside(target, placing)
    return [*_visit(target, goal.target_place), *placing]


def _inside(container: str, steps: list[Step]) -> list[Step]:
    return [Step("open", container), *steps, Step("close", container)]
