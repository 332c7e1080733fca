"""A spoilt or missing file costs its own frame, and shifts no other."""

import numpy as np
import pytest
from PIL import Image

import boxroom
from boxroom import POSES, STAMP, assert_is_the_walk, line, quaternion_line, reasons, write_lines
from robomem.errors import InputError
from robomem.logs import LogOptions, open_log

KNOWN = LogOptions(depth_scale=1000, up=(0, 0, 1))


def test_each_bad_frame_is_dropped_with_its_reason_and_file(tmp_path, capfd):
    color, depth = boxroom.write_plain(tmp_path) / "color", tmp_path / "depth"
    (color / "0.jpg").write_bytes((color / "0.jpg").read_bytes()[:-20])
    flipped = bytearray((depth / "1.png").read_bytes())
    flipped[-30] ^= 1
    (depth / "1.png").write_bytes(flipped)
    Image.fromarray(np.full((60, 80), 65535, np.uint16)).save(depth / "2.png")
    Image.fromarray(np.full((60, 80), 9, np.uint8)).save(depth / "3.png")
    (depth / "4.png").unlink()
    (color / "5.jpg").unlink()
    boxroom.save_color(color / "6.jpg", 6, size=(40, 30))
    np.save(depth / "7.npy", np.array([{}]))
    write_lines(tmp_path / "poses.txt", map(line, [*POSES[:8], POSES[8] * np.nan, *POSES[9:]]))

    log = open_log(tmp_path)
    items = list(log.frames())
    assert len(log) == len(items) == 12
    assert_is_the_walk(items, [9, 10, 11])
    expected = [
        ("damaged_image", "0.jpg"),
        ("damaged_image", "1.png"),
        ("empty_depth", "2.png"),
        ("invalid_depth", "3.png"),
        ("no_depth", "4.jpg"),
        ("no_color", "5.png"),
        ("wrong_size", "6.jpg"),
        ("damaged_image", "7.npy"),
        ("invalid_pose", "poses.txt, line 9"),
    ]
    for item, (reason, place) in zip(items, expected, strict=False):
        assert item.reason == reason and place in item.message
    assert capfd.readouterr().err == ""


def test_a_damaged_tiff_is_dropped_quietly(tmp_path, capfd):
    path = boxroom.write_plain(tmp_path, 1, ".tiff") / "depth" / "3.tiff"
    Image.fromarray(np.float32(boxroom.true_depth(3))).save(path, compression="tiff_adobe_deflate")
    data = path.read_bytes()
    path.write_bytes(data[:8] + bytes(500) + data[508:])
    assert reasons(open_log(tmp_path)) == {3: "damaged_image"}
    assert capfd.readouterr().err == ""


def test_lost_or_missing_pose_files_cost_their_own_frames(tmp_path):
    poses = boxroom.write_scannet(tmp_path) / "pose"
    np.savetxt(poses / "2.txt", np.full((4, 4), -np.inf))
    (poses / "0.txt").unlink()
    (poses / "10.txt").write_text("")
    assert reasons(open_log(tmp_path)) == {0: "no_pose", 2: "invalid_pose", 10: "invalid_pose"}


def test_a_log_with_no_usable_frame_says_why(tmp_path):
    for path in (boxroom.write_plain(tmp_path) / "depth").iterdir():
        Image.new("L", (80, 60), 7).save(path)
    with pytest.raises(InputError, match=r"(?s)no usable frame: 12 invalid_depth.*16-bit"):
        open_log(tmp_path)


def test_fewer_poses_than_frames_are_refused(tmp_path):
    write_lines(boxroom.write_plain(tmp_path) / "poses.txt", map(line, POSES[1:]))
    with pytest.raises(InputError, match="11 poses for 12 frames"):
        open_log(tmp_path)


def test_an_index_on_each_line_says_which_pose_is_missing(tmp_path):
    lines = [f"{step} {quaternion_line(pose)}" for step, pose in enumerate(POSES)]
    write_lines(boxroom.write_plain(tmp_path) / "poses.txt", lines[1:5] + lines[6:])
    log = open_log(tmp_path, KNOWN)
    assert not log.stamped
    assert_is_the_walk(log.frames(), [1, 2, 3, 4, *range(6, 12)])


def test_stamps_come_from_the_poses_when_the_pictures_have_none(tmp_path):
    lines = [f"{STAMP + step} {quaternion_line(pose)}" for step, pose in enumerate(POSES)]
    write_lines(boxroom.write_plain(tmp_path) / "poses.txt", [*lines[:3], "lost", *lines[4:]])
    log = open_log(tmp_path, KNOWN)
    assert (log.stamped, log.start, log.end) == (True, STAMP, STAMP + 11)
    assert reasons(log) == {3: "invalid_pose"}


@pytest.mark.parametrize("seed", range(12))
def test_deleting_any_files_never_mismatches_a_frame(tmp_path, seed):
    random = np.random.default_rng(seed)
    first, stride = [(0, 1), (1, 1), (3, 4), (0, 5)][seed % 4]
    boxroom.write_plain(tmp_path, name=lambda step: first + stride * step)
    if seed % 3 == 0:
        lines = [f"{first + stride * step} {line(pose)}" for step, pose in enumerate(POSES)]
        write_lines(tmp_path / "poses.txt", lines)
    kept = set(range(12))
    for step in random.choice(12, 3, replace=False):
        kept.remove(step)
        files = [f"color/{first + stride * step}.jpg", f"depth/{first + stride * step}.png"]
        for name in random.permutation(files)[: random.integers(1, 3)]:
            (tmp_path / name).unlink()
    try:
        log = open_log(tmp_path, KNOWN)
    except InputError as error:
        assert "nothing says which go together" in error.cause
        assert seed % 3 and not {0, 11} <= kept
    else:
        assert_is_the_walk(log.frames(), sorted(kept))
