"""The installed command, as a script would use it."""

import json
import subprocess
import sys

import pytest
from PIL import Image

import robomem
from robomem.resources import CONFIGS
from stage import MUG, ROOM, tour, write_log

STAGE = ("--set", "models.embedder=stage:Palette", "--set", "models.detector=null")
OBJECT = {
    *("id", "label", "name", "position", "size", "status", "confidence", "room", "on"),
    *("inside", "state", "first_seen", "last_seen", "last_checked"),
}


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "walk", tour(ROOM))


def document(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def assert_refused(result, *phrases):
    assert (result.returncode, result.stdout) == (2, "")
    assert "Traceback" not in result.stderr
    cause_and_fix = result.stderr[result.stderr.index("error: ") :]
    assert len(cause_and_fix.splitlines()) >= 2
    assert all(phrase in cause_and_fix for phrase in phrases), cause_and_fix


def test_the_json_contract(robomem_cli, log, tmp_path):
    when = ("--start", "2026-03-02T09:00", "--fps", 1, "--timezone", "Europe/Berlin")
    replayed = document(robomem_cli("replay", log, "--json", "--up=+z", *when, *STAGE))
    assert replayed.keys() == {
        "frames",
        "keyframes",
        "objects",
        "dropped",
        "aligned",
        "warnings",
        "seconds",
    }
    assert (replayed["frames"], replayed["objects"], replayed["dropped"]) == (6, 4, {})

    _, desk, mug, _ = document(robomem_cli("objects", "--json", "--map", "map.png"))["objects"]
    assert mug.keys() == OBJECT
    assert mug["position"] == pytest.approx(MUG.centre, abs=0.03)
    assert mug["on"] == {"id": desk["id"], "label": "desk"}
    assert mug["first_seen"] == "2026-03-02T09:00:00+01:00"
    assert max(Image.open(tmp_path / "map.png").size) >= 1000

    (match,) = document(robomem_cli("find", "mug", "--json", *STAGE))["objects"]
    assert match == mug | {"score": match["score"]}
    assert document(robomem_cli("find", "guitar", "--json", *STAGE)) == {"objects": []}

    answer = document(robomem_cli("ask", "Where is the mug?", "--json", *STAGE))
    assert answer.keys() >= {"answer", "value", "confidence", "objects", "stopped_because"}
    assert (answer["value"], answer["evidence"][0].keys()) == ("on the desk", {"time", "keyframe"})
    assert mug["id"] in robomem_cli("objects").stdout
    lines = "Where is the mug?\nWhat colour is it?\n"
    told = robomem_cli("ask", "--explain", *STAGE, stdin=lines).stdout
    assert "Evidence: keyframe" in told
    assert told.endswith("The mug is blue.\n")


def test_bad_frames_are_skipped_and_counted(robomem_cli, log):
    (log / "color" / "1.png").write_bytes(b"not a picture")
    poses = (log / "poses.txt").read_text().splitlines()
    poses[4] = " ".join(["nan"] * 16)
    (log / "poses.txt").write_text("\n".join(poses))
    result = robomem_cli("replay", log, "--json", *STAGE)
    replayed = document(result)
    assert (replayed["frames"], replayed["objects"]) == (4, 4)
    assert replayed["dropped"] == {"damaged_image": 1, "invalid_pose": 1}
    assert "1.png" in result.stderr and "poses.txt" in result.stderr


def test_a_log_with_no_usable_frame_is_refused(robomem_cli, log):
    for picture in (log / "depth").iterdir():
        picture.write_bytes(b"")
    assert_refused(robomem_cli("replay", log), "no usable frame")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (("replay", "nowhere"), "nowhere"),
        (("replay", "walk", "--intrinsics", "500,500"), "--intrinsics"),
        (("replay", "walk", "--up", "sideways"), "--up"),
        (("replay", "walk", "--start", "soon"), "2026-03-02"),
        (("replay", "walk", "--memory", "walk/poses.txt"), "not a robomem memory"),
        (("replay", "walk", "--set", "gate.novelti=1"), "Did you mean 'novelty'"),
        (("replay", "walk", "--set", "gate.novelty=lots"), "gate.novelty"),
        (("replay", "walk", "--config", "fsat"), "Did you mean 'fast'"),
        (("objects",), "no memory at"),
    ],
)
def test_bad_input_names_cause_and_fix_and_leaves_no_file(robomem_cli, log, arguments, phrase):
    assert_refused(robomem_cli(*arguments), phrase)
    assert list(log.parent.iterdir()) == [log]


def test_a_model_that_cannot_be_downloaded(robomem_cli, log, tmp_path):
    result = robomem_cli("replay", log, HF_HOME=str(tmp_path / "empty"), HF_HUB_OFFLINE="1")
    assert_refused(result, "could not be downloaded", "models.embedder=FOLDER")


def test_the_demo_without_opengl(robomem_cli):
    assert_refused(robomem_cli("demo", MUJOCO_GL="disable"), "OpenGL", "MUJOCO_GL")


def test_help_imports_nothing_heavy():
    code = "import sys, robomem.cli; print(*{'numpy', 'pydantic', 'torch'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_every_public_name_imports():
    assert [getattr(robomem, name).__name__ for name in robomem.__all__] == robomem.__all__


@pytest.mark.parametrize("preset", sorted(path.stem for path in CONFIGS.glob("*.yaml")))
def test_each_preset_loads_and_changes_something(preset):
    assert robomem.load_config(preset) != robomem.load_config()
