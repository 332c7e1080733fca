"""The skill `go`: getting within reach, from a side that experience does not speak against."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

from robomem.geometry import Array, planar_pose
from robomem.memory.objects import Object
from robomem.planning.recall.answer import called
from robomem.planning.tasks.advice import Advice, Adviser, alike_sides
from robomem.planning.tasks.critic import Setback
from robomem.planning.tasks.stands import Aims, Stand, choose_stand
from robomem.robot import Navigate
from robomem.skills.patrol import Patrol

SLACK_M = 0.06
"""Beyond its reach, with which the base may have arrived."""
_CREEP_M = 0.12  # beyond its reach, from which the base tries to edge nearer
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

        choose = partial(choose_stand, self._pilot.occupancy, self._pilot.routes(), aims)
        # After a failure the nearer half of the reach is tried, and after another the farther.
        tried = sum(
            _is_among(point, aims) for skill, point, _ in self._failed if skill == work.skill
        )
        middle = sum(reach) / 2
        first = (reach, (reach[0], middle), (middle, reach[1]))[tried % 3]
        ranges = dict.fromkeys((first, reach, (reach[0], reach[1] + _CREEP_M)))
        return next(filter(None, (choose(each, costs) for each in ranges)), None)

    def _drive(self, work: Work, stand: Stand, reach: tuple[float, float]) -> None:
        self._pilot.travel(stand.xy)
        away = math.dist(self._pilot.position, stand.point[:2])
        if not reach[0] - SLACK_M < away < reach[1] + _CREEP_M + SLACK_M:
            raise Setback(f"the way to {_goal(work)} is blocked")
        if not self._pilot.face(stand.point):
            raise Setback(f"I have no room to turn towards {_goal(work)}")
        if away > reach[1] and away - self._creep(away - reach[1] + SLACK_M) > reach[1] + SLACK_M:
            raise Setback(f"I cannot get near enough to {_goal(work)}")

    def _creep(self, wanted: float) -> float:
        """Straight ahead into the margin that routes keep, as far as is clear. Gives the metres."""
        pilot, occupancy, start = self._pilot, self._pilot.occupancy, self._pilot.position
        base = pilot.observation.world_from_base
        assert base is not None
        ways, ahead = np.linspace(0, wanted, 12), pilot.heading
        room = occupancy.distance_from(occupancy.blocked)[
            occupancy.cells(start + ways[:, None] * ahead)
        ]
        clear = np.logical_and.accumulate(room >= pilot.robot.radius + occupancy.config.cell)
        if way := ways[clear].max(initial=0):
            pilot.run(Navigate(base @ planar_pose(way, 0, 0)))
        return math.dist(start, pilot.position)

    def _learn(self, work: Work, stand: Stand, advice: Advice, failure: str | None) -> None:
        attempt = advice.attempt(work.skill, work.words, work.thing, stand.point, stand.xy)
        self._adviser.learn(self._pilot.robot.now(), attempt, failure, advice.recalled)
        if failure:
            self._failed.append((work.skill, stand.point, attempt.side))


def _is_among(point: Array, aims: Aims) -> bool:
    return bool(np.linalg.norm(aims.points - point, axis=1).min() < _SAME_PLACE_M)


def _goal(work: Work) -> str:
    return called(work.place if work.skill == "place" else work.thing)
