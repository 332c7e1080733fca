"""Where a thing usually is, where it is likely to be, and how likely it is to have stayed."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from robomem.memory.changes import Place
from robomem.memory.memory import Memory
from robomem.memory.objects import Match, Object
from robomem.planning.language.query import Query
from robomem.planning.language.spans import Span
from robomem.planning.recall.answer import Answer, called, dated, trust, unknown
from robomem.planning.recall.scene import Scene
from robomem.planning.recall.timeline import Timeline

KINDS = "where", "room", "exists"
_SPOT = 0.5  # metres within which positions with no support are one place
_WEIGHED = 5  # matches


def is_same_place(thing: Object, place: Place | None) -> bool:
    if place is None:
        return False
    holders = [
        holder and holder.id for holder in (thing.inside or thing.on, place.inside or place.on)
    ]
    if all(holders):
        return holders[0] == holders[1]
    return math.dist(thing.position, place.position) < _SPOT


def staying(memory: Memory, thing: Object, now: float) -> float:
    """The chance that it is still where it was last seen."""
    chances = memory.predict(thing.id, now, now=now)
    return sum(chance.probability for chance in chances if is_same_place(thing, chance.place))


def likeliest(scene: Scene, things: Sequence[Match]) -> list[Match]:
    """Of things that fit a name alike, the one that is surest to be where it was seen is first."""
    if len(things) < 2:
        return [*things]
    few = sorted(
        things[:_WEIGHED],
        key=lambda t: (t.status != "present", -trust(t) * staying(scene.memory, t, scene.at)),
    )
    return [*few, *things[_WEIGHED:]]


def forecast(scene: Scene, query: Query, span: Span) -> Answer:
    """By the habit model."""
    if why := scene.obstacle(query.thing.bare, itself=True) or scene.obstacle(query.thing):
        return unknown(why)
    thing, then = scene.subjects(query.thing.bare)[0], max(span.middle.timestamp(), scene.at)
    places = [
        (replace(thing, **vars(chance.place), state={}), chance.probability)
        for chance in scene.memory.predict(thing.id, then, now=scene.at)
        if chance.place
    ]
    if query.kind == "exists":
        chance = sum(p for there, p in places if scene.is_placed(there, query.thing))
        sentence = f"{'Probably' if chance > 0.5 else 'Probably not'}: I put it at {chance:.0%}."
        return scene.about([thing], sentence, chance > 0.5, trust(thing) * max(chance, 1 - chance))
    if not places:
        return unknown(f"I have no place for {called(thing)}")
    there, chance = places[0]
    sentence = f"on {dated(span.middle)}, I expect {called(thing)} to be "
    if (away := 1 - sum(p for _, p in places)) > chance:
        sentence += f"in no place that I know ({away:.0%}), or else "
    sentence += f"{scene.place_and_room(there)} ({chance:.0%})."
    return scene.about([there], sentence, words_for(scene, query, there), trust(thing) * chance)


def habit(scene: Scene, timeline: Timeline, query: Query, span: Span | None) -> Answer:
    """By a count of the visits that saw it, at the hours asked about if any were."""
    if why := scene.obstacle(query.thing.bare, itself=True) or scene.obstacle(query.thing):
        return unknown(why)
    thing = scene.subjects(query.thing.bare)[0]
    moments = timeline.daily(span) if span and span.daily else timeline.moments(span)
    seen = seen_at(scene, timeline, thing, moments)
    if not seen:
        return unknown(f"I have not seen {called(thing)} {query.time or 'anywhere'}")
    if query.kind == "exists":
        count = sum(scene.is_placed(then, query.thing) for then in seen)
        value: bool | str | None = 2 * count > len(seen)
        there: Object = thing
        sentence = f"{'Yes' if value else 'No'}: it was{query.thing.place}"
    else:
        places = Counter(scene.place_and_room(then) for then in reversed(seen))
        ((place, count),) = places.most_common(1)
        there = next(then for then in reversed(seen) if scene.place_and_room(then) == place)
        sentence, value = (
            f"{called(thing)} is usually {place}: it was",
            words_for(scene, query, there),
        )
    sure = (max(count, len(seen) - count if value is False else 0) + 0.5) / (len(seen) + 1)
    sentence += f" on {count} of the {len(seen)} visits that saw it."
    return scene.about([there], sentence, value, trust(thing) * sure)


def seen_at(
    scene: Scene, timeline: Timeline, thing: Object, moments: Sequence[float]
) -> list[Object]:
    """An object as it was at each of these moments whose visit saw it."""
    return [
        then
        for moment in moments
        if (then := scene.memory.get(thing.id, moment))
        and then.status == "present"
        and then.last_seen.timestamp() >= timeline.start_of(moment) - 1e-3
    ]


def words_for(scene: Scene, query: Query, thing: Object) -> str | None:
    if query.kind == "room":
        return thing.room.name if thing.room else None
    return scene.place(thing)
