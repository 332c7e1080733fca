"""What a head learns, and how a run of training behaves."""

import json
import sys
import weakref

import numpy as np
import pytest
import torch
from accelerate import Accelerator
from safetensors.torch import load_file
from toys import flags, seen, trained, write_fork, write_store

from evaluation.loopback import run_on_loopback
from robomem import InputError, Policy, SetupError
from robomem.policy import training


@pytest.fixture(scope="module")
def fork(tmp_path_factory):
    return write_fork(tmp_path_factory.mktemp("fork") / "fork.zarr")


def test_two_modes_are_both_kept_and_not_averaged(fork, tmp_path):
    trained(fork, tmp_path, {"training.steps": 600, "training.learning_rate": 0.005})
    policy, actions = Policy.load(tmp_path), []
    for seed in range(100):
        policy.reset(seed)
        actions.append(policy.act(seen(0, 0.0)))
    side, other, constant = np.transpose(actions)
    assert 0.3 < (side > 0).mean() < 0.7
    assert (np.abs(np.abs(side) - 1) < 0.3).mean() > 0.85
    assert (np.abs(side + other) < 0.3).mean() > 0.9  # never one mode's x with the other's y
    assert constant == pytest.approx(7, abs=0.2)


@pytest.mark.parametrize(("when_full", "remembers"), [("merge", True), ("fifo", False)])
def test_a_cue_outlasts_a_full_bank_by_merging_alone(tmp_path, when_full, remembers):
    rng, length = np.random.default_rng(0), 12
    cues = np.arange(60) % 2 * 2 - 1.0
    state = rng.normal(0, 0.02, (60, length))
    state[:, 1:3] += cues[:, None]
    action = np.repeat(cues, length)
    store = write_store(
        tmp_path / "cue.zarr", range(length, 721, length), state=state.ravel(), action=action
    )
    settings = {"bank.entries": 4, "bank.when_full": when_full, "senses.look_every": 1}
    trained(store, tmp_path / "head", settings | {"training.steps": 250})
    policy, right = Policy.load(tmp_path / "head"), 0
    for seed, cue in enumerate(cues[:20]):
        policy.reset(seed)
        for step in range(3 * length):
            policy.watch(seen(step, cue * (step in (1, 2)) + rng.normal(0, 0.02)))
        right += policy.act(seen(3 * length, 0.0))[0] * cue > 0
    assert (right >= 18) == remembers, right


def test_an_interrupted_run_ends_with_the_weights_of_an_unbroken_one(fork, tmp_path, monkeypatch):
    settings = {"training.steps": 30, "training.save_every": 10, "head.width": 64}
    trained(fork, tmp_path / "whole", settings)
    rate = training.learning_rate

    def interrupt(step, config):
        if step == 25:
            raise KeyboardInterrupt
        return rate(step, config)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "learning_rate", interrupt)
        trained(fork, tmp_path / "broken", settings)
    with pytest.warns(UserWarning, match="after 20 of 30 steps"):
        Policy.load(tmp_path / "broken")
    (fork / "data" / "action" / ".DS_Store").touch()
    again = trained(fork, tmp_path / "broken", settings | {"training.save_every": 7})
    assert again.resumed_from == 20
    whole, broken = (load_file(tmp_path / n / "weights.safetensors") for n in ("whole", "broken"))
    assert all(torch.equal(whole[name], broken[name]) for name in whole)
    curves = [(tmp_path / name / "loss.csv").read_text() for name in ("whole", "broken")]
    assert curves[0] == curves[1]
    assert len(curves[0].splitlines()) == 31


def test_another_run_is_not_written_over(fork, tmp_path):
    trained(fork, tmp_path)
    before = (tmp_path / "weights.safetensors").read_bytes()
    with pytest.raises(InputError, match=r"differs in: training\.seed\."):
        trained(fork, tmp_path, {"training.seed": 1})
    (tmp_path / "resume.safetensors").unlink()
    with pytest.raises(InputError, match="already holds a policy"):
        trained(fork, tmp_path)
    assert (tmp_path / "weights.safetensors").read_bytes() == before
    trained(fork, tmp_path, {"training.seed": 1}, fresh=True)
    assert (tmp_path / "weights.safetensors").read_bytes() != before


def test_an_unwritable_folder_is_refused_before_any_work(fork, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="cannot be written"):
        trained(fork, tmp_path / "file" / "head", tell=pytest.fail)


def test_a_run_can_start_from_a_head_of_its_own_shape(fork, tmp_path):
    first = trained(fork, tmp_path / "first", {"training.steps": 150})
    again = trained(fork, tmp_path / "again", start_from=str(first.policy))
    assert again.loss < 0.7 * trained(fork, tmp_path / "anew").loss
    with pytest.raises(InputError, match=r"recipe\.head\.width: 32, and here 48"):
        trained(fork, tmp_path / "wide", {"head.width": 48}, start_from=str(first.policy))
    with pytest.raises(InputError, match="written over"):
        trained(fork, first.policy, start_from=str(first.policy), fresh=True)
    far = write_store(tmp_path / "far.zarr", [4], state=np.zeros(4), action=np.full((4, 3), 500.0))
    with pytest.raises(InputError, match="far outside"):
        trained(far, tmp_path / "far", start_from=str(first.policy))


def test_a_run_says_what_it_reads_and_what_it_leaves(tmp_path):
    arrays = {"state": np.zeros(4), "action": np.ones(4), "img": np.zeros((4, 3, 8, 8), np.uint8)}
    trained(write_store(tmp_path / "a.zarr", [4], **arrays), tmp_path, tell=(told := []).append)
    assert told[0] == "Not read: img (4, 3, 8, 8)."
    assert told[1].startswith("Cameras: none. Joints: state_0. Actions: action_0. 10 steps")


def test_two_processes_train_one_head(fork, tmp_path):
    launch = "-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-addr", "127.0.0.1"
    command = "-m", "robomem", "train", fork, "--out", "head", "--json"
    run = run_on_loopback(
        tmp_path, sys.executable, *launch, *command, *flags({"training.steps": 150})
    )
    assert run.returncode == 0, run.stderr
    result = json.loads(run.stdout)
    assert (result["processes"], result["steps"]) == (2, 150)
    losses = np.loadtxt(tmp_path / "head" / "loss.csv", delimiter=",", skiprows=1)[:, 1]
    assert losses[-10:].mean() < 0.7 * losses[:10].mean()
    assert np.isfinite(Policy.load(tmp_path / "head").act(seen(0, 0.0))).all()


def test_the_wrapped_model_is_gone_before_the_processes_part(fork, tmp_path, monkeypatch):
    """The other order hangs now and then, after the result is printed."""
    wrapped, alive, prepare = [], [], Accelerator.prepare

    def watched(accelerator, model):
        wrapped.append(weakref.ref(model := prepare(accelerator, model)))
        return model

    monkeypatch.setattr(Accelerator, "prepare", watched)
    monkeypatch.setattr(Accelerator, "end_training", lambda _: alive.append(wrapped[0]()))
    trained(fork, tmp_path, {"training.steps": 2})
    assert alive == [None]


def test_the_pusht_preset_trains_on_its_data_and_plays(shared_data, robomem_cli):
    short = "--set", "training.steps=20"
    done = robomem_cli("train", shared_data / "pusht_zarr", "--config", "pusht", *short, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["episodes"] == 206
    rewards = []
    for choice in ((), ("--set", "policy=robomem-policy")):
        done = robomem_cli("eval", "pusht", "--seed", 0, "--episodes", 4, "--json", *choice)
        assert done.returncode == 0, done.stderr
        rewards.append(json.loads(done.stdout)["results"]["robomem"]["reward"])
    assert rewards[0] > 0.8 > rewards[1]
