"""A video costs a few frames a second, and tells what all its frames would."""

import threading
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

import robomem
from robomem.geometry import planar_pose
from robomem.logs import calibration, open_log
from robomem.logs.options import LogOptions
from robomem.logs.thinning import Need, Shot, ThinningConfig, needs
from robomem.perception.bumps import bumps
from robomem.perception.shrinking import OnSmallPictures
from robomem.perception.view import View, ViewConfig
from stage import (
    BOOK,
    COLORS,
    DESK,
    MUG,
    ROOM,
    START,
    dump,
    labelled,
    open_memory,
    shoot,
    show,
    write_log,
)

DAY = 86400
FLAGS = {"fps": 30, "start": START, "up": "+z", "depth_scale": 1000}


@cache
def picture(blocks, yaw):
    return shoot(blocks, 0, yaw)


def film(blocks, time, yaws):
    """At 30 Hz. Poses come in steps of 3 degrees, so that few pictures are rendered."""
    frames = [picture(blocks, 3 * round(yaw / 3)) for yaw in yaws]
    return [replace(frame, time=START + time + i / 30) for i, frame in enumerate(frames)]


def used(xs, rate=30, timed=True, turns=None):
    poses = map(planar_pose, xs, np.zeros(len(xs)), np.zeros(len(xs)) if turns is None else turns)
    shots = [Shot(i / rate, pose) for i, pose in enumerate(poses)]
    found = needs(shots, ThinningConfig(), timed=timed)
    return [i for i, need in enumerate(found) if need is not Need.NONE]


def count(memory, sql):
    return memory.store.value(f"SELECT {sql}")


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """A pan over the desk, from which the mug is then taken."""
    frames = film(ROOM, 0, np.linspace(-30, 0, 50)) + film((DESK, BOOK), 0, np.zeros(50))
    path = write_log(tmp_path_factory.mktemp("logs") / "video", frames)
    (path / "color" / "0.png").write_bytes(b"damaged")
    return path


@pytest.mark.parametrize(("speed", "fewest", "most"), [(0, 19, 22), (1, 36, 42)])
def test_motion_or_time_makes_a_frame_due(speed, fewest, most):
    assert fewest <= len(used(speed * np.arange(300) / 30)) <= most


def test_brisk_but_steady_motion_is_no_leap():
    assert len(used(np.arange(300) / 10, rate=10)) <= 102
    assert len(used(np.arange(300) // 3 / 10)) <= 42  # poses at 10 Hz
    assert used(np.zeros(100))[-1] == 99


def test_glances_do_not_starve_the_frames_between_them(memory):
    agent = robomem.Agent(memory, up="+z")
    for i, frame in enumerate(film((DESK,), 0, np.zeros(30)) + film(ROOM, 1, np.zeros(90))):
        agent.observe(frame, attention="normal" if i % 3 else "glance")
    assert labelled(memory, "mug")


def test_sparse_and_short_logs_are_not_thinned():
    assert len(used(np.zeros(200), rate=2)) == 200
    assert len(used(np.zeros(40))) == 40
    strides = np.cumsum(np.tile([0.3, 0.3, 0.02], 50))
    assert len(used(strides, rate=10, timed=False)) == 150
    assert len(used(np.arange(150) * 0.01, rate=10, timed=False)) < 40


@pytest.mark.parametrize("at", range(100, 108))
def test_a_jump_is_never_passed_over(at):
    xs = np.arange(200) / 60
    xs[at:] -= 0.15  # back to near the last frame that was used
    assert at in used(xs)


def test_a_steady_frame_is_preferred():
    rates = np.tile([0.04, 0.04, 0.0], 100)
    assert not rates[used(np.zeros(300), turns=np.cumsum(rates))[1:-1]].any()


def test_a_replay_decodes_few_frames_and_counts_all(memory, log, monkeypatch):
    decoded, read = [], calibration.read_images
    monkeypatch.setattr(calibration, "read_images", lambda one: decoded.append(one) or read(one))
    open_log(log, LogOptions(**FLAGS))
    to_open = len(decoded)
    decoded.clear()
    report = robomem.replay(log, memory, **FLAGS)
    assert (report.frames, report.dropped) == (99, {"damaged_image": 1})
    assert len(set(decoded[to_open:])) < 12
    assert count(memory, "min(time) FROM keyframes") == pytest.approx(START + 1 / 30, abs=1e-3)
    assert [(c.kind, c.object.label) for c in memory.changes()] == [("disappeared", "mug")]


def test_a_resumed_video_equals_an_unbroken_one(memory, log, tmp_path):
    def interrupt(name, done, total):
        raise KeyboardInterrupt

    robomem.replay(log, memory, **FLAGS)
    with open_memory(tmp_path / "broken.db") as broken:
        for _ in range(4):
            with pytest.raises(KeyboardInterrupt):
                robomem.replay(log, broken, on_progress=interrupt, **FLAGS)
            assert not [t for t in threading.enumerate() if t.name.startswith("robomem")]
        robomem.replay(log, broken, **FLAGS)
        assert dump(broken) == dump(memory)


def test_a_shifted_log_is_as_one_opened_at_that_time(log):
    shifted, opened = open_log(log), open_log(log, robomem.logs.LogOptions(start=START))
    shifted.shift(START)
    assert [shot.time for shot in shifted.shots()] == [shot.time for shot in opened.shots()]
    assert sorted(shifted.warnings) == sorted(opened.warnings)


def test_a_still_live_camera_notices_a_move_from_few_frames(memory):
    moved = (DESK, BOOK, MUG.at(1.5, -0.02, 0.7))
    show(memory, film(ROOM, 0, np.zeros(60)) + film(moved, 2, np.zeros(60)))
    assert [(c.kind, c.object.label) for c in memory.changes()] == [("moved", "mug")]
    assert count(memory, "frames FROM visits") == 120
    assert memory.store.setting("ingest") <= 9


def test_a_known_place_takes_half_the_frames_until_something_stirs(memory):
    show(memory, film(ROOM, 0, np.zeros(30)))
    before = memory.store.setting("ingest")
    moved = (DESK, BOOK, MUG.at(1.5, -0.02, 0.7))
    agent = show(memory, film(ROOM, DAY, np.zeros(300)))
    assert 10 <= memory.store.setting("ingest") - before <= 12
    for frame in film(moved, DAY + 10, np.zeros(60)):
        agent.observe(frame)
    assert [(c.kind, c.object.label) for c in memory.changes()] == [("moved", "mug")]


def test_boxes_from_a_small_picture_fit_the_large_one():
    class Bright:
        def detect(self, image):
            assert image.shape[:2] == (120, 160)
            left, top, width, height = cv2.boundingRect(image[..., 0].copy())
            box = left, top, left + width, top + height
            return [robomem.Detection(box, mask=image[..., 0] > 0)]

    image = np.zeros((480, 640, 3), np.uint8)
    image[200:280, 400:600] = 255
    (found,) = OnSmallPictures(Bright(), 120).detect(image)
    assert found.box == (400, 200, 600, 280)
    assert (found.mask == (image[..., 0] > 0)).all()


def test_the_map_follows_a_jump_in_a_live_video(memory):
    frames, jump = film(ROOM, 0, np.zeros(70)), planar_pose(0.2, -0.22, 0)
    frames[40:] = [replace(f, world_from_camera=jump @ f.world_from_camera) for f in frames[40:]]
    show(memory, frames)
    (mug,) = labelled(memory, "mug")
    assert mug.position == pytest.approx(MUG.centre + jump[:3, 3], abs=0.05)
    assert memory.changes() == []


def test_a_frame_with_detections_is_always_used(memory):
    first, second = film(ROOM, 0, np.zeros(2))
    show(memory, [first]).observe(second, [robomem.Detection((0, 0, 50, 50), "poster")])
    assert memory.store.setting("ingest") == 2


def test_ceaseless_surprise_gets_a_bounded_number_of_looks(tmp_path):
    frames, rng = film(ROOM, 0, np.zeros(300)), np.random.default_rng(0)
    for i in range(0, 300, 5):
        color = frames[i].color.copy()
        left, top = rng.integers(200), rng.integers(140)
        color[top : top + 40, left : left + 40] = rng.integers(0, 2, 3) * 240
        frames[i : i + 5] = [replace(frame, color=color) for frame in frames[i : i + 5]]
    with open_memory(tmp_path / "m.db", **{"ration.rate": 0.5}) as memory:
        show(memory, frames)
        assert 4 <= count(memory, "count(*) FROM keyframes") <= 0.5 * (10 + 4) + 1


def test_bumps_are_the_things_on_a_top():
    view = View(picture(ROOM, 0), (0, 0, 1), ViewConfig(), floor=0.0)
    colors = {tuple(color) for color in view.color[::3, ::3][bumps(view, 3)]}
    assert colors == {COLORS["mug"], COLORS["book"]}
