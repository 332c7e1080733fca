"""The goals of an instruction while it is read. Later orders add to the things of earlier ones."""

from collections.abc import Sequence
from dataclasses import replace

from robomem.errors import InputError
from robomem.perception.vocabulary import plain
from robomem.planning.tasks.destination import Move, way_to
from robomem.planning.tasks.goal import ANOTHER, TREATMENTS, Goal, State
from robomem.planning.tasks.lexicon import APPLIANCES, in_or_on, is_a, is_vessel
from robomem.planning.tasks.phrases import Named

_OF_A_VESSEL = "lid|handle|rim|stripe|label|pattern|water|coffee|tea|milk|soup"  # describe it


class Agenda:
    """A thing is known by the index of its latest goal."""

    def __init__(self, in_conversation: bool) -> None:
        self._in_conversation = in_conversation
        self.goals: list[Goal] = []
        self.topic: list[int] = []
        """The things that a pronoun means."""
        self._vessels: dict[int, int] = {}
        """Of "a bowl with a spoon in it": the bowl by the spoon, whose goal comes first."""

    def name(self, things: Sequence[Named], place: str | None) -> list[int]:
        """Make some things the topic. A new one gets a goal, and is said to be at `place`."""
        self.topic = [index for thing in things for index in self._find(thing, place)]
        return self.topic

    def fill(self, vessel: int, contents: Sequence[Named], said: str) -> None:
        """What a thing is "with" goes in it, or else describes it."""
        words = self.goals[vessel].object
        if not is_vessel(words) or any(is_a(_OF_A_VESSEL, thing.words) for thing in contents):
            self.goals[vessel] = replace(self.goals[vessel], object=f"{words} with {said}")
            return
        for index in (index for thing in contents for index in self._find(thing, None)):
            self.goals[index] = replace(self.goals[index], relation=in_or_on(words), target=words)
            self._vessels[index] = vessel

    def treat(self, index: int, states: Sequence[State]) -> None:
        goal = self.goals[index]
        self.goals[index] = replace(goal, states=tuple(dict.fromkeys([*goal.states, *states])))

    def move(self, index: int, move: Move, spot: str | None) -> int:
        """Returns the thing that is moved. With no place to go, it is held."""
        goal = self.goals[index]
        if goal.target and (served := _served(goal)):
            self.treat(index, served)
        elif goal.target:
            in_a_vessel = move.relation and is_vessel(goal.target)  # which takes it along
            again = Goal(goal.object, goal.count, every=goal.every)
            self.goals.append(Goal(goal.target) if in_a_vessel else again)
            index = len(self.goals) - 1
        way = move if move.relation else way_to(spot, goal.object_place)
        self.goals[index] = replace(
            self.goals[index],
            relation=way.relation,
            target=way.target,
            target_place=way.target_place,
        )
        return index

    def finished(self) -> list[Goal]:
        cuts = any("sliced" in goal.states for goal in self.goals)
        goals: list[Goal] = []
        for index in sorted(range(len(self.goals)), key=lambda i: self._vessels.get(i, i + 0.5)):
            goal = self.goals[index]
            is_a_tool = cuts and goal.relation == "held" and is_a("knife", goal.object)
            if goals and _repeats(goal, goals[-1]):
                goals[-1] = replace(goals[-1], count=goals[-1].count + goal.count)
            elif (goal.states or goal.relation) and not is_a_tool:
                goals.append(goal)
        return goals

    def _find(self, thing: Named, place: str | None) -> list[int]:
        meant = [] if thing.other else self._meant(thing)
        if meant and _is_another(thing, place, self.goals[meant[-1]]):
            meant, thing = [], replace(thing, other=True)
        for index in meant:
            self.treat(index, thing.states)
            goal = self.goals[index]
            self.goals[index] = replace(goal, count=max(goal.count, thing.count))
        if meant:
            return meant
        words = thing.words or self.goals[self._topic_for("another")[-1]].object
        words = ANOTHER.sub("", words)
        if thing.other and (alike := {g.object for g in self.goals if _is_same(words, g.object)}):
            words = f"other {words}" if len(alike) == 1 else f"other ({len(alike)}) {words}"
        every = thing.every or words == "them"
        goal = Goal(
            words, max(thing.count, 1 + every), thing.states, None, None, place, None, every
        )
        self.goals.append(goal)
        return [len(self.goals) - 1]

    def _meant(self, thing: Named) -> list[int]:
        """The things that were named before, if a phrase means those."""
        goals = [(i, goal) for i, goal in enumerate(self.goals) if {*goal.states} <= {*TREATMENTS}]
        cut = [index for index, goal in goals if "sliced" in goal.states]
        if not thing.words and "sliced" in thing.states and cut:
            return cut[-1:]
        if thing.words in ("it", "them") and self._in_conversation and not self.topic:
            return []
        if thing.words in ("it", ""):
            return self._topic_for(thing.words or "one")[-1:]
        if thing.words == "them":
            held = [index for index, goal in goals if goal.relation == "held"]
            return held if self._topic_for("them")[-1] in held else self.topic
        return [index for index, goal in goals if _is_same(thing.words, goal.object)][-1:]

    def _topic_for(self, word: str) -> list[int]:
        if not self.topic:
            raise InputError(f'Nothing is named that "{word}" could mean.', "Name the thing.")
        return self.topic


def _is_another(thing: Named, place: str | None, earlier: Goal) -> bool:
    """Than one that has its place to go: "a mug" again, or "the mug" from somewhere else."""
    if not earlier.target or thing.states or _served(earlier) or thing.words in ("it", "them", ""):
        return False
    elsewhere = place and earlier.object_place not in (None, place) and earlier.target not in place
    return thing.indefinite or bool(elsewhere)


def _served(goal: Goal) -> list[State]:
    """What a stay on the way was for: the fridge cools. A sink does not wash unasked."""
    return [
        state
        for state, appliance in APPLIANCES.items()
        if goal.relation == "in" and is_a(appliance, goal.target or "")
        if state != "clean" or state in goal.states
    ]


def _repeats(goal: Goal, earlier: Goal) -> bool:
    """Whether it asks the same for another such thing."""
    another = goal.object != earlier.object == ANOTHER.sub("", goal.object)
    return another and goal == replace(earlier, object=goal.object, count=goal.count)


def _is_same(words: str, earlier: str) -> bool:
    """The "mug" is the "blue mug" of an earlier order, but the "red mug" is not."""
    new, old = plain(words).split(), plain(earlier.split(" with ")[0]).split()
    return {*new} <= {*old} and (new[-1:] == old[-1:] or "of" in old)
