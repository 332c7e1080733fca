"""Which moments answer a query, and how far they can be trusted for the time that it asks about."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from robomem.planning.language.query import Query
from robomem.planning.language.spans import Span
from robomem.planning.recall import odds, places, stories
from robomem.planning.recall.answer import Answer, dated, listed, unknown
from robomem.planning.recall.facts import Facts
from robomem.planning.recall.scene import Scene
from robomem.planning.recall.timeline import Timeline

_UNWATCHED = 0.85, 0.55  # trust in the visits on either side of a time, if they agree and if not
_STALE = 0.75  # the chance of having stayed, below which the sentence says when it was seen
_MOST = 100  # moments


def recall(scene: Scene, timeline: Timeline, query: Query, span: Span | None) -> Answer:
    """`scene` is that of now."""
    if not timeline.moments():
        return _present(scene, query) if query.kind == "exists" else unknown("I have seen nothing")
    if query.kind == "same":
        return places.same(scene, timeline, query, span)
    if query.usually:
        if query.kind in odds.KINDS:
            return odds.habit(scene, timeline, query, span)
        return _mostly(scene, timeline, query, span)
    if span and is_ahead(query, span, timeline):
        if query.kind not in odds.KINDS:
            return unknown("I can only foresee where things will be")
        return odds.forecast(scene, query, span)
    if query.kind in stories.KINDS:
        return stories.Stories(scene, timeline, query, span).answer()
    if query.kind in ("where", "room") and query.order in ("first", "previous"):
        return places.earlier(scene, timeline, query, span)
    if span is None:
        return _present(scene, query)
    if span.parts and query.kind in ("exists", "state") and not query.either:
        answers = [recall(scene, timeline, query, part) for part in span.parts]
        # One yes settles an "or", and one no an "and". Failing that, any doubt stands.
        return min(
            reversed(answers), key=lambda a: (a.value is not span.either, a.value is not None)
        )
    moments = timeline.daily(span) if query.always and span.daily else timeline.moments(span)
    if len(moments) > _MOST:
        return unknown(f"that time holds over {_MOST} visits, so ask about a shorter one")
    if moments:
        return _watched([_then(scene, query, m) for m in moments], moments, timeline, query)
    return _unwatched(scene, timeline, query, span)


def is_ahead(query: Query, span: Span, timeline: Timeline) -> bool:
    return (query.time or "").startswith("coming") or span.since.timestamp() > timeline.now


def _present(scene: Scene, query: Query) -> Answer:
    answer = Facts(scene, query, past=False).answer()
    things = [thing for thing in answer.objects[:5] if thing.status == "present"]
    if not things or query.kind == "color" or (query.kind == "exists" and not query.thing.relation):
        return answer
    things = things if query.kind in ("count", "which") else things[:1]
    fresh = sum(odds.staying(scene.memory, thing, scene.at) for thing in things) / len(things)
    seen = f" I last saw it on {dated(things[0].last_seen)}." * (fresh < _STALE)
    return replace(answer, answer=answer.answer + seen, confidence=answer.confidence * fresh)


def _then(scene: Scene, query: Query, moment: float) -> Answer:
    return Facts(Scene(scene.memory, moment), query, past=True).answer()


def _watched(
    answers: Sequence[Answer], moments: Sequence[float], timeline: Timeline, query: Query
) -> Answer:
    """One answer from those of several moments: any yes, every place or thing, else the last.

    For "always", any no.
    """
    told = [
        replace(answer, answer=f"{dated(timeline.date(moment))}: {answer.answer}")
        for answer, moment in zip(answers, moments, strict=True)
    ]
    known = [answer for answer in told if answer.value is not None]
    if not known:
        return answers[-1]
    if query.kind not in ("where", "room", "which"):
        return next((a for a in reversed(known) if a.value is (not query.always)), known[-1])
    distinct = [*{answer.value: answer for answer in known}.values()]
    if len(distinct) == 1:
        return known[-1]
    parts = (part for answer in distinct for part in str(answer.value).split(", "))
    return Answer(
        " ".join(answer.answer for answer in distinct),
        ", ".join(part for part in dict.fromkeys(parts) if part != "nothing"),
        min(answer.confidence for answer in distinct),
        [
            thing
            for answer in distinct
            for thing in answer.objects[: 1 if query.kind != "which" else None]
        ],
        [*dict.fromkeys(item for answer in distinct for item in answer.evidence)],
    )


def _mostly(scene: Scene, timeline: Timeline, query: Query, span: Span | None) -> Answer:
    """What most of the latest visits found."""
    if query.kind not in ("state", "count", "which"):
        return unknown("I only know where things usually are, how many, and in what state")
    moments = timeline.daily(span) if span and span.daily else timeline.moments(span)
    answers = [_then(scene, query, moment) for moment in moments[-_MOST:]]
    if not (known := [answer for answer in answers if answer.value is not None]):
        return answers[-1] if answers else unknown(f"I was not looking {query.time}")
    if query.kind == "which":
        things = {thing.id: thing for answer in known for thing in answer.objects}
        counts = Counter(thing.id for answer in known for thing in answer.objects)
        usual = [things[name] for name, count in counts.items() if 2 * count > len(known)]
        sentence = f"on most of {len(known)} visits I saw {listed(usual)}{query.thing.place}."
        labels = ", ".join(thing.label for thing in usual) or "nothing"
        return scene.about(usual, sentence, labels, min(a.confidence for a in known))
    ((value, count),) = Counter(answer.value for answer in reversed(known)).most_common(1)
    last = next(answer for answer in reversed(known) if answer.value == value)
    sentence = f"{last.answer[:-1]}, on {count} of {len(known)} visits."
    return replace(last, answer=sentence, confidence=last.confidence * count / len(known))


def _unwatched(scene: Scene, timeline: Timeline, query: Query, span: Span) -> Answer:
    moments = timeline.around(span)
    if min(moments) > span.until.timestamp():
        return unknown(f"my first visit was only on {dated(timeline.date(moments[0]))}")
    nearest, *others = (_then(scene, query, moment) for moment in moments)
    if nearest.value is None:
        return nearest
    agreed = bool(others) and others[0].value == nearest.value
    sentence = f"I was not looking then. {dated(timeline.date(moments[0]))}: {nearest.answer}"
    return replace(nearest, answer=sentence, confidence=nearest.confidence * _UNWATCHED[not agreed])
