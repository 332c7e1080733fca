"""The scene as the residents and the robot change it, and the record of those changes."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from robomem.geometry import Array
from robomem.world import TrueEvent, TrueObject
from robomem_sim.home import boxes
from robomem_sim.home.days.schedule import CYCLE_S, Deed, Open, Put, Schedule, cycle_start
from robomem_sim.home.house.builder import Home
from robomem_sim.home.house.names import scramble
from robomem_sim.home.house.tabletops import HIDDEN_GAP_M, Place
from robomem_sim.home.obstacles import leaf_hits_base
from robomem_sim.home.scene import RESTING_M, Scene, Thing

LONGEST_RECORD_CYCLES = 6  # of one absence; any whole cycles before these change nothing in sum
NUDGE_M = 0.02  # the robot must shift a thing by more than this for it to count as moved


class Household:
    """Keeps `scene` up with the schedule, and lists in `events` all that has changed it."""

    def __init__(self, home: Home, seed: int, start: float, scrambled: bool) -> None:
        self.scene: Scene = scramble(home.scene) if scrambled else home.scene
        self.events: list[TrueEvent] = []
        self._schedule = Schedule(home, seed)
        self._cast = {thing.id: thing for thing in self.scene.cast}
        self._places: dict[str, Place | None] = dict(home.places)
        self._disturbed: dict[str, TrueObject] = {}  # what the robot moved, as last recorded
        self._settled = cycle_start(start)
        self.live(self._settled, start, home.scene.start[:2])
        self.events.clear()

    def live(
        self, since: float, until: float, base: tuple[float, float], held: str | None = None
    ) -> None:
        """Do all that is due by `until`. What fell due while the robot ran is done at `since`.

        Residents take nothing that is `held`, and move no leaf through the robot's `base`.
        """
        if (skipped := (until - self._settled) // CYCLE_S - LONGEST_RECORD_CYCLES) > 0:
            self._settled += skipped * CYCLE_S
        for deed in self._schedule.between(self._settled, until):
            self._do(deed, max(deed.time, math.nextafter(since, math.inf)), base, held)
        self._settled = until

    def open(self, time: float, container: Thing, leaves: frozenset[int]) -> None:
        """Leave just these leaves open."""
        self.scene = self.scene.with_leaves(container, leaves)
        self._record(time, container.truth, self.scene.by_id[container.id].truth)

    def switch(self, time: float, thing: Thing, on: bool) -> None:
        self.scene = self.scene.having(replace(thing, switched_on=on))
        self._record(time, thing.truth, self.scene.by_id[thing.id].truth)

    def displace(self, time: float, poses: Mapping[str, Array], held: str | None) -> None:
        """Take on where the robot has moved things. A move is recorded once the thing is down."""
        for name, pose in poses.items():
            old = self._disturbed.setdefault(name, self.scene.by_id[name].truth)
            thing = self.scene.located(self.scene.by_id[name], pose)
            self.scene = self.scene.having(thing)
            down = name != held and (thing.on or thing.inside or thing.bounds[0, 2] < RESTING_M)
            if down and math.dist(old.position, thing.truth.position) > NUDGE_M:
                self._record(time, replace(old, state=thing.truth.state), thing.truth)
                self._disturbed[name] = thing.truth

    def _do(self, deed: Deed, time: float, base: tuple[float, float], held: str | None) -> None:
        thing = self.scene.by_id.get(deed.id)
        if isinstance(deed, Put):
            self._places[deed.id] = deed.place
            self._put(time, deed.id, held)
        elif isinstance(deed, Open):
            if thing:
                stuck = {i for i in thing.opened ^ deed.leaves if leaf_hits_base(thing, i, *base)}
                self.open(time, thing, deed.leaves ^ stuck)
        elif thing:
            self.switch(time, thing, deed.on)
        else:
            self._cast[deed.id] = replace(self._cast[deed.id], switched_on=deed.on)

    def _put(self, time: float, name: str, held: str | None) -> None:
        """Put a thing where the schedule has it, and so whatever the robot left in its way."""
        old, place = self.scene.by_id.get(name), self._places.get(name)
        if name == held:
            return
        self._disturbed.pop(name, None)
        if place is None:
            if old:
                self.scene, self._cast[name] = self.scene.without(old), old
                self._record(time, old.truth, None)
            return
        new = place.holding(old or self._cast[name], self.scene.by_id[place.surface.support.id])
        self.scene = self.scene.having(new)
        self._record(time, old.truth if old else None, new.truth)
        for other in [self.scene.by_id[name] for name in self._disturbed]:
            gap = boxes.gaps(new.bounds[None], np.array([other.bounds])).item()
            if other.id in self._disturbed and gap < HIDDEN_GAP_M:
                self._put(time, other.id, held)

    def _record(self, time: float, old: TrueObject | None, new: TrueObject | None) -> None:
        if old and new:
            if old.state != new.state:
                self.events.append(TrueEvent(time, "state", old.id, old, new))
            elif old != new:
                self.events.append(TrueEvent(time, "moved", old.id, old, new))
        elif new:
            self.events.append(TrueEvent(time, "appeared", new.id, None, new))
        elif old:
            self.events.append(TrueEvent(time, "disappeared", old.id, old, None))
