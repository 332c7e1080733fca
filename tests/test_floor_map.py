import numpy as np
import pytest
from scipy.spatial.distance import cdist

from robomem.planning.floor_map import FloorConfig, FloorMap

RADIUS = 0.2


def room(seed=None):
    """4 m square; with a seed, a few random blocks stand between x = 1 and x = 3."""
    floor = np.pad(np.ones((78, 78), bool), 1)
    if seed is not None:
        for x, y in np.random.default_rng(seed).integers((22, 0), (50, 70), (3, 2)):
            floor[x : x + 8, y : y + 10] = False
    return FloorMap(np.zeros(2), floor, ~floor, FloorConfig())


@pytest.mark.parametrize("seed", range(10))
def test_a_route_keeps_clear_and_ends_at_the_viewing_distance(seed):
    floor, start, target = room(seed), np.array([0.52, 2.02]), np.array([3.9, 2.0])
    stops = np.vstack([start, floor.route(start, target, RADIUS, 0.5)])
    driven = np.concatenate(np.linspace(stops[:-1], stops[1:], 100))
    assert cdist(driven, (np.argwhere(floor.blocked) + 0.5) * 0.05).min() > RADIUS + 0.05
    assert np.linalg.norm(stops[-1] - target) == pytest.approx(0.5, abs=0.06)


def test_an_open_floor_is_crossed_in_one_leg():
    assert len(room().route(np.array([0.5, 0.5]), np.array([3.5, 2.5]), RADIUS, 0.5)) == 1


def test_there_is_no_route_over_unseen_floor():
    floor = room()
    floor.floor[38:42] = False
    assert floor.route(np.array([0.5, 2.0]), np.array([3.5, 2.0]), RADIUS, 0.5) is None
