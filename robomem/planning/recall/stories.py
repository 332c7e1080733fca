"""What happened over time: when, how long, how often, whether, and what changed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, groupby

from robomem.memory.changes import Change, Period, Place
from robomem.memory.objects import Match, Object
from robomem.planning.language.query import ANYTHING, Query
from robomem.planning.language.spans import Span
from robomem.planning.recall.answer import (
    Answer,
    called,
    dated,
    is_plural,
    joined,
    lasting,
    trust,
    unknown,
)
from robomem.planning.recall.facts import STATE_WORDS, STATES
from robomem.planning.recall.scene import Scene
from robomem.planning.recall.timeline import Timeline

KINDS = "when", "duration", "times", "happened", "stayed", "changes"
_TOLD = 8  # changes in a sentence
_NOTHING_SEEN = 0.85  # the confidence that nothing happened, since things are also put back unseen
_DAY = 86400


class Stories:
    def __init__(self, scene: Scene, timeline: Timeline, query: Query, span: Span | None) -> None:
        self._scene, self._timeline, self._query, self._span = scene, timeline, query, span
        self._memory, self._mention = scene.memory, query.thing
        self._general = query.thing.words == ANYTHING

    def answer(self) -> Answer:
        scene, kind = self._scene, self._query.kind
        if why := scene.obstacle(self._mention) or scene.obstacle(self._mention.bare, itself=True):
            return unknown(why)
        if self._span and not self._timeline.moments(self._span):
            return unknown(f"I was not looking {self._query.time}")
        # It may have left the place by which it is named.
        things = [*scene.subjects(self._mention), *scene.subjects(self._mention.bare)]
        if kind == "duration" or (kind == "when" and self._query.event in (None, "seen")):
            answers = (self._duration(t) if kind == "duration" else self._seen(t) for t in things)
            first = next(answers)
            return next((a for a in chain([first], answers) if a.value is not None), first)
        changes = self._changes(things)
        if kind == "when":
            return self._when(things[0], changes)
        if kind == "stayed":
            return self._stayed(things[0], changes)
        about = [*{change.object.id: change.object for change in changes}.values()]
        sure = _NOTHING_SEEN if self._general or not changes else trust(things[0])
        told = f"{joined(map(self._told, changes[-_TOLD:]))}."
        told += f" And {len(changes) - _TOLD} earlier changes." * (len(changes) > _TOLD)
        if not changes:
            about, told = [] if self._general else [things[0]], "I have noticed no such change."
        if kind == "changes":
            labels = ", ".join(change.object.label for change in changes) or "nothing"
            return scene.about(about, told, labels, sure)
        if kind == "times":
            return scene.about(about, f"{len(changes)} that I noticed: {told}", len(changes), sure)
        return scene.about(about, f"{'Yes' if changes else 'No'}: {told}", bool(changes), sure)

    def _changes(self, things: Sequence[Match]) -> list[Change]:
        ids, span = {thing.id for thing in things}, self._span
        # "Missing" is a state, which may have begun before the time asked about.
        gone = self._query.event == "disappeared" and self._query.kind in ("happened", "changes")
        gone = gone and (span is None or (self._query.kind == "happened" and not span.comparing))
        since, until = self._window()
        changes = [
            change
            for change in self._memory.changes(None if gone else since, until)
            if change.object.id in ids and self._is_meant(change) and self._touches(change)
        ]
        if not gone:
            return changes
        moments = self._timeline.moments(span) if span else [until]
        states = (self._memory.get(c.object.id, moment) for c in changes for moment in moments)
        missing = {thing.id for thing in states if thing and thing.status == "missing"}
        return [*{c.object.id: c for c in changes if c.object.id in missing}.values()]

    def _window(self) -> tuple[float | None, float]:
        """The times between which a change must have been noticed."""
        timeline, span, query = self._timeline, self._span, self._query
        if span is None:
            lately = query.kind == "stayed" or (self._general and query.event != "disappeared")
            return timeline.start_of(timeline.now) if lately else None, timeline.now
        since, (first, *later) = span.since.timestamp(), timeline.moments(span)
        if span.comparing and later and first - since < _DAY:
            since = first + 1e-3  # what that visit found had happened before it
        return since, min(span.until.timestamp(), timeline.now)

    def _is_meant(self, change: Change) -> bool:
        event = self._query.event
        if event in STATES:
            return change.to == dict([STATES[event]])
        if event == "moved" or self._query.kind == "stayed":  # a thing that has gone was moved too
            return change.kind == "moved" or (change.kind == "disappeared" and not self._general)
        return event in (None, change.kind)

    def _touches(self, change: Change) -> bool:
        ways = {"from": change.from_, "to": change.to}
        ends = [
            _at(change.object, end) for way, end in ways.items() if self._query.way in (None, way)
        ]
        return any(self._scene.is_placed(thing, self._mention) for thing in ends)

    def _told(self, change: Change) -> str:
        old, new = (self._scene.place(_at(change.object, e)) for e in (change.from_, change.to))
        if isinstance(change.to, dict):
            ((name, value),) = change.to.items()
            now = STATE_WORDS.get((name, value), "held" if value else "let go")
            return f"{called(change.object)} was found {now}"
        start, end = (re.sub(r"^(?:on|in|at) ", "", place) for place in (old, new))
        moved = f"moved from {start} to {end}" if old != new else f"moved {new}"
        what = {"moved": moved, "appeared": f"appeared {new}"}.get(
            change.kind, f"went from {start}"
        )
        return f"{called(change.object)} {what}"

    def _when(self, thing: Match, changes: Sequence[Change]) -> Answer:
        if not changes:
            why = f"I have not noticed that {called(thing)} was {self._query.event}"
            return self._scene.about([thing], f"I don't know: {why}.", None, 0)
        last = changes[0 if self._query.order == "first" else -1]
        sentence = f"{self._told(last)} between {dated(last.after)} and {dated(last.before)}."
        return self._scene.about([last.object], sentence, last.before.isoformat(), trust(thing))

    def _stayed(self, thing: Match, changes: Sequence[Change]) -> Answer:
        scene = self._scene
        if own := [change for change in changes if change.object.id == thing.id]:
            return scene.about([thing], f"No: {self._told(own[-1])}.", False, trust(thing))
        if thing.last_checked.timestamp() < (self._window()[0] or 0):
            why = f"I have not looked at {called(thing)} since {dated(thing.last_checked)}"
            return scene.about([thing], f"I don't know: {why}.", None, 0)
        stayed = thing.status == "present" and scene.is_placed(thing, self._mention)
        sentence = f"{'Yes' if stayed else 'No'}: {called(thing)} was last {scene.place(thing)}."
        return scene.about([thing], sentence, stayed, min(trust(thing), _NOTHING_SEEN))

    def _seen(self, thing: Match) -> Answer:
        periods = [p for p in self._periods(thing) if self._holds(p.object, None)]
        if not periods:
            return unknown(f"I have not seen {called(thing)}{self._mention.place} in that time")
        first = self._query.order == "first"
        period = periods[0 if first else -1]
        time = period.since if first else period.object.last_seen
        sentence = f"I {'first' if first else 'last'} saw {called(thing)} on {dated(time)}"
        sentence += f", {self._scene.place(period.object)}."
        return self._scene.about([period.object], sentence, time.isoformat(), trust(thing))

    def _duration(self, thing: Match) -> Answer:
        """Of the last unbroken time in which it was so, or of all within a span."""
        periods, event = self._periods(thing), self._query.event
        spot = None if event or self._mention.relation else self._scene.place(thing)

        def holds(period: Period) -> bool:
            there = spot is None or self._scene.place(period.object) == spot
            return there and self._holds(period.object, event)

        runs = [[*run] for fits, run in groupby(periods, holds) if fits]
        how = f" {'missing' if event == 'disappeared' else event}" if event else ""
        how += f" {spot}" if spot else self._mention.place
        if not runs:
            return unknown(f"I have not seen {called(thing)}{how}")
        runs = runs if self._span else runs[-1:]
        first, last = runs[0][0], runs[-1][-1]
        goes_on = last.until is None or last.until.timestamp() > self._timeline.now
        seconds = int(sum(self._length(run[0], run[-1]) for run in runs))
        verbs = ("has been", "have been") if goes_on else ("was", "were")
        sentence = f"{called(thing)} {verbs[is_plural(called(thing))]}{how}"
        sentence += f" for {'' if goes_on else 'at least '}{lasting(seconds)}"
        sentence += f", counted from when I first saw it so, on {dated(first.since)}."
        return self._scene.about([last.object], sentence, seconds, min(trust(thing), _NOTHING_SEEN))

    def _length(self, first: Period, last: Period) -> float:
        """From the first evidence to the last visit before any against it, within the span."""
        since, end = first.since.timestamp(), self._timeline.now
        if last.until and (until := last.until.timestamp()) <= end:
            visits = [moment for moment in self._timeline.moments() if moment < until]
            end = max([*visits, min(last.object.last_checked.timestamp(), until)])
        if self._span:
            since, end = (
                max(since, self._span.since.timestamp()),
                min(end, self._span.until.timestamp()),
            )
        return max(0.0, end - since)

    def _periods(self, thing: Object) -> list[Period]:
        """Those that had begun by the time asked about, with the last as it was known then."""
        span, now = self._span, self._timeline.now
        since, until = (span.since.timestamp(), span.until.timestamp()) if span else (0, now)
        periods = [
            period
            for period in self._memory.history(thing.id)
            if period.since.timestamp() <= min(until, now) + 1e-6
            and (period.until is None or period.until.timestamp() > since)
        ]
        then = self._memory.get(thing.id, min(until, now))
        return [*periods[:-1], replace(periods[-1], object=then)] if periods and then else []

    def _holds(self, thing: Object, event: str | None) -> bool:
        if event == "disappeared":
            return thing.status == "missing"
        in_state = event not in STATES or STATES[event] in thing.state.items()
        return (
            thing.status == "present" and in_state and self._scene.is_placed(thing, self._mention)
        )


def _at(thing: Object, place: object) -> Object:
    """The object as it was in one end of a change."""
    return replace(thing, **vars(place)) if isinstance(place, Place) else thing
