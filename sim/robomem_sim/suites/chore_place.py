"""A place in which instructions are given, and what the truth allows to be asked there."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from robomem.world import SimulatedRobot, TrueObject
from robomem_sim.clock import DAY_S, HOUR_S

PATROLS = 3
ROOMY = 12  # free spots that a top must have
_HOURS = 9.0, 21.0  # between which a patrol starts
_STRAYS = 2  # things that are left lying about before the last patrol
_TOPS = "table", "desk", "counter", "nightstand", "cabinet", "tv stand", "chest of drawers"


class ChorePlace:
    """Of any simulator that supplies the truth. A subclass can also move things about.

    The same seed always leads to the same days, whatever the robot does while it patrols.

    Attributes:
        usual: The top that each stray thing was on at every patrol but the last, by its id.
        mishaps: The disturbances that can be staged here.
    """

    mishaps: tuple[str, ...] = ()

    def __init__(self, robot: SimulatedRobot, seed: int) -> None:
        self.robot, self._rng = robot, np.random.default_rng([seed, 8])
        self._midnight = robot.now() // DAY_S * DAY_S
        self._hours = self._rng.uniform(*_HOURS, PATROLS)
        self._stood: list[dict[str, str | None]] = []
        self.usual: dict[str, str] = {}

    def begin_patrol(self, day: int) -> None:
        self._wait_until(day, self._hours[day])
        if day == PATROLS - 1:
            self._leave_things_about()
        self._stood.append({thing.id: thing.on for thing in self.things()})

    def begin_chores(self) -> None:
        """Two hours after the last patrol, in which the residents have gone on."""
        for day in range(PATROLS):
            self.begin_patrol(day)
        self._wait_until(PATROLS - 1, self._hours[-1] + 2)

    def things(self) -> list[TrueObject]:
        return self.robot.world.truth()

    def current(self, name: str) -> TrueObject | None:
        """The thing with this id, as it is now."""
        return next((thing for thing in self.things() if thing.id == name), None)

    def movable(self) -> list[TrueObject]:
        """Those in the open that the robot could pick up."""
        return [thing for thing in self.things() if thing.small and thing.on]

    def tops(self) -> list[TrueObject]:
        return [t for t in self.things() if not t.small and t.label.endswith(_TOPS)]

    def has_room(self, thing: TrueObject, top: TrueObject, times: int = 1) -> bool:
        return top.size[0] * top.size[1] > ROOMY * times * thing.size[0] * thing.size[1]

    def hue(self, thing: TrueObject) -> str | None:
        return None

    def held(self) -> str | None:
        return None

    def labels(self) -> list[str]:
        """Of everything that is ever here."""
        return [thing.label for thing in self.things()]

    def carry_elsewhere(self, name: str, rng: Generator, but_for: str | None = None) -> bool:
        """To another top, as a resident would."""
        return False

    def restore(self, first: TrueObject) -> bool:
        """Put all as it was when the chores began. `first` is the thing that is asked for."""
        return False

    def before_each_step(self, meddler: Callable[[], None] | None) -> None:
        """Where there are `mishaps`, have this called from now on."""

    def meddle(self, kind: str, first: TrueObject, target: str, rng: Generator) -> bool | None:
        """Try one of `mishaps` on a thing as it stood: whether it happened, or None for not yet."""
        return self.carry_elsewhere(first.id, rng, target)

    def _leave_things_about(self) -> None:
        labels, things = self.labels(), self.movable()
        for thing in [things[i] for i in self._rng.permutation(len(things))]:
            settled = all(day.get(thing.id) == thing.on for day in self._stood)
            fit = settled and labels.count(thing.label) == 1 and len(self.usual) < _STRAYS
            if fit and thing.on and self.carry_elsewhere(thing.id, self._rng):
                self.usual[thing.id] = thing.on

    def _wait_until(self, day: int, hour: float) -> None:
        due = self._midnight + day * DAY_S + hour * HOUR_S
        self.robot.world.pass_time(max(0, due - self.robot.now()))
