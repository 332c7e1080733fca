"""Pose and camera files as people save them."""

import json

import numpy as np
import pytest

from boxroom import POSES, line, quaternion_line
from robomem.config import load_config
from robomem.errors import InputError
from robomem.frame import Intrinsics
from robomem.logs.folders.camera_files import read_camera
from robomem.logs.folders.pose_files import read_poses
from robomem.logs.lenses import Camera


def w_first(pose):
    values = quaternion_line(pose).split()
    return " ".join([*values[:3], values[6], *values[3:6]])


FORMS = {
    "flat 4x4": ("", line),
    "flat 3x4": ("", lambda pose: line(pose[:3])),
    "stamped 4x4": ("", lambda pose: f"1.5 {line(pose)}"),
    "stacked 4x4": ("", lambda pose: "\n".join(map(line, pose)) + "\n"),
    "stacked 3x4": ("", lambda pose: "\n".join(map(line, pose[:3]))),
    "quaternion": ("x y z qx qy qz qw\n", quaternion_line),
    "named picture": ("", lambda pose: f"rgb/7.png {quaternion_line(pose)}"),
    "w first": ("#idx p_x [m] p_y [m] p_z [m] q_w q_x q_y q_z\n", lambda p: f"3 {w_first(p)}"),
}
STYLES = {
    "as written": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "commas": lambda text: text.replace(" ", ", "),
    "tabs": lambda text: text.replace(" ", "\t"),
    "decimal commas": lambda text: text.replace(".png", "_png").replace(".", ",").replace(" ", ";"),
    "comments": lambda text: "Walk on Monday\n# 2 3 4\n" + text.replace("\n", " # ok\n\n"),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("form", FORMS)
def test_poses_read_the_same_in_every_form_and_style(tmp_path, form, style):
    header, write = FORMS[form]
    text = header + "".join(write(pose) + "\n" for pose in POSES)
    (tmp_path / "poses.txt").write_bytes(STYLES[style](text).encode())
    assert np.allclose(read_poses(tmp_path / "poses.txt").items, POSES, atol=1e-5)


@pytest.mark.parametrize(
    "spoilt",
    [line(POSES[1] * 2), line(POSES[1].T), line(POSES[1])[:40], line(np.zeros(16)), "#N/A"],
)
def test_a_spoilt_line_keeps_its_place(tmp_path, spoilt):
    (tmp_path / "poses.txt").write_text(f"{line(POSES[0])}\n{spoilt}\n{line(POSES[2])}\n")
    _, dropped, last = read_poses(tmp_path / "poses.txt").items
    assert dropped.reason == "invalid_pose" and "line 2" in dropped.message
    assert np.allclose(last, POSES[2], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no poses"), ("1 2 3 4 5 6\n", "6 values"), ("0 0 0 1\n" * 7, "do not make poses")],
)
def test_a_file_of_something_else_is_refused(tmp_path, text, message):
    (tmp_path / "poses.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_poses(tmp_path / "poses.txt")


def test_a_header_says_where_the_stamp_and_the_pose_are(tmp_path):
    (tmp_path / "poses.csv").write_text("qw,qx,qy,qz,x,y,z,ok,timestamp\n0,0,0,1,1,2,3,1,7.5\n")
    poses = read_poses(tmp_path / "poses.csv")
    assert poses.labels == [7.5]
    assert np.allclose(poses.items[0][:3], [[-1, 0, 0, 1], [0, -1, 0, 2], [0, 0, 1, 3]])


K = [[500, 0, 320], [0, -510, 240], [0, 0, 1]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("K.txt", str(np.array(K, dtype=float))),
        ("K.txt", "K = [500, 0, 320; 0, -510, 240; 0, 0, 1]"),
        ("K.txt", "500 0 320 0\n0 -510 240 0\n0 0 1 0\n0 0 0 1"),
        ("K.txt", "# fx fy cx cy\n500 -510 320 240"),
        ("K.csv", "cx,cy,fx,fy\n320,240,500,-510"),
        ("K.txt", "fx: 500\nfy: -510\ncx = 320\ncy = 240"),
        ("K.json", json.dumps(K)),
        ("K.json", json.dumps({"intrinsic_matrix": np.transpose(K).ravel().tolist()})),
        ("K.json", json.dumps({"depth": {"K": np.eye(3).tolist()}, "color": {"K": K}})),
        ("K.JSON", '\ufeff{"fx": 500, "fy": -510, "ppx": 320, "ppy": 240}'),
        ("K.yaml", "camera_matrix:\n  rows: 3\n  data: [500, 0, 320, 0, -510, 240, 0, 0, 1]"),
    ],
)
def test_intrinsics_read_the_same_in_every_form(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_camera(tmp_path / name) == Camera(Intrinsics(500, -510, 320, 240))


@pytest.mark.parametrize("scale", [4000, 0.00025])
def test_a_files_depth_scale_may_be_either_way_round(tmp_path, scale):
    (tmp_path / "K.json").write_text(json.dumps({"K": K, "depth_scale": scale}))
    assert read_camera(tmp_path / "K.json").depth_scale == 4000


@pytest.mark.parametrize(
    ("name", "text"),
    [("K.txt", "1 2 3"), ("K.txt", "0 0 320 240"), ("K.txt", "1 2 3 4 5 6 7 8 9"), ("K.json", "{")],
)
def test_a_file_without_intrinsics_names_the_flag(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="--intrinsics"):
        read_camera(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "CAMERA.YML",
            "%YAML:1.0\r\n---\r\ncamera_matrix: !!opencv-matrix\r\n\trows: 3\r\n\tcols: 3\r\n"
            "\tdata: [500, 0, 320,\t0, 510, 240, 0, 0, 1]  # K\r\n"
            "distortion_coefficients: !!opencv-matrix\r\n\tdata: [-0.2, 0, 0, 0, 0]\r\n",
        ),
        ("K.JSON", '\ufeff// mine\n{"k": [500, 510, 320, 240], "d": [-0.2, 0, 0, 0]}'),
    ],
)
def test_opencvs_yaml_and_commented_json_with_distortion(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    camera = read_camera(tmp_path / name)
    assert camera.intrinsics == Intrinsics(500, 510, 320, 240)
    assert camera.lens.coefficients[:2] == (-0.2, 0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_with_a_mark_tabs_and_windows_line_ends(tmp_path, encoding):
    text = "# mine\r\ndriving:\r\n\tmargin:\t0.2\t# wide\r\n"
    (tmp_path / "MINE.YAML").write_bytes(text.encode(encoding))
    assert load_config(tmp_path / "MINE.YAML").driving.margin == 0.2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("driving: {margn: 1}", "Did you mean 'margin'"),
        ("a: " + "[" * 5000 + "]" * 5000, "more than 20 deep"),
        ("a: &a [*a]", "more than 20 deep"),
        (
            "a0: &a0 [1]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "values",
        ),
        ("#" * 2_000_000, "1 MiB"),
    ],
    ids=["typo", "deep", "endless", "aliases", "large"],
)
def test_a_config_beyond_the_limits_is_refused(tmp_path, text, words):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        load_config(tmp_path / "a.yaml")
