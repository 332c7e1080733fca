"""The banks: what consolidation keeps, and that training reads them as a robot does."""

from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from robomem.policy.bank import Bank, Entry
from robomem.policy.checkpoint import Card
from robomem.policy.demonstrations import Demonstration
from robomem.policy.examples import Examples
from robomem.policy.features import features_of
from robomem.policy.head import Head
from robomem.policy.planner import ChunkPlanner
from robomem.policy.recipe import BankConfig, load_recipe
from robomem.policy.senses import Clock
from robomem_sim.home.tasks.lessons import Lessons


def filled(values, **config):
    bank = Bank(BankConfig(**config), np.ones(1))
    for step, value in enumerate(values):
        bank.write(Entry(step, np.array([value], float)))
    return [(entry.step, entry.tokens.item()) for entry in bank.entries]


def test_the_most_alike_neighbours_are_averaged_under_the_earlier_time():
    assert filled([0, 5, 6, 0], entries=3) == [(0, 0), (1, 5.5), (3, 0)]
    assert filled([0, 5, 6, 0], entries=3, when_full="fifo") == [(1, 5), (2, 6), (3, 0)]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), st.integers(0, 1000))
def test_each_of_a_few_states_outlasts_any_delay_under_noise(lengths, seed):
    levels = np.repeat(np.arange(len(lengths)), lengths)
    steps, values = zip(
        *filled(levels + np.random.default_rng(seed).uniform(-0.1, 0.1, len(levels)), entries=6),
        strict=True,
    )
    assert len(steps) == min(6, len(levels))
    assert list(steps) == sorted(set(steps))
    assert set(np.round(values)) == set(levels)


@pytest.fixture(scope="module")
def lesson():
    (lesson,) = Lessons().demonstrate(0, [("put_back", "a lesson")], None)
    return lesson


@pytest.mark.models
@pytest.mark.parametrize("when_full", ["merge", "fifo"])
def test_the_batched_bank_equals_the_step_by_step_bank(lesson, when_full, tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOMEM_CACHE", str(tmp_path))
    recipe = load_recipe("home", {"bank.entries": 12, "bank.when_full": when_full})
    embodiment = Lessons.embodiment
    # With steps lost, so that the two must also agree on the time.
    kept = [i for i in range(len(lesson.actions)) if i % 9 != 8]
    observations = list(lesson.observations())
    observations, watched = [observations[i] for i in kept], 6
    gappy = Demonstration(
        "gappy", partial(iter, observations), lesson.actions[kept], lesson.instruction, watched
    )
    examples = Examples([features_of(gappy, "", recipe, embodiment, True)] * 2, recipe, True)
    head = Head(recipe, examples.sizes)
    examples.fit_scales(head)
    batch = examples.batch(torch.arange(len(examples) // 2, len(examples)))
    together = head.fuse(batch.recall)
    card = Card(embodiment=embodiment, joint_range=((), ()), recipe=recipe, sizes=examples.sizes)
    planner, clock, counts = ChunkPlanner(card, head, 0), Clock(embodiment.rate), set()
    for row, observation in enumerate(observations, start=-watched):
        planner.take(clock.tick(observation.time), observation, lesson.instruction * (row >= 0))
        if row >= 0:
            recall = planner.recall()
            counts.add(count := recall.perceptual.shape[1])
            for alone, batched in zip(recall, batch.recall, strict=True):
                torch.testing.assert_close(alone[0], batched[row, :count])
            for alone, batched in zip(head.fuse(recall), together, strict=True):
                torch.testing.assert_close(alone[0], batched[row], atol=1e-4, rtol=1e-4)
    assert (min(counts), max(counts)) == (2, 13)
