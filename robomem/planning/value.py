"""The value of information: whether any look is worth its cost, a few actions ahead.

    V_0(b) = worth * max P(an answer is right)
    V_d(b) = max(V_0(b), max_a [sum_o P(o | b, a) V_(d-1)(b after a, o) - cost(a)])

V scales with the belief, so beliefs are left unnormalised, and each level of the tree is one array.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from robomem.geometry import Array
from robomem.planning.config import QuestionConfig
from robomem.settings import make_part

ANSWER = "answer"


@dataclass(frozen=True, eq=False)
class Problem:
    """H hypotheses, and M actions that each hit or miss and can be taken once.

    Attributes:
        answers: (A, H) under which hypotheses each answer that can be given is right.
        hits: (M, H) the chance of a hit.
        settles: (M,) whether a hit gives the right answer by itself, as finding a thing does.
        moves: (M,) whether the robot stays where the action is done.
        costs: (M + 1, M) of each action from where another was done; in the last row, from here.
        fails: (M,) or one for all: the chance that it tells nothing, as a blocked view does.
            `hits` are for the other times.
    """

    belief: Array
    answers: Array
    hits: Array
    settles: Array
    moves: Array
    costs: Array
    fails: Array | float = 0.0


@dataclass(frozen=True)
class Option:
    """An action with its cost, and the value of taking it and doing the best after it."""

    action: str
    cost: float
    value: float


def values(problem: Problem, worth: float, depth: int) -> tuple[float, Array]:
    """That of answering now, and that (M,) of each action."""
    count, belief = len(problem.hits), problem.belief[None] / problem.belief.sum()
    tree, start = _Tree(problem, worth), (np.array([count]), np.zeros((1, count), bool))
    return float(tree.answering(belief)[0]), tree.acting(belief, *start, depth)[0]


class Rule(Protocol):
    """Decides whether to drive somewhere, to show the VLM a picture, or to answer."""

    def decide(self, problem: Problem, actions: Sequence[str]) -> tuple[int | None, list[Option]]:
        """The action to take, or None to answer; and any options that it weighed, best first."""


@dataclass(frozen=True)
class ValueOfInformation:
    worth: float
    depth: int

    def decide(self, problem: Problem, actions: Sequence[str]) -> tuple[int | None, list[Option]]:
        answering, acting = values(problem, self.worth, self.depth)
        rows = [(ANSWER, 0, answering), *zip(actions, problem.costs[-1], acting, strict=True)]
        options = [Option(name, round(float(c), 2), round(float(v), 2)) for name, c, v in rows]
        best = int(acting.argmax()) if acting.max(initial=-np.inf) > answering + 1e-9 else None
        return best, sorted(options, key=lambda option: -option.value)


def load_rule(config: QuestionConfig) -> Rule:
    if config.rule is None:
        return ValueOfInformation(config.worth, config.depth)
    own: Rule = make_part(config.rule, Rule)
    return own


class _Tree:
    """Methods take N nodes: beliefs (N, H), where the robot is (N,), and what is used (N, M)."""

    def __init__(self, problem: Problem, worth: float) -> None:
        self._problem, self._worth = problem, worth

    def answering(self, beliefs: Array) -> Array:
        return np.asarray(self._worth * (beliefs @ self._problem.answers.T).max(1, initial=0))

    def acting(self, beliefs: Array, at: Array, used: Array, depth: int) -> Array:
        problem, count = self._problem, used.shape[1]
        node, action = np.nonzero(~used)
        hit = beliefs[node] * problem.hits[action]
        there = np.where(problem.moves[action], action, at[node])
        spent, goes_on = used[node] | np.eye(count, dtype=bool)[action], ~problem.settles[action]
        after_hit = self._worth * hit.sum(axis=1)
        after_hit[goes_on] = self._best(hit[goes_on], there[goes_on], spent[goes_on], depth - 1)
        after_miss = self._best(beliefs[node] - hit, there, spent, depth - 1)
        after, fails = after_hit + after_miss, np.broadcast_to(problem.fails, count)[action]
        if (some := fails > 0).any():
            untold = self._best(beliefs[node[some]], there[some], spent[some], depth - 1)
            after[some] += fails[some] * (untold - after[some])
        costs = problem.costs[at[node], action] * beliefs.sum(axis=1)[node]
        acting = np.full(used.shape, -np.inf)
        acting[node, action] = after - costs
        return acting

    def _best(self, beliefs: Array, at: Array, used: Array, depth: int) -> Array:
        if not depth:
            return self.answering(beliefs)
        acting = self.acting(beliefs, at, used, depth).max(axis=1, initial=-np.inf)
        return np.asarray(np.maximum(self.answering(beliefs), acting))
