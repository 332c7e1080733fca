"""Experience is ranked by similarity and utility, and pruned."""

import random
from dataclasses import replace

import pytest

from robomem.memory.experience import Attempt
from stage import ROOM, START, labelled, show, tour


@pytest.fixture
def attempt(memory):
    show(memory, tour(ROOM))
    return Attempt("pick", "mug", *(labelled(memory, label)[0].id for label in ("mug", "desk")))


def test_of_equally_similar_entries_the_more_useful_is_first(memory, attempt):
    experiences = memory.experiences
    for side in range(3):
        experiences.add(START, replace(attempt, side=side), None)
    first, second, _ = experiences.all()
    experiences.reward([first], True)
    experiences.reward([second], False)
    recalled = experiences.recall("pick", lambda each: 1.0 - (each.side == 2), 0.5)
    assert [(each.attempt.side, each.utility) for each, _ in recalled] == [(0, 0.65), (1, 0.35)]
    assert experiences.recall("place", lambda _: 1.0, 0.5) == []


def test_a_repeated_attempt_renews_its_entry(memory, attempt):
    for time, failure in enumerate([None, None, "slipped"]):
        memory.experiences.add(START + time, replace(attempt, side=0.01 * time), failure)
    kept = [(each.time.timestamp() - START, each.failure) for each in memory.experiences.all()]
    assert kept == [(1, None), (2, "slipped")]


def test_an_entry_goes_just_when_five_uses_or_more_have_mostly_failed(memory, attempt):
    rng, experiences = random.Random(0), memory.experiences
    for number in range(20):
        experiences.add(START, replace(attempt, words=str(number)), None)
        entry, outcomes = experiences.all()[-1], []
        while len(outcomes) < 9 and entry.id in [each.id for each in experiences.all()]:
            outcomes.append(rng.random() < 0.5)
            experiences.reward([entry], outcomes[-1])
            kept = [each for each in experiences.all() if each.id == entry.id]
            assert bool(kept) == (len(outcomes) < 5 or 2 * sum(outcomes) >= len(outcomes))
            assert all(0 < each.utility < 1 for each in kept)
