"""What people really bring: a good log is spoilt in each way, and is read rightly or told why not.

Where a message names flags, following it to the letter must give the true frames.
"""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest

import bagging
import boxroom
import robomem
import stage
from bagging import (
    CAMERA,
    COLOR,
    DEPTH,
    EYE,
    SIZE,
    TIMES,
    assert_is_the_drive,
    drive,
    frame_at,
    restamped,
    tf,
    write,
)
from boxroom import STAMP, Room
from robomem.frame import Frame
from robomem.geometry import invert, rigid
from robomem.logs import LogOptions, open_log

OPENGL, MIRROR = np.diag([1.0, -1, -1, 1]), np.diag([1.0, -1, 1, 1])


@pytest.fixture
def bag(tmp_path):
    return lambda messages, kind="mcap bare": write(tmp_path / kind, messages, kind)


def told(path, code, *phrases, fatal=True, **options):
    report = robomem.inspect(path, **options)
    found = [p for p in report.problems if p.code == code]
    assert found and report.usable != fatal, report.problems
    assert all(phrase in found[0].message for phrase in phrases), found[0].message
    return found[0].message


def following(path, message, *flags):
    """The log, opened with the first value that a message gives for each of these flags."""
    values = {f: re.search(rf"--{f}[ =]?(\S*?)\.?(\s|$)", message)[1] for f in flags}
    options = {f.replace("-", "_"): f == "invert-poses" or value for f, value in values.items()}
    return open_log(path, LogOptions(**options))


def untroubled(path, **options):
    assert robomem.inspect(path, **options).problems == []
    return open_log(path, LogOptions(**options))


def with_depth(spoil, encoding="16UC1"):
    others = [m for m in drive() if m.topic != DEPTH]
    return others + [
        bagging.image(DEPTH, STAMP + t, spoil(frame_at(t).depth, t), encoding) for t in TIMES
    ]


def with_poses(pose_at):
    links = [tf(STAMP + t, [("map", EYE, pose_at(t))]) for t in np.arange(-0.5, 3.5, 1 / 40)]
    return [m for m in drive() if "/tf" not in m.topic] + links


def with_info(camera, size=SIZE):
    return [m for m in drive() if "info" not in m.topic] + [
        bagging.info(COLOR, STAMP, camera, size)
    ]


def shifted(seconds, word):
    return [restamped(m, seconds) if word in m.topic else m for m in drive()]


@pytest.mark.parametrize(
    ("scale", "kind", "encoding"),
    [(4000, "u2", "16UC1"), (1000, "f4", "32FC1"), (1, "f4", "32FC1"), (1000, "u2", "mono16")],
)
def test_depth_of_unknown_scale_in_float_millimetres_or_as_mono16(bag, scale, kind, encoding):
    path = bag(with_depth(lambda d, _: (d * scale).astype(kind), encoding))
    assert [p.code for p in robomem.inspect(path).problems] == ["depth_scale"] * (scale == 4000)
    assert_is_the_drive(open_log(path))


@pytest.mark.parametrize("mark", [65535, np.nan, np.inf, -np.inf])
def test_depth_with_a_mark_for_no_reading(bag, mark):
    def spoil(depth, _):
        depth = (depth * 1000).astype("u2") if mark == 65535 else depth.copy()
        depth[:10] = mark
        return depth

    log = untroubled(bag(with_depth(spoil, "16UC1" if mark == 65535 else "32FC1")))
    assert_is_the_drive(log)
    assert not next(log.frames()).depth[:10].any()


def test_empty_depth_frames_are_counted(bag):
    path = bag(with_depth(lambda depth, time: depth * (time < 2), "32FC1"))
    told(path, "empty_depth", "8 of 24", "uncovered", fatal=False)
    report = robomem.inspect(path)
    assert (report.frames, report.dropped) == (16, {"empty_depth": 8})


def test_depth_cut_to_8_bits(bag):
    told(
        bag(with_depth(lambda d, _: (d * 50).astype("u1"), "mono8")),
        "invalid_depth",
        "8 bits",
        "16UC1",
    )
    widened = with_depth(lambda depth, _: np.rint(depth * 50).astype("u2") * np.uint16(20))
    told(bag(widened, "ros1"), "coarse_depth", "2.0 cm", "8 bits", fatal=False)


@pytest.mark.parametrize(
    ("spoil", "code", "flags"),
    [
        (invert, "inverted_poses", ["invert-poses"]),
        (lambda pose: pose @ OPENGL, "camera_axes", ["camera-axes"]),
        (lambda pose: pose @ invert(bagging.OPTICAL), "camera_axes", ["camera-axes"]),
        (lambda pose: invert(pose @ OPENGL), "inverted_poses", ["invert-poses", "camera-axes"]),
    ],
)
def test_poses_that_are_inverted_or_have_other_axes(bag, spoil, code, flags):
    path = bag(with_poses(lambda time: spoil(bagging.camera_at(time))))
    assert_is_the_drive(following(path, told(path, code), *flags))


def test_unity_axes(bag):
    path = bag(with_poses(lambda time: MIRROR @ bagging.camera_at(time) @ MIRROR))
    log = following(path, told(path, "camera_axes", "Unity"), "camera-axes")
    frame, true = next(log.frames()), frame_at(0.0)
    ours, theirs = (
        f.intrinsics.unproject(f.depth) @ f.world_from_camera[:3, :3].T + f.world_from_camera[:3, 3]
        for f in (frame, true)
    )
    assert np.allclose(ours * (1, -1, 1), theirs, atol=0.01) and log.up == (0, 0, 1)


def test_poses_of_the_base(bag):
    path = bag(with_poses(bagging.base_at))
    report = robomem.inspect(path)
    assert not report.usable and "--mount x,y,z,yaw,pitch,roll" in report.problems[0].message
    assert_is_the_drive(untroubled(path, mount="0.15,0,1.3,0,0.4,0"))


def test_another_up_axis(bag):
    y_up = rigid(np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]))
    assert untroubled(bag(with_poses(lambda time: y_up @ bagging.camera_at(time)))).up == (0, 1, 0)


def test_poses_with_nan(bag):
    path = bag(
        with_poses(lambda time: bagging.camera_at(time) * (np.nan if 1.01 < time < 1.99 else 1))
    )
    told(path, "invalid_pose", "NaN", fatal=False)
    assert robomem.inspect(path).dropped == {"no_pose": 7}
    assert_is_the_drive(open_log(path), 17)


def test_poses_that_freeze(bag):
    path = bag(with_poses(lambda time: bagging.camera_at(min(time, 1.2))))
    told(path, "frozen_poses", "14 of 24", fatal=False)
    told(bag(with_poses(lambda _: bagging.camera_at(0)), "ros1"), "frozen_poses", "--pose-topic")


def test_a_world_frame_that_is_a_child_of_the_camera(bag):
    times = np.arange(-3, 3.5, 1 / 40)
    links = [tf(STAMP + t, [(EYE, "world", invert(bagging.camera_at(t)))]) for t in times]
    assert_is_the_drive(untroubled(bag([m for m in drive() if "/tf" not in m.topic] + links)))


def test_two_robots_with_the_same_frames(bag):
    own = [replace(m, topic=f"/b{m.topic}") for m in drive()]
    other = [tf(STAMP + t, [("odom", "base_link", np.eye(4))]) for t in TIMES]
    assert_is_the_drive(untroubled(bag([replace(m, topic="/a/tf") for m in other] + own)))


def test_only_the_maps_link_is_on_another_clock(bag):
    links = [tf(t, [("map", "odom", bagging.planar_pose(t, 0, 0))]) for t in (1.0, 2.0)]
    rest = [m for m in drive() if m.topic != "/tf" or "base_link" in str(m.fields)]
    path = bag(links + rest)
    log = following(path, told(path, "no_pose", "'odom' in 'map'"), "world-frame")
    assert_is_the_drive(log, world=bagging.MAP_FROM_ODOM)


def test_depth_that_is_stamped_late(bag):
    path = bag(shifted(0.25, DEPTH))
    assert_is_the_drive(following(path, told(path, "time_offset"), "depth-offset"))


def test_depth_in_a_frame_with_a_bodys_axes(bag):
    def relabelled(message):
        stamp = bagging.stamp_in(message.fields)
        return replace(
            message, fields=message.fields | {"header": bagging.header(stamp, "camera_link")}
        )

    path = bag([relabelled(m) if m.topic == DEPTH else m for m in drive()])
    told(path, "camera_axes", "different ways", fatal=False)
    assert_is_the_drive(open_log(path))


def test_two_runs_are_not_one_split_bag(tmp_path):
    for day in (1, 2):
        frames = [replace(frame_at(t), time=STAMP + day * 86400 + t) for t in TIMES[:3]]
        write(tmp_path / ".own", bagging.of_frames(frames), "ros1").rename(
            tmp_path / f"run_{day}.bag"
        )
    told(tmp_path, "several_logs", "run_1.bag, run_2.bag")


def test_more_poses_than_frames(tmp_path):
    lines = [boxroom.line(boxroom.pose_at(step / 2)) for step in range(24)]
    for name in ("color", "depth"):
        for path in [*(boxroom.write_plain(tmp_path / name) / name).iterdir()]:
            (tmp_path / "log" / name).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, tmp_path / "log" / name / f"{int(path.stem) + 5}{path.suffix}")
    boxroom.write_lines(tmp_path / "log" / "poses.txt", lines)
    told(tmp_path / "log", "unpaired", "24 poses for 12 frames", "number")


def test_depth_of_another_size(bag):
    small = CAMERA.scaled(0.5, 0.5)
    half = with_depth(
        lambda _, t: np.float32(Room().depth(bagging.camera_at(t), small, (80, 60))), "32FC1"
    )
    assert_is_the_drive(untroubled(bag(half)), rough=0.04)
    told(
        bag(with_depth(lambda depth, _: depth[:90], "32FC1"), "ros1"),
        "unregistered_depth",
        "CameraInfo",
    )


def test_intrinsics_for_another_size(bag):
    assert_is_the_drive(untroubled(bag(with_info(CAMERA.scaled(2, 2), (320, 240)))))
    told(bag(with_info(CAMERA.scaled(2, 2)), "ros1"), "wrong_intrinsics", "about 140")
    told(
        bag(with_info(replace(CAMERA, fx=280, fy=284)), "mcap"),
        "wrong_intrinsics",
        "0.5 times",
        "140,142",
    )


def test_a_negative_fy(bag):
    path = bag(with_info(replace(CAMERA, fy=-CAMERA.fy)))
    assert_is_the_drive(
        following(path, told(path, "wrong_intrinsics", "fy is positive"), "intrinsics")
    )


@pytest.mark.parametrize("seconds", [-1e9, 3600.0, 0.15, -0.3])
def test_poses_on_another_clock_or_a_little_off(bag, seconds):
    path = bag(shifted(seconds, "/tf"))
    message = told(path, "time_offset" if abs(seconds) < 1 else "clock_mismatch")
    log = following(path, message, "pose-offset")
    # Clocks are matched by the times of receipt, which are 30 ms late for pictures.
    assert_is_the_drive(log, off=0.015 if abs(seconds) < 1 else 0.05)


def test_a_constant_offset_in_a_folder(tmp_path):
    stage.write_log(tmp_path, frames := [*map(frame_at, TIMES)])
    np.savetxt(tmp_path / "intrinsics.txt", boxroom.matrix_of(CAMERA))
    for name in ("color", "depth"):
        for number, frame in enumerate(frames):
            (tmp_path / name / f"{number}.png").rename(tmp_path / name / f"{frame.time:.3f}.png")
    times = np.arange(-1, 4, 0.02)
    lines = [f"{STAMP + t + 0.2} {boxroom.quaternion_line(bagging.camera_at(t))}" for t in times]
    boxroom.write_lines(tmp_path / "poses.txt", lines)
    assert_is_the_drive(
        following(tmp_path, told(tmp_path, "time_offset"), "pose-offset"), off=0.015
    )


@pytest.mark.parametrize("seconds", [-1e9, 0.06])
def test_depth_on_another_clock(bag, seconds):
    path = bag(shifted(seconds, DEPTH))
    assert_is_the_drive(following(path, told(path, "clock_mismatch", DEPTH), "depth-offset"))


def test_pictures_without_stamps(bag):
    blank = {"header": bagging.header(0, EYE)}
    messages = [replace(m, fields=m.fields | blank) if "image" in m.topic else m for m in drive()]
    told(bag(messages), "no_stamps", "header.stamp", fatal=False)


@pytest.mark.parametrize("topic", ["/tf_static", "/tf"])
def test_static_tf_stamped_long_before(bag, topic):
    messages = [
        replace(m, topic=topic) if "static" in m.topic else m for m in shifted(-1e6, "static")
    ]
    assert_is_the_drive(untroubled(bag(messages)))


def test_a_clock_that_jumps_back(bag):
    frames = [replace(frame_at(2.875 - time), time=STAMP + time) for time in TIMES[:16]]
    later = [replace(m, received=m.received + 5) for m in bagging.of_frames(frames)]
    path = bag([*bagging.of_frames(map(frame_at, TIMES)), *later])
    told(path, "time_jump", "2.9 s", "--part 1")
    assert_is_the_drive(untroubled(path, part=1))
    second = list(untroubled(path, part=2).frames())
    assert np.allclose([f.world_from_camera for f in second], [f.world_from_camera for f in frames])


def test_one_stray_stamp_costs_one_frame(bag):
    messages = drive()
    row = [i for i, message in enumerate(messages) if message.topic == COLOR][9]
    messages[row] = restamped(messages[row], -1000)
    assert robomem.inspect(bag(messages)).dropped == {"bad_stamp": 1}


def test_tf_not_recorded(bag):
    told(bag([m for m in drive() if "/tf" not in m.topic]), "no_poses", "Record /tf")
    told(
        bag([m for m in drive() if m.topic != "/tf"], "ros1"), "no_poses", "base_link > camera_link"
    )


@pytest.mark.parametrize("kind", ["ros1 split", "sqlite3 split"])
def test_tf_static_only_in_the_first_file(bag, kind):
    folder = bag(sorted(drive(), key=lambda message: "static" not in message.topic), kind)
    (last,) = folder.glob("walk_5.*")
    assert "read from walk_0" in " ".join(open_log(last).warnings)
    next(folder.glob("walk_0.*")).unlink()
    told(last, "no_transform", "/tf_static", "split bag")


def test_two_trees(bag):
    link = tf(STAMP, [("camera_link", EYE, bagging.OPTICAL)], static=True)
    path = bag([link, *(m for m in drive() if "static" not in m.topic)])
    told(
        path,
        "no_transform",
        "two trees",
        "map > odom > base_link",
        f"camera_link > {EYE}",
        "--static-tf",
    )
    assert_is_the_drive(untroubled(path, static_tf=["0.15 0 1.3 0 0.4 0 base_link camera_link"]))


@pytest.mark.parametrize("world", ["world", "odom", "/map", "robot1/map"])
def test_any_usual_world_frame_and_leading_slashes(bag, world):
    links = [tf(STAMP + t, [(world, f"/{EYE}", bagging.camera_at(t))]) for t in TIMES]
    log = untroubled(bag([m for m in drive() if "/tf" not in m.topic] + links))
    assert_is_the_drive(log)
    assert any("drifts" in warning for warning in log.warnings) == (world == "odom")


def test_the_world_frame_can_be_chosen(bag):
    path = bag(drive())
    assert_is_the_drive(untroubled(path, world_frame="odom"), world=bagging.MAP_FROM_ODOM)
    told(path, "no_transform", "Did you mean 'odom'", world_frame="odon")


def test_no_definitions_and_no_metadata(bag):
    folder = bag(drive(), "sqlite3")
    (folder / "metadata.yaml").unlink()
    with closing(sqlite3.connect(folder / "walk.db3")) as db:
        db.executescript("DROP TABLE message_definitions; DROP TABLE metadata; DROP TABLE schema")
    assert_is_the_drive(untroubled(folder))
    assert_is_the_drive(untroubled(folder / "walk.db3"))


@pytest.mark.parametrize("kind", ["ros1", "ros1 lz4", "mcap bare", "mcap file"])
def test_a_file_cut_short(bag, kind):
    path = bag(drive(), kind)
    file = next(path.glob("walk.*")) if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * 0.85)])
    told(path, "cut_short", "lost", fatal=False)
    frames = robomem.inspect(path).frames
    assert 8 <= frames < 24
    assert_is_the_drive(open_log(path), frames)


@pytest.mark.parametrize(
    ("topic", "code"), [(COLOR, "no_color"), (DEPTH, "no_depth"), ("info", "no_intrinsics")]
)
def test_a_missing_topic(bag, topic, code):
    path = bag([m for m in drive() if topic not in m.topic])
    assert [problem.code for problem in robomem.inspect(path).problems] == [code]
    if topic == "info":
        assert_is_the_drive(untroubled(path, intrinsics=(140, 142, 79, 60.5)))


def test_10_png_comes_after_2_png(tmp_path):
    boxroom.assert_is_the_walk(untroubled(boxroom.write_plain(tmp_path)).frames())


def test_a_bag_whose_origin_has_moved_since_the_saved_map(tmp_path, memory):
    robomem.replay(write(tmp_path / "a", bagging.of_frames(stage.tour(stage.ROOM))), memory)
    moved = bagging.planar_pose(0.9, -0.6, 0.7)
    frames = [
        replace(f, world_from_camera=moved @ f.world_from_camera)
        for f in stage.tour(stage.ROOM, 9000)
    ]
    with pytest.raises(robomem.InputError, match=r"(?s)origin.*--align"):
        robomem.replay(write(tmp_path / "b", bagging.of_frames(frames)), memory)


@pytest.fixture(scope="module")
def real(shared_data):
    frames = open_log(shared_data / "hololens_000", LogOptions(start=STAMP)).frames()
    return [frame for frame in frames if isinstance(frame, Frame)][:48]


@pytest.mark.parametrize(
    ("spoil", "flag"),
    [(invert, "--invert-poses"), (lambda pose: pose @ OPENGL, "--camera-axes opengl")],
)
def test_a_real_recording_with_misread_poses(tmp_path, real, spoil, flag):
    frames = [replace(frame, world_from_camera=spoil(frame.world_from_camera)) for frame in real]
    report = robomem.inspect(write(tmp_path, bagging.of_frames(frames, scale=5000)))
    assert not report.usable and f"Give {flag}." in report.problems[0].message


def test_real_depth_that_is_not_registered(tmp_path, real):
    def beside(frame):
        move = np.array([[1.0, 0, -18], [0, 1, 0]])  # its own depth is already 1% off this way
        return replace(frame, color=cv2.warpAffine(frame.color, move, frame.depth.shape[::-1]))

    told(
        write(tmp_path, bagging.of_frames(map(beside, real))),
        "unregistered_depth",
        "Edges",
        fatal=False,
    )


def test_the_commands_agree_and_refuse_with_status_2(bag, robomem_cli, tmp_path):
    path = bag(with_poses(lambda time: invert(bagging.camera_at(time))))
    refused, replayed = robomem_cli("inspect", path, "--json"), robomem_cli("replay", path)
    report = json.loads(refused.stdout)
    assert (refused.returncode, replayed.returncode, report["usable"]) == (2, 2, False)
    assert report["problems"][0]["code"] == "inverted_poses" and "--invert-poses" in replayed.stderr
    assert not (tmp_path / "memory.db").exists()
    mended = robomem_cli("inspect", path, "--invert-poses")
    assert mended.returncode == 0 and "usable: 24 frames of 160x120" in mended.stdout
