"""The speed suite's recordings, and its timing of a replay."""

import numpy as np
import pytest

import robomem
from robomem.evaluation.timed_replay import timed_replay
from robomem.logs import open_log
from robomem_sim.home.obstacles import distance
from robomem_sim.home.settings import HomeSettings
from robomem_sim.home.world import HomeWorld
from robomem_sim.suites.speed_recording import film
from robomem_sim.suites.speed_walk import RATE, walk
from stage import ROOM, SETTINGS, tour, write_log


@pytest.fixture(scope="module")
def world():
    return HomeWorld(HomeSettings(seed=0, rooms=2))


def poses_of(world, seed, seconds=60):
    return walk(world.scene, world.reachable_floor(), seconds, np.random.default_rng(seed))


def test_walks_are_long_brisk_different_and_clear_of_furniture(world):
    first, second = (poses_of(world, seed)[:: RATE // 2, :2, 3] for seed in (0, 1))
    assert len(first) >= 120
    assert 0.5 < 2 * np.linalg.norm(np.diff(first, axis=0), axis=1).mean() < 1
    assert np.linalg.norm(first[:120] - second[:120], axis=1).mean() > 1
    assert min(distance(world.obstacles().near(x, y, 1), x, y) for x, y in first) > 0.1


def test_a_film_reads_back_as_a_log(world, tmp_path):
    poses = poses_of(world, 0, 0)[::80].repeat(15, axis=0)  # half a second at each
    recording = film(tmp_path, world.scene, poses, world.time, np.random.default_rng(0))
    log = open_log(tmp_path)
    frame = next(log.frames(skip=5))
    assert (len(log), log.up, frame.color.shape) == (len(poses), (0, 0, 1), (480, 640, 3))
    assert 0 < np.abs(frame.world_from_camera - poses[5]).max() < 0.03
    assert set() < recording.shown <= {t.id for t in recording.truth if t.small and not t.inside}


def test_a_timed_replay_has_its_own_memory_and_accounts_for_its_time(
    tmp_path, monkeypatch, request
):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath / "tests"))
    ballast = np.ones(400_000_000, np.uint8)
    config = robomem.load_config(None, SETTINGS | {"gate.enabled": False})
    timed = timed_replay(write_log(tmp_path / "log", tour(ROOM)), tmp_path / "m.db", config)
    assert 0.02 < timed.gigabytes < ballast.nbytes / 1e9
    assert sum(timed.stages.values()) == pytest.approx(timed.seconds, abs=0.05)
    assert [stage for stage, calls in timed.calls.items() if not calls] == ["detector", "other"]
    assert timed.calls["gate"] == timed.calls["geometry"] == 6
