"""Pooling and intervals, against SciPy and against the coverage that they claim."""

import statistics
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

from robomem.evaluation.metrics import Mean, Metric, Share, Total


def test_a_share_weighs_things_and_a_mean_weighs_episodes():
    assert Share("s").pool([(1, 1), (0, 9)]) == 0.1
    assert Mean("m").pool([1, 0]) == 0.5
    assert Total("t").pool([1, 2]) == 3


def test_a_means_interval_is_close_to_students():
    values = np.random.default_rng(1).normal(5, 1, 10).tolist()
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert Mean("m").interval(values) == pytest.approx(expected, abs=0.1)
    assert Mean("m").interval(values) == Mean("m").interval(values)


def test_a_shares_interval_covers_the_truth_when_homes_differ():
    rng = np.random.default_rng(2)
    covered = 0
    for _ in range(150):
        wholes = rng.integers(20, 60, size=10)
        parts = rng.binomial(wholes, rng.beta(6, 2, size=10))
        low, high = Share("s").interval(list(zip(parts.tolist(), wholes.tolist(), strict=True)))
        covered += low <= 6 / 8 <= high
    assert 0.9 <= covered / 150 < 1


@pytest.mark.parametrize("part", [0, 1, 2])
def test_trials_that_all_agree_get_wilsons_interval(part):
    expected = stats.binomtest(10 * part, 20).proportion_ci(method="wilson")
    assert Share("s").interval([(part, 2)] * 10) == pytest.approx(expected)


def test_no_spread_claims_no_certainty():
    assert Total("collisions").interval([0.0] * 10) is None
    assert Share("area", trials=False).interval([(0.1 * i, 0.3 * i) for i in range(1, 9)]) is None
    assert Mean("m").interval([3.0]) is None
    assert Share("s").interval([(5, 40)]) is None


def test_a_suite_can_pool_in_its_own_way():
    @dataclass(frozen=True)
    class Median(Metric):
        def pool(self, values):
            return statistics.median(sample for episode in values for sample in episode)

    low, high = Median("m").interval([[1, 2], [3], [4, 500], [2, 3], [5]])
    assert low < 3 < high < 500
