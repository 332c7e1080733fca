"""Each layout gives back the walk that was written in it."""

import shutil

import numpy as np
import pytest

import boxroom
from boxroom import POSES, STAMP, assert_is_the_walk, quaternion_line, reasons, write_lines
from robomem.errors import InputError
from robomem.logs import LogOptions, open_log

WRITERS = {
    "tum": boxroom.write_tum,
    "7-scenes": boxroom.write_seven_scenes,
    "replica": boxroom.write_replica,
    "semantic-nerf": boxroom.write_semantic_nerf,
    "scannet": boxroom.write_scannet,
    "open3d": boxroom.write_open3d,
    "plain": boxroom.write_plain,
}


@pytest.mark.parametrize("layout", WRITERS)
def test_a_layout_is_told_from_its_files(tmp_path, layout):
    log = open_log(WRITERS[layout](tmp_path / "walk"))
    assert (log.name, log.layout, len(log), log.up) == ("walk", layout, 12, (0, 0, 1))
    assert log.stamped == (layout == "tum")
    assert log.end - log.start == pytest.approx(1.1)
    assert_is_the_walk(log.frames())
    assert not any("disagree" in warning for warning in log.warnings)


@pytest.mark.parametrize("depth_first", [False, True])
def test_an_associations_file_stands_in_for_the_two_lists(tmp_path, depth_first):
    lists = [boxroom.write_tum(tmp_path) / "rgb.txt", tmp_path / "depth.txt"]
    columns = [path.read_text().splitlines()[1:] for path in lists][:: -1 if depth_first else 1]
    write_lines(tmp_path / "associations.txt", map(" ".join, zip(*columns, strict=True)))
    for path in lists:
        path.unlink()
    log = open_log(tmp_path)
    assert (log.layout, log.start) == ("tum", STAMP)
    assert_is_the_walk(log.frames())


def test_frames_in_a_gap_of_the_trajectory_or_without_depth_are_dropped(tmp_path):
    poses, depths = boxroom.write_tum(tmp_path) / "groundtruth.txt", tmp_path / "depth.txt"
    lines = poses.read_text().splitlines()
    write_lines(poses, lines[:19] + lines[35:])
    lines = depths.read_text().splitlines()
    write_lines(depths, lines[:10] + lines[11:])
    assert reasons(open_log(tmp_path)) == {4: "no_pose", 5: "no_pose", 6: "no_pose", 9: "no_depth"}


def test_poses_on_another_clock_are_refused(tmp_path):
    lines = [f"{step / 10} {quaternion_line(pose)}" for step, pose in enumerate(POSES)]
    write_lines(boxroom.write_tum(tmp_path) / "groundtruth.txt", lines)
    with pytest.raises(InputError, match="--pose-offset=1700000000"):
        open_log(tmp_path)


def test_of_several_trajectories_the_one_used_is_named(tmp_path):
    (boxroom.write_open3d(tmp_path) / "odometry.log").write_text("0 0 1\n")
    assert "from trajectory.log, not from odometry.log" in open_log(tmp_path).warnings[0]


def test_names_in_upper_case_and_hidden_files_change_nothing(tmp_path):
    boxroom.write_plain(tmp_path)
    for path in sorted(tmp_path.rglob("*"), reverse=True):
        path.rename(path.with_name(path.name.upper()))
    (tmp_path / "COLOR" / "._3.JPG").write_bytes(b"\0\5")
    (tmp_path / "COLOR" / "Thumbs.db").write_bytes(b"\0\5")
    assert_is_the_walk(open_log(tmp_path).frames())


def test_files_side_by_side_are_told_apart_by_name(tmp_path):
    for step, pose in enumerate(POSES):
        boxroom.save_color(tmp_path / f"cam2_{step}_rgb.png", step)
        boxroom.save_depth(tmp_path / f"cam2_{step}_depth.png", step)
        np.save(tmp_path / f"cam2_{step}_pose.npy", pose)
    np.save(tmp_path / "K.npy", boxroom.matrix_of(boxroom.CAMERA))
    assert_is_the_walk(open_log(tmp_path).frames())


@pytest.mark.parametrize("per_second", [1e3, 1e9])
def test_stamps_in_file_names_are_the_frames_times(tmp_path, per_second):
    boxroom.write_plain(tmp_path, name=lambda step: int((STAMP + step / 2) * per_second))
    log = open_log(tmp_path)
    assert (log.stamped, log.start, log.end) == (True, STAMP, pytest.approx(STAMP + 5.5, abs=1e-5))
    assert_is_the_walk(log.frames())


def test_start_shifts_stamps_and_fps_spaces_frames_without_them(tmp_path):
    options = LogOptions(start=1e9, fps=2)
    stamped = open_log(boxroom.write_tum(tmp_path / "a"), options)
    assert [frame.time - 1e9 for frame in stamped.frames(10)] == pytest.approx([1.0, 1.1])
    assert "--fps is ignored" in stamped.warnings[-1]
    plain = boxroom.write_plain(tmp_path / "b")
    assert [frame.time - 1e9 for frame in open_log(plain, options).frames(10)] == [5.0, 5.5]
    assumed = open_log(plain)
    assert assumed.start == 946684800
    assert "--start" in assumed.warnings[-1] and "--fps" in assumed.warnings[-1]


def test_the_digest_follows_the_content_and_not_the_path_or_the_options(tmp_path):
    first = boxroom.write_plain(tmp_path / "a")
    second = shutil.copytree(first, tmp_path / "elsewhere" / "b")
    content = open_log(first).content
    assert open_log(second, LogOptions(start=5, up=(0, 0, 1))).content == content
    boxroom.save_color(second / "color" / "0.jpg", 7)
    assert open_log(second).content != content


@pytest.mark.parametrize(
    ("files", "target", "message"),
    [
        ([], "nowhere", "does not exist"),
        (["notes.txt"], "", "no recording in a known layout"),
        (["walk.MCAP"], "walk.MCAP", "is empty"),
        (["walk/metadata.yaml", "walk/walk_0.db3"], "walk", "is empty"),
        (["rgb/1.png"], "", "no depth images"),
        (["rgb/1.png", "depth/1.png"], "", "no camera poses"),
        (["a/rgb.txt", "b/c/rgb/1.png", "b/c/depth/1.png"], "", "holds these: a, b/c"),
    ],
)
def test_what_is_no_log_is_refused_with_the_cause(tmp_path, files, target, message):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=message):
        open_log(tmp_path / target)
