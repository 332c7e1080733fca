"""What experience says about a step that is being planned, and what it learns from the outcome."""

import math
from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array, vector
from robomem.memory.experience import Attempt, Experience
from robomem.memory.memory import Memory
from robomem.memory.objects import Object
from robomem.perception.vocabulary import plain
from robomem.planning.recall.relations import level_box

_SAME_WORDS = 0.5  # of two phrases' words, for one to tell what the other means
_NEAR = 0.25  # metres over which an attempt says less and less about another point
_SIDE = 0.5  # the same, in radians round the point
_PULL = 0.4  # of an attempt that worked, against the push of one that failed


@dataclass(frozen=True, eq=False)
class Advice:
    """Earlier attempts at the object `place`, whose centre is `origin` in the level frame."""

    recalled: list[tuple[Experience, float]]
    place: str
    origin: Array

    def attempt(self, skill: str, words: str, thing: Object, point: Array, stand: Array) -> Attempt:
        """A new one there."""
        (dx, dy), offset = stand - point[:2], vector(point - self.origin)
        return Attempt(skill, words, thing.id, self.place, offset, math.atan2(dy, dx))

    def costs(self, points: Array, sides: Array) -> Array:
        """Of working at points (N, 3) from sides (N,): about 1 for doing again what failed."""
        costs = np.zeros(len(points))
        for experience, similarity in self.recalled:
            attempt, sign = experience.attempt, 1 if experience.failure else -_PULL
            off = np.linalg.norm(points - self.origin - attempt.point, axis=1)
            weight = 2 * sign * similarity * experience.utility
            costs += weight * np.exp(-((off / _NEAR) ** 2)) * alike_sides(sides, attempt.side)
        return costs


def alike_sides(sides: Array, side: float) -> Array:
    return np.asarray(np.exp(-((((sides - side + math.pi) % math.tau - math.pi) / _SIDE) ** 2)))


class Adviser:
    """One that is not `enabled` recalls nothing and keeps nothing."""

    def __init__(self, memory: Memory, enabled: bool) -> None:
        self._memory, self._experiences, self._enabled = memory, memory.experiences, enabled

    def on(self, skill: str, words: str, place: Object) -> Advice:
        def similarity(attempt: Attempt) -> float:
            return (attempt.place == place.id) * (1 + _shared(words, attempt.words)) / 2

        recalled = self._experiences.recall(skill, similarity, 0.5) if self._enabled else []
        assert self._memory.up, "it holds objects"
        return Advice(recalled, place.id, np.mean(level_box(place, self._memory.up), axis=0))

    def meanings(self, words: str) -> list[tuple[Experience, float]]:
        """What these words, or like ones, turned out to mean. The best is first."""
        if not self._enabled:
            return []
        return self._experiences.recall("find", lambda a: _shared(words, a.words), _SAME_WORDS)

    def failures(self, thing: Object) -> int:
        """How many more ways to pick it have failed than worked."""
        tries = self._experiences.all("pick") if self._enabled else []
        return max(0, sum(1 if t.failure else -1 for t in tries if t.attempt.thing == thing.id))

    def learn(
        self,
        time: float,
        attempt: Attempt,
        failure: str | None,
        used: list[tuple[Experience, float]],
    ) -> None:
        if self._enabled:
            self._experiences.reward((experience for experience, _ in used), not failure)
            self._experiences.add(time, attempt, failure)

    def learn_meaning(self, time: float, words: str, thing: Object, worked: bool) -> None:
        """A phrase is taken to have meant a thing once an errand with it has succeeded."""
        used = [pair for pair in self.meanings(words) if pair[0].attempt.thing == thing.id]
        if worked:
            self.learn(time, Attempt("find", words, thing.id, thing.id), None, used)
        elif used:
            self._experiences.reward((experience for experience, _ in used), False)


def _shared(a: str, b: str) -> float:
    first, second = ({*plain(phrase).split()} for phrase in (a, b))
    return len(first & second) / max(len(first | second), 1)
