"""The home's demonstrations, for `robomem collect`."""

import zlib
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from robomem.geometry import Array, vector
from robomem.policy import gripper
from robomem.policy.demonstrations import Demonstration
from robomem.policy.embodiment import GRIPPER_ACTIONS, Embodiment
from robomem.policy.policy import Policy
from robomem.policy.target import Target
from robomem_sim.home.arm.joints import ARM_JOINTS
from robomem_sim.home.robot import HomeRobot
from robomem_sim.home.settings import HomeSettings
from robomem_sim.home.tasks import CAMERAS, DELAY_S, TASKS, servo
from robomem_sim.home.tasks.playing import command, demonstrated, true_record, watching
from robomem_sim.home.tasks.servo import Goal, Hand
from robomem_sim.home.tasks.trial import NoRoom, Trial
from robomem_sim.home.tasks.workshop import Workshop

_TRIES = 4  # at a demonstration that succeeds
_RECORD_ERROR_M = 0.011  # about what real perception has; a tenth of the records get three times it
_LINEAR = ("lift", "reach_1", "reach_2", "reach_3", "gripper_opening", "x", "y", "z")
_JOINTS = (*ARM_JOINTS, "gripper_opening")


class Lessons:
    """The scripted demonstrator reads the truth. What is stored is what the robot sensed.

    The exception is the scene memory's record of the target, which is the true box with errors
    added: real perception would take longer than all the rest.
    """

    tasks = tuple(TASKS)
    embodiment = Embodiment(
        robot="home",
        rate=1 / servo.PERIOD_S,
        cameras=CAMERAS,
        depth=True,
        joints=_JOINTS,
        actions=GRIPPER_ACTIONS,
        units=dict.fromkeys(GRIPPER_ACTIONS, "1")
        | dict.fromkeys(_JOINTS, "rad")
        | dict.fromkeys(_LINEAR, "m"),
    )

    def demonstrate(
        self, seed: int, wanted: Sequence[tuple[str, str]], policy: Policy | None
    ) -> Iterator[Demonstration]:
        with HomeRobot(HomeSettings(seed=seed, step=servo.PERIOD_S)) as robot:
            shop = Workshop(robot)
            for task, name in wanted:
                rng = np.random.default_rng(zlib.crc32(name.encode()))
                for _ in range(_TRIES):
                    try:
                        trial = TASKS[task](shop, rng, rng.uniform(1, DELAY_S))
                    except NoRoom:
                        break
                    if lesson := _lesson(robot, trial, name, rng, policy):
                        yield lesson
                        break


def _lesson(
    robot: HomeRobot, trial: Trial, name: str, rng: Generator, policy: Policy | None
) -> Demonstration | None:
    """The demonstrator's plan at every step, while it is pushed about or a policy drives."""
    robot.world.sensor_noise = rng
    seen = list(watching(robot, trial))
    record, nudges, verdict = _record(robot, trial, rng), _Nudges(rng), None
    if policy:
        policy.reset(int(rng.integers(2**31)))
        for observation in seen:
            policy.watch(observation)
    plans, aims = list[Array](), list[Array]()
    while verdict is None and len(plans) < trial.steps:
        now = robot.observe()
        verdict = trial.verdict()
        if (found := demonstrated(trial, record)) is None:
            break
        hand, goal, plan = found
        seen.append(now)
        plans.append(plan)
        aims.append(goal.position)
        action = policy.act(now, trial.instruction, record) if policy else plan[0]
        robot.send(
            policy.command() if policy else command(nudges.on(action, hand, goal)), timeout=3
        )
    # A policy's failures are what it has most to learn from.
    if not (verdict or (policy and plans)):
        return None
    return Demonstration(
        name,
        partial(iter, seen),
        np.array(plans[:1] * trial.watched + plans),
        trial.instruction,
        trial.watched,
        record,
        np.array(aims[:1] * trial.watched + aims),
    )


def _record(robot: HomeRobot, trial: Trial, rng: Generator) -> Target | None:
    if trial.subject is None:
        return None
    truth = true_record(robot, trial.subject)
    error = _RECORD_ERROR_M * (3 if rng.random() < 0.1 else 1)
    centre = truth.position + rng.normal(0, error, 3) * (1, 1, 0.7)
    size = np.abs(truth.size * rng.uniform(0.75, 1.05, 3) + rng.normal(0, error, 3))
    return Target(vector(centre), vector(size))


class _Nudges:
    """Pushes the hand off its plan now and then, so that the way back is demonstrated too."""

    def __init__(self, rng: Generator) -> None:
        self._rng, self._strength = rng, rng.uniform(0.4, 1.6)
        self._left, self._push, self._shuts = 0, np.zeros(6), False

    def on(self, action: Array, hand: Hand, goal: Goal) -> Array:
        rng = self._rng
        if not self._left and rng.random() < 0.25:
            self._left, self._push = int(rng.integers(2, 6)), self._strength * rng.normal(size=6)
            self._shuts = goal.verb == "grasp" and not hand.done and rng.random() < 0.08
        if not self._left:
            return action
        self._left -= 1
        room = float(np.linalg.norm(goal.position - hand.position)) - goal.clear
        scale = np.interp(room, (-0.02, 0.06), (0.3, 1))
        upright = 0.3 if hand.done != (goal.verb == "release") else 1  # with a thing in the hand
        turn = Rotation.from_rotvec(
            scale * self._push[3:] * (0.015 * upright, 0.015 * upright, 0.07)
        )
        pose = gripper.to_poses(action[None])[0]
        pose[:3, :3] = turn.as_matrix() @ pose[:3, :3]
        pose[:3, 3] = servo.within_reach(
            hand, pose[:3, 3] + 0.01 * scale * self._push[:3], pose[:3, :3]
        )
        return np.asarray(gripper.to_actions(pose[None], action[-1:] * (not self._shuts))[0])
