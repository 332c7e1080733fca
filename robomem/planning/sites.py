"""Beliefs about the present, as places worth looking at and the chance that each has news."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from robomem.geometry import Array
from robomem.memory.appearance import best_eye
from robomem.memory.objects import Object
from robomem.planning.config import QuestionConfig
from robomem.planning.language.query import ANYTHING, Mention, Query
from robomem.planning.recall.odds import is_same_place, likeliest, staying
from robomem.planning.recall.scene import Scene

RoomPriors: TypeAlias = Callable[[str], Mapping[str, float]]
"""For a noun phrase, each room's weight by its id. A room that is left out weighs 1."""

_ELSEWHERE = 0.65, 0.15  # of a thing that is in none of its places: on a known top; anywhere else
_SHIFTED = 0.15  # of a thing that is on its top, at most: in another spot there
_EXISTS = 0.3  # the chance that a thing which was never seen is there to be found
_REACH = 1.2  # metres of a top that one look takes in
_BULKY = 0.7  # metres
_UNSETTLED = 86400.0  # seconds in which a top's load, or a state, has come to be anyone's guess


@dataclass(frozen=True, eq=False)
class Site:
    """A place to look at.

    Attributes:
        point: In the level frame.
        found: The chance that a look there shows what is to be seen.
        thing: What the memory has in this very spot.
        agrees: Whether the memory's answer is right if the thing is here.
        stand: Where it was best seen from, if only some sides of it will do.
    """

    words: str
    point: Array
    chance: float
    found: float
    thing: Object | None = None
    agrees: bool = False
    stand: Array | None = None


@dataclass(frozen=True)
class Belief:
    """The rest of the chance is that no look can change the answer.

    Attributes:
        seeking: Whether a site's chance is that of the thing being there, or of a change there.
        unmapped: The chance that the thing is somewhere that only a patrol would show.
        whether: Whether the question is only if it is at any of the sites, and not at which.
    """

    sites: list[Site]
    seeking: bool
    unmapped: float = 0.0
    whether: bool = False


class Beliefs:
    def __init__(self, scene: Scene, config: QuestionConfig, priors: RoomPriors) -> None:
        self._scene, self._config, self._priors = scene, config, priors

    def about(self, query: Query) -> Belief:
        subjects = self._scene.subjects(query.thing)
        lost = not any(thing.status == "present" for thing in subjects)
        if query.kind in ("where", "room"):
            return self._whereabouts(query.thing, None)
        if query.kind == "exists" and not query.number:
            bare = query.thing.bare
            if not query.thing.relation or len(self._scene.subjects(bare)) == 1:
                return self._whereabouts(bare, query)
        things = [] if lost else subjects
        if query.thing.words != ANYTHING and query.kind not in ("count", "which") and not query.of:
            things = (things or self._scene.subjects(query.thing.bare))[:1]
        sites = [
            self._spot(thing, self._unsettled(thing, query))
            for thing in things
            if thing.status == "present" and not thing.inside
        ]
        if query.kind in ("count", "which", "exists"):
            for top in filter(lambda top: self._bears_on(top, query), self._scene.tops):
                sites += self._parts(top, self._staleness(top))
        # At most one is taken to have changed.
        changed, total = 1 - math.prod(1 - s.chance for s in sites), sum(s.chance for s in sites)
        return Belief(
            [replace(s, chance=s.chance * changed / total) for s in sites if total], False
        )

    def _whereabouts(self, mention: Mention, asked: Query | None) -> Belief:
        """With `asked`, a question whether it is somewhere, only the sites that would be a yes."""
        scene, tops = self._scene, {top.id: top for top in self._scene.tops}
        sites, on_tops, elsewhere, its_top = [], dict.fromkeys(tops, 0.0), _EXISTS, None
        for thing in likeliest(scene, scene.subjects(mention))[:1]:
            elsewhere = 1.0
            for there, chance in self._places(thing):
                elsewhere -= chance
                its_top = there.on.id if there is thing and there.on else its_top
                if there.on and there.on.id in tops:
                    shifted = min(_SHIFTED, 1 - chance)  # no likelier than that it left the top
                    on_tops[there.on.id] += chance * shifted
                    chance *= 1 - shifted
                if asked is None or scene.is_placed(there, asked.thing):
                    spot = self._spot(there, chance)
                    sites.append(spot if there is thing else replace(spot, thing=None))
        loads = Counter(t.on.id for t in scene.objects if t.on)
        rooms = {} if scene.subjects(mention) else self._priors(mention.words)
        weights = {
            t.id: (1 + loads[t.id]) ** 0.5 * rooms.get(t.room.id if t.room else "", 1)
            for t in tops.values()
        }
        anywhere, unmapped = (elsewhere * share for share in _ELSEWHERE)
        sought = asked or Query(kind="where", thing=mention.bare)
        for top in (top for top in tops.values() if self._bears_on(top, sought)):
            chance = on_tops[top.id] + anywhere * weights[top.id] / sum(weights.values())
            sites += (replace(site, agrees=top.id == its_top) for site in self._parts(top, chance))
        unmapped = 0 if asked and asked.thing.relation else unmapped + anywhere * (not tops)
        return Belief(sites, True, unmapped, whether=asked is not None)

    def _places(self, thing: Object) -> Iterator[tuple[Object, float]]:
        """The thing itself, if it is believed present, and it in its other places by habit."""
        scene = self._scene
        for guess in scene.memory.predict(thing.id, scene.at, now=scene.at):
            if guess.place:
                stayed = thing.status == "present" and is_same_place(thing, guess.place)
                there = thing if stayed else replace(thing, **vars(guess.place))
                yield there, (1 - self._config.doubt) * guess.probability

    def _bears_on(self, top: Object, query: Query) -> bool:
        mention = query.thing
        if self._is_furniture(mention):
            return False
        if not mention.anchors or self._scene.is_region(mention.anchors[0]):
            return self._scene.is_placed(top, mention)
        return any(top.id == anchor.id for anchor in self._scene.anchors(mention.anchors[0]))

    def _is_furniture(self, mention: Mention) -> bool:
        vocabulary = self._scene.memory.vocabulary
        return vocabulary[vocabulary.noun(mention.words) or ANYTHING].role == "furniture"

    def _spot(self, thing: Object, chance: float) -> Site:
        low, high = self._scene.box(thing)
        found = 0.0 if thing.inside else self._config.found_in_place  # no door is opened
        site = Site(self._scene.place_and_room(thing), (low + high) / 2, chance, found, thing)
        memory = self._scene.memory
        if (max(high - low) > _BULKY or thing.state) and memory.up:
            return replace(site, stand=best_eye(memory.store, thing.id, memory.up)[:2])
        return replace(site, point=np.append(site.point[:2], high[2]))

    def _parts(self, top: Object, chance: float) -> Iterator[Site]:
        low, high = self._scene.box(top)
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
