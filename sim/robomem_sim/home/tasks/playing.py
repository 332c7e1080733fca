"""Playing a trial to its verdict, with a policy or with the demonstrator."""

from collections.abc import Iterator

import numpy as np

from robomem.geometry import Array, transform, vector
from robomem.policy import gripper
from robomem.policy.policy import Policy
from robomem.policy.target import Target
from robomem.robot import FollowChunk, Observation
from robomem.skills.manipulate import manipulate
from robomem_sim.home.robot import HomeRobot
from robomem_sim.home.scene import Thing
from robomem_sim.home.tasks import open_cameras, servo
from robomem_sim.home.tasks.servo import Goal, Hand
from robomem_sim.home.tasks.trial import Trial

HORIZON = 16


def watching(robot: HomeRobot, trial: Trial) -> Iterator[Observation]:
    """Begin the trial, and give the steps before its instruction."""
    trial.begin()
    open_cameras(robot)
    for step in range(trial.watched):
        trial.show(step)
        yield robot.observe()


def by_policy(robot: HomeRobot, trial: Trial, policy: Policy, record: Target | None) -> bool:
    """The policy gets the robot's observations, the instruction and the record, and no more."""
    for observation in watching(robot, trial):
        policy.watch(observation)
    verdict: bool | None = None

    def judged(_: Observation) -> bool:
        nonlocal verdict
        return (verdict := trial.verdict()) is not None

    manipulate(robot, policy, trial.instruction, record, until=judged, steps=trial.steps)
    return bool(verdict)


def by_expert(robot: HomeRobot, trial: Trial, record: Target | None) -> bool:
    for _ in watching(robot, trial):
        pass
    for _ in range(trial.steps):
        robot.observe()
        if (verdict := trial.verdict()) is not None:
            return verdict
        if (found := demonstrated(trial, record)) is None:
            break
        robot.send(command(found[2][0]), timeout=1)
    return False


def demonstrated(trial: Trial, record: Target | None) -> tuple[Hand, Goal, Array] | None:
    """The hand, the demonstrator's goal, and its plan as actions."""
    if (found := trial.goal(record)) is None:
        return None
    hands, openings = servo.plan(*found, HORIZON)
    return *found, gripper.to_actions(np.array([hand.pose for hand in hands]), np.array(openings))


def command(action: Array) -> FollowChunk:
    return FollowChunk(gripper.to_poses(action[None]), action[-1:], servo.PERIOD_S)


def true_record(robot: HomeRobot, thing: Thing) -> Target:
    """Its true box, in the frame that the robot takes for the world."""
    low, high = thing.bounds
    centre = transform(robot.world.reported_from_world, (low + high) / 2)
    return Target(vector(centre), vector(high - low))
