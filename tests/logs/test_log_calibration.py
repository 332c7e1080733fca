"""Intrinsics and depth scale: stated, conventional, measured, or asked for."""

import json
from dataclasses import astuple

import numpy as np
import pytest

import boxroom
from boxroom import CAMERA, POSES, assert_is_the_walk, line, write_lines
from robomem.errors import InputError
from robomem.frame import Intrinsics
from robomem.geometry import invert
from robomem.logs import LogOptions, open_log


def warned(log, *phrases):
    return any(all(phrase in warning for phrase in phrases) for warning in log.warnings)


@pytest.mark.parametrize(
    ("scale", "suffix"),
    [(256, ".png"), (4000, ".png"), (6553.5, ".png"), (1, ".npy"), (1, ".tiff"), (1000, ".npy")],
)
def test_an_unstated_scale_is_measured(tmp_path, scale, suffix):
    log = open_log(boxroom.write_plain(tmp_path, scale, suffix))
    assert_is_the_walk(log.frames())
    assert warned(log, f"as {scale:g} units", "--depth-scale")


def test_geometry_overrules_a_layouts_convention(tmp_path):
    log = open_log(boxroom.write_tum(tmp_path, scale=1000))
    assert_is_the_walk(log.frames())
    assert warned(log, "as 1000 units", "not the tum convention")


def test_an_unusual_scale_is_asked_for(tmp_path):
    with pytest.raises(InputError, match=r"(?s)near [23]\d\d\d units.*--depth-scale"):
        open_log(boxroom.write_plain(tmp_path, 2900))
    assert_is_the_walk(open_log(tmp_path, LogOptions(depth_scale=2900)).frames())


def test_a_given_scale_is_obeyed_and_doubted(tmp_path):
    log = open_log(boxroom.write_plain(tmp_path, 5000), LogOptions(depth_scale=1000))
    assert np.allclose(next(log.frames()).depth, 5 * boxroom.true_depth(0), atol=1e-3)
    assert warned(log, "better at 5000", "--depth-scale")


def test_a_camera_that_stands_still_leaves_millimetres_unverified(tmp_path):
    write_lines(boxroom.write_plain(tmp_path) / "poses.txt", [line(POSES[0])] * 12)
    for step in range(12):
        boxroom.save_depth(tmp_path / "depth" / f"{step}.png", 0)
    assert warned(open_log(tmp_path), "millimetres, unverified", "--depth-scale")


def test_frames_that_disagree_are_refused_until_nothing_is_assumed(tmp_path):
    shuffled = np.random.default_rng(0).permutation(POSES)
    write_lines(boxroom.write_plain(tmp_path) / "poses.txt", map(line, shuffled))
    with pytest.raises(InputError, match=r"(?s)disagree.*camera-to-world.*give --depth-scale"):
        open_log(tmp_path)
    assert warned(open_log(tmp_path, LogOptions(depth_scale=1000)), "disagree", "--intrinsics")


def test_a_user_who_insists_on_the_axes_is_only_warned(tmp_path):
    write_lines(boxroom.write_plain(tmp_path) / "poses.txt", [line(invert(p)) for p in POSES])
    with pytest.raises(InputError, match="--invert-poses"):
        open_log(tmp_path, LogOptions(depth_scale=1000))
    assert warned(open_log(tmp_path, LogOptions(camera_axes="optical")), "--invert-poses")


def test_poses_in_millimetres_are_named(tmp_path):
    lines = [line(pose[:3] * (1, 1, 1, 1000)) for pose in POSES]
    write_lines(boxroom.write_plain(tmp_path) / "poses.txt", lines)
    with pytest.raises(InputError, match="--pose-scale 1000"):
        open_log(tmp_path)
    assert_is_the_walk(open_log(tmp_path, LogOptions(pose_scale=1000)).frames())


def test_quaternions_with_w_first_are_named(tmp_path):
    rows = [np.array(boxroom.quaternion_line(pose).split(), float) for pose in POSES]
    write_lines(
        boxroom.write_plain(tmp_path) / "poses.txt", [line(r[[0, 1, 2, 6, 3, 4, 5]]) for r in rows]
    )
    with pytest.raises(InputError, match=r"Give --w-first\."):
        open_log(tmp_path)
    assert_is_the_walk(open_log(tmp_path, LogOptions(w_first=True)).frames())


@pytest.mark.parametrize("text", [None, "not a camera", "700 720 390 305"])
def test_missing_or_unfit_intrinsics_are_asked_for_and_the_flag_wins(tmp_path, text):
    path = boxroom.write_plain(tmp_path) / "intrinsics.txt"
    path.write_text(text) if text else path.unlink()
    with pytest.raises(InputError, match="--intrinsics fx,fy,cx,cy"):
        open_log(tmp_path)
    assert_is_the_walk(open_log(tmp_path, LogOptions(intrinsics=astuple(CAMERA))).frames())


def test_a_layouts_camera_is_assumed_at_its_own_size_only(tmp_path):
    folder = boxroom.write_seven_scenes(tmp_path / "small")
    (tmp_path / "camera-intrinsics.txt").unlink()
    with pytest.raises(InputError, match="--intrinsics"):
        open_log(folder)
    kinect, folder = Intrinsics(585, 585, 320, 240), tmp_path / "full"
    boxroom.save_color(folder / "frame-000000.color.png", 0, (640, 480))
    boxroom.save_depth(folder / "frame-000000.depth.png", 0, 1000, kinect, (640, 480))
    np.savetxt(folder / "frame-000000.pose.txt", POSES[0])
    log = open_log(folder)
    assert next(log.frames()).intrinsics == kinect
    assert warned(log, "585,585,320,240", "--intrinsics")


def test_intrinsics_for_a_stated_size_are_scaled(tmp_path):
    (boxroom.write_plain(tmp_path) / "intrinsics.txt").unlink()
    camera = {"width": 160, "height": 120, **vars(CAMERA.scaled(2, 2))}
    (tmp_path / "camera.json").write_text(json.dumps(camera))
    assert_is_the_walk(open_log(tmp_path).frames())


def test_large_colour_is_shrunk_and_small_depth_is_enlarged_to_it(tmp_path):
    boxroom.write_plain(tmp_path)
    for step in range(12):
        boxroom.save_color(tmp_path / "color" / f"{step}.jpg", step, (1280, 960))
    log = open_log(tmp_path)
    frame = next(log.frames())
    assert frame.color.shape == (720, 960, 3)
    assert astuple(frame.intrinsics) == pytest.approx(astuple(CAMERA.scaled(12, 12)))
    assert np.allclose(frame.depth[6::12, 6::12], boxroom.true_depth(0), atol=1e-3)
    assert warned(log, "for the depth images", "--intrinsics")


def test_colour_and_depth_of_different_views_are_refused(tmp_path):
    boxroom.write_plain(tmp_path)
    for step in range(12):
        boxroom.save_color(tmp_path / "color" / f"{step}.jpg", step, (96, 54))
    with pytest.raises(InputError, match="aligned to colour"):
        open_log(tmp_path)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("depth_scale", 0),
        ("depth_scale", float("nan")),
        ("fps", -1),
        ("start", -1),
        ("up", (0, 0, 0)),
        ("intrinsics", (0, 500, 320, 240)),
        ("intrinsics", (500, 320, 240)),
    ],
)
def test_a_bad_option_names_its_flag(name, value):
    with pytest.raises(InputError, match="--" + name.replace("_", "-")):
        LogOptions(**{name: value})
