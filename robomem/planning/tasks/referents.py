"""Which remembered objects an instruction's phrases mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from robomem.memory.appearance import COLORS
from robomem.memory.holding import carried
from robomem.memory.objects import Match, Object
from robomem.planning.language.mentions import mention
from robomem.planning.language.query import ANYTHING, PRONOUNS, Mention
from robomem.planning.language.spoken import COUNTED
from robomem.planning.recall.scene import Scene
from robomem.planning.tasks.advice import Adviser
from robomem.planning.tasks.doubles import look_alikes, outshone
from robomem.planning.tasks.furniture import furniture
from robomem.planning.tasks.goal import ANOTHER, EARLIER, Goal

_HISTORY = re.compile(r"(?P<noun>.+?) (?P<who>you|i|we) (?P<deed>.+)")
_MOVED = re.compile(
    r"(?:(?:just|last|have|had) )*(?:moved|brought|fetched|carried|put|placed|picked|took|left|set)"
)
_OF_A_COLOR = 0.2  # the least probability of a colour that is named
_RIVAL = 0.6  # of the best score, from which another object may be what is meant
_AS_GOOD = 0.9  # of the best score
_SURE_COLOR = 0.6


@dataclass(frozen=True)
class Phrase:
    """A goal's noun phrase, taken apart.

    Attributes:
        noun: Such as "red fruit"; a pronoun; or ANYTHING for "one".
        mover: "you" for "the one you moved", "I" for "the one I moved", or None.
        unread: A clause that says something else of its past.
    """

    noun: str
    mover: str | None = None
    unread: str | None = None

    @classmethod
    def of(cls, name: str) -> "Phrase":
        if name == EARLIER:
            return cls("it")
        past = _HISTORY.fullmatch(name)
        words = past["noun"] if past else name
        noun = re.sub(r"\bone$", ANYTHING, ANOTHER.sub("", words).removesuffix(" slice"))
        if not past:
            return cls(noun)
        if _MOVED.match(past["deed"]):
            return cls(noun, "you" if past["who"] == "you" else "I")
        return cls(noun, unread=f"{past['who']} {past['deed']}")

    @property
    def points_back(self) -> bool:
        """Whether it means a thing by what has happened, so that no search could find it."""
        return self.noun in PRONOUNS or self.mover is not None


class _Key(NamedTuple):
    name: str
    place: str | None
    turn: int


class Referents:
    """Within one instruction a phrase keeps its object. A goal's things take turns under it."""

    def __init__(
        self, instruction: str, robot: str | None, adviser: Adviser, short_term: bool
    ) -> None:
        self._instruction, self._robot = instruction.lower(), robot
        self._adviser, self._short_term = adviser, short_term
        self._bound: dict[_Key, str] = {}
        self._kept: set[_Key] = set()
        self._turns: dict[str, int] = {}
        self._places: dict[str, str | None] = {}
        self._passed_over: set[str] = set()
        self._unseen: dict[str, float] = {}

    def begin(self, goal: Goal | None) -> None:
        """Until the next goal, its phrases mean what it says. With None, no goal has been read.

        A phrase with another place is another thing, and one with none is the thing last meant.
        """
        self._turns = {}
        if goal is None:
            self._places = {}
            return
        said = {goal.target: goal.target_place, goal.object: goal.object_place}
        self._places |= {name: place for name, place in said.items() if name and place}
        if not self._short_term:
            self._bound, self._kept = {}, set()

    def turn(self, name: str, number: int) -> None:
        """Go on to another of a goal's things."""
        self._turns[name] = number

    def bind(self, name: str, thing: Object, *, keep: bool = False) -> None:
        """With `keep`, no other thing will do from now on, whatever this one is taken for."""
        key = self._key(name)
        self._bound[key] = thing.id
        if keep or Phrase.of(name).points_back:
            self._kept.add(key)

    def release(self, name: str, *, for_good: bool = False) -> None:
        """Let the phrase mean another thing. `for_good` rules this one out."""
        if (key := self._key(name)) in self._bound and key not in self._kept:
            thing = self._bound.pop(key)
            if for_good:
                self._passed_over.add(thing)

    def miss(self, thing: Object, time: float) -> None:
        """Count it as missing until it is seen again. The memory wants firmer evidence for that."""
        self._unseen[thing.id] = time

    def has_another(self, scene: Scene, name: str, sure: float) -> bool:
        """Whether the phrase could as well mean another known thing than the one that it does."""
        own = self.bound(scene, name)
        others = (t for t in self.candidates(scene, name) if own and t.id != own.id)
        return not self.is_kept(name) and any(thing.score >= sure for thing in others)

    def bound(self, scene: Scene, name: str) -> Object | None:
        thing = self._bound.get(self._key(name))
        return scene.memory.get(thing) if thing else None

    def candidates(self, scene: Scene, name: str) -> list[Match]:
        """What it may mean, present things first and then the best first."""
        if (thing := self.bound(scene, name)) and self.is_kept(name):
            return _itself_or_its_double(scene, self._as_believed(Match.of(thing, 1.0)))
        taken = self._taken(scene, name)
        things = [self._as_believed(t) for t in self._fitting(scene, name) if t.id not in taken]
        return sorted(things, key=lambda thing: thing.status != "present")

    def as_good(self, scene: Scene, name: str, things: Sequence[Match]) -> list[Match]:
        """The first of some candidates, and the others that would do as well, as for "a mug"."""
        if self.bound(scene, name) or not self.is_any(name):
            return [things[0]]
        return [t for t in things if self._merit(t) >= _AS_GOOD * self._merit(things[0])]

    def has_more(self, scene: Scene, name: str) -> bool:
        """Whether it fits a present thing that has not had its turn."""
        own = self.bound(scene, name)
        things = self._fitting(scene, name)
        taken = self._taken(scene, name) | {own and own.id}
        return any(thing.status == "present" and thing.id not in taken for thing in things)

    def fit(self, scene: Scene, name: str, thing: Object) -> float:
        """How well an object fits a phrase now, from 0 to 1, wherever it is."""
        if self.is_kept(name):
            return 1.0
        return next((t.score for t in self._fitting(scene, name, False) if t.id == thing.id), 0.0)

    def rivals(self, scene: Scene, name: str, sure: float) -> list[Match]:
        """Unlike things that "the ..." fits about as well as one another. Empty if it is clear."""
        things = [t for t in self.candidates(scene, name) if t.status == "present"]
        if not (things and self.is_a_name(name)):
            return []
        if things[0].id in self._favoured(scene, name):
            return []
        doubtful = outshone(scene, Phrase.of(name).noun, things)
        things = [thing for thing in things if thing.id not in doubtful]
        least = max(sure, _RIVAL * max(thing.score for thing in things))
        sorts = {_sort_of(scene, t): t for t in reversed(things) if t.score >= least}
        distinct = {sort: thing for sort, thing in sorts.items() if sort[1]} or sorts
        several = len(distinct) > 1 or len({label for label, _ in sorts}) > 1
        return [*reversed(sorts.values())] if several else []

    def is_kept(self, name: str) -> bool:
        return self._key(name) in self._kept

    def is_a_name(self, name: str) -> bool:
        """Whether it is worth knowing, another day, what the phrase meant."""
        return not (self.is_any(name) or Phrase.of(name).points_back)

    def is_any(self, name: str) -> bool:
        """Whether any such thing will do, as in "an apple" or "one of the mugs"."""
        word = Phrase.of(name).noun.split(" with ")[0].split()[-1]
        noun = rf"(?:{re.escape(word)}(?:e?s)?|{re.escape(word[:-1])}ies)\b"
        some = rf"an?|any|some|another|other|both|all|every|each|\d+|{COUNTED}"
        between = r"(?:of the )?(?:(?!the |and |on |in |to |from )[\w-]+,? ){0,4}"
        return bool(re.search(rf"\b(?:{some}) {between}{noun}", self._instruction))

    def _fitting(self, scene: Scene, name: str, placed: bool = True) -> list[Match]:
        phrase = Phrase.of(name)
        if phrase.points_back and not self._short_term:
            return []
        things = _named(scene, phrase.noun, self._places.get(name), placed)
        if phrase.mover:
            moved = self._moved(scene, phrase.mover)
            by_id = {thing.id: thing for thing in things}
            return [by_id[thing] for thing in moved if thing in by_id][:1]
        for experience, similarity in self._adviser.meanings(name):
            meant = scene.memory.get(experience.attempt.thing)
            if meant and similarity == 1 and meant.id not in {thing.id for thing in things}:
                things += [] if name in self._places else [Match.of(meant, experience.utility)]
        favoured = [] if self.is_any(name) else self._favoured(scene, name)
        doubtful = set() if self.is_any(name) else outshone(scene, phrase.noun, things)
        return sorted(
            things,
            key=lambda t: (
                t.status != "present",
                [*favoured, t.id].index(t.id),
                t.id in doubtful,
                -self._merit(t),
            ),
        )

    def _merit(self, thing: Match) -> float:
        return thing.score / (1 + self._adviser.failures(thing))

    def _as_believed(self, thing: Match) -> Match:
        missed = thing.last_seen.timestamp() < self._unseen.get(thing.id, 0)
        return replace(thing, status="missing") if missed else thing

    def _moved(self, scene: Scene, mover: str) -> list[str]:
        """The latest first."""
        own = carried(scene.memory.store, self._robot)
        if mover == "you":
            return own
        units = scene.memory.short_term.units()
        return [u.object.id for u in units if u.reason != "state" and u.object.id not in own]

    def _favoured(self, scene: Scene, name: str) -> list[str]:
        """What was last spoken of or handled, and then what the words have meant before."""
        units = scene.memory.short_term.units() if self._short_term else []
        meant = [experience.attempt.thing for experience, _ in self._adviser.meanings(name)]
        return [unit.object.id for unit in units if unit.reason == "used"][:1] + meant

    def _taken(self, scene: Scene, name: str) -> set[str]:
        """By the phrase's other turns, and for "the other mug" by "the mug"."""
        own = self._key(name)
        base = ANOTHER.sub("", name)
        others = [
            thing
            for key, thing in self._bound.items()
            if key != own and (key[:2] == own[:2] or (name != base == ANOTHER.sub("", key.name)))
        ]
        things = (scene.memory.get(thing) for thing in (*others, *self._passed_over))
        return {thing.id for thing in things if thing}

    def _key(self, name: str) -> _Key:
        return _Key(name, self._places.get(name), self._turns.get(name, 0))


def _named(scene: Scene, noun: str, place: str | None, placed: bool) -> list[Match]:
    """A thing that is not where it is said to be is still meant, if there is no other.

    If nothing has the name, whoever uses it knows better than a label that nearly was that name.
    Unless `placed`, it may be anywhere.
    """
    bare, vocabulary = Mention(words=noun), scene.memory.vocabulary
    said = (mention(f"{ANYTHING} {place}") if place else None) or bare
    said = said.model_copy(update={"words": noun})
    if vocabulary[vocabulary.noun(noun) or ANYTHING].role != "thing":
        return _of_its_colors(scene, noun, furniture(scene, said))
    there, things = scene.subjects(said if placed else bare), scene.subjects(bare)
    there, things = (_of_its_colors(scene, noun, each) for each in (there, things))
    if things:
        return there or things[: len(things) == 1]
    alike = [t for t in look_alikes(scene, noun) if not placed or scene.is_placed(t, said)]
    colored = {thing.id for thing in _of_its_colors(scene, noun, alike)}
    return [thing for thing in alike if thing.id in colored][:1]


def _itself_or_its_double(scene: Scene, thing: Object) -> list[Match]:
    """A thing that has been moved may be taken for a new one of its kind."""
    lost = thing.status == "missing"
    news = (t for t in scene.present if t.label == thing.label and t.first_seen > thing.last_seen)
    return [Match.of(each, 1.0) for each in (*(news if lost else ()), thing)]


def _of_its_colors(scene: Scene, noun: str, things: Sequence[Match]) -> list[Match]:
    *details, _ = noun.split(" with ")[0].split()
    named = [word for word in details if word in COLORS]
    if not named or scene.memory.vocabulary.knows(noun):
        return list(things)
    shares = [sum(scene.colors(thing).get(color, 0.0) for color in named) for thing in things]
    least = max(_OF_A_COLOR, max(shares, default=0) / 2)
    pairs = zip(things, shares, strict=True)
    return [Match.of(thing, max(thing.score, share)) for thing, share in pairs if share >= least]


def _sort_of(scene: Scene, thing: Object) -> tuple[str, str | None]:
    """What tells it from others: a thing's colour if that is clear, and furniture's room."""
    if scene.memory.vocabulary[thing.label].role != "thing":
        return thing.label, thing.room.name if thing.room else None
    colors = scene.colors(thing)
    return thing.label, next((c for c, share in colors.items() if share > _SURE_COLOR), None)


def described(scene: Scene, thing: Object) -> str:
    """Such as "the red mug on the desk"."""
    if thing.name:
        return thing.name
    label, detail = _sort_of(scene, thing)
    if scene.memory.vocabulary[label].role != "thing":
        return f"the {label}" + (f" in the {detail}" if detail else "")
    return f"the {f'{detail} ' if detail else ''}{label} {scene.place_and_room(thing)}"
