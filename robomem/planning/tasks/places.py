"""The places that an instruction's targets stand for, and whether a thing is there already."""

from collections.abc import Callable

from robomem.geometry import Array
from robomem.memory.objects import Object
from robomem.planning.recall.scene import Scene
from robomem.planning.tasks import whereto
from robomem.planning.tasks.goal import ASIDE, FORMER, SPOTS, START, USUAL, Goal
from robomem.planning.tasks.steps import Step
from robomem.planning.tasks.whereto import Destination


class Places:
    """`outset` is the memory, and `start` the robot's position, when it was told."""

    def __init__(self, outset: Scene, start: Array) -> None:
        self._outset, self._start = outset, start
        self._back: dict[str, Object] = {}

    def about_to_touch(self, scene: Scene, thing: Object, goal: Goal) -> None:
        """Settle where "back" is: here, unless putting it back is all that it is taken for."""
        goes_back = goal.target == FORMER and not goal.states
        self._back.setdefault(thing.id, (goes_back and whereto.formerly(scene, thing)) or thing)

    def destinations(
        self, scene: Scene, step: Step, thing: Object, here: Array, meant: Callable[[str], Object]
    ) -> list[Destination]:
        """The best first. `meant` gives the object of a target that is one."""
        target = step.target or FORMER
        if target in (FORMER, USUAL):
            then = self._as_it_stood(scene, target, thing)
            return [whereto.at(scene, then)] if then else []
        if target in (START, ASIDE):
            return whereto.nearest_tops(scene, self._start if target == START else here, scene.tops)
        if rooms := [room.ref for room in scene.rooms(target)]:
            return whereto.nearest_tops(scene, here, [t for t in scene.tops if t.room in rooms])
        if step.detail == "near":
            return whereto.beside(scene, meant(target))
        return [whereto.on_or_in(scene, step.detail or "on", meant(target))]

    def is_at(self, scene: Scene, thing: Object, target: str) -> bool:
        """Of a target that is no object."""
        if target in (FORMER, USUAL):
            then = self._as_it_stood(scene, target, thing)
            return then is not None and whereto.is_at(thing, then)
        return thing.room in [room.ref for room in scene.rooms(target)]

    def _as_it_stood(self, scene: Scene, target: str, thing: Object) -> Object | None:
        if target == USUAL:
            return whereto.usually(self._outset, thing)
        return self._back.get(thing.id) or whereto.formerly(scene, thing)


def is_an_object(scene: Scene, target: str) -> bool:
    return target not in SPOTS and not scene.rooms(target)
