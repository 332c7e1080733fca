"""The skill `go`: getting within reach, from a side that experience does not speak against."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array
from robomem.memory.objects import Object
from robomem.planning.recall.answer import called
from robomem.planning.tasks.advice import Advice, Adviser, alike_sides
from robomem.planning.tasks.critic import Setback
from robomem.planning.tasks.stands import Aims, Stand, choose_stand
from robomem.skills.patrol import Patrol

SLACK_M = 0.06
"""Beyond its reach, with which the base may have arrived."""
_SAME_PLACE_M = 0.3


@dataclass(frozen=True)
class Work:
    """A skill, the words for its thing, that thing, and the furniture at which it is done."""

    skill: str
    words: str
    thing: Object
    place: Object


class Approach:
    def __init__(self, patrol: Patrol, adviser: Adviser) -> None:
        self._patrol, self._pilot, self._adviser = patrol, patrol.pilot, adviser
        self._failed: list[tuple[str, Array, float]] = []
        """Skills, points and sides of this instruction, avoided without experience too."""

    @contextmanager
    def at(self, work: Work, aims: Aims, reach: tuple[float, float]) -> Iterator[Array]:
        """Face one of the aims and give it. How the work then goes is kept as experience."""
        advice = self._adviser.on(work.skill, work.words, work.place)
        stand = self._choose(work, aims, reach, advice)
        if stand is None:
            self._patrol.inspect(aims.points.mean(axis=0))  # the floor may not have been seen
            stand = self._choose(work, aims, reach, advice)
        if stand is None:
            raise Setback(f"I find no place from which to reach {_goal(work)}", final=True)
        try:
            self._drive(work, stand, reach)
            yield stand.point
        except Setback as setback:
            if not setback.by_chance:
                self._learn(work, stand, advice, str(setback))
            raise
        self._learn(work, stand, advice, None)

    def _choose(
        self, work: Work, aims: Aims, reach: tuple[float, float], advice: Advice
    ) -> Stand | None:
        def costs(points: Array, sides: Array) -> Array:
            total = advice.costs(points, sides)
            for skill, point, side in self._failed:
                near = np.linalg.norm(points - point, axis=1) < _SAME_PLACE_M
                total += (skill == work.skill) * near * alike_sides(sides, side)
            return total

        return choose_stand(self._pilot.occupancy, self._pilot.routes(), aims, reach, costs)

    def _drive(self, work: Work, stand: Stand, reach: tuple[float, float]) -> None:
        self._pilot.travel(stand.xy)
        away = math.dist(self._pilot.position, stand.point[:2])
        if not reach[0] - SLACK_M < away < reach[1] + SLACK_M:
            raise Setback(f"the way to {_goal(work)} is blocked")
        if not self._pilot.face(stand.point):
            raise Setback(f"I have no room to turn towards {_goal(work)}")

    def _learn(self, work: Work, stand: Stand, advice: Advice, failure: str | None) -> None:
        attempt = advice.attempt(work.skill, work.words, work.thing, stand.point, stand.xy)
        self._adviser.learn(self._pilot.robot.now(), attempt, failure, advice.recalled)
        if failure:
            self._failed.append((work.skill, stand.point, attempt.side))


def _goal(work: Work) -> str:
    return called(work.place if work.skill == "place" else work.thing)
