"""Demonstrations that cannot be learned from are refused before anything is written."""

import shutil

import numpy as np
import pytest
from toys import trained, write_store

from robomem import InputError
from robomem.policy.formats import open_demonstrations
from robomem.policy.recipe import DataConfig

STATE, ACTION = np.arange(24.0).reshape(8, 3), np.arange(16.0).reshape(8, 2)


def spoiled(values, row, value=np.nan):
    values = values.copy()
    values[row, -1] = value
    return values


@pytest.mark.parametrize(
    ("ends", "arrays", "phrase"),
    [
        ([3, 8], {"action": spoiled(ACTION, 5)}, "Episode 1 .* NaN or infinite at step 2"),
        ([3, 8], {"action": spoiled(ACTION, 0, np.inf)}, "Episode 0 .* infinite at step 0"),
        ([3, 8], {"state": spoiled(STATE, 4)}, "Episode 1 .* at step 1.* not finite"),
        ([3, 8], {"action": spoiled(ACTION, 4, 1e300)}, "Episode 1 .* too large"),
        ([3, 8], {"state": STATE[:7]}, r"state has the shape \(7, 3\)"),
        ([3, 8], {"action": ACTION.reshape(8, 2, 1)}, "actions .* have the shape"),
        ([3, 8], {"action": ACTION[:, :0]}, "actions .* have the shape"),
        ([3, 7], {}, "do not rise to its 8 steps"),
        ([5, 3, 8], {}, "do not rise"),
        ([3, 3, 8], {}, "Episode 1 .* has no step"),
        ([], {"state": STATE[:0], "action": ACTION[:0]}, "no episodes|do not rise"),
    ],
)
def test_a_bad_store_is_refused(tmp_path, ends, arrays, phrase):
    store = write_store(tmp_path / "bad.zarr", ends, **{"state": STATE, "action": ACTION} | arrays)
    with pytest.raises(InputError, match=phrase):
        trained(store, tmp_path / "head")
    assert not (tmp_path / "head").exists()


def test_the_command_names_cause_and_fix(tmp_path, robomem_cli):
    write_store(tmp_path / "bad.zarr", [8], state=STATE, action=spoiled(ACTION, 5))
    (tmp_path / "empty").mkdir()
    for data, phrase in (("bad.zarr", "leave it out"), ("empty", "LeRobot data set")):
        done = robomem_cli("train", data)
        assert (done.returncode, done.stdout) == (2, "")
        assert phrase in done.stderr
        assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"senses.joints": ["state_9"]}, "no joint called 'state_9'"),
        ({"senses.cameras": ["top"]}, "no camera called 'top'"),
        ({"senses.joints": []}, "neither a camera nor a joint"),
        ({"data.state": ["keypoint"]}, "no array 'keypoint'"),
        ({"frame.kind": "gripper"}, "does not fit"),
        ({"frame.kind": "relative", "frame.origin": [3]}, "does not fit"),
        ({"running.execute": 4}, "do not fit together"),
    ],
)
def test_settings_that_do_not_fit_the_data_are_refused(tmp_path, settings, phrase):
    store = write_store(tmp_path / "good.zarr", [3, 8], state=STATE, action=ACTION)
    with pytest.raises(InputError, match=phrase):
        trained(store, tmp_path / "head", settings)


def test_a_zipped_store_with_pictures_is_read(tmp_path):
    pictures = np.broadcast_to(np.arange(8.0)[:, None, None, None] / 255, (8, 6, 6, 3))
    store = write_store(tmp_path / "s.zarr", [3, 8], state=STATE, action=ACTION, img=pictures)
    data = open_demonstrations(shutil.make_archive(store, "zip", store), DataConfig())
    episode = data.load(1, ("img",))
    assert episode.actions.tolist() == ACTION[3:].tolist()
    assert [each.frames["img"].color[0, 0, 0] for each in episode.observations()] == [3, 4, 5, 6, 7]
