"""Going round a place: by a list of waypoints, or until nothing is left to see."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field

from robomem.errors import InputError
from robomem.geometry import Array
from robomem.perception.gate import Attention
from robomem.planning.sights import SightConfig, Sights
from robomem.planning.viewpoints import Aim, Viewpoints
from robomem.settings import Settings
from robomem.skills.motion import OutOfTime, Pilot
from robomem.skills.reaching import Reach
from robomem.skills.zones import Spot, on_floor, written

_STUCK = 8  # drives in a row that get nowhere
_NOWHERE = 0.05  # metres

Ending: TypeAlias = Literal["finished", "out_of_time", "stuck", "unreachable"]


class PatrolConfig(Settings):
    waypoints: tuple[Spot, ...] = ()
    """Places in the world frame at which to look round, in order. Without any, it explores."""
    within: float = Field(0.6, ge=0.2)
    """Metres from a waypoint, or from the start, that will do if the base can get no nearer."""
    max_seconds: float | None = Field(None, gt=0)
    """On the robot's clock. The way back to the start is not counted."""
    return_to_start: bool = False


@dataclass(frozen=True)
class Patrolled:
    """How a patrol went.

    Attributes:
        success: Whether it finished, and was back at the start if it was to be.
        steps: Each stop, as a sentence.
        distance: Metres driven.
        duration: Seconds on the robot's clock.
        area: Square metres of open floor on its map.
        stopped_because: "finished" if it was at every waypoint, or, without any, if nothing within
            reach was left to see. "unreachable" if it had to leave a waypoint out.
        returned: Whether it is back at the start; None if that was not asked.
    """

    success: bool
    steps: list[str]
    distance: float
    duration: float
    area: float
    stopped_because: Ending
    returned: bool | None


class Patrol:
    def __init__(self, pilot: Pilot, config: SightConfig) -> None:
        self.pilot = pilot
        self._sights = Sights(pilot.occupancy, config, pilot.view if pilot.fixed else None)
        self._viewpoints = Viewpoints(self._sights)
        self._failed = 0  # drives in a row

    def run(
        self, config: PatrolConfig | None = None, on_step: Callable[[str], None] | None = None
    ) -> Patrolled:
        config, pilot, steps = config or PatrolConfig(), self.pilot, list[str]()
        waypoints = self._waypoints(config)

        def say(step: str) -> None:
            steps.append(step)
            if on_step:
                on_step(step)

        began, start, heading = pilot.robot.now(), pilot.position, pilot.heading
        pilot.deadline = config.max_seconds and began + config.max_seconds
        try:
            ending = self._follow(waypoints, config, say) if len(waypoints) else self._explore(say)
        except OutOfTime:
            ending = "out_of_time"
            say("The time is up.")
        finally:
            pilot.deadline = None
        returned = None
        if config.return_to_start:
            if returned := Reach(pilot, self._viewpoints).to(start, config.within):
                pilot.face(pilot.position + heading)
            say("Back at the start." if returned else "I find no way back to the start.")
        success = ending == "finished" and returned is not False
        duration, area = pilot.robot.now() - began, round(pilot.occupancy.open_area(), 1)
        return Patrolled(success, steps, round(pilot.distance, 2), duration, area, ending, returned)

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

    def _waypoints(self, config: PatrolConfig) -> Array:
        waypoints, keep_out = on_floor(config.waypoints, self.pilot.robot.up), self.pilot.keep_out
        for given, xy in zip(config.waypoints, waypoints, strict=True):
            if keep_out.distance(xy) == 0:
                raise InputError(
                    f"The waypoint {written(given)} is in {keep_out.nearest(xy)}.",
                    "Move the waypoint, or change the zone.",
                )
        return waypoints

    def _explore(self, say: Callable[[str], None]) -> Ending:
        pilot = self.pilot
        for _ in self.stops():
            say(self._look_round())
        if pilot.fixed and pilot.is_marooned():
            say("I see no floor to drive on. If it is clear round me, raise driving.blind_floor.")
            return "stuck"
        stuck = self._failed >= _STUCK or not len(pilot.routes().places)
        return "stuck" if stuck or not pilot.view.valid.any() else "finished"

    def _follow(self, waypoints: Array, config: PatrolConfig, say: Callable[[str], None]) -> Ending:
        ending: Ending = "finished"
        for given, xy in zip(config.waypoints, waypoints, strict=True):
            if Reach(self.pilot, self._viewpoints).to(xy, config.within):
                say(self._look_round())
            else:
                ending = "unreachable"
                say(f"I find no way to {written(given)}.")
        return ending

    def _look_round(self) -> str:
        looks = sum(1 for _ in self.looks())
        pilot = self.pilot
        here = pilot.in_world(np.append(pilot.position, pilot.occupancy.floor_height))
        return "At ({:.1f}, {:.1f}, {:.1f}): {} looks.".format(*here, looks)

    def _look(self, attention: Attention) -> None:
        self.pilot.sense(attention)
        if attention == "close":
            self.pilot.sense("glance")  # one empty look does not make a thing missing
