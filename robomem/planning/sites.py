"""Beliefs about the present, as places worth looking at and the chance that each has news."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from robomem.geometry import Array
from robomem.memory.objects import Object
from robomem.planning.config import QuestionConfig
from robomem.planning.language.query import ANYTHING, Query
from robomem.planning.recall.odds import is_same_place, staying
from robomem.planning.recall.relations import level_box
from robomem.planning.recall.scene import Scene

RoomPriors: TypeAlias = Callable[[str], Mapping[str, float]]
"""For a noun phrase, each room's weight by its id. A room that is left out weighs 1."""

_ELSEWHERE = 0.65, 0.15  # of a thing that is in none of its places: on a known top; anywhere else
_EXISTS = 0.3  # the chance that a thing which was never seen is there to be found
_REACH = 1.2  # metres of a top that one look takes in
_HIGHEST = 1.25  # metres of furniture that can be looked down on
_UNSETTLED = 86400.0  # seconds in which a top's load, or a state, has come to be anyone's guess


@dataclass(frozen=True, eq=False)
class Site:
    """
    Attributes:
        point: In the level frame.
        found: The chance that a look there shows what is to be seen.
        thing: What the memory has in this very spot.
    """

    words: str
    point: Array
    chance: float
    found: float
    thing: Object | None = None


@dataclass(frozen=True)
class Belief:
    """The rest of the chance is that no look can change the answer.

    Attributes:
        seeking: Whether a site's chance is that of the thing being there, or of a change there.
        unmapped: The chance that the thing is somewhere that only a patrol would show.
    """

    sites: list[Site]
    seeking: bool
    unmapped: float = 0.0


class Beliefs:
    def __init__(self, scene: Scene, config: QuestionConfig, priors: RoomPriors) -> None:
        self._scene, self._config, self._priors = scene, config, priors

    def about(self, query: Query) -> Belief:
        subjects = self._scene.subjects(query.thing)
        lost = not any(thing.status == "present" for thing in subjects)
        if query.kind in ("where", "room") or (query.kind == "exists" and not query.thing.relation):
            return self._whereabouts(query)
        things = [] if lost else subjects
        if query.thing.words != ANYTHING and query.kind not in ("count", "which") and not query.of:
            things = (things or self._scene.subjects(query.thing.bare))[:1]
        sites = [
            self._spot(thing, self._unsettled(thing, query))
            for thing in things
            if thing.status == "present" and not thing.inside
        ]
        if query.kind in ("count", "which", "exists"):
            for top in filter(lambda top: self._bears_on(top, query), self._tops()):
                sites += self._parts(top, self._staleness(top))
        # At most one is taken to have changed.
        changed, total = 1 - math.prod(1 - s.chance for s in sites), sum(s.chance for s in sites)
        return Belief(
            [replace(s, chance=s.chance * changed / total) for s in sites if total], False
        )

    def _whereabouts(self, query: Query) -> Belief:
        scene, sites, elsewhere = self._scene, [], _EXISTS
        for thing in scene.subjects(query.thing)[:1]:
            trust = 1 - self._config.doubt
            for chance in scene.memory.predict(thing.id, scene.at, now=scene.at):
                if chance.place and not (same := is_same_place(thing, chance.place)):
                    there = replace(thing, **vars(chance.place))
                    sites.append(replace(self._spot(there, trust * chance.probability), thing=None))
                elif chance.place and same and thing.status == "present":
                    sites.append(self._spot(thing, trust * chance.probability))
            elsewhere = 1 - sum(site.chance for site in sites)
        tops, loads = self._tops(), Counter(t.on.id for t in scene.objects if t.on)
        rooms = {} if sites else self._priors(query.thing.words)
        weights = [
            (1 + loads[t.id]) ** 0.5 * rooms.get(t.room.id if t.room else "", 1) for t in tops
        ]
        on_tops, unmapped = (elsewhere * share for share in _ELSEWHERE)
        for top, weight in zip(tops, weights, strict=True):
            sites += self._parts(top, on_tops * weight / sum(weights))
        return Belief(sites, True, unmapped + on_tops * (not tops))

    def _tops(self) -> list[Object]:
        scene = self._scene
        loaded = {thing.on.id for thing in scene.objects if thing.on}

        def is_top(thing: Object) -> bool:
            low, high = self._box(thing)
            flat = any(scene.memory.vocabulary.covers(k, thing.label) for k in ("table", "cabinet"))
            return (flat or thing.id in loaded) and not thing.on and high[2] - low[2] < _HIGHEST

        return [*filter(is_top, scene.present)]

    def _bears_on(self, top: Object, query: Query) -> bool:
        mention = query.thing
        if not mention.anchors or self._scene.is_region(mention.anchors[0]):
            return self._scene.is_placed(top, mention)
        return any(top.id == anchor.id for anchor in self._scene.subjects(mention.anchors[0]))

    def _spot(self, thing: Object, chance: float) -> Site:
        low, high = self._box(thing)
        found = 0.0 if thing.inside else self._config.found_in_place  # no door is opened
        point = np.append((low + high)[:2] / 2, high[2])
        return Site(self._scene.place_and_room(thing), point, chance, found, thing)

    def _parts(self, top: Object, chance: float) -> Iterator[Site]:
        low, high = self._box(top)
        along = (high - low) * (np.arange(3) == np.argmax((high - low)[:2]))
        middle, parts = np.append((low + high)[:2] / 2, high[2]), math.ceil(along.max() / _REACH)
        for part in range(parts):
            point = middle + along * ((part + 0.5) / parts - 0.5)
            yield Site(f"on the {top.label}", point, chance / parts, self._config.found_on_top)

    def _unsettled(self, thing: Object, query: Query) -> float:
        if query.kind == "state":
            return self._staleness(thing)
        return 1 - (1 - self._config.doubt) * staying(self._scene.memory, thing, self._scene.at)

    def _staleness(self, thing: Object) -> float:
        age = max(0, self._scene.at - thing.last_checked.timestamp())
        return -0.5 * math.expm1(-age / _UNSETTLED)

    def _box(self, thing: Object) -> tuple[Array, Array]:
        assert self._scene.memory.up, "it holds objects"
        return level_box(thing, self._scene.memory.up)
