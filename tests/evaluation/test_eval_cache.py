"""The cache: histories, model outputs, damage, size and several processes."""

import os
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import robomem
from evaluation.block_suites import MODELS, Moody, RedFinder
from robomem.evaluation import provenance
from robomem.evaluation.cache import Cache
from robomem.evaluation.cached_models import SharedModels, _Model, clock
from robomem.evaluation.history import open_history
from robomem.models import ModelConfig, Models
from stage import ROOM, glance

CONFIG = robomem.load_config(None, MODELS).models
FRAMES = glance(ROOM, 0.123456789)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(_Model, "loaded", {})
    return Cache(tmp_path / "cache", gigabytes=1)


def never(_):
    raise AssertionError("computed again")


def test_a_history_comes_back_bit_for_bit(cache):
    noise = np.random.default_rng(0).random(FRAMES[0].depth.shape)
    frames = [
        replace(FRAMES[0], depth=FRAMES[0].depth + noise, color=FRAMES[0].color[:, ::-1]),
        replace(FRAMES[1], depth=None, world_from_camera=None, camera="wrist"),
    ]

    def play(record):
        for i, frame in enumerate(frames):
            record(frame, closely=bool(i), frame=np.int64(i))
        return {"mug": (np.float32(0.5), 1), "floor": np.eye(2, dtype=bool)}

    for make, reused in ((play, False), (never, True)):
        with closing(open_history(cache, "key", make)) as history:
            assert (len(history), history.reused) == (2, reused)
            assert history.notes == {"mug": [0.5, 1], "floor": [[True, False], [False, True]]}
            for i, (frame, note) in enumerate(history):
                assert note == {"closely": bool(i), "frame": i}
                for name, value in vars(frames[i]).items():
                    assert np.array_equal(getattr(frame, name), value), name


def watch(cache, key):
    return closing(open_history(cache, key, lambda record: [record(f) for f in FRAMES]))


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-9], lambda b: b"", lambda b: b[:9000] + bytes([b[9000] ^ 1]) + b[9001:]],
    ids=["cut short", "empty", "one bit"],
)
def test_a_damaged_entry_is_made_again(cache, damage):
    with watch(cache, "key"):
        (path,) = cache.folder.glob("*/*")
    path.write_bytes(damage(path.read_bytes()))
    with watch(cache, "key") as history:
        assert not history.reused
        assert np.array_equal(next(iter(history))[0].color, FRAMES[0].color)


def test_an_interrupted_recording_leaves_nothing(cache):
    def play(record):
        record(FRAMES[0])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        open_history(cache, "key", play)
    assert not list(cache.folder.glob("*/*"))


def test_trimming_drops_the_least_recently_used_and_spares_readers(cache):
    cache.get("models", "old", lambda save: 1).close()
    for age, key in enumerate("abc"):
        with watch(cache, key):
            os.utime(cache.folder / "histories" / f"{key}.zip", (age, age))
    for name in ("killed", "writing"):
        (cache.folder / "histories" / f"{name}.partial").touch()
    os.utime(cache.folder / "histories" / "killed.partial", (0, 0))
    size = (cache.folder / "histories" / "a.zip").stat().st_size
    with watch(cache, "a") as history:
        Cache(cache.folder, 2.5 * size / 1e9).trim()
        assert {path.stem for path in cache.folder.glob("*/*")} == {"a", "c", "old", "writing"}
        Cache(cache.folder, 0).trim()
        assert not list(cache.folder.glob("*/*.zip"))
        assert len(list(history)) == len(FRAMES)


def test_a_cache_that_cannot_be_written_says_so(cache):
    cache.folder.touch()
    with pytest.raises(robomem.SetupError, match="ROBOMEM_CACHE"):
        cache.get("models", "key", lambda save: 1)


def test_processes_can_write_read_and_trim_at_once(cache):
    script = """
import pathlib, sys, numpy as np
from robomem.evaluation import provenance
from robomem.evaluation.cache import Cache
cache = Cache(pathlib.Path(sys.argv[1]), 4e-4)
print(flush=True), input()
for i in range(300):
    key = i * 7 % 5
    entry = cache.get("models", str(key), lambda save: save("x", np.full(1500, key)))
    cache.trim()
    assert (entry.array("x") == key).all()
    entry.close()
"""
    command, pipe = [sys.executable, "-c", script, cache.folder], subprocess.PIPE
    processes = [subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0, 0]


def test_embeddings_are_the_models_own_whatever_is_cached(cache):
    a, b, c = (frame.color for frame in FRAMES)
    calls = [[a], [a, b], [b, a], [c, a, b], [a.reshape(240, 180, 3)], [a[::2, ::2]]]
    for batch in calls + calls[::-1]:
        embeddings = SharedModels(CONFIG, cache, 1).embedder.embed_images(batch)
        assert np.array_equal(embeddings, Moody().embed_images(batch))
    assert (cache.usage.misses, cache.usage.hits) == (6, 6)


def test_detections_keep_their_masks_and_a_hit_loads_no_model(cache):
    picture = FRAMES[0].color
    (expected,) = RedFinder().detect(picture)
    for loads in (2, 0):
        _Model.loaded.clear()
        models = SharedModels(CONFIG, cache, 1)
        (found,) = models.detector.detect(picture)
        assert (found.box, found.label, found.score) == (expected.box, "book", expected.score)
        assert np.array_equal(found.mask, expected.mask)
        assert models.detector.detect(picture * 0) == []
        assert models.embedder.sharpness == Moody.sharpness
        assert len(_Model.loaded) == loads


@pytest.mark.parametrize(
    ("change", "threads", "misses"),
    [
        ({}, 1, 0),
        ({}, 2, 2),
        ({"precision": "float32"}, 1, 2),
        ({"detector_threshold": 0.5}, 1, 1),
        ({"embedder": "stage:Palette"}, 1, 1),
    ],
)
def test_each_model_is_keyed_by_its_own_settings(cache, change, threads, misses):
    for config, count in ((CONFIG, 1), (CONFIG.model_copy(update=change), threads)):
        models = SharedModels(config, cache, count)
        models.embedder.embed_texts(["a mug"])
        models.detector.detect(FRAMES[0].color)
    assert cache.usage.misses == 2 + misses


def test_the_clock_stands_still_while_a_model_loads(cache, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(Moody, "__init__", lambda _: now.__setitem__(0, now[0] + 60))
    start = clock()
    SharedModels(CONFIG, cache, 1).embedder.embed_texts(["a mug"])
    now[0] += 2
    assert (now[0], clock() - start) == pytest.approx((62, 2))


@pytest.mark.models
def test_the_pretrained_models_answer_from_the_cache_as_they_do_themselves(cache):
    config, picture = ModelConfig(detector_threshold=0.02, detector_size=96), FRAMES[0].color

    def answers(models):
        found = [(d.box, d.label, d.score) for d in models.detector.detect(picture)]
        return models.embedder.embed_images([picture, picture[40:]]).tolist(), found

    expected = answers(Models(config))
    assert expected[1]
    assert answers(SharedModels(config, cache, 1)) == expected
    _Model.loaded.clear()
    assert answers(SharedModels(config, cache, 1)) == expected
    assert not _Model.loaded


def test_a_robot_is_another_once_its_scene_file_changes(tmp_path):
    scene, robot = tmp_path / "flat.glb", tmp_path / "flat.yaml"
    robot.write_text(f"robot: habitat\nscene: {scene}\n")
    scene.write_text("one flat")
    before = provenance.robot_identity(str(robot))
    assert provenance.robot_identity(str(robot)) == before
    scene.write_text("another flat")
    assert provenance.robot_identity(str(robot)) != before
