"""A trained head on a robot: chunks, frames, and the refusal of what does not match."""

import json
import shutil
from concurrent.futures import Future

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file
from scipy.spatial.transform import Rotation
from toys import seen, trained, write_fork

from robomem import InputError, Observation, Policy, RobotError, Target
from robomem.geometry import rigid
from robomem.policy import gripper
from robomem.policy.embodiment import GRIPPER_ACTIONS, Embodiment
from robomem.policy.frames import make_frame
from robomem.policy.recipe import FrameConfig, RunningConfig
from robomem.policy.runner import ChunkRunner
from robomem.policy.senses import Clock


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("head")
    return trained(write_fork(root / "fork.zarr"), root / "head", {"data.units": {"*": "m"}}).policy


def run(config, steps):
    """The actions, if each chunk is all of the step that it was asked at."""
    runner, actions = ChunkRunner(config), []
    for step in steps:
        (chunk := Future()).set_result(np.full((8, 1), float(step)))
        actions.append(runner.actions(step, lambda chunk=chunk: chunk)[0, 0])
    return actions


def test_a_chunk_takes_over_after_its_delay_and_is_blended_in():
    assert run(RunningConfig(execute=4, delay=1, blend=0), range(10)) == [0] * 5 + [4] * 4 + [8]
    assert run(RunningConfig(execute=4, delay=1, blend=2), range(4, 12)) == [4] * 5 + [6, 7, 8]


def test_a_plan_that_has_run_out_is_replaced_at_once():
    assert run(RunningConfig(execute=4, delay=2), [0, 1, 30, 31]) == [0, 0, 30, 30]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([None, 0.02]))
def test_every_frame_gives_back_the_actions_that_it_took(seed, fine):
    rng = np.random.default_rng(seed)
    turns = Rotation.from_rotvec(rng.normal(size=(5, 3))).as_matrix()
    poses = np.array([rigid(turn, rng.normal(size=3)) for turn in turns])
    actions = gripper.to_actions(poses[1:], rng.random(4))
    joints = dict(zip("abcde", rng.normal(size=5), strict=True))
    now = Observation(0, {}, joints, base_from_gripper=poses[0])
    embodiment = Embodiment(rate=10, joints=tuple(joints), actions=GRIPPER_ACTIONS)
    for kind in ("absolute", "relative", "planar", "gripper"):
        options = {} if kind == "absolute" else {"origin": (0, 1), "pose": (2, 3, 4), "fine": fine}
        frame = make_frame(FrameConfig(kind=kind, **options), embodiment)
        np.testing.assert_allclose(
            frame.decode(now, frame.encode(now, actions)), actions, atol=1e-8
        )


def test_actions_follow_from_the_seed_and_the_observations(folder):
    policy = Policy.load(folder)

    def episode(seed):
        policy.reset(seed)
        return [policy.act(seen(step, 0.1 * step)).tolist() for step in range(7)]

    assert episode(1) == episode(1) != episode(2)


def test_a_checkpoint_names_its_robot_and_is_in_half_precision(folder):
    card = json.loads((folder / "policy.json").read_text())
    assert (card["embodiment"]["joints"], card["embodiment"]["rate"]) == (["state_0"], 10)
    assert set(card["embodiment"]["units"].values()) == {"m"}
    weights = load_file(folder / "weights.safetensors")
    assert weights["denoiser.embed.weight"].dtype == torch.float16
    assert weights["action_scale.centre"][0, 2] == pytest.approx(7, abs=0.1)


@pytest.mark.parametrize(
    ("observations", "phrase"),
    [
        ([Observation(0, {}, {"elbow": 0})], "needs the joints state_0"),
        ([seen(0, np.nan)], "not finite"),
        ([seen(0, 900.0)], r"reads 900.*unit: m"),
        ([seen(step / 3, 0.0) for step in range(9)], "0.0333 s apart"),
        ([seen(step * 5, 0.0) for step in range(9)], "0.5 s apart"),
        ([seen(5, 0.0), seen(0, 0.0)], "does not follow the last"),
    ],
)
def test_a_robot_that_does_not_match_is_refused(folder, observations, phrase):
    policy = Policy.load(folder)
    with pytest.raises(RobotError, match=phrase):
        for observation in observations:
            policy.act(observation)


def test_a_late_or_lost_observation_is_put_up_with(folder):
    policy = Policy.load(folder)
    for step in (0, 3, 4, 5, 5.9, 7.2, 8, 20, 21):
        assert np.isfinite(policy.act(seen(step, 0.0))).all()


def test_late_stamps_shift_no_later_step():
    clock, rng = Clock(10), np.random.default_rng(0)
    steps = [step for step in range(200) if step % 17 != 16]
    assert [
        clock.tick(1e9 + step / 10 + rng.uniform(0, 0.07) * (step > 0)) for step in steps
    ] == steps


def test_a_policy_goes_on_after_a_slow_patch(folder):
    policy, refused = Policy.load(folder), []
    for step in (*range(8), *range(8, 20, 2), *range(20, 40)):
        try:
            policy.act(seen(step, 0.0))
        except RobotError:
            refused.append(step)
    assert refused and max(refused) < 26


def test_a_driver_may_reuse_its_buffers(folder):
    policy, joints = Policy.load(folder), {}

    def reused(step, value):
        joints["state_0"] = value
        return Observation(step / 10, {}, joints)

    def episode(make):
        policy.reset(np.int64(3))
        return [policy.act(make(step, (-1.0) ** (step // 2))).tolist() for step in range(9)]

    assert episode(reused) == episode(seen)


def test_the_revision_rises_across_episodes_and_dropped_plans(folder):
    policy, revisions = Policy.load(folder), []
    for begin in (policy.reset, policy.reset, policy.drop_plan):
        begin()
        policy.act(seen(len(revisions), 0.0))
        revisions.append(policy.revision)
    assert revisions == [1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ((Observation(0, {}, np.zeros(1)),), "not given by name"),
        ((Observation(0, {"top": np.zeros((8, 8, 3))}, {"state_0": 0}),), "from_color"),
        ((seen(0, 0.0), None), "instruction cannot be"),
        ((seen(0, 0.0), "", (1, 2, 3)), "target cannot be a tuple"),
    ],
)
def test_arguments_of_the_wrong_kind_are_named(folder, arguments, phrase):
    with pytest.raises(InputError, match=phrase):
        Policy.load(folder).act(*arguments)


def test_only_the_running_settings_can_be_changed(folder):
    assert Policy.load(folder, {"running.execute": 1}).card.recipe.running.execute == 1
    with pytest.raises(InputError, match="cannot be set"):
        Policy.load(folder, {"senses.look_every": 1})


@pytest.mark.parametrize(
    ("name", "edit", "phrase"),
    [
        ("weights.safetensors", lambda data: data[:-9], "damaged"),
        ("weights.safetensors", lambda data: data[:-64] + bytes(64), "not those"),
        ("policy.json", lambda data: data[:-9], "damaged"),
        ("policy.json", lambda data: data.replace(b'"width": 32', b'"width": 48'), "damaged"),
        ("policy.json", lambda data: data.replace(b'"format": 1', b'"format": 2'), "format 2"),
    ],
)
def test_a_damaged_checkpoint_is_refused(folder, tmp_path, name, edit, phrase):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / name).write_bytes(edit((copy / name).read_bytes()))
    with pytest.raises(InputError, match=phrase):
        Policy.load(copy)


def test_a_target_must_be_a_box():
    with pytest.raises(InputError, match="three finite metres"):
        Target((0, 0, np.nan), (1, 1, 1))
