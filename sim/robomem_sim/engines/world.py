"""An engine's truth and its days."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from robomem.geometry import Array
from robomem.perception.vocabulary import STATES, load_vocabulary
from robomem.world import TrueEvent, TrueObject, TrueRoom, World
from robomem_sim.clock import check_seed, check_wait
from robomem_sim.engines.engine import Engine
from robomem_sim.engines.settings import EngineSettings
from robomem_sim.strokes import Motion

_MOVED_M = 0.02  # less is physics settling
_TRIES = 4  # tops for a thing, and spots on a top
_CAUGHT_UP = 100  # shuffles at most, after a long absence


class EngineWorld(World):
    """The same seed gives the same shuffles, however the time is cut into waits."""

    def __init__(self, engine: Engine, settings: EngineSettings) -> None:
        self.engine, self._settings = engine, settings
        self.motion: Motion | None = None
        self.meddler: Callable[[], None] | None = None
        """Is called before each step, for a benchmark to disturb the robot."""
        self.reset(settings.seed)

    def reset(self, seed: int) -> None:
        check_seed(seed)
        self.halt()
        self.engine.load(seed)
        self.time, self._seed, self._shuffles, self.bumps = self._settings.start, seed, 0, 0
        self._events: list[TrueEvent] = []
        self._known = {thing.id: thing for thing in self.truth()}

    @property
    def collisions(self) -> int:
        return self.bumps

    def halt(self) -> None:
        if self.motion:
            self.motion.cancel()

    def pass_time(self, seconds: float) -> None:
        check_wait(self.time, seconds)
        self.halt()
        start, period = self._settings.start, self._settings.shuffle_hours * 3600
        due = int((self.time + seconds - start) // period)
        for number in range(max(self._shuffles, due - _CAUGHT_UP) + 1, due + 1):
            self._shuffle(np.random.default_rng([self._seed, number]))
            self.note_changes(max(start + number * period, math.nextafter(self.time, math.inf)))
        self.time, self._shuffles = self.time + seconds, due

    def truth(self) -> list[TrueObject]:
        return self.engine.things()

    def rooms(self) -> list[TrueRoom]:
        return self.engine.rooms()

    def reachable_floor(self) -> Array:
        return self.engine.floor()

    def events(self, since: float, until: float) -> list[TrueEvent]:
        return [event for event in self._events if since < event.time <= until]

    def movable(self) -> list[TrueObject]:
        """The portable things that are in the open, and have nothing on or in them."""
        things, portable = self.truth(), set(self.engine.portable()) - {self.engine.held()}
        laden = {thing.on or thing.inside for thing in things}
        return [t for t in things if t.id in portable - laden and not t.inside]

    def carry_elsewhere(
        self, thing: TrueObject, rng: Generator, but_for: str | None = None
    ) -> bool:
        """To another top, or to any level surface in a scene that has no other."""
        tops: list[str | None] = [t for t in self.engine.tops() if t not in (thing.on, but_for)]
        chosen = [tops[i] for i in rng.permutation(len(tops))[:_TRIES]] or [None]
        spots = (rng.permutation(self.engine.spots(thing.id, top)) for top in chosen)
        return any(self.engine.put(thing.id, spot) for some in spots for spot in some[:_TRIES])

    def note_changes(self, time: float) -> None:
        """A thing in the hand counts as where it was, until it is set down."""
        now, held = {thing.id: thing for thing in self.truth()}, self.engine.held()
        if held in self._known:
            now[held] = self._known[held]
        self._events += _differences(time, self._known, now)
        self._known = now

    def _shuffle(self, rng: Generator) -> None:
        things = self.movable()
        for index in rng.permutation(len(things))[: self._settings.shuffle_moves]:
            self.carry_elsewhere(things[index], rng)
        devices = ((thing, load_vocabulary()[thing.label].device) for thing in self.truth())
        states = [(t, STATES[kind]) for t, kind in devices if kind and STATES[kind] in t.state]
        if states and rng.random() < self._settings.shuffle_states:
            thing, state = states[rng.integers(len(states))]
            self.engine.set_state(thing.id, state, not thing.state[state])


def _differences(
    time: float, before: dict[str, TrueObject], after: dict[str, TrueObject]
) -> Iterator[TrueEvent]:
    for name in before | after:
        old, new = before.get(name), after.get(name)
        if old is None or new is None:
            yield TrueEvent(time, "appeared" if new else "disappeared", name, old, new)
        elif old.state != new.state:
            yield TrueEvent(time, "state", name, old, new)
        elif math.dist(old.position, new.position) > _MOVED_M:
            yield TrueEvent(time, "moved", name, old, new)
