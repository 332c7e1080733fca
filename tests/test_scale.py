"""The made-up memories of benchmarks/scale.py must be what robomem itself would conclude."""

import importlib
import json
from pathlib import Path

import pytest

from robomem.memory import stays
from stage import ROOM, open_memory, show, tour

DAY = 86400


def test_a_made_up_building_follows_from_its_evidence(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    scale_file = importlib.import_module("scale_file")
    scale_file.write(tmp_path / "building.db", objects=100, seed=0)
    with scale_file.open_memory(tmp_path / "building.db") as memory:
        store, tracks = memory.store, memory.conclusions().tracks
        assert store.rows("PRAGMA foreign_key_check") == []
        assert store.value("SELECT count(*) FROM sightings") >= 100 * 100
        assert {"moved", "state"} <= {change.kind for change in memory.changes()}
        for row in store.rows("SELECT * FROM tracks WHERE shown"):
            stored, track = stays.of_track(store, row["id"]), tracks[row["id"]]
            assert stays.settle(store, track.id, memory.config.absence.empty_looks) == stored
            centre = (track.low + track.high) / 2
            assert centre == pytest.approx(json.loads(row["position"]), abs=0.05)


def test_pictures_of_a_log_that_came_late_expire_too(tmp_path):
    with open_memory(tmp_path / "home.db", **{"privacy.keep_days": 2}) as memory:
        for day, things in ((10, ROOM[:2]), (0, ROOM), (11, ROOM[:3])):
            show(memory, tour(things, day * DAY))
        oldest = "SELECT min(time) FROM keyframes"
        for kept in (
            f"{oldest} JOIN pictures ON keyframe = id",
            "SELECT min(time) FROM sightings JOIN crops ON sighting = id",
        ):
            assert memory.store.value(kept) >= memory.store.value(oldest) + 9 * DAY
