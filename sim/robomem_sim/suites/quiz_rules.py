"""Other rules for when to look and when to answer. They get robomem's beliefs and route costs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robomem.planning.value import Option, Problem


@dataclass(frozen=True)
class Threshold:
    """Take the action with most chance for its cost, until an answer is this likely to be right.

    A search also ends when it is this likely that no look will find the thing.
    """

    level: float

    def decide(self, problem: Problem, actions: Sequence[str]) -> tuple[int | None, list[Option]]:
        belief = problem.belief / problem.belief.sum()
        hopeless = 1 - problem.hits.max(axis=0, initial=0) @ belief if problem.settles.any() else 0
        if not actions or max((problem.answers @ belief).max(), hopeless) >= self.level:
            return None, []
        return int(np.argmax(problem.hits @ belief / problem.costs[-1])), []


class LastSeen:
    """Go to the remembered place, and then always to the nearest. Show the VLM one picture."""

    def decide(self, problem: Problem, actions: Sequence[str]) -> tuple[int | None, list[Option]]:
        if not problem.moves.any():
            return (0 if actions and np.ptp(problem.belief) == 0 else None), []
        of_one_place = np.count_nonzero(problem.hits, axis=1) == 1
        remembered = of_one_place * (problem.hits @ (problem.answers[0] * problem.belief))
        first = remembered.argmax() if remembered.any() else problem.costs[-1].argmin()
        return int(first), []
