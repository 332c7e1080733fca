"""Which moments answer a query, and how far they can be trusted for the time that it asks about."""

from collections.abc import Sequence
from dataclasses import replace

from robomem.planning.language.query import Query
from robomem.planning.language.spans import Span
from robomem.planning.recall import odds, stories
from robomem.planning.recall.answer import Answer, dated, unknown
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
    if query.usually:
        if query.kind not in odds.KINDS:
            return unknown("I only know where things usually are")
        return odds.habit(scene, timeline, query, span)
    if span and is_ahead(query, span, timeline):
        if query.kind not in odds.KINDS:
            return unknown("I can only foresee where things will be")
        return odds.forecast(scene, query, span)
    if query.kind in stories.KINDS:
        return stories.Stories(scene, timeline, query, span).answer()
    if span is None:
        return _present(scene, query)
    if len(moments := timeline.moments(span)) > _MOST:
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
    """One answer from those of several moments: any yes, every place or thing, else the last."""
    told = [
        replace(answer, answer=f"{dated(timeline.date(moment))}: {answer.answer}")
        for answer, moment in zip(answers, moments, strict=True)
    ]
    known = [answer for answer in told if answer.value is not None]
    if not known:
        return answers[-1]
    if query.kind not in ("where", "room", "which"):
        return next((answer for answer in reversed(known) if answer.value is True), known[-1])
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
