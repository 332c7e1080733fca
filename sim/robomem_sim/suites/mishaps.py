"""Disturbances: what somebody does to the thing that the robot is after. Each happens once."""

from numpy.random import Generator

from robomem_sim.suites.chore_place import ChorePlace
from robomem_sim.suites.chores import Chore


class Mishap:
    """Call it at every step.

    `moved`: the thing is carried to another top as the robot sets off. `nudged`: it is pushed aside
    as the gripper comes near. `slipped`: once lifted, it is back where it stood.
    """

    def __init__(self, kind: str, place: ChorePlace, chore: Chore, rng: Generator) -> None:
        self._kind, self._place, self._chore, self._rng = kind, place, chore, rng
        self.happened: bool | None = None

    def __call__(self) -> None:
        if self.happened is None:
            first, target = self._chore.first, self._chore.target
            self.happened = self._place.meddle(self._kind, first, target, self._rng)
