"""One thing's place at two times: whether it is the same, and where the thing was earlier."""

from robomem.memory.changes import Place
from robomem.memory.objects import Object
from robomem.planning.language.query import Query
from robomem.planning.language.spans import Span
from robomem.planning.recall import odds
from robomem.planning.recall.answer import Answer, called, dated, is_plural, trust, unknown
from robomem.planning.recall.scene import Scene
from robomem.planning.recall.timeline import Timeline


def same(scene: Scene, timeline: Timeline, query: Query, span: Span | None) -> Answer:
    """Its place at a time, or its usual one, against that now. Two times are compared instead."""
    if why := scene.obstacle(query.thing, itself=True):
        return unknown(why)
    thing, moments = scene.subjects(query.thing)[0], timeline.moments(span)
    if not moments:
        return unknown(f"I was not looking {query.time}")
    new: Object | None = thing
    if query.usually:
        usual = odds.habit(scene, timeline, query.model_copy(update={"kind": "where"}), span)
        old, when = next(iter(usual.objects), None), "usually"
    else:
        two = span is not None and span.names_both_ends
        old, when = scene.memory.get(thing.id, moments[0 if two else -1]), "then"
        new = scene.memory.get(thing.id, moments[-1]) if two else thing
    if old is None or new is None or old.status == "missing":
        return unknown(f"I have no place for {called(thing)} at that time")
    alike = new.status == "present" and _is_where(new, old)
    sentence = f"{called(thing)} {_was(thing)} {when} {scene.place(old)}"
    if not alike:
        sentence += f", but was last {scene.place(new) if new.status == 'present' else 'missing'}"
    return scene.about([new], f"{'Yes' if alike else 'No'}: {sentence}.", alike, trust(thing))


def earlier(scene: Scene, timeline: Timeline, query: Query, span: Span | None) -> Answer:
    """Where it was first seen, or the place before its latest."""
    if why := scene.obstacle(query.thing, itself=True):
        return unknown(why)
    thing, until = scene.subjects(query.thing)[0], span.until.timestamp() if span else scene.at
    periods = scene.memory.history(thing.id)
    seen = [p.object for p in periods if p.since.timestamp() <= min(until, scene.at)]
    there = [then for then in seen if then.status == "present"]
    if there and query.order == "previous":
        gone = seen[-1].status == "missing"
        there = [then for then in reversed(there) if gone or not _is_where(then, seen[-1])]
    if not there:
        return unknown(f"I have seen {called(thing)} in no earlier place")
    then = there[0]
    time = then.first_seen if query.order == "first" else then.last_seen
    sentence = f"{called(thing)} {_was(thing)} {scene.place_and_room(then)} on {dated(time)}."
    return scene.about([then], sentence, odds.words_for(scene, query, then), trust(thing))


def _is_where(thing: Object, other: Object) -> bool:
    return odds.is_same_place(thing, Place(other.position, other.room, other.on, other.inside))


def _was(thing: Object) -> str:
    return "were" if is_plural(called(thing)) else "was"
