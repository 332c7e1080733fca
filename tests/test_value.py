"""The value of information, and the trips that it decides on."""

from itertools import product

import numpy as np
import pytest

import robomem
from robomem.planning.value import Problem, ValueOfInformation, values
from stage import BOOK, DESK, MUG, ROOM, SIDEBOARD, open_memory, show, tour
from stage_robot import StageRobot

WORTH, DAY = 20.0, 86400


def policies(problem, unused, depth):
    """Every tree: an answer's index (-1 for none), or what follows each outcome of an action."""
    yield from range(-1, len(problem.answers))
    for action in unused if depth else ():
        rest = list(policies(problem, unused - {action}, depth - 1))
        after_hit = ["settled"] if problem.settles[action] else rest
        for outcomes in product(after_hit, rest, rest if problem.fails[action] else [-1]):
            yield action, *outcomes


def earned(problem, policy, truth, at=-1):
    if not isinstance(policy, tuple):
        return WORTH * (policy == "settled" or (policy >= 0 and problem.answers[policy, truth]))
    action, *branches = policy
    p, there = problem.hits[action, truth], action if problem.moves[action] else at
    hit, miss, failure = (earned(problem, branch, truth, there) for branch in branches)
    told, fails = p * hit + (1 - p) * miss, problem.fails[action]
    return (1 - fails) * told + fails * failure - problem.costs[at, action]


@pytest.mark.parametrize("seed", range(12))
def test_values_equal_those_of_the_best_of_all_policies(seed):
    rng, depth = np.random.default_rng(seed), 2 + seed % 2
    settles = rng.random(3) < 0.5 if depth == 2 else np.array([True, True, seed == 1]) | (seed > 3)
    problem = Problem(
        rng.dirichlet(np.ones(3)),
        np.eye(3)[: 4 - depth],
        rng.random((3, 3)) ** 2,
        settles,
        rng.random(3) < 0.6,
        rng.uniform(0, 4, (4, 3)),
        0.3 * settles * (depth == 2),
    )
    best = {}
    for policy in policies(problem, {0, 1, 2}, depth):
        first = policy[0] if isinstance(policy, tuple) else None
        value = sum(p * earned(problem, policy, h) for h, p in enumerate(problem.belief))
        best[first] = max(best.get(first, -np.inf), value)
    answering, acting = values(problem, WORTH, depth)
    assert [answering, *acting] == pytest.approx([best[first] for first in (None, 0, 1, 2)])


def test_looking_ahead_finds_a_trip_that_no_single_look_repays():
    costs, always = np.vstack([np.full((3, 3), 0.5), np.full(3, 8)]), np.ones(3, bool)
    problem = Problem(np.ones(3), np.zeros((0, 3)), np.eye(3), always, always, costs)
    assert ValueOfInformation(WORTH, 1).decide(problem, "abc")[0] is None
    action, options = ValueOfInformation(WORTH, 3).decide(problem, "abc")
    assert (action, options[0].action, options[0].value) == (0, "a", 11.5)


@pytest.fixture
def ask(tmp_path):
    """After one look round, a robot is asked something later, in a room that may have changed."""

    def ask(question, blocks, later, **settings):
        settings = {f"questions.{key}": value for key, value in settings.items()}
        with open_memory(tmp_path / "m.db", **settings) as memory:
            show(memory, tour(ROOM))
            robot = StageRobot(blocks)
            robot.time = later
            return robomem.Agent(memory, robot).ask(question)

    return ask


def test_what_was_just_seen_is_not_worth_a_look(ask):
    answer = ask("Where is the mug?", ROOM, 10, worth=20)
    assert (answer.value, answer.stopped_because, answer.distance) == ("on the desk", "recalled", 0)
    assert answer.decisions[0][0].action == "answer"


def test_what_was_seen_days_ago_is_checked(ask):
    answer = ask("Where is the mug?", ROOM, 3 * DAY)
    assert (answer.value, answer.stopped_because) == ("on the desk", "confirmed")
    assert answer.confidence > 0.6


def test_what_has_gone_is_sought_on_the_other_tops(ask):
    answer = ask("Where is the mug?", (DESK, SIDEBOARD, BOOK, MUG.at(-1.4, 0.1, 0.6)), 3 * DAY)
    assert (answer.value, answer.stopped_because) == ("on the sideboard", "found")
    assert "It is no longer on the desk." in answer.steps


def test_a_search_ends_sooner_when_the_answer_is_worth_less(ask):
    answer = ask("Where is the guitar?", ROOM, DAY, worth=30)
    assert (answer.value, answer.stopped_because) == (None, "not_worth_it")
    assert "I go to look everywhere." not in answer.steps


def test_a_count_is_brought_up_to_date(ask):
    answer = ask("How many things are on the desk?", (DESK, SIDEBOARD, BOOK), 3 * DAY)
    assert (answer.value, answer.stopped_because) == (1, "checked")


def test_the_past_needs_no_trip(ask):
    answer = ask("Where was the mug on Monday?", (DESK, SIDEBOARD), 3 * DAY)
    assert (answer.value, answer.steps) == ("on the desk", [])


class Idle:
    def decide(self, problem, actions):
        return None, []


def test_a_rule_of_ones_own_decides_in_its_place(ask):
    answer = ask("Where is the mug?", ROOM, 3 * DAY, rule=f"{__name__}:Idle")
    assert (answer.value, answer.stopped_because, answer.distance) == ("on the desk", "recalled", 0)


def test_a_thing_that_has_probably_stayed_is_still_checked_if_that_is_cheap(ask):
    answer = ask("Is the mug still on the desk?", (DESK, SIDEBOARD, BOOK), 3 * 3600)
    assert answer.value is False
