"""Where a thing is to be set down: a box in which to seek free room, and a point to be near."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array
from robomem.memory.graph import NEAR, gap
from robomem.memory.objects import Object
from robomem.planning.recall.odds import seen_at
from robomem.planning.recall.scene import Scene
from robomem.planning.recall.timeline import Timeline
from robomem.planning.tasks.lexicon import shuts

_ROUND = 0.35  # metres round a remembered place or a neighbour within which a spot will do
_SLACK = 0.07  # metres by which a remembered height may be off
_CHOICES = 3  # tops that are tried, where any will do
_MOVED = 0.15  # metres from which a position is another place


@dataclass(frozen=True, eq=False)
class Destination:
    """In the level frame.

    Attributes:
        place: The furniture there, or else the object that the place is known by.
        wanted: The point to be near; None if any spot will do.
        is_vessel: Whether the thing goes at `wanted` itself, with no look for room.
    """

    place: Object
    low: Array
    high: Array
    wanted: Array | None = None
    is_vessel: bool = False

    @property
    def centre(self) -> Array:
        """What to look at."""
        middle = np.append((self.low + self.high)[:2] / 2, self.high[2] - _SLACK)
        return middle if self.wanted is None else self.wanted


def on_or_in(scene: Scene, relation: str, target: Object) -> Destination:
    low, high = scene.box(target)
    if scene.memory.vocabulary[target.label].role == "thing":
        bottom = low[2] + 0.01 if relation == "in" else high[2]
        return Destination(target, low, high, np.append((low + high)[:2] / 2, bottom), True)
    if relation == "in" and shuts(target.label):
        return Destination(target, low, np.add(high, (0, 0, -_SLACK)), (low + high) / 2)
    return Destination(target, low, np.add(high, (0, 0, _SLACK)))


def beside(scene: Scene, target: Object) -> list[Destination]:
    """On what a thing stands on. By furniture, on the tops that are near it."""
    if scene.memory.vocabulary[target.label].role == "thing":
        return [at(scene, target)]
    tops = [top for top in scene.tops if top.id != target.id and gap(top, target) < 2 * NEAR]
    return nearest_tops(scene, np.mean(scene.box(target), axis=0), tops)


def at(scene: Scene, thing: Object) -> Destination:
    """Where an object stands or once stood, on the same furniture."""
    low, high = scene.box(thing)
    foot = np.append((low + high)[:2] / 2, low[2])
    margin = np.append((high - low)[:2] / 2 + _ROUND, _SLACK)
    low, high, holder = foot - margin, foot + margin, thing.inside or thing.on
    place = scene.memory.get(holder.id) if holder else None
    if place:
        least, most = scene.box(place)
        low[:2], high[:2] = np.clip([low, high], least - 0.02, most + 0.02)[:, :2]
    return Destination(place or thing, low, high, foot)


def nearest_tops(scene: Scene, point: Array, tops: list[Object]) -> list[Destination]:
    choices = [on_or_in(scene, "on", top) for top in tops]
    choices = [
        Destination(d.place, d.low, d.high, np.clip([*point[:2], d.centre[2]], d.low, d.high))
        for d in choices
    ]
    return sorted(choices, key=lambda d: math.dist(d.centre[:2], point[:2]))[:_CHOICES]


def formerly(scene: Scene, thing: Object) -> Object | None:
    """It as it was in its place before this one. One that is held has yet to leave its place."""
    if thing.state.get("held"):
        return thing
    earlier = (period.object for period in reversed(scene.memory.history(thing.id)))
    moved = (t for t in earlier if math.dist(t.position, thing.position) > _MOVED)
    return next(moved, None)


def usually(scene: Scene, thing: Object) -> Object | None:
    """It as it last was in the place where most visits saw it. Of equals, the earliest."""
    timeline = Timeline(scene.memory, scene.at)
    seen = [
        t for t in seen_at(scene, timeline, thing, timeline.moments()) if not t.state.get("held")
    ]
    places = [_place_of(then) for then in seen]
    if not places:
        return None
    ((usual, _),) = Counter(places).most_common(1)
    return [then for then, place in zip(seen, places, strict=True) if place == usual][-1]


def is_at(thing: Object, then: Object) -> bool:
    """Whether it stands where it once stood."""
    return not thing.state.get("held") and math.dist(thing.position, then.position) < _MOVED


def _place_of(thing: Object) -> object:
    holder = thing.inside or thing.on
    return holder.id if holder else tuple(np.round(np.divide(thing.position, NEAR)))
