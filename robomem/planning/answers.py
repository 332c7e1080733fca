"""Answering a query from what the memory holds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from robomem.memory.floor import is_on_floor
from robomem.memory.graph import NEAR, gap
from robomem.memory.memory import Memory, When
from robomem.memory.objects import Evidence, Match, Object
from robomem.memory.rooms import Room
from robomem.perception.vocabulary import plain
from robomem.planning.language import Query

_UNSEEN = 0.5  # the confidence of a "no" that rests only on not having seen the thing
_FLOOR = ("floor", "ground")
_EVERYTHING = ("object", "thing", "item", "anything", "something")


@dataclass(frozen=True)
class Answer:
    """
    Attributes:
        answer: A sentence.
        value: A bool, a number or a string; None for "I don't know".
        confidence: From 0 to 1. It follows the match scores, and is not calibrated.
        objects: Those that the answer is about.
        stopped_because: "recalled" from memory alone; with a robot, "confirmed" in its place,
            "found" by a search, "searched" everywhere in vain, or "unreachable";
            or "not_understood".
        steps: What the robot did to answer, as sentences.
    """

    answer: str
    value: bool | int | str | None
    confidence: float
    objects: list[Object] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    stopped_because: str = "recalled"
    steps: list[str] = field(default_factory=list)


NOT_UNDERSTOOD = Answer(
    "I don't know: I only understand where something is, how many there are, whether there is "
    "one, and what is on or in something.",
    value=None,
    confidence=0.0,
    stopped_because="not_understood",
)


class Recall:
    """The memory as of one time, asked in words."""

    def __init__(self, memory: Memory, at: When = None) -> None:
        self._memory, self._at = memory, at
        self._objects = memory.objects(at)
        self._present = [thing for thing in self._objects if thing.status == "present"]

    def named(self, phrase: str) -> list[Match]:
        """The objects that a phrase means. Stricter than `find`, which also lists near misses."""
        if plain(phrase) in _EVERYTHING:
            return [Match.of(thing, thing.confidence) for thing in self._objects]
        vocabulary = self._memory.vocabulary
        matches, noun = self._memory.find(phrase, self._at, limit=None), vocabulary.noun(phrase)
        if called := [m for m in matches if m.name and plain(m.name) == plain(phrase)]:
            return called
        labelled = [match for match in matches if noun and vocabulary.covers(noun, match.label)]
        return labelled or [
            match for match in matches if match.score > max(0.25, matches[0].score / 2)
        ]

    def subjects(self, query: Query) -> list[Match]:
        """The objects that a query is about, best first, missing ones too."""
        things = self.named(query.thing or _EVERYTHING[0])
        if query.on is None:
            return things
        if plain(query.on) in _FLOOR:
            return [thing for thing in things if is_on_floor(self._memory, thing)]
        places = self._places(query)
        holders = ((t.inside, t.room) if query.relation == "in" else (t.on,) for t in things)
        return [
            thing
            for thing, own in zip(things, holders, strict=True)
            if any(holder and holder.id in places for holder in own)
        ]

    def answer(self, query: Query) -> Answer:
        if query.thing and self._memory.vocabulary[query.thing].role == "person":
            return Answer("I don't know: I do not keep track of people.", None, 0.0)
        if query.kind in ("count", "exists") and (rooms := self._rooms(query.thing or "")):
            sentence = f"I know the {', the '.join(room.name for room in rooms)}."
            return Answer(sentence, len(rooms) if query.kind == "count" else True, _UNSEEN)
        if query.on and plain(query.on) not in _FLOOR and not self._places(query):
            return Answer(f"I don't know: I have not seen any {query.on}.", None, 0.0)
        subjects = self.subjects(query)
        present = [thing for thing in subjects if thing.status == "present"]
        if query.kind == "where":
            return self._where(query, present or subjects)
        place = f" {query.relation} the {query.on}" if query.on else ""
        if query.kind == "count":
            return self._about(
                present, f"{query.thing}{place}: I know of {len(present)}.", len(present)
            )
        if query.kind == "contents":
            labels = ", ".join(thing.label for thing in present) or "nothing"
            return self._about(present, f"{place[1:]} I have seen {listed(present)}.", labels)
        if present:
            sentence = f"Yes, there is {listed(present[:1])} {self.place(present[0])}."
            return self._about(present, sentence, True)
        if subjects:
            return self._about(subjects, f"No: {self._gone(subjects[0])}.", False)
        if query.on and (others := self.subjects(replace(query, on=None))):
            elsewhere = f"The {others[0].label} was last seen {self.place(others[0])}."
            return self._about(others[:1], f"No, not{place}. {elsewhere}", False)
        return self._about([], f"No, I have not seen any {query.thing}{place}.", False)

    def place(self, thing: Object) -> str:
        """Where an object is, in words: in or on something, else by the largest thing near it."""
        if thing.inside:
            return f"in the {thing.inside.label}"
        if thing.on:
            return f"on the {thing.on.label}"
        near = [o for o in self._present if o.label != thing.label and gap(o, thing) <= NEAR]
        near = [o for o in near if not o.on or o.on.id != thing.id]
        words = ["on the floor"] if is_on_floor(self._memory, thing) else []
        if near:
            words.append(f"near the {max(near, key=lambda o: o.confidence * max(o.size)).label}")
        return " ".join(words) or f"at {_coordinates(thing)}"

    def _rooms(self, phrase: str) -> list[Room]:
        """Those that a phrase names: "bedroom" covers "bedroom 2", and "rooms" all."""
        return [
            room
            for room in self._memory.rooms.all()
            if plain(phrase) in ("room", plain(room.name), plain(room.name).rstrip(" 0123456789"))
        ]

    def _places(self, query: Query) -> set[str]:
        """The ids of the rooms, or else the objects, that a query's `on` means."""
        rooms = self._rooms(query.on or "") if query.relation == "in" else []
        return {room.id for room in rooms} or {thing.id for thing in self.named(query.on or "")}

    def _where(self, query: Query, things: Sequence[Match]) -> Answer:
        if not things:
            place = f" {query.relation} the {query.on}" if query.on else ""
            return Answer(f"I don't know: I have not seen any {query.thing}{place}.", None, 0.0)
        best = things[0]
        if best.status == "missing":
            return self._about([best], f"I don't know: {self._gone(best)}.", None)
        place = self.place(best)
        exactly = "" if place.startswith("at ") else f", at {_coordinates(best)}"
        others = f" I know of {len(things) - 1} more." if len(things) > 1 else ""
        room = (
            f" in the {best.room.name}" if best.room and len(self._memory.rooms.all()) > 1 else ""
        )
        subject = best.name or f"The {best.label}"
        return self._about(things, f"{subject} is {place}{room}{exactly}.{others}", place)

    def _gone(self, thing: Object) -> str:
        seen = f"{thing.last_seen:%Y-%m-%d %H:%M}"
        return f"the {thing.label} was {self.place(thing)} at {seen}, but has gone from there"

    def _about(
        self, things: Sequence[Match], sentence: str, value: bool | int | str | None
    ) -> Answer:
        confidence = 0.0 if value is None else things[0].score if things else _UNSEEN
        evidence = [item for thing in things for item in self._memory.evidence(thing.id, self._at)]
        self._memory.short_term.use(*(thing.id for thing in things))
        sentence = sentence[0].upper() + sentence[1:]
        return Answer(sentence, value, confidence, [*things], [*dict.fromkeys(evidence)])


def listed(things: Sequence[Object]) -> str:
    """Such as "an apple, a mug (2) and a vase"."""
    names = [
        f"{'an' if label[0] in 'aeiou' else 'a'} {label}" + (f" ({count})" if count > 1 else "")
        for label, count in Counter(thing.label for thing in things).items()
    ]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:]))) or "nothing"


def _coordinates(thing: Object) -> str:
    return "({:.2f}, {:.2f}, {:.2f})".format(*thing.position)
