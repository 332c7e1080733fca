"""The manipulation tasks, their demonstrations, and the heads that are shipped for them."""

import json
from dataclasses import replace

import numpy as np
import pytest

from evaluation.loopback import ROBOMEM, run_on_loopback
from robomem import InputError, Policy, RobotError, connect
from robomem.evaluation.collecting import collect
from robomem.geometry import rigid
from robomem.policy.checkpoint import SHIPPED
from robomem.policy.formats import collected, open_demonstrations
from robomem.policy.recipe import DataConfig
from robomem.robot import LookAt, Outcome
from robomem.skills.manipulate import manipulate
from robomem_sim.home.tasks import CAMERAS, PUZZLES, TASKS, playing
from robomem_sim.home.tasks.lessons import Lessons
from robomem_sim.home.tasks.workshop import Workshop


@pytest.fixture(scope="module")
def shop():
    with connect("home", seed=1, step=0.1) as robot:
        yield Workshop(robot)


def trial_of(shop, task, seed=0):
    return TASKS[task](shop, np.random.default_rng(seed), 2.0)


@pytest.mark.parametrize("task", TASKS)
def test_the_demonstrator_succeeds_and_standing_still_does_not(shop, task):
    assert playing.by_expert(shop.robot, trial_of(shop, task), None)
    trial = trial_of(shop, task)
    list(playing.watching(shop.robot, trial))
    for _ in range(10):
        shop.robot.observe()
        assert not trial.verdict()


@pytest.mark.parametrize("task", ["shell_game", "sequence"])
def test_a_wrong_answer_fails(shop, task):
    trial, misled = trial_of(shop, task), trial_of(shop, task)
    if task == "shell_game":
        misled._right = next(cup for cup in misled._cups if cup is not misled._right)
    else:
        misled._order.reverse()
    trial.goal = misled.goal
    assert not playing.by_expert(shop.robot, trial, None)


def test_the_thing_to_reach_for_begins_out_of_both_cameras_view(shop):
    for seed in range(5):
        trial = trial_of(shop, "reach", seed)
        (observation,) = playing.watching(shop.robot, trial)
        centre = np.append(trial.subject.bounds.mean(axis=0), 1)
        for frame in observation.frames.values():
            (x, y, z, _), lens = np.linalg.solve(frame.world_from_camera, centre), frame.intrinsics
            assert z < 0 or abs(lens.fx * x / z) > lens.cx or abs(lens.fy * y / z) > lens.cy


def test_a_demonstration_comes_back_from_its_file(tmp_path):
    (lesson,) = Lessons().demonstrate(1, [("pick", "one")], None)
    collected.begin(tmp_path, Lessons.embodiment)
    collected.save(tmp_path, lesson.name, collected.pack(lesson, Lessons.embodiment))
    back = open_demonstrations(tmp_path, DataConfig()).load(0, CAMERAS)
    assert (back.instruction, back.target) == (lesson.instruction, lesson.target)
    np.testing.assert_allclose(back.actions, lesson.actions, atol=1e-6)
    for was, now in zip(lesson.observations(), back.observations(), strict=True):
        assert (now.time, now.holding) == (was.time, was.holding)
        assert now.joints.items() <= was.joints.items()
        for name in CAMERAS:
            np.testing.assert_allclose(now.frames[name].depth, was.frames[name].depth, atol=3e-4)
            assert np.abs(now.frames[name].color - was.frames[name].color.astype(int)).mean() < 4
    path = collected.path_of(tmp_path, "one")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="not a whole demonstration"):
        open_demonstrations(tmp_path, DataConfig()).load(0, CAMERAS)


def test_collecting_on_ray_resumes_and_gives_what_one_process_does(tmp_path):
    options = {"robot": "home", "tasks": ["place"], "seed": 1}
    collect(tmp_path / "here", episodes=5, **options)
    collect(tmp_path / "ray", episodes=1, **options)
    flags = "--tasks", "place", "--seed", 1, "--episodes", 5, "--out", "ray", "--json"
    run = run_on_loopback(tmp_path, *ROBOMEM, "collect", *flags, "--ray", "local")
    assert run.returncode == 0, run.stderr
    result = json.loads(run.stdout)
    assert (result["episodes"], result["resumed"], result["impossible"]) == ({"place": 5}, 1, 0)
    for file in (tmp_path / "here").glob("*.npz"):
        with np.load(file) as here, np.load(tmp_path / "ray" / file.name) as there:
            np.testing.assert_allclose(here["actions"], there["actions"], atol=1e-6)
    with pytest.raises(InputError, match="no task called 'pack'"):
        collect(tmp_path / "none", episodes=1, **options | {"tasks": ["pack"]})


@pytest.mark.models
def test_the_shipped_weights_complete_a_pick_from_what_the_memory_saw(robomem_cli):
    flags = "--seed", 1, "--episodes", 1, "--variants", "robomem", "--json"
    done = robomem_cli("eval", "manipulation", *flags)
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    results = summary["results"]["robomem"]
    assert (summary["perception"], results["pick"]) == ("real", 1)
    assert sum(results[task] for task in PUZZLES) >= 2


@pytest.mark.models
def test_every_shipped_head_loads():
    heads = {path.name: Policy.load(path.name).card for path in SHIPPED.iterdir()}
    ours, plain, fifo = (heads[f"home{end}"] for end in ("", "_no_memory", "_fifo"))
    assert (plain.recipe.bank.entries, plain.sizes.record) == (0, False)
    assert (fifo.recipe.bank.when_full, ours.recipe.bank.when_full) == ("fifo", "merge")
    assert ours.recipe.training == plain.recipe.training == fifo.recipe.training


@pytest.mark.models
def test_the_arm_stops_when_the_loop_is_interrupted(shop):
    trial, robot, policy = trial_of(shop, "pick"), shop.robot, Policy.load("home")
    (first,) = playing.watching(robot, trial)

    def interrupt(observation):
        if observation.time > first.time + 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        record = playing.true_record(robot, trial.subject)
        manipulate(robot, policy, trial.instruction, record, until=interrupt)
    places = [robot.observe().base_from_gripper[:3, 3] for _ in range(10)]
    assert np.linalg.norm(places[0] - first.base_from_gripper[:3, 3]) > 0.05
    assert np.linalg.norm(places[-1] - places[2]) < 0.003


@pytest.mark.models
def test_the_loop_gives_way_to_another_command(shop):
    trial, robot = trial_of(shop, "pick"), shop.robot
    (first,) = playing.watching(robot, trial)

    def take_over(observation):
        if observation.time > first.time + 0.5:
            robot.send(LookAt((0, 0, 0)), timeout=1)

    record = playing.true_record(robot, trial.subject)
    outcome = manipulate(robot, Policy.load("home"), trial.instruction, record, until=take_over)
    assert outcome is Outcome.CANCELLED


@pytest.mark.models
def test_the_home_head_refuses_a_base_that_has_moved(shop):
    policy, (first,) = Policy.load("home"), playing.watching(shop.robot, trial_of(shop, "pick"))
    policy.watch(first)
    ahead = first.world_from_base @ rigid(np.eye(3), np.array([0.5, 0, 0]))
    with pytest.raises(RobotError, match=r"by 0\.50 m"):
        policy.act(replace(first, world_from_base=ahead))


@pytest.mark.models
def test_the_home_head_refuses_a_robot_without_its_wrist_camera(shop):
    shop.robot.set_cameras(("head",), 160, 120)
    with pytest.raises(RobotError, match="needs the cameras wrist"):
        Policy.load("home").act(shop.robot.observe())
    with pytest.raises(InputError, match="cannot be 800 by 600"):
        shop.robot.set_cameras(("head",), 800, 600)
