"""What goes to Rerun, read back from the recording."""

import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from rerun.chunk import RrdReader

import robomem
from days import DAY, HOSTILE, MOVED, STAGE, live
from stage import (
    BOOK,
    DESK,
    MUG,
    ROOM,
    SIDEBOARD,
    START,
    labelled,
    open_memory,
    show,
    tour,
    write_log,
)
from stage_robot import StageRobot


def recorded(path):
    """For each entity and component, its (seconds after START, values) in order of time."""
    rows = defaultdict(list)
    for chunk in RrdReader(path).stream():
        table = chunk.to_record_batch()
        times = [0] * table.num_rows
        if "time" in table.schema.names:
            times = table["time"].cast(pa.int64()).to_numpy() / 1e9 - START
        for name in (name for name in table.schema.names if ":" in name):
            pairs = zip(times, table[name].to_pylist(), strict=True)
            rows[str(chunk.entity_path), name] += [pair for pair in pairs if pair[1] is not None]
    return {key: sorted(each, key=lambda pair: pair[0]) for key, each in rows.items()}


def test_a_memory_can_be_scrubbed_through_its_days(robomem_cli, tmp_path):
    with open_memory(live(tmp_path / "memory.db")) as memory:
        mug, book = (labelled(memory, label)[0].id for label in ("mug", "book"))
        keyframes = len(memory.keyframes())
    assert robomem_cli("view", "--save-view", "home.rrd").returncode == 0
    rows = recorded(tmp_path / "home.rrd")

    first, *_, last = rows[f"/objects/{mug}", "Boxes3D:centers"]
    assert (first[0] // DAY, last[0] // DAY) == (0, 1)
    assert np.allclose([first[1][0], last[1][0]], [MUG.centre, MOVED.centre], atol=0.06)
    assert rows[f"/objects/{book}", "Boxes3D:labels"][-1][1] == [f"{HOSTILE} (book), missing"]
    (edge,) = rows[f"/edges/{mug}", "LineStrips3D:strips"][-1][1]
    assert np.allclose(edge[1], SIDEBOARD.centre, atol=0.3)
    assert len(rows["/camera/picture", "EncodedImage:blob"]) == keyframes
    assert {time // DAY for time, _ in rows["/path", "LineStrips3D:strips"]} == {0, 1, 2}
    assert rows["/story", "TextLog:text"][0][1] == ["mug moved from the desk to the sideboard"]
    assert rows["/rooms/outlines", "LineStrips3D:strips"][0][1]
    points = [
        p
        for (e, c), v in rows.items()
        if c == "Points3D:positions" and "/map/" in e
        for p in v[0][1]
    ]
    assert len(points) > 5000
    assert np.abs(points).max() < 3.05


def test_a_live_run_shows_the_planner_s_beliefs(memory, tmp_path):
    robomem.Agent(memory, StageRobot(ROOM)).patrol()
    robot = StageRobot([DESK, SIDEBOARD, BOOK, MOVED])
    robot.time = 3 * DAY
    with robomem.Viewer(memory, tmp_path / "run.rrd") as viewer:
        answer = robomem.Agent(memory, robot, listener=viewer).ask("Where is the mug?")
    assert answer.value == "on the sideboard"
    rows = recorded(tmp_path / "run.rrd")

    places, sizes = (rows["/beliefs", f"Points3D:{part}"][0][1] for part in ("positions", "radii"))
    assert np.allclose(places[np.argmax(sizes)], MUG.centre, atol=0.1)
    decisions = rows["/decision", "TextDocument:text"]
    assert [text.partition(":")[0] for _, (text,) in decisions] == [
        options[0].action for options in answer.decisions
    ]
    story = [text for _, (text,) in rows["/story", "TextLog:text"]]
    assert (story[0], story[-1]) == ("Where is the mug?", answer.answer)
    asked, weighed = rows["/beliefs", "Clear:is_recursive"][0][0], decisions[0][0]
    assert asked < weighed  # or the question would wipe the first beliefs
    time, (centre,) = rows[f"/objects/{answer.objects[0].id}", "Boxes3D:centers"][-1]
    assert time > 3 * DAY
    assert np.allclose(centre, MOVED.centre, atol=0.06)


def test_an_older_log_is_shown_on_its_own_day_and_a_refusal_spoils_nothing(memory, tmp_path):
    show(memory, tour(ROOM, 5 * DAY)).finish()
    with robomem.Viewer(memory, tmp_path / "run.rrd") as viewer:
        agent = robomem.Agent(memory, listener=viewer)
        for frame in tour(ROOM):
            agent.observe(frame)
    with pytest.raises(robomem.InputError), robomem.Viewer(memory, tmp_path / "run.rrd"):
        robomem.replay(tmp_path / "absent", memory)
    assert [path.name for path in tmp_path.glob("run*")] == ["run.rrd"]
    rows, mug = recorded(tmp_path / "run.rrd"), labelled(memory, "mug")[0].id
    for key in (("/path", "LineStrips3D:strips"), (f"/objects/{mug}", "Boxes3D:centers")):
        assert {time // DAY for time, _ in rows[key]} == {0, 5}


def test_a_replay_is_shown_with_up_upwards_and_without_pictures_that_are_not_kept(
    robomem_cli, tmp_path
):
    z_to_y = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
    frames = [replace(f, world_from_camera=z_to_y @ f.world_from_camera) for f in tour(ROOM)]
    flags = "--up=+y", "--fps", 1, "--set", "privacy.pictures=none", "--save-view", "walk.rrd"
    result = robomem_cli("replay", write_log(tmp_path / "walk", frames), *flags, *STAGE)
    assert result.returncode == 0, result.stderr
    rows = recorded(tmp_path / "walk.rrd")
    heights = [v[-1][1][0][2] for (_, c), v in rows.items() if c == "Boxes3D:centers"]
    assert sorted(heights) == pytest.approx(sorted(block.centre[2] for block in ROOM), abs=0.1)
    assert not any("Image" in component for _, component in rows)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize(
    ("display", "words"), [("", "needs a display"), (":987", "CI=1 --bind 127")]
)
def test_without_a_window_nothing_moves(robomem_cli, tmp_path, display, words):
    (broken := tmp_path / "viewer").write_text('#!/bin/sh\necho "CI=$CI $*" >&2; exit 1\n')
    broken.chmod(0o755)
    variables = {"DISPLAY": display, "WAYLAND_DISPLAY": "", "RERUN_CLI_PATH": str(broken)}
    result = robomem_cli("patrol", "--robot", "home", "--view", **variables)
    assert (result.returncode, words in result.stderr, "--save-view" in result.stderr) == (
        2,
        True,
        True,
    )
    assert not (tmp_path / "memory.db").exists()
