"""The memory as of one time, with its objects found and described in words."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import product

from robomem.geometry import Array
from robomem.memory.appearance import COLORS, color_of, embed_colors, latest_track, votes_of
from robomem.memory.floor import is_on_floor
from robomem.memory.graph import NEAR, gap
from robomem.memory.memory import Memory
from robomem.memory.objects import Match, Object
from robomem.memory.rooms import Room
from robomem.perception.vocabulary import plain
from robomem.planning.language.query import ANYTHING, PRONOUNS, Mention
from robomem.planning.recall.answer import Answer, Value, capital
from robomem.planning.recall.relations import level_box, relates

_FLOOR, _WALL = ("floor", "ground"), "wall"
_PEOPLE = {"anyone", "anybody", "someone", "somebody", "kid", "worker", "guest", "visitor"}
_VESSEL = "bottle|box|carton|jar|can|tube|bag|packet|basket|bowl"
_HIGHEST = 1.25  # metres of furniture that can be looked down on
_NEARLY = 0.04  # of a thing's label votes
_SHARE = 0.25  # the probability from which a thing is of a colour, and a match is more than a miss


class Scene:
    """`at` is in seconds since 1970."""

    def __init__(self, memory: Memory, at: float) -> None:
        self.memory, self.at = memory, at
        self.named = lru_cache(maxsize=None)(self._named)
        self.subjects = lru_cache(maxsize=None)(self._subjects)
        self.anchors = lru_cache(maxsize=None)(self._anchors)

    @cached_property
    def objects(self) -> list[Object]:
        return self.memory.objects(self.at)

    @cached_property
    def present(self) -> list[Object]:
        return [thing for thing in self.objects if thing.status == "present"]

    @cached_property
    def tops(self) -> list[Object]:
        """The furniture that things are set down on."""
        loaded, memory = {thing.on.id for thing in self.objects if thing.on}, self.memory

        def is_top(thing: Object) -> bool:
            low, high = self.box(thing)
            flat = any(memory.vocabulary.covers(kind, thing.label) for kind in ("table", "cabinet"))
            return (flat or thing.id in loaded) and not thing.on and high[2] - low[2] < _HIGHEST

        return [*filter(is_top, self.present)]

    def obstacle(self, mention: Mention, *, itself: bool = False) -> str | None:
        """Why nothing can be said of a mention. `itself`: the thing must be known too."""
        words = mention.words
        noun = self.memory.vocabulary.noun(words)
        if plain(words) in _PEOPLE or (noun and self.memory.vocabulary[noun].role == "person"):
            return "I do not keep track of people"
        if words in PRONOUNS and not self.named(words):
            return f'I cannot tell what "{words}" means'
        for anchor in mention.anchors:
            known = self.is_region(anchor) or self.anchors(anchor)
            if not known and (why := self.obstacle(anchor, itself=True)):
                return why
        return f"I have not seen any {mention}" if itself and not self.subjects(mention) else None

    def is_region(self, mention: Mention) -> bool:
        return plain(mention.words) in (*_FLOOR, _WALL) or bool(self.rooms(mention.words))

    def rooms(self, phrase: str) -> list[Room]:
        """Those that a phrase names: "bedroom" covers "bedroom 2", and "rooms" all."""
        names = plain(phrase), plain(phrase).removesuffix(" room")
        return [
            room
            for room in self.memory.rooms.all()
            if {"room", plain(room.name), plain(room.name).rstrip(" 0123456789")} & {*names}
        ]

    def is_placed(self, thing: Object, mention: Mention) -> bool:
        """Whether an object is where a mention says."""
        if mention.relation is None:
            return True
        anchor = mention.anchors[0]
        if rooms := self.rooms(anchor.words):
            return bool(thing.room and thing.room.id in {room.id for room in rooms})
        if plain(anchor.words) in _FLOOR:
            return is_on_floor(self.memory, thing) and self.is_placed(thing, anchor)
        if plain(anchor.words) == _WALL:
            hangs = self.memory.vocabulary[thing.label].role == "fixture" and not thing.on
            return hangs and not is_on_floor(self.memory, thing) and self.is_placed(thing, anchor)
        assert self.memory.up, "it holds objects"
        return any(
            relates(thing, mention.relation, anchors, self.memory.up)
            for anchors in product(*map(self.anchors, mention.anchors))
            if len({anchor.id for anchor in anchors}) == len(anchors)
        )

    def place(self, thing: Object) -> str:
        """Where an object is, in words: in or on something, else by the largest thing near it."""
        if thing.state.get("held"):
            return "in the robot's gripper"
        if thing.inside:
            return f"in the {thing.inside.label}"
        if thing.on:
            return f"on the {thing.on.label}"
        near = [o for o in self.present if o.label != thing.label and gap(o, thing) <= NEAR]
        near = [o for o in near if not o.on or o.on.id != thing.id]
        words = ["on the floor"] if is_on_floor(self.memory, thing) else []
        if near:
            words.append(f"near the {max(near, key=lambda o: o.confidence * max(o.size)).label}")
        return " ".join(words) or f"at {coordinates(thing)}"

    def place_and_room(self, thing: Object) -> str:
        several = thing.room and len(self.memory.rooms.all()) > 1
        return self.place(thing) + (f" in the {thing.room.name}" if several and thing.room else "")

    def colors(self, thing: Object) -> dict[str, float]:
        return color_of(self.memory.store, self._embedded_colors, thing.id)

    def box(self, thing: Object) -> tuple[Array, Array]:
        """Its least and greatest corners in the level frame."""
        assert self.memory.up, "it holds objects"
        return level_box(thing, self.memory.up)

    def points(self, thing: Object) -> Array:
        """Its remembered shape in the level frame, built anew from its sightings at each call."""
        return self.memory.conclusions().tracks[latest_track(self.memory.store, thing.id)].points

    def about(self, things: Sequence[Object], sentence: str, value: Value, sure: float) -> Answer:
        """An answer about some objects, with their keyframes."""
        evidence = [item for thing in things for item in self.memory.evidence(thing.id, self.at)]
        sentence, sure = capital(sentence), 0.0 if value is None else sure
        return Answer(sentence, value, sure, [*things], [*dict.fromkeys(evidence)])

    def _subjects(self, mention: Mention) -> list[Match]:
        """The objects that a mention means: present ones first, then the best first."""
        things = [thing for thing in self.named(mention.words) if self.is_placed(thing, mention)]
        return sorted(things, key=lambda thing: thing.status != "present")

    def _anchors(self, mention: Mention) -> list[Match]:
        """What something is said to be on or near. That it is there is taken for granted."""
        near_misses = (t for t in self._runners_up(mention.words) if self.is_placed(t, mention))
        things, vocabulary = self.subjects(mention), self.memory.vocabulary
        # "The cabinet" is what is called so, if anything is, and not every sort of one.
        called = [t for t in things if mention.words in vocabulary[t.label].synonyms]
        return [t for t in called if t.status == "present"] or things or [*near_misses][:1]

    def _named(self, phrase: str) -> list[Match]:
        """Stricter than `find`, which also lists near misses."""
        if phrase in PRONOUNS:
            return self._in_mind(phrase)
        *details, head = re.findall(r"\w+", phrase) or [phrase]
        if head == ANYTHING and {*details} <= {*COLORS, "and"}:
            wanted = [word for word in details if word in COLORS]
            return self._where(lambda t: not wanted or max(self._shares(t, wanted)) > _SHARE)
        vocabulary = self.memory.vocabulary
        matches, noun = self.memory.find(phrase, self.at, limit=None), vocabulary.noun(phrase)
        if given := [m for m in matches if m.name and plain(m.name) == plain(phrase)]:
            return given
        for room in () if vocabulary.knows(phrase) else self.memory.rooms.all():
            if (rest := phrase.removeprefix(f"{room.name.lower()} ")) != phrase:
                return [thing for thing in self.named(rest) if thing.room == room.ref]
        if noun is None and (filled := self._where(lambda t: _holds(t.label, phrase))):
            return filled
        labelled = [match for match in matches if noun and vocabulary.covers(noun, match.label)]
        return (
            labelled
            or [m for m in matches if m.score > max(_SHARE, matches[0].score / 2)]
            or [m for m in self._runners_up(phrase) if plain(phrase).endswith(plain(m.label))]
        )

    def _runners_up(self, name: str) -> list[Match]:
        """Furniture with a like label that nearly got this one: a "table" for "dining table"."""
        vocabulary, matches = self.memory.vocabulary, []
        for thing in self.present if vocabulary[name].role in ("furniture", "fixture") else ():
            votes = votes_of(self.memory.store, thing.id)
            own = sum(share for label, share in votes.items() if vocabulary.covers(name, label))
            shared = any(word in name for word in thing.label.split())
            alike = shared or vocabulary.alike(name, thing.label)
            if own > _NEARLY and alike:
                matches.append(Match.of(thing, own / max(*votes.values(), own)))
        return sorted(matches, key=lambda match: -match.score)

    @cached_property
    def _embedded_colors(self) -> Array:
        return embed_colors(self.memory.models.embedder)

    def _shares(self, thing: Object, colors: Sequence[str]) -> list[float]:
        chances = self.colors(thing)
        return [chances.get(color, 0.0) for color in colors]

    def _where(self, fits: Callable[[Object], bool]) -> list[Match]:
        return [Match.of(thing, thing.confidence) for thing in self.objects if fits(thing)]

    def _in_mind(self, pronoun: str) -> list[Match]:
        """What the last answer was about: its first object, or for "them" those of its label."""
        used = [unit.object for unit in self.memory.short_term.units() if unit.reason == "used"]
        meant = used[:1] if pronoun == "it" else [t for t in used if t.label == used[0].label]
        then = (self.memory.get(thing.id, self.at) for thing in meant)
        return [Match.of(thing, thing.confidence) for thing in then if thing]


def _holds(label: str, contents: str) -> bool:
    """People say "the wine" for a "wine bottle"."""
    stuff, name = re.escape(plain(contents)), plain(label)
    return bool(re.fullmatch(rf"{stuff} (?:{_VESSEL})|(?:{_VESSEL}) of {stuff}", name))


def coordinates(thing: Object) -> str:
    return "({:.2f}, {:.2f}, {:.2f})".format(*thing.position)
