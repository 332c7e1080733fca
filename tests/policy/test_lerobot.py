"""LeRobot data sets: what is read from them, what is refused, and that a head trains on one."""

import json
import shutil
from functools import cache

import lerobot_files as files
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lerobot_files import ACTIONS, CAMERAS, FPS, JOINTS, KEYS, LENGTHS, TASKS

import robomem
from robomem.errors import InputError
from robomem.policy.formats import open_demonstrations
from robomem.policy.recipe import DataConfig, SensesConfig

FIRST = "chunk-000/file-000"
INFO, DATA, EPISODES = "meta/info.json", f"data/{FIRST}.parquet", f"meta/episodes/{FIRST}.parquet"
VIDEO, CLIP = f"videos/{KEYS[1]}/{FIRST}.mp4", f"videos/{KEYS[1]}"
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    @cache
    def write(kind):
        folder = tmp_path_factory.mktemp(kind)
        return files.write_old_set(folder) if kind == "v2.1" else files.write_set(folder, kind)

    return write


@pytest.fixture
def root(written, tmp_path):
    return shutil.copytree(written("h264"), tmp_path / "set")


def opened(root, **config):
    return open_demonstrations(root, DataConfig(**config))


def read_all(root):
    data = opened(root)
    return [list(data.load(index, CAMERAS).observations()) for index in range(len(data))]


def assert_shows(observation, episode, step):
    for camera, frame in observation.frames.items():
        assert frame.color.shape == (*files.SIZE, 3)
        shown = frame.color[30, 40].tolist()
        assert shown == pytest.approx(files.colour(episode, step, camera), abs=8)


def change(path, edit):
    """`edit`: None to delete, new bytes, a share to keep, or what edits the JSON or the rows."""

    def apply(root):
        file = root / path
        if edit is None:
            file.unlink()
        elif isinstance(edit, bytes):
            file.write_bytes(edit)
        elif isinstance(edit, float):
            file.write_bytes(file.read_bytes()[: int(edit * file.stat().st_size)])
        elif path == INFO:
            edit(info := json.loads(file.read_text()))
            file.write_text(json.dumps(info))
        else:
            edit(rows := pq.read_table(file).to_pylist())
            pq.write_table(pa.Table.from_pylist(rows), file)

    return apply


def info(**values):
    return change(INFO, lambda info: info.update(values))


def feature(key, **values):
    return change(INFO, lambda info: info["features"].setdefault(key, {}).update(values))


def cells(path, row, values):
    return change(path, lambda rows: rows[row].update(values))


def column(path, name, value):
    return change(path, lambda rows: [row.update({name: value(row)}) for row in rows])


@pytest.mark.parametrize("kind", ["h264", "av1", "image", "v2.1"])
def test_every_step_comes_back_with_its_own_pictures(written, kind):
    data = opened(written(kind))
    body = data.embodiment
    assert (body.robot, body.rate, body.depth) == ("toy_arm", FPS, False)
    assert (body.cameras, body.joints, body.actions) == (CAMERAS, JOINTS, ACTIONS)
    assert len(data) == len(LENGTHS)
    for index in (4, 1, 0, 3, 2):
        episode, steps = data.load(index, CAMERAS), range(LENGTHS[index])
        assert episode.instruction == TASKS[index % 2]
        assert episode.actions.tolist() == [files.action(index, step) for step in steps]
        for step, seen in zip(steps, episode.observations(), strict=True):
            assert (seen.time, tuple(seen.frames)) == (step / FPS, CAMERAS)
            assert seen.joints == dict(zip(JOINTS, files.state(index, step), strict=True))
            assert_shows(seen, index, step)


def test_pictures_are_read_late_and_only_from_the_cameras_asked_for(root):
    shutil.rmtree(root / CLIP)
    data = opened(root)
    assert data.stamp(0)
    *_, last = data.load(0, ("front",)).observations()
    assert last.frames.keys() == {"front"}
    (root / f"videos/{KEYS[0]}/{FIRST}.mp4").write_bytes(b"no video")
    assert len(data.load(0, ("front",)).actions) == LENGTHS[0]


def test_a_rate_that_contradicts_the_set_is_refused(root):
    with pytest.raises(InputError, match="30 steps a second, not 5"):
        opened(root).embodiment.narrowed(DataConfig(rate=5), SensesConfig())


def test_an_episode_with_rows_cut_out_keeps_the_pictures_of_the_rest(root):
    change(DATA, lambda rows: [rows.pop(index) for index in (12, 8, 7)])(root)
    cells(EPISODES, 1, {"length": 8})(root)
    for step, seen in zip((2, 3, 4, 6, 7, 8, 9, 10), read_all(root)[1], strict=True):
        assert_shows(seen, 1, step)


def test_several_tasks_are_told_in_order(root):
    cells(DATA, 0, {"task_index": 1})(root)
    assert opened(root).load(0, ()).instruction == "open the drawer; pick up the cube"


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ({"motors": ["a", "b", "c"]}, ("a", "b", "c")),
        ({"arm": ["a", "b"], "hand": ["c"]}, ("a", "b", "c")),
        ({"c": 2, "a": 0, "b": 1}, ("a", "b", "c")),
        *((names, ("state_0", "state_1", "state_2")) for names in (None, ["state"], [*"aab"])),
    ],
)
def test_the_forms_of_names(root, names, expected):
    feature("observation.state", names=names)(root)
    assert opened(root).embodiment.joints == expected


def test_joints_from_other_features_or_from_none(root):
    feature("observation.effort", dtype="float32", shape=[1], names=["elbow"])(root)
    column(DATA, "observation.effort", lambda row: row["frame_index"] * 2.0)(root)
    data = opened(root, state=("observation.effort", "observation.state"))
    _, second, *_ = data.load(0, ()).observations()
    assert list(second.joints.values()) == [2, *files.state(0, 1)]
    assert second.joints["observation.state.elbow"] == 0.25
    with pytest.raises(InputError, match=r"Did you mean 'observation\.effort'"):
        opened(root, state=("observation.efort",))
    change(INFO, lambda info: info["features"].pop("observation.state"))(root)
    assert next(opened(root).load(0, CAMERAS).observations()).joints == {}


def test_camera_names_and_what_is_no_camera(root):
    feature("observation.image", dtype="image", shape=[3, 8, 8])(root)
    feature("observation.images.range", dtype="image", shape=[8, 8, 1])(root)
    feature("observation.depth", dtype="video", shape=[8, 8, 3], info={"is_depth_map": True})(root)
    info(robot_type="unknown")(root)
    body = opened(root).embodiment
    assert (body.cameras, body.robot) == ((*CAMERAS, "image"), None)
    feature("observation.images.image", dtype="image", shape=[8, 8, 3])(root)
    assert opened(root).embodiment.cameras[2:] == ("observation.image", "observation.images.image")


def test_nan_is_passed_on(root):
    cells(DATA, 3, {"action": [np.nan, 0.0]})(root)
    assert np.isnan(opened(root).load(0, ()).actions[3, 0])


@pytest.mark.parametrize(
    "edit",
    [
        change(VIDEO, 0.9),
        cells(DATA, 0, {"action": [9.0, 9.0]}),
        cells(EPISODES, 0, {f"{CLIP}/from_timestamp": 0.1}),
    ],
)
def test_a_stamp_changes_with_its_episode(root, edit):
    before = [opened(root).stamp(index) for index in range(len(LENGTHS))]
    assert len(set(before)) == len(before)
    edit(root)
    assert opened(root).stamp(0) != before[0]
    assert opened(root).stamp(4) == before[4]


DAMAGE = {
    "info.json cannot be read as LeRobot's metadata: Expecting": change(INFO, b'{"fps": '),
    "Input should be a valid dictionary": change(INFO, b"[]"),
    "fps: Input should be greater than 0": info(fps=0),
    "features: Field required": change(INFO, lambda info: info.pop("features")),
    "format v1.6": info(codebase_version="v1.6"),
    "no feature 'action'": feature("action", dtype="string"),
    "video_path .* is None": info(video_path=None),
    "video_path .* is '{camera}.mp4'": info(video_path="{camera}.mp4"),
    "lists 0 episodes": change(EPISODES, None),
    "has no episodes": lambda root: (change(EPISODES, None)(root), info(total_episodes=0)(root)),
    "lists 4 episodes in 5 entries": cells(EPISODES, 1, {"episode_index": 0}),
    "lacks 'length'": change(EPISODES, lambda rows: [row.pop("length") for row in rows]),
    "cannot be read as a list of episodes": cells(EPISODES, 1, {"length": None}),
    "tasks.parquet cannot be opened: No such file": change("meta/tasks.parquet", None),
    "task_index 7": cells(DATA, 2, {"task_index": 7}),
    "Episode 0 .* has 0 rows": change(DATA, None),
    "Episode 1 .* has 10 rows .* length of 11": change(DATA, list.pop),
    "out of order": change(DATA, list.reverse),
    r"cannot be read as Parquet.*\n.*finalize": change(DATA, 0.5),
    r"parquet is a Git LFS pointer.*\n.*git lfs pull": change(DATA, POINTER),
    "no column 'action'": change(DATA, lambda rows: [row.pop("action") for row in rows]),
    r"action has 2 values in row 0.\n.* has 6 numbers": feature("action", shape=[6]),
    "action has 1 values in row 3": cells(DATA, 3, {"action": [1.0]}),
    "action has a null in row 4": cells(DATA, 4, {"action": None}),
    "state has a null in row 5": cells(DATA, 5, {"observation.state": [0.0, None, 0.0]}),
    "action has values of the type string": column(DATA, "action", lambda _: ["up", "down"]),
    "mp4 cannot be opened: No such file": change(VIDEO, None),
    "mp4 is a Git LFS pointer": change(VIDEO, POINTER),
    "mp4 cannot be read as a video": change(VIDEO, 0.5),
    "too few frames": cells(EPISODES, 0, {f"{CLIP}/to_timestamp": 6 / FPS}),
    "no frame at 0.600 s": cells(
        EPISODES, 1, {f"{CLIP}/from_timestamp": 8 / FPS, f"{CLIP}/to_timestamp": 19 / FPS}
    ),
}


@pytest.mark.parametrize("phrase", DAMAGE)
def test_a_damaged_set_is_refused(root, phrase):
    DAMAGE[phrase](root)
    with pytest.raises(InputError, match=phrase):
        read_all(root)


@pytest.mark.parametrize("cell", [None, {"bytes": None}, {"bytes": b"\x89PNG"}])
def test_a_damaged_picture_is_refused(written, tmp_path, cell):
    root = shutil.copytree(written("image"), tmp_path / "set")
    cells(DATA, 9, {KEYS[0]: cell})(root)
    with pytest.raises(InputError, match=f"in row 9 of {KEYS[0]}"):
        read_all(root)


@pytest.mark.models
def test_two_rgb_cameras_train_a_policy_that_acts(written, robomem_cli, tmp_path):
    short = "--set", "training.steps=20", "--set", "training.batch=8"
    cache_folder = str(tmp_path / "cache")
    done = robomem_cli("train", written("h264"), "--out", "toy", *short, ROBOMEM_CACHE=cache_folder)
    assert done.returncode == 0, done.stderr

    policy = robomem.Policy.load(tmp_path / "toy")
    assert (policy.embodiment.cameras, policy.embodiment.actions) == (CAMERAS, ACTIONS)
    lens = robomem.Intrinsics(90, 90, 48, 32)
    frames = {c: robomem.Frame(0, files.picture(0, 0, c), None, lens, None, c) for c in CAMERAS}
    seen = robomem.Observation(0, frames, dict(zip(JOINTS, files.state(0, 0), strict=True)))
    action = policy.act(seen, TASKS[0])
    assert action.shape == (len(ACTIONS),)
    assert np.isfinite(action).all()
