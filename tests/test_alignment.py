"""A visit whose origin has moved is refused, or registered to the map."""

import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest

import robomem
from conftest import unavailable
from robomem.geometry import planar_pose, rigid
from stage import (
    BOOK,
    DESK,
    MUG,
    ROOM,
    SETTINGS,
    SIDEBOARD,
    START,
    Block,
    dump,
    open_memory,
    shoot,
    show,
    write_log,
)

DAY = 86400
REBOOT = rigid(np.eye(3), (0, 0, 0.1)) @ planar_pose(1.0, -0.6, np.radians(50))
Y_UP = rigid(np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]))
PILLAR = Block("wall", (2.2, 2.2, 0), (1.6, 1.6, 2.6))  # or the room would be symmetric
HOME = (*ROOM, PILLAR)


def turn(blocks, time=0, motion=None, yaws=range(0, 360, 45), eye=(0, 0, 1.3)):
    frames = [shoot(blocks, time + i, yaw, eye) for i, yaw in enumerate(yaws)]
    motion = np.eye(4) if motion is None else motion
    return [replace(frame, world_from_camera=motion @ frame.world_from_camera) for frame in frames]


def replay(memory, folder, frames, up="+z", **options):
    log = folder / "log"
    if not log.exists():
        write_log(log, frames)
    return robomem.replay(log, memory, up=up, depth_scale=1000, start=START + DAY, **options)


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    path = tmp_path_factory.mktemp("mapped") / "home.db"
    with open_memory(path) as memory:
        show(memory, turn(HOME, yaws=[*range(0, 360, 45), 10, 190]))
    return path


@pytest.fixture
def home(mapped, tmp_path):
    with open_memory(shutil.copy(mapped, tmp_path / "home.db")) as memory:
        yield memory


@pytest.fixture
def open3d():
    try:
        import open3d  # noqa: F401
    except ImportError as error:
        unavailable(f"needs the align extra: {error}")


@pytest.mark.parametrize(
    ("motion", "up"), [(REBOOT, "+z"), (planar_pose(0.4, 0, 0), "+z"), (Y_UP, "+y")]
)
def test_a_log_with_another_origin_is_refused_before_anything_is_stored(home, tmp_path, motion, up):
    before = dump(home)
    with pytest.raises(robomem.InputError, match="--align"):
        replay(home, tmp_path, turn(HOME, motion=motion), up)
    assert dump(home) == before


def test_live_frames_with_another_origin_are_refused(home):
    before = dump(home)
    with pytest.raises(robomem.InputError, match="--align"):
        show(home, turn(HOME, DAY, REBOOT))
    after = dump(home)
    assert [table for table in before if after[table] != before[table]] == ["settings"]


def test_a_rearranged_room_is_let_in(home, tmp_path):
    rearranged = (DESK.at(0, -1.8, 0), SIDEBOARD.at(-0.5, 1.7, 0), PILLAR)
    assert replay(home, tmp_path, turn(rearranged)).keyframes > 2
    show(home, turn(HOME, 2 * DAY))


def test_a_place_outside_the_map_is_refused_if_it_looks_known(home, tmp_path):
    with pytest.raises(robomem.InputError, match=r"(?s)outside the map.*--align"):
        replay(home, tmp_path, turn(HOME, motion=planar_pose(40, 0, 0)))


@pytest.mark.parametrize(("motion", "up"), [(REBOOT, "+z"), (Y_UP @ planar_pose(30, 5, 3), "+y")])
def test_align_registers_a_log_and_finds_the_true_change(home, tmp_path, open3d, motion, up):
    known = {thing.id for thing in home.objects()}
    yaws = [*range(0, 360, 45), 5, -5]
    frames = turn((DESK, SIDEBOARD, BOOK, PILLAR), 0, motion, yaws, eye=(0.1, -0.1, 1.3))

    def stop(name, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        replay(home, tmp_path, frames, up, align=True, on_progress=stop)
    (world_from_log,) = replay(home, tmp_path, frames, up).aligned.values()
    assert world_from_log @ motion == pytest.approx(np.eye(4), abs=0.02)
    assert [(c.kind, c.object.label) for c in home.changes()] == [("disappeared", MUG.label)]
    assert {thing.id for thing in home.objects()} == known


def test_align_leaves_a_log_that_fits(home, tmp_path):
    assert replay(home, tmp_path, turn(HOME), align=True).aligned == {}


def test_align_refuses_a_symmetric_room(memory, tmp_path, open3d):
    show(memory, turn(()))
    with pytest.raises(robomem.InputError, match="equally well"):
        replay(memory, tmp_path, turn((), motion=REBOOT), align=True)


def test_align_refuses_another_place(home, tmp_path, open3d):
    walls = [Block("wall", (x, y, 0), (0.9, 0.9, 2.6)) for x in (-1.2, 0.9) for y in (-1, 1.3)]
    before = dump(home)
    with pytest.raises(robomem.InputError, match="nowhere does enough of it fit"):
        replay(home, tmp_path, turn(walls, motion=REBOOT), align=True)
    assert dump(home) == before


def test_align_without_open3d_names_the_extra(home, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    with pytest.raises(robomem.SetupError, match=r"\.\[open3d\]"):
        replay(home, tmp_path, turn(HOME, motion=REBOOT), align=True)


def test_the_command_refuses_and_then_aligns(mapped, tmp_path, robomem_cli, open3d):
    shutil.copy(mapped, tmp_path / "home.db")
    log = write_log(tmp_path / "log", turn(HOME, motion=REBOOT))
    settings = [f"--set={key}={value or 'null'}" for key, value in SETTINGS.items()]
    command = "replay", log, "--memory=home.db", "--up=+z", "--start=2026-03-03", *settings
    refused = robomem_cli(*command)
    assert (refused.returncode, "--align" in refused.stderr) == (2, True)
    aligned = json.loads(robomem_cli(*command, "--align", "--json").stdout)["aligned"]
    assert next(iter(aligned.values())) @ REBOOT == pytest.approx(np.eye(4), abs=0.02)
