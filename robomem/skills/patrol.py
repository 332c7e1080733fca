"""Exploring a place, or going round it again, until nothing is left to see."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Array
from robomem.perception.gate import Attention
from robomem.planning.sights import SightConfig, Sights
from robomem.planning.viewpoints import Aim, Viewpoints
from robomem.skills.motion import Pilot

_STUCK = 8  # drives in a row that get nowhere
_NOWHERE = 0.05  # metres


@dataclass(frozen=True)
class Patrolled:
    """
    Attributes:
        success: Whether it went on until nothing within reach was left to see.
        steps: Each stop, as a sentence.
        distance: Metres driven.
        duration: Seconds on the robot's clock.
        area: Square metres of open floor on its map.
    """

    success: bool
    steps: list[str]
    distance: float
    duration: float
    area: float


class Patrol:
    def __init__(self, pilot: Pilot, config: SightConfig) -> None:
        self.pilot = pilot
        self._sights = Sights(pilot.occupancy, config)
        self._viewpoints = Viewpoints(self._sights)
        self._failed = 0  # drives in a row

    def run(
        self, max_seconds: float | None = None, on_step: Callable[[str], None] | None = None
    ) -> Patrolled:
        if max_seconds is not None and not max_seconds > 0:
            raise InputError(f"A patrol cannot last {max_seconds} seconds.", "Give more than 0.")
        pilot, steps = self.pilot, []
        began, finished = pilot.robot.now(), True
        for _ in self.stops():
            looks = sum(1 for _ in self.looks())
            here = pilot.in_world(np.append(pilot.position, 0))
            steps.append("At ({:.1f}, {:.1f}, {:.1f}): {} looks.".format(*here, looks))
            if on_step:
                on_step(steps[-1])
            if pilot.robot.now() - began > (max_seconds or math.inf):
                finished = False
                break
        area = pilot.occupancy.open_floor().sum() * pilot.occupancy.config.cell**2
        stuck = self._failed >= _STUCK or not len(pilot.routes().places)
        success = finished and not stuck and bool(pilot.view.valid.any())
        duration = pilot.robot.now() - began
        return Patrolled(success, steps, round(pilot.distance, 2), duration, round(float(area), 1))

    def stops(self) -> Iterator[None]:
        """Pause here, and then at each place worth driving to. Use `looks` at each."""
        yield
        pilot = self.pilot
        while (stand := self._viewpoints.next_stand(pilot.routes(), pilot.view.eye[2])) is not None:
            start = pilot.position
            moved = pilot.travel(stand) or math.dist(start, pilot.position) > _NOWHERE
            self._failed = 0 if moved else self._failed + 1
            if self._failed >= _STUCK:
                return
            yield  # if it was blocked, there may be something to see where it stopped

    def looks(self) -> Iterator[Aim]:
        """Take each look that is worth taking from here."""
        while aim := self._viewpoints.next_aim(self.pilot.view):
            attention = aim.attention if self.pilot.look_at(aim.point) else "glance"
            self._look(attention)
            self._sights.strike_off(aim.patches, self.pilot.view, attention)
            yield aim

    def inspect(self, point: Array, stand: Array | None = None) -> bool:
        """Drive to where a point can be seen well, and look closely. `stand` is such a place."""
        pilot, routes = self.pilot, self.pilot.routes()
        if stand is None or routes.to(stand) is None:
            stand = self._viewpoints.stand_for(point, routes, pilot.view.eye[2])
        if stand is None:
            return False
        pilot.travel(stand)
        return self.examine(point)

    def examine(self, point: Array) -> bool:
        """Look closely at a point from here."""
        if not self.pilot.look_at(point):
            return False
        self._look("close")
        return True

    def _look(self, attention: Attention) -> None:
        self.pilot.sense(attention)
        if attention == "close":
            self.pilot.sense("glance")  # one empty look does not make a thing missing
