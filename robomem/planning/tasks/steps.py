"""From goals to the steps that meet them, for a robot with one gripper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from robomem.planning.tasks.goal import ASIDE, FORMER, SPOTS, TREATMENTS, Goal, State
from robomem.planning.tasks.lexicon import APPLIANCES, shuts
from robomem.planning.tasks.phrases import split

Skill: TypeAlias = Literal[
    "find", "go", "pick", "place", "open", "close", "switch", "clean", "heat", "cool", "slice"
]

SKILLS: dict[State, Skill] = {
    "sliced": "slice",
    "clean": "clean",
    "hot": "heat",
    "cold": "cool",
    "open": "open",
    "closed": "close",
    "on": "switch",
    "off": "switch",
}
_WORDS: dict[Skill, str] = {"go": "go to", "pick": "pick up"}


@dataclass(frozen=True)
class Step:
    """`detail` is where the object is said to be, its relation to `target`, or "on" or "off"."""

    skill: Skill
    object: str
    detail: str | None = None
    target: str | None = None

    @property
    def verb(self) -> str:
        """As an `Interact` command has it."""
        return f"switch {self.detail}" if self.skill == "switch" else self.skill

    def __str__(self) -> str:
        thing, target = the(self.object), self.target and the(self.target)
        words = _WORDS.get(self.skill, self.skill), thing, self.detail, target
        return " ".join(filter(None, words))


@dataclass
class Situation:
    """What a plan starts from. Things go by their phrases.

    Attributes:
        opened: The containers that a goal has opened, which are left so.
        shut_in: The container that the thing is known to be in.
    """

    held: str | None = None
    opened: set[str] = field(default_factory=set)
    shut_in: str | None = None

    def after(self, goal: Goal) -> None:
        """Note that a goal has been met."""
        if "open" in goal.states:
            self.opened.add(goal.object)
        if "closed" in goal.states:
            self.opened.discard(goal.object)


def the(phrase: str) -> str:
    return phrase if phrase in ("it", "them") else f"the {phrase}"


def needs_the_gripper(goal: Goal) -> bool:
    return goal.relation is not None or any(state in TREATMENTS for state in goal.states)


def name_of(goal: Goal) -> str:
    """What is handled, which of a thing that is sliced is a slice."""
    return f"{goal.object} slice" if "sliced" in goal.states else goal.object


def steps_of(goals: Sequence[Goal]) -> list[Step]:
    steps, situation = list[Step](), Situation()
    for goal in goals:
        steps += errand(goal, name_of(goal), goal.states, situation)
        uncut = [state for state in goal.states if state != "sliced"]
        for _ in range(goal.count - 1):
            steps += errand(goal, f"next {name_of(goal)}", uncut, situation)
        situation.after(goal)
    return steps


def errand(goal: Goal, name: str, states: Sequence[State], situation: Situation) -> list[Step]:
    """For one of a goal's things, which has yet to be brought into `states`.

    What is shut is opened when need be and closed again, unless a goal has opened it.
    """
    if not needs_the_gripper(goal):
        return [*_visit(name, goal.object_place), *(_operate(name, state) for state in states)]
    steps = list(_fetch(goal, name, "sliced" in states, situation))
    for state in states:
        if state in APPLIANCES:
            appliance = APPLIANCES[state].split("|")[0]
            steps += *_visit(appliance), Step(SKILLS[state], name, "in", appliance)
    return steps + _deliver(goal, name, situation)


def _visit(name: str, place: str | None = None) -> list[Step]:
    return [Step("go", name)] if name in SPOTS else [Step("find", name, place), Step("go", name)]


def _operate(name: str, state: State) -> Step:
    return Step(SKILLS[state], name, state if state in ("on", "off") else None)


def _fetch(goal: Goal, name: str, slices: bool, situation: Situation) -> Iterator[Step]:
    """One that is only to be sliced stays where it is."""
    held, taken = situation.held, [Step("pick", name)] if _is_carried(goal) else []
    if held == name:
        return
    if held and not (slices and held == "knife"):
        yield Step("place", held, "on", ASIDE)
    if slices:
        yield from () if held == "knife" else (*_visit("knife"), Step("pick", "knife"))
        taken = [Step("slice", goal.object), Step("place", "knife", "near", goal.object), *taken]
    whole, container = goal.object if slices else name, situation.shut_in or _container(goal)
    if container and container not in situation.opened:
        yield from _visit(container)
        yield from _inside(container, [Step("find", whole, goal.object_place), *taken])
    elif taken:
        yield from (*_visit(whole, goal.object_place), *taken)


def _is_carried(goal: Goal) -> bool:
    return bool(goal.relation) or goal.states != ("sliced",)


def _container(goal: Goal) -> str | None:
    """The one that the thing is said to be shut in."""
    source = next(iter(split(f"it {goal.object_place or ''}")[1]), None)
    return source.noun if source and source.link == "in" and shuts(source.noun) else None


def _deliver(goal: Goal, name: str, situation: Situation) -> list[Step]:
    if goal.relation == "held" or not _is_carried(goal):
        return []
    target = goal.target or FORMER
    placing = [Step("place", name, goal.relation or "in", target)]
    if goal.relation == "in" and shuts(target) and target not in situation.opened:
        placing = _inside(target, placing)
    return [*_visit(target, goal.target_place), *placing]


def _inside(container: str, steps: list[Step]) -> list[Step]:
    return [Step("open", container), *steps, Step("close", container)]
