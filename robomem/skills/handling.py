"""The skills that work on an object: getting within reach, the act, and the critic's two looks."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array
from robomem.memory.appearance import best_eye
from robomem.memory.memory import Memory
from robomem.memory.objects import Object
from robomem.perception.view import View
from robomem.planning.recall.answer import called
from robomem.planning.recall.relations import level_box
from robomem.planning.recall.scene import Scene
from robomem.planning.tasks import critic
from robomem.planning.tasks.advice import Adviser, alike_sides
from robomem.planning.tasks.config import TaskConfig
from robomem.planning.tasks.critic import Setback
from robomem.planning.tasks.spots import Spots, free_spots
from robomem.planning.tasks.stands import Stand, choose_stand
from robomem.planning.tasks.steps import Step
from robomem.planning.tasks.whereto import Destination
from robomem.policy.target import Target
from robomem.robot import Interact, Outcome
from robomem.skills.arms import Arm
from robomem.skills.patrol import Patrol

_CRAMPED = 0.4  # the cost of the tightest spot, on the scale of `stands`
_OFF_A_METRE = 4.0  # of a spot from the point that is wanted
_ASKEW = 3.0  # of standing at right angles to a door
_SAME_PLACE_M = 0.3
_SLACK_M = 0.06  # beyond its reach, with which the base may have arrived
_SEEN_FROM_M = 1.5  # within which a surface is looked at from where the robot is


@dataclass
class _Try:
    """`stand` is None until the base has got to one."""

    costs: Callable[[Array, Array], Array]
    stand: Stand | None = None


class Hands:
    def __init__(
        self, memory: Memory, patrol: Patrol, arm: Arm | None, adviser: Adviser, config: TaskConfig
    ) -> None:
        self._memory, self._patrol, self._pilot = memory, patrol, patrol.pilot
        self._arm, self._adviser, self._config = arm, adviser, config
        self._failed: list[tuple[str, Array, float]] = []

    @property
    def holding(self) -> bool:
        return self._arm.holding if self._arm else bool(self._pilot.observation.holding)

    def confirm(self, thing: Object, since: float) -> None:
        """Go and see that a thing is where the memory has it, unless it has been seen since."""
        if thing.last_seen.timestamp() < since:
            self._patrol.inspect(np.mean(self._box(thing), axis=0))
            critic.check_seen(self._scene(), thing, since)

    def pick(self, words: str, thing: Object, recognise: Callable[[Object], None]) -> None:
        """`recognise` raises a setback if the thing, seen from close by, is not what is meant."""
        assert self._arm
        low, high = self._box(thing)
        point, arm = (low + high) / 2, self._config.arm
        critic.check_height(thing, low[2] - self._pilot.occupancy.floor_height, arm)
        with self._trying("pick", words, thing, self._holder(thing)) as attempt:
            self._go(attempt, thing, point[None], arm.reach)
            since = self._look(point)
            if self._config.critic:
                thing = critic.check_seen(self._scene(), thing, since)
                recognise(thing)
            self._arm.pick(words, Target.of(thing))
            if self._config.critic:
                since = self._look(point)
                critic.check_taken(self._scene(), thing, self.holding, since)

    def place(self, words: str, thing: Object, where: Destination) -> bool:
        """False if it sees no room there."""
        assert self._arm
        low, high = self._box(thing)
        size, views = high - low, list[View]()
        if not where.is_vessel and not self._survey(where, size, views):
            return False
        with self._trying("place", words, thing, where.place) as attempt:
            spots = self._spots(where, size, views)
            costs = _spot_costs(spots, where)
            stand = self._go(attempt, where.place, spots.points, self._config.arm.reach, costs)
            spot = stand.point
            if self._config.critic:
                self._check_holding(thing)
                self._look(spot, "glance")
                spot = self._still_free(where, size, [*views, self._pilot.view], spot)
            else:
                self._pilot.look_at(spot)
            centre = self._pilot.in_world(np.add(spot, (0, 0, size[2] / 2)))
            self._arm.place(words, Target(centre, thing.size))
            if self._config.critic:
                self._look(spot)
                critic.check_set_down(thing, self.holding, [self._pilot.view], spot)
        return True

    def operate(self, step: Step, thing: Object, toward: Object | None = None) -> None:
        """Apply a step's verb at a thing. Of a container, at the part that is before `toward`."""
        points, fronts, costs = self._faces(thing, toward)
        has_door = step.skill in ("open", "close")
        with self._trying(step.skill, step.target or step.object, thing, thing) as attempt:
            reach = self._config.arm.verb_reach
            point = self._go(attempt, thing, points, reach, costs * has_door, fronts).point
            since = self._look(point)
            point = _on_the_surface(self._pilot.view, point) if has_door else point
            if self._config.critic:
                critic.check_seen(self._scene(), thing, since)
            outcome = self._pilot.run(Interact(step.verb, self._pilot.in_world(point)))
            if outcome is not Outcome.DONE:
                why = outcome.value.replace("_", " ")
                raise Setback(f"I could not {step}: the robot reports {why}")
            if self._config.critic:
                self._look(point)
                if step.verb in critic.STATES:
                    critic.check_state(self._scene(), thing, step)

    @contextmanager
    def _trying(self, skill: str, words: str, thing: Object, place: Object) -> Iterator[_Try]:
        """Plan by experience and by what has just failed, and learn from how it goes."""
        advice, failure = self._adviser.on(skill, words, place), None

        def costs(points: Array, sides: Array) -> Array:
            total = advice.costs(points, sides)
            for point, side in (each[1:] for each in self._failed if each[0] == skill):
                near = np.linalg.norm(points - point, axis=1) < _SAME_PLACE_M
                total += near * alike_sides(sides, side)
            return total

        attempt = _Try(costs)
        try:
            yield attempt
        except Setback as setback:
            failure = setback
        if (stand := attempt.stand) and not (failure and failure.by_chance):
            made = self._adviser.attempt(skill, words, thing, place, stand.point, stand.xy)
            why = str(failure) if failure else None
            self._adviser.learn(self._now(), made, why, advice.recalled)
            self._failed += [(skill, stand.point, made.side)] if failure else []
        if failure:
            raise failure

    def _go(
        self,
        attempt: _Try,
        thing: Object,
        points: Array,
        reach: tuple[float, float],
        own_costs: Array | None = None,
        fronts: Array | None = None,
    ) -> Stand:
        def costs(which: Array, sides: Array) -> Array:
            askew = 0 if fronts is None else _ASKEW * (1 - np.cos(sides - fronts[which]))
            own = 0 if own_costs is None else own_costs[which]
            return np.asarray(attempt.costs(points[which], sides) + own + askew)

        pilot = self._pilot
        stand = choose_stand(pilot.occupancy, pilot.routes(), points, reach, costs)
        if stand is None:
            self._patrol.inspect(points.mean(axis=0))  # the floor there may not have been seen
            stand = choose_stand(pilot.occupancy, pilot.routes(), points, reach, costs)
        if stand is None:
            raise Setback(f"I find no place from which to reach {called(thing)}", final=True)
        attempt.stand = stand
        pilot.travel(stand.xy)
        if (
            not reach[0] - _SLACK_M
            < math.dist(pilot.position, stand.point[:2])
            < reach[1] + _SLACK_M
        ):
            raise Setback(f"the way to {called(thing)} is blocked")
        if not pilot.face(stand.point):
            raise Setback(f"I have no room to turn towards {called(thing)}")
        return stand

    def _survey(self, where: Destination, size: Array, views: list[View]) -> bool:
        """Look at a place until some room is seen: from here if it is near, and from its sides."""
        pilot, centre = self._pilot, where.centre
        ends = np.clip(
            centre + np.outer([0, 0, 1, -1], (where.high - where.low) * (1, 1, 0) / 3),
            where.low,
            where.high,
        )
        for number, point in enumerate(ends):
            if not number and math.dist(pilot.position, point[:2]) > _SEEN_FROM_M:
                continue
            if self._patrol.inspect(point) if number else self._patrol.examine(point):
                views.append(pilot.view)
                if len(self._spots(where, size, views).points):
                    return True
        return False

    def _spots(self, where: Destination, size: Array, views: list[View]) -> Spots:
        if where.is_vessel:
            return Spots(where.centre[None], np.zeros(1))
        heights = self._pilot.occupancy.floor_height + np.array(self._config.arm.heights)
        low, high = where.low.copy(), where.high.copy()
        low[2], high[2] = max(low[2], heights[0]), min(high[2], heights[1])
        return free_spots(views, low, high, float(size[:2].max()) / 2, size[2])

    def _still_free(self, where: Destination, size: Array, views: list[View], spot: Array) -> Array:
        """The best spot in reach that is near the planned one, now that the look is a close one."""
        spots, (nearest, farthest) = self._spots(where, size, views), self._config.arm.reach
        away = np.linalg.norm(spots.points[:, :2] - self._pilot.position, axis=1)
        off = np.linalg.norm(spots.points - spot, axis=1)
        fit = (away > nearest - _SLACK_M) & (away < farthest + _SLACK_M) & (off < _SAME_PLACE_M)
        if not fit.any():
            raise Setback(f"the spot that I chose at {called(where.place)} is not free")
        costs = _spot_costs(spots, where) + _OFF_A_METRE * off
        return np.asarray(spots.points[np.where(fit, costs, np.inf).argmin()])

    def _check_holding(self, thing: Object) -> None:
        if not self.holding:
            raise Setback(f"I have dropped {called(thing)}")

    def _faces(self, container: Object, toward: Object | None) -> tuple[Array, Array, Array]:
        """A point on each upright face, the way that it faces, and how unlikely it is the front.

        The front is likely to be a wide face, and the one from which it was best seen.
        """
        low, high = self._box(container)
        centre, fronts = (low + high) / 2, np.arange(4) * math.pi / 2
        inner = centre if toward is None else np.mean(self._box(toward), axis=0)
        outward = np.column_stack([np.cos(fronts), np.sin(fronts), 0 * fronts]).round()
        points = np.clip(inner + outward * (high - low), low, high)
        widths = np.abs(outward[:, :2]) @ (high - low)[1::-1]
        seen = best_eye(self._memory.store, container.id, self._pilot.robot.up) - points
        return points, fronts, 1 - widths / widths.max() + 0.5 * ((seen * outward).sum(axis=1) < 0)

    def _look(self, point: Array, attention: str = "close") -> float:
        """Gives the time just before."""
        since = self._now()
        if attention == "close":
            self._patrol.examine(point)
        else:
            self._pilot.look_at(point)
            self._pilot.sense("glance")
        return since

    def _holder(self, thing: Object) -> Object:
        holder = thing.inside or thing.on
        return (self._memory.get(holder.id) if holder else None) or thing

    def _box(self, thing: Object) -> tuple[Array, Array]:
        return level_box(thing, self._pilot.robot.up)

    def _scene(self) -> Scene:
        return Scene(self._memory, self._now())

    def _now(self) -> float:
        return self._pilot.robot.now()


def _spot_costs(spots: Spots, where: Destination) -> Array:
    off = (
        0 if where.wanted is None else np.linalg.norm((spots.points - where.wanted)[:, :2], axis=1)
    )
    return np.asarray(_CRAMPED * spots.tightness + _OFF_A_METRE * off)


def _on_the_surface(view: View, point: Array) -> Array:
    """The nearest that depth shows, since a remembered box may be larger than its thing."""
    seen = view.points_in(view.valid)
    away = np.linalg.norm(seen - point, axis=1)
    return seen[away.argmin()] if away.min(initial=np.inf) < _SAME_PLACE_M else point
