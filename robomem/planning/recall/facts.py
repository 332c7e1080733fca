"""What was so at one moment: where, how many, whether, which, in what state, of what colour."""

from collections.abc import Callable, Sequence

from robomem.memory.objects import Match, Object
from robomem.planning.language.query import Kind, Query
from robomem.planning.recall.answer import (
    Answer,
    called,
    dated,
    is_plural,
    joined,
    listed,
    trust,
    unknown,
)
from robomem.planning.recall.odds import likeliest
from robomem.planning.recall.scene import Scene, coordinates

_UNSEEN = 0.75  # the confidence of a "no" that rests only on not having seen the thing
_SEEN_GONE = 0.9
STATES = {
    "open": ("open", True),
    "closed": ("open", False),
    "on": ("on", True),
    "off": ("on", False),
}
STATE_WORDS = {meaning: word for word, meaning in STATES.items()}


class Facts:
    def __init__(self, scene: Scene, query: Query, *, past: bool) -> None:
        self._scene, self._query, self._mention = scene, query, query.thing
        self._verbs = ("was", "were") if past else ("is", "are")

    def answer(self) -> Answer:
        scene, kind, mention = self._scene, self._query.kind, self._mention
        if kind in ("count", "exists") and (rooms := scene.rooms(mention.words)):
            sentence = f"I know {joined(f'the {room.name}' for room in rooms)}."
            return Answer(sentence, len(rooms) if kind == "count" else True, _UNSEEN)
        if why := scene.obstacle(mention, itself=kind not in ("count", "exists", "which")):
            return unknown(why)
        subjects = scene.subjects(mention)
        present = [thing for thing in subjects if thing.status == "present"]
        if kind in ("count", "which") and (state := STATES.get(self._query.event or "")):
            present = [thing for thing in present if state in thing.state.items()]
        if kind == "count" and self._query.event == "disappeared":
            present = [thing for thing in subjects if thing.status == "missing"]
        if not present and (shut := self._unopened()):
            return unknown(f"I have never seen inside {called(shut)}")
        ways: dict[Kind, Callable[[Sequence[Match]], Answer]] = {
            "where": self._where,
            "room": self._room,
            "state": self._state,
            "color": self._color,
        }
        if kind not in ways:
            return {"count": self._count, "which": self._which}.get(kind, self._exists)(present)
        if not present and kind != "color" and self._query.order != "last":
            return scene.about(subjects[:1], f"I don't know: {self._gone(subjects[0])}.", None, 0)
        return ways[kind](
            likeliest(scene, present)
            if present and kind in ("where", "room")
            else present or subjects
        )

    def _where(self, things: Sequence[Match]) -> Answer:
        best, scene = things[0], self._scene
        place = scene.place(best)
        if best.status == "missing":
            return scene.about([best], f"{self._gone(best)}.", place, trust(best))
        exactly = "" if place.startswith("at ") else f", at {coordinates(best)}"
        others = f" I know of {len(things) - 1} more." if len(things) > 1 else ""
        sentence = f"{self._it_is(best)} {scene.place_and_room(best)}{exactly}.{others}"
        return scene.about(things, sentence, place, trust(best))

    def _room(self, things: Sequence[Match]) -> Answer:
        best = things[0]
        if best.room is None:
            return unknown(f"{self._it_is(best)} in no room that I know")
        sentence = f"{self._it_is(best)} in the {best.room.name}."
        return self._scene.about(things, sentence, best.room.name, trust(best))

    def _count(self, things: Sequence[Match]) -> Answer:
        how = {None: "", "disappeared": " missing"}.get(self._query.event, f" {self._query.event}")
        sentence = f"{self._mention}{how}: I know of {len(things)}."
        return self._scene.about(things, sentence, len(things), _mean_score(things))

    def _which(self, things: Sequence[Match]) -> Answer:
        labels = ", ".join(thing.label for thing in things) or "nothing"
        sentence = f"{self._mention.place} I have seen {listed(things)}.".strip()
        return self._scene.about(things, sentence, labels, _mean_score(things))

    def _exists(self, things: Sequence[Match]) -> Answer:
        scene, mention = self._scene, self._mention
        if self._query.number and things:
            enough = len(things) >= self._query.number
            sentence = f"{'Yes' if enough else 'No'}: I know of {len(things)}."
            return scene.about(things, sentence, enough, _mean_score(things))
        if things:
            sentence = (
                f"Yes, there {self._be(things[0])} {listed(things[:1])} {scene.place(things[0])}."
            )
            return scene.about(things, sentence, True, trust(things[0]))
        if gone := scene.subjects(mention):
            return scene.about(gone, f"No: {self._gone(gone[0])}.", False, _SEEN_GONE)
        if mention.relation and (others := scene.subjects(mention.bare)[:1]):
            elsewhere = f"I last saw {called(others[0])} {scene.place(others[0])}."
            sentence = f"No, not{mention.place}. {elsewhere}"
            return scene.about(others, sentence, False, max(trust(others[0]), _UNSEEN))
        return scene.about([], f"No, I have not seen any {mention}.", False, _UNSEEN)

    def _state(self, things: Sequence[Match]) -> Answer:
        query = self._query
        name, wanted = STATES[query.event or ""]
        read = [thing for thing in things if name in thing.state]
        if not read:
            why = f"I have not seen whether {self._it_is(things[0])} {query.event}"
            return self._scene.about(things[:1], f"I don't know: {why}.", None, 0)
        read = read if query.of else read[:1]
        if query.of == "any":
            read = [thing for thing in read if thing.state[name] == wanted] or read
        words = [STATE_WORDS[name, thing.state[name]] for thing in read]
        told = joined(f"{self._it_is(t)} {w}" for t, w in zip(read, words, strict=True))
        if query.either:
            return self._scene.about(read, f"{told}.", words[0], trust(read[0]))
        holds = (all if query.of == "all" else any)(t.state[name] == wanted for t in read)
        return self._scene.about(
            read, f"{'Yes' if holds else 'No'}: {told}.", holds, trust(read[0])
        )

    def _color(self, things: Sequence[Match]) -> Answer:
        best = things[0]
        if not (chances := self._scene.colors(best)):
            return unknown(f"I have no good view of {called(best)}")
        color = max(chances, key=chances.__getitem__)
        sentence, asked = f"{self._it_is(best)} {color}.", self._query.text
        value = color == asked if asked else color
        return self._scene.about([best], sentence, value, trust(best) * chances[color])

    def _be(self, thing: Object) -> str:
        return self._verbs[is_plural(called(thing))]

    def _it_is(self, thing: Object) -> str:
        return f"{called(thing)} {self._be(thing)}"

    def _unopened(self) -> Object | None:
        """The container that a question looks into, if it is small or has never been seen open."""
        scene, mention = self._scene, self._mention
        if mention.relation != "in" or scene.is_region(mention.anchors[0]):
            return None
        holders = scene.anchors(mention.anchors[0])
        entries = [scene.memory.vocabulary[holder.label] for holder in holders]
        shut = all(
            (entry.device == "container" or entry.role == "thing")
            and not any(p.object.state.get("open") for p in scene.memory.history(holder.id))
            for holder, entry in zip(holders, entries, strict=True)
        )
        return holders[0] if holders and shut else None

    def _gone(self, thing: Object) -> str:
        was, has = ("were", "have") if is_plural(called(thing)) else ("was", "has")
        then = f"{self._scene.place(thing)} on {dated(thing.last_seen)}"
        return f"{called(thing)} {was} {then}, but {has} gone from there"


def _mean_score(things: Sequence[Match]) -> float:
    return sum(trust(thing) for thing in things) / len(things) if things else _UNSEEN
