"""The skills that work on an object, each between the critic's two looks."""

from collections.abc import Callable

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
from robomem.planning.tasks.advice import Adviser
from robomem.planning.tasks.config import TaskConfig
from robomem.planning.tasks.critic import Setback
from robomem.planning.tasks.stands import Aims, faces
from robomem.planning.tasks.steps import Step
from robomem.planning.tasks.whereto import Destination
from robomem.policy.target import Target
from robomem.robot import Interact, Outcome
from robomem.skills.approaching import Approach, Work
from robomem.skills.arms import Arm, VerbArm
from robomem.skills.patrol import Patrol
from robomem.skills.surveying import Survey

_SWOLLEN_M = 0.3  # by which a remembered box may be larger than its thing


class Hands:
    def __init__(
        self, memory: Memory, patrol: Patrol, arm: Arm | None, adviser: Adviser, config: TaskConfig
    ) -> None:
        self._memory, self._patrol, self._pilot = memory, patrol, patrol.pilot
        self._arm, self._approach, self._config = arm, Approach(patrol, adviser), config
        self._limits = config.arm.for_verbs() if isinstance(arm, VerbArm) else config.arm

    @property
    def holding(self) -> bool:
        return self._arm.holding if self._arm else bool(self._pilot.observation.holding)

    def confirm(self, thing: Object, since: float) -> None:
        """Go and see that a thing is where the memory has it, unless it has been seen since."""
        if thing.last_seen.timestamp() < since:
            self._patrol.inspect(self._box(thing).mean(axis=0))
            critic.check_seen(self._scene(), thing, since)

    def pick(
        self, thing: Object, recognise: Callable[[Object], None], touch: Callable[[Object], None]
    ) -> None:
        """`recognise` raises a setback if the thing, seen from close by, is not what is meant.

        `touch` hears of it just before the arm moves.
        """
        assert self._arm
        box, arm, holder = self._box(thing), self._limits, thing.inside or thing.on
        critic.check_height(thing, box[0, 2] - self._pilot.occupancy.floor_height, arm)
        place = (self._memory.get(holder.id) if holder else None) or thing
        work, aims = Work("pick", thing.label, thing, place), Aims(box.mean(0)[None], np.zeros(1))
        with self._approach.at(work, aims, arm.reach) as point:
            since = self._look(point)
            if self._config.critic:
                thing = critic.check_seen(self._scene(), thing, since)
                recognise(thing)
            touch(thing)
            self._arm.pick(work.words, Target.of(thing))
            if self._config.critic:
                since = self._look(point)
                critic.check_taken(self._scene(), thing, self.holding, since)

    def place(self, thing: Object, where: Destination) -> bool:
        """False if it sees no room there."""
        assert self._arm
        size, arm = np.ptp(self._box(thing), axis=0), self._limits
        survey = Survey(self._patrol, where, size, arm)
        spots = survey.room()
        self._check_held(thing)
        if spots is None:
            return False
        work = Work("place", thing.label, thing, where.place)
        with self._approach.at(work, spots, arm.reach) as spot:
            self._check_held(thing)
            if self._config.critic:
                spot = survey.still_free(spot)
            else:
                self._pilot.look_at(spot)
            centre = self._pilot.in_world(np.add(spot, (0, 0, size[2] / 2)))
            self._arm.place(work.words, Target(centre, thing.size))
            if self._config.critic:
                self._look(spot)
                critic.check_set_down(thing, self.holding, self._pilot.view, spot)
        return True

    def operate(self, step: Step, thing: Object, toward: Object | None = None) -> None:
        """Apply a step's verb at a thing. Of a container, at the part that is before `toward`."""
        has_door, box = step.skill in ("open", "close"), self._box(thing)
        eye = best_eye(self._memory.store, thing.id, self._pilot.robot.up) if has_door else None
        aims = faces(box, (self._box(toward) if toward else box).mean(axis=0), eye)
        work = Work(step.skill, step.target or step.object, thing, thing)
        with self._approach.at(work, aims, self._config.arm.verb_reach) as point:
            since = self._look(point)
            if self._config.critic:
                critic.check_seen(self._scene(), thing, since)
            aim = _on_the_surface(self._pilot.view, point) if has_door else point
            outcome = self._pilot.run(Interact(step.verb, self._pilot.in_world(aim)))
            if outcome is not Outcome.DONE:
                raise critic.refused(str(step), outcome, self._pilot.reason)
            if self._config.critic:
                self._look(point)
                critic.check_state(self._scene(), thing, step)

    def _check_held(self, thing: Object) -> None:
        if self._config.critic and not self.holding:
            raise Setback(f"I have dropped {called(thing)}", by_chance=True)

    def _look(self, point: Array) -> float:
        """Gives the time just before."""
        since = self._pilot.robot.now()
        self._patrol.examine(point)
        return since

    def _box(self, thing: Object) -> Array:
        return np.array(level_box(thing, self._pilot.robot.up))

    def _scene(self) -> Scene:
        return Scene(self._memory, self._pilot.robot.now())


def _on_the_surface(view: View, point: Array) -> Array:
    seen = view.points_in(view.valid)
    away = np.linalg.norm(seen - point, axis=1)
    return seen[away.argmin()] if away.min(initial=np.inf) < _SWOLLEN_M else point
