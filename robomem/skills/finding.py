"""The skill `find`: from a phrase to an object that is believed to be where the memory has it."""

from collections.abc import Callable, Sequence

import numpy as np

from robomem.memory.memory import Memory
from robomem.memory.objects import Match, Object
from robomem.planning.config import QuestionConfig
from robomem.planning.language.query import Mention, Query
from robomem.planning.listener import Listener
from robomem.planning.recall.odds import staying
from robomem.planning.recall.relations import level_box
from robomem.planning.recall.scene import Scene
from robomem.planning.sites import RoomPriors
from robomem.planning.tasks.critic import Setback
from robomem.planning.tasks.referents import Phrase, Referents
from robomem.planning.tasks.steps import the
from robomem.planning.value import Rule
from robomem.skills.patrol import Patrol
from robomem.skills.search import Search

_LIKELY = 0.5  # that a thing has stayed, from which the robot makes straight for it
_AT_HAND_M = 1.0


class Finder:
    """It searches as `ask` does, but for the objects that the instruction's phrase can mean."""

    def __init__(
        self,
        memory: Memory,
        patrol: Patrol,
        referents: Referents,
        config: QuestionConfig,
        rule: Rule,
        priors: RoomPriors,
        sure: float,
        listener: Listener | None,
    ) -> None:
        self._sure, self._began, self._listener = sure, patrol.pilot.robot.now(), listener
        self._memory, self._patrol, self._referents = memory, patrol, referents
        self._config, self._rule, self._priors = config, rule, priors

    def find(self, name: str, say: Callable[[str], None], near: Sequence[Object] = ()) -> Object:
        """What is likely to be where it was, or is shut away, is seen only by the next step.

        A thing that the gripper has lost is sought only `near` some others. If it is not there
        it has fallen, and the arm does not reach the floor.
        """
        robot, referents = self._patrol.pilot.robot, self._referents
        began, things = robot.now(), self._present(name)
        if not any(map(self.convinces, things)) or self._needs_a_look(things[0], began):
            sought = Mention(words=Phrase.of(name).noun)

            def meant(scene: Scene) -> list[Match]:
                return [*filter(self.convinces, referents.candidates(scene, name))]

            def scene(memory: Memory, at: float) -> Scene:
                return _Seeking(memory, at, sought, meant)

            search = Search(
                self._memory, self._patrol, self._config, self._rule, scene, self._listener
            )
            around = [np.mean(level_box(thing, robot.up), axis=0) for thing in near]
            trip = search.run(Query(kind="where", thing=sought), self._priors, around)
            for sentence in trip.steps:
                say(sentence)
            things = sorted(self._present(name), key=lambda t: t.last_seen.timestamp() < began)
        else:
            equals = referents.as_good(Scene(self._memory, began), name, things)
            things = self._nearest_first([t for t in equals if not self._needs_a_look(t, began)])
        if not things:
            fallen = " again, so it may have fallen" if near else ""
            raise Setback(f"I cannot find {the(name)}{fallen}", final=True)
        referents.bind(name, things[0])
        return things[0]

    def convinces(self, thing: Match) -> bool:
        """A poor fit that was only just discovered is no reason to stop exploring."""
        return thing.score >= self._sure or thing.first_seen.timestamp() < self._began

    def _nearest_first(self, things: list[Match]) -> list[Match]:
        """By the way there, and those that are shut in last."""
        pilot = self._patrol.pilot
        if len(things) < 2:
            return things
        routes = pilot.routes()

        def way(thing: Match) -> float:
            centre = np.mean(level_box(thing, pilot.robot.up), axis=0)[:2]
            near = np.linalg.norm(routes.places - centre, axis=1) < _AT_HAND_M
            return float(routes.lengths[near].min(initial=np.inf))

        return sorted(things, key=lambda thing: (bool(thing.inside), way(thing)))

    def _needs_a_look(self, thing: Object, now: float) -> bool:
        at_hand = thing.inside or thing.state.get("held")
        return not at_hand and staying(self._memory, thing, now) < _LIKELY

    def _present(self, name: str) -> list[Match]:
        scene = Scene(self._memory, self._patrol.pilot.robot.now())
        things = [t for t in self._referents.candidates(scene, name) if t.status == "present"]
        bound = self._referents.bound(scene, name)
        return sorted(things, key=lambda thing: bound is None or thing.id != bound.id)


class _Seeking(Scene):
    def __init__(
        self, memory: Memory, at: float, sought: Mention, meant: Callable[[Scene], list[Match]]
    ) -> None:
        super().__init__(memory, at)
        self._sought, self._meant = sought, meant

    def _subjects(self, mention: Mention) -> list[Match]:
        if mention == self._sought:
            return self._meant(Scene(self.memory, self.at))
        return super()._subjects(mention)
