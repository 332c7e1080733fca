"""The whole agent, with real models, through rclpy, DDS and a real bridge."""

import math

import numpy as np
import pytest

import robomem
import robots
from rig import Rig
from robomem.geometry import rigid
from robomem.policy.formats import open_demonstrations
from robomem.policy.recipe import load_recipe
from robomem.policy.training import train
from robomem.robot import FollowChunk, Outcome, Stream
from robomem.skills.manipulate import manipulate
from sims import Sim

pytestmark = [pytest.mark.ros, pytest.mark.models]
SLOW = 0.4  # of real time, so that a busy machine keeps up with ten steps a second
SMALL_HEAD = {
    "senses.cameras": [],
    "frame.kind": "gripper",
    "head.width": 32,
    "head.blocks": 1,
    "head.horizon": 8,
    "head.actions_per_token": 8,
    "running.execute": 4,
    "running.guidance": 1,
    "bank.entries": 0,
    "training.steps": 200,
    "training.batch": 32,
    "training.precision": "float32",
}


def test_it_patrols_answers_and_picks_with_the_diffusion_head(tmp_path):
    """The head runs against the clock, so no two trials are alike, and a grasp can fail."""
    assert any(patrol_ask_and_pick(tmp_path / str(trial)) for trial in range(3))


def patrol_ask_and_pick(folder):
    """Whether the thing is held. All else must hold in every trial."""
    folder.mkdir()
    pictures = {"width": 480, "height": 360, "rate": 2.5}
    with (
        Rig(folder / "rig") as rig,
        Sim("to_pick", {"seed": 0}, rig=rig, speed=4, **pictures) as sim,
        robomem.Memory(folder / "home.db") as memory,
        robots.connect(sim) as robot,
    ):
        thing, agent = sim.prepared, robomem.Agent(memory, robot)
        x, y, yaw = sim.truth()["base"]
        agent.observe(robot.observe(), attention="close")
        behind = x - 0.7 * math.cos(yaw), y - 0.7 * math.sin(yaw)
        patrolled = agent.patrol(waypoints=[behind], return_to_start=True)
        assert patrolled.success and patrolled.distance > 0.3, patrolled
        answer = agent.ask(f"Where is the {thing['label']}?")
        assert math.dist(answer.objects[0].position, thing["position"]) < 0.1

        def slow_down_for_the_arm(step):
            sim.pace(SLOW)

        report = agent.do(f"Pick up the {thing['label']}", on_step=slow_down_for_the_arm)
        print(*report.steps, sep="\n")
        assert report.success == (sim.truth()["held"] == thing["id"])
        assert sim.truth()["collisions"] == 0
        return report.success


def test_episodes_recorded_over_ros_train_a_head_that_runs_over_ros(tmp_path):
    stream = Stream(("head",), 10, 5, 160)
    with Rig(tmp_path / "rig") as rig, Sim("on_free_floor", rig=rig, rate=2, speed=SLOW) as sim:
        with robots.connect(sim) as live, robomem.record(live, tmp_path / "a.mcap") as robot:
            for _ in range(2):
                sim.reset()
                sim.after(0.2)
                with robot.streaming(stream):
                    raise_the_gripper(robot)
        recipe = load_recipe(None, SMALL_HEAD)
        trained = train(
            open_demonstrations(tmp_path / "a.mcap", recipe.data), recipe, tmp_path / "h"
        )
        assert trained.episodes == 2
        sim.reset()
        start, policy = (
            np.array(sim.after(0.2)["gripper"])[:3, 3],
            robomem.Policy.load(tmp_path / "h"),
        )

        def is_up(seen):
            return seen.base_from_gripper[2, 3] > start[2] + 0.08

        with robots.connect(sim) as robot, robot.streaming(policy.stream):
            assert manipulate(robot, policy, "", until=is_up, steps=40) is Outcome.DONE
        way = np.array(sim.truth()["gripper"])[:3, 3] - start
        assert way[2] > 0.07 and np.hypot(*way[:2]) < 0.03


def raise_the_gripper(robot):
    """As a person might, by 8 cm a second."""
    for step in range(20):
        here = robot.observe().base_from_gripper
        if step % 2 == 0:
            poses = [rigid(np.eye(3), (0, 0, 0.008 * ahead)) @ here for ahead in range(1, 9)]
            action = robot.send(FollowChunk(np.array(poses), np.zeros(8), 0.1), timeout=5)
    action.cancel()
