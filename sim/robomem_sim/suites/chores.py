"""Instructions of three kinds, each with a test of the true final state."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from robomem.perception.vocabulary import Vocabulary
from robomem.world import TrueObject
from robomem_sim.suites.chore_place import ChorePlace

KINDS = "simple", "composite", "vague"
NEXT_TO_M = 0.2  # between two things' boxes
BACK_M = 0.35  # from where a thing stood

_PUT = ("put {} on {}", "take {} to {}", "move {} to {}", "please bring {} over to {}")

Test: TypeAlias = Callable[[float], bool]
"""Is told when the attempt began."""


@dataclass(frozen=True)
class Chore:
    """`says` are said in turn; one that ends in "?" is a question. `first` is moved first."""

    form: str
    says: tuple[str, ...]
    first: TrueObject
    target: str
    is_done: Test


class Chores:
    """A phrase is true of one thing alone, or else says "a", and then any such thing will do."""

    def __init__(self, place: ChorePlace, vocabulary: Vocabulary, rng: Generator) -> None:
        self._place, self._vocabulary, self._rng = place, vocabulary, rng
        things = place.movable()
        self._things = [things[i] for i in rng.permutation(len(things))]
        self._unique = [t for t in self._things if len(self._covered(t.label)) == 1]

    def draw(self, kind: str, number: int) -> Chore | None:
        """The forms of a kind take turns by `number`. None if the place allows for none."""
        forms = {
            "simple": [self._simple],
            "composite": [self._next_to_it, self._there_and_back, self._next_to_the_last],
            "vague": [self._by_color, self._to_its_usual_place, self._it, self._the_one_moved],
        }[kind]
        turn = number % len(forms)
        return next((chore for form in forms[turn:] + forms[:turn] for chore in form()), None)

    def _simple(self) -> Iterator[Chore]:
        for thing, top, words in self._moves(self._things):
            alike = self._covered(thing.label)
            name = f"the {thing.label}" if len(alike) == 1 else _a(thing.label)
            if all(other.on != top.id for other in alike):
                test = self._on(top.id, *alike)
                yield Chore("put", (self._put(name, words),), thing, top.id, test)

    def _next_to_it(self) -> Iterator[Chore]:
        for first, second, top, words, test in self._pairs():
            text = f"{self._put(_the(first), words)}, then put {_the(second)} next to it"
            yield Chore("next to it", (text,), first, top.id, test)

    def _next_to_the_last(self) -> Iterator[Chore]:
        for first, second, top, words, test in self._pairs():
            says = self._put(_the(first), words), f"now put {_the(second)} beside {_the(first)}"
            yield Chore("two instructions", says, first, top.id, test)

    def _there_and_back(self) -> Iterator[Chore]:
        for thing, top, words in self._moves(self._unique):
            says = (f"{self._put(_the(thing), words)}, and then put it back",)
            yield Chore("there and back", says, thing, top.id, self._been_and_back(thing, top))

    def _by_color(self) -> Iterator[Chore]:
        for thing, top, words in self._moves(self._things):
            color = self._place.hue(thing)
            for kind in (
                sorted(self._vocabulary[thing.label].kinds - {thing.label}) if color else ()
            ):
                hues = [self._place.hue(other) for other in self._covered(kind)]
                if hues.count(color) == 1:
                    says = (self._put(f"the {color} {kind}", words),)
                    yield Chore("color", says, thing, top.id, self._on(top.id, thing))

    def _to_its_usual_place(self) -> Iterator[Chore]:
        for thing in self._unique:
            usual = self._place.usual.get(thing.id, thing.on)
            top = self._place.current(usual) if usual and usual != thing.on else None
            if top and self._place.has_room(thing, top):
                says = (f"put {_the(thing)} where it usually is",)
                yield Chore("usual place", says, thing, top.id, self._on(top.id, thing))

    def _it(self) -> Iterator[Chore]:
        for thing, top, words in self._moves(self._unique):
            says = f"Where is {_the(thing)}?", self._put("it", words)
            yield Chore("it", says, thing, top.id, self._on(top.id, thing))

    def _the_one_moved(self) -> Iterator[Chore]:
        for thing, top, words in self._moves(self._unique):
            others = (move for move in self._moves([thing]) if move[1].id != top.id)
            for _, last, last_words in others:
                says = (
                    self._put(_the(thing), words),
                    self._put("the one you moved earlier", last_words),
                )
                yield Chore("moved earlier", says, thing, top.id, self._on(last.id, thing))

    def _pairs(self) -> Iterator[tuple[TrueObject, TrueObject, TrueObject, str, Test]]:
        for first, top, words in self._moves(self._unique):
            for second in self._unique:
                if (
                    second is not first
                    and second.on != top.id
                    and self._place.has_room(second, top, 3)
                ):
                    yield first, second, top, words, self._side_by_side(first, second, top)

    def _moves(self, things: list[TrueObject]) -> Iterator[tuple[TrueObject, TrueObject, str]]:
        """A thing, another top with room for it, and the words for that top."""
        tops = self._place.tops()
        for thing in things:
            for top in [tops[i] for i in self._rng.permutation(len(tops))]:
                alike = self._covered(top.label)
                words = _the(top) + f" in the {top.room}" * (len(alike) > 1)
                clear = sum(other.room == top.room for other in alike) == 1
                clear &= len(alike) == 1 or top.room is not None
                if clear and top.id != thing.on and self._place.has_room(thing, top):
                    yield thing, top, words

    def _put(self, thing: str, top: str) -> str:
        """To take a thing "to" a cupboard may be to put it in."""
        form = _PUT[self._rng.integers(len(_PUT))]
        return (_PUT[0] if "cabinet" in top or "drawers" in top else form).format(thing, top)

    def _covered(self, words: str) -> list[TrueObject]:
        """All that the words are true of, in the open or not."""
        things = self._place.things()
        return [t for t in things if t.label == words or self._vocabulary.covers(words, t.label)]

    def _on(self, top: str, *things: TrueObject) -> Test:
        return lambda _: any(self._stands_on(thing, top) for thing in things)

    def _stands_on(self, thing: TrueObject, top: str | None) -> bool:
        now = self._place.current(thing.id)
        return now is not None and now.on == top and thing.id != self._place.held()

    def _side_by_side(self, first: TrueObject, second: TrueObject, top: TrueObject) -> Test:
        def test(_: float) -> bool:
            a, b = (self._place.current(thing.id) for thing in (first, second))
            if not (a and b and self._stands_on(a, top.id) and self._stands_on(b, top.id)):
                return False
            apart = np.abs(np.subtract(a.position, b.position)) - np.add(a.size, b.size) / 2
            return bool(apart.max() < NEXT_TO_M)

        return test

    def _been_and_back(self, thing: TrueObject, top: TrueObject) -> Test:
        """Back is where the robot took it from, which a disturbance may have changed."""

        def test(began: float) -> bool:
            events = self._place.robot.world.events(began, math.inf)
            moves = [(e.old, e.new) for e in events if e.id == thing.id and e.old and e.new]
            been = [(old, new) for old, new in moves if new.on == top.id and old.on != top.id]
            now = self._place.current(thing.id)
            return now is not None and any(
                self._stands_on(thing, old.on) and math.dist(old.position, now.position) < BACK_M
                for old, _ in been[:1]
            )

        return test


def _the(thing: TrueObject) -> str:
    return f"the {thing.label}"


def _a(label: str) -> str:
    return f"{'an' if label[0] in 'aeiou' else 'a'} {label}"
