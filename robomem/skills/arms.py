"""Taking a thing and setting it down: with the action head, or by a robot's own verbs."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import numpy as np

from robomem.errors import RobotError
from robomem.geometry import Array, Vector, invert, rigid, transform
from robomem.memory.holding import Holding
from robomem.memory.store import Store
from robomem.planning.tasks.config import ArmConfig
from robomem.planning.tasks.critic import refused
from robomem.policy.target import Target
from robomem.robot import FollowChunk, Interact, Observation, Outcome, note, streaming
from robomem.skills.motion import Pilot

if TYPE_CHECKING:
    from robomem.policy.policy import Policy

_AWAY_M = 0.11  # from where it took hold or let go, at which the head has done its part
_PATIENCE_S = 2.0  # after that moment, if it does not go so far
_STRIDE_M, _PERIOD_S = 0.025, 0.1
_BACK_M = _ABOVE_M = 0.1
_OUT_M = 0.09  # ahead of the resting place, where a thing is carried
_STEEP = 0.8  # the downward part of a gripper's axis, from which it counts as pointing down


class Arm(Protocol):
    @property
    def holding(self) -> bool: ...

    def pick(self, words: str, target: Target) -> None:
        """Try to take what is in a box, and get ready to drive."""

    def place(self, words: str, target: Target) -> None:
        """Try to stand the held thing in a box, and get ready to drive."""


class VerbArm:
    """For a robot that picks and places by itself."""

    def __init__(self, pilot: Pilot, holding: Holding) -> None:
        self._pilot, self._holding = pilot, holding

    @property
    def holding(self) -> bool:
        felt = self._pilot.observation.holding
        return self._holding.is_full if felt is None else felt

    def pick(self, words: str, target: Target) -> None:
        if self._do("pick", target, f"pick up the {words}"):
            carried = self._pilot.in_world(self._pilot.view.eye)
            self._note(carried, holding=True)

    def place(self, words: str, target: Target) -> None:
        self._do("place", target, f"put the {words} down")

    def _do(self, verb: str, target: Target, deed: str) -> bool:
        """A failure that the robot does not explain is left to the critic's look."""
        outcome = self._pilot.run(Interact(verb, target.position))
        if outcome is Outcome.DONE:
            self._note(target.position, holding=verb == "pick")
        elif self._pilot.reason:
            raise refused(deed, outcome, self._pilot.reason)
        return outcome is Outcome.DONE

    def _note(self, point: Vector, holding: bool) -> None:
        time = self._pilot.robot.now()
        note(self._pilot.robot, "grip", time=time, point=point, holding=holding)
        self._holding.note(time, np.array(point), holding)


class LearnedArm:
    """The action head takes hold and lets go. Lifting a load and drawing in are straight moves.

    The arm rests where it was when this memory first used it.
    """

    def __init__(
        self, pilot: Pilot, holding: Holding, policy: "Policy", store: Store, config: ArmConfig
    ) -> None:
        policy.check(pilot.robot)
        self._pilot, self._holding, self._policy, self._config = pilot, holding, policy, config
        key = f"arm at rest: {pilot.robot.name}"
        if store.setting(key) is None:
            if self.holding:
                raise RobotError(
                    "The gripper holds something, so it cannot be told where the arm rests.",
                    "Empty it and stow the arm, this first time.",
                )
            store.set(key, self._pose.round(5).tolist())
        self._rest, self._tries = np.array(store.setting(key)), 0

    @property
    def holding(self) -> bool:
        return bool(self._pilot.observation.holding)

    def pick(self, words: str, target: Target) -> None:
        self._by_the_head(f"pick up the {words}", target, holding=True)

    def place(self, words: str, target: Target) -> None:
        self._lift_above(target)
        self._by_the_head(f"put the {words} down", target, holding=False)

    def _by_the_head(self, instruction: str, target: Target, holding: bool) -> None:
        from robomem.skills.manipulate import manipulate

        robot, policy = self._pilot.robot, self._policy
        steps = math.ceil(self._config.seconds * policy.embodiment.rate)
        self._tries += 1
        policy.reset(self._tries)
        with streaming(robot, policy.stream):
            until = self._has_left(holding)
            note(robot, "skill", instruction=instruction, target=target)
            outcome = manipulate(robot, policy, instruction, target, until=until, steps=steps)
            note(robot, "skill", outcome=outcome)
        if outcome is Outcome.CANCELLED:
            raise RobotError("Another command took over the arm.", "Give the instruction again.")
        self._pilot.sense()
        self._draw_in(backs_off=outcome is not Outcome.DONE)

    def _lift_above(self, target: Target) -> None:
        """While it is over the base. A long thing that rises on its way out may catch an edge."""
        base, pose = self._pilot.observation.world_from_base, self._pose
        assert base is not None
        goal = transform(invert(base), np.array(target.position))
        height = min(goal[2] + _ABOVE_M, max(self._config.carry_heights))
        if height > pose[2, 3] + _ABOVE_M:
            self._move(np.append(pose[:2, 3], height), pose[:3, :3])

    def _has_left(self, holding: bool) -> Callable[[Observation], bool]:
        """Whether the gripper is full or empty as wanted, and has come away since."""
        turned: tuple[float, Array] | None = None

        def has_left(seen: Observation) -> bool:
            nonlocal turned
            assert seen.base_from_gripper is not None
            self._holding.feel(seen)
            here = seen.base_from_gripper[:3, 3]
            turned = (turned or (seen.time, here)) if bool(seen.holding) == holding else None
            if turned is None:
                return False
            return math.dist(here, turned[1]) > _AWAY_M or seen.time - turned[0] > _PATIENCE_S

        return has_left

    def _draw_in(self, backs_off: bool) -> None:
        """Level, until it is over the base. Then to the height for carrying, or to rest."""
        rotation, config = self._pose[:3, :3], self._config
        axis = rotation[:, 2]
        steep = bool(-axis[2] > _STEEP)
        if backs_off:
            self._move(self._pose[:3, 3] - _BACK_M * axis, rotation)
        if not steep:
            cos, sin = axis[:2] / np.hypot(*axis[:2])
            rotation = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ rotation
        x, y = self._rest[0, 3] + _OUT_M + config.wrist * (not steep), self._rest[1, 3]
        self._move(np.array([x, y, self._pose[2, 3]]), rotation)
        if self.holding:
            self._move(np.array([x, y, config.carry_heights[not steep]]), rotation)
        if not self.holding:  # it may have slipped on the way
            above = rigid(self._rest[:3, :3], (*self._rest[:2, 3], max(self._pose[2, 3], 0.3)))
            self._pilot.run(FollowChunk(np.array([above, self._rest]), np.zeros(2), _PERIOD_S))

    def _move(self, position: Array, rotation: Array) -> None:
        """In a straight line. Empty fingers stay as they are, so as to sweep nothing along."""
        from scipy.spatial.transform import Rotation, Slerp

        start = self._pose
        count = max(math.ceil(math.dist(start[:3, 3], position) / _STRIDE_M), 4)
        shares = np.linspace(0, 1, count + 1)[1:]
        poses = np.tile(np.eye(4), (count, 1, 1))
        ends = Rotation.from_matrix([start[:3, :3], rotation])
        poses[:, :3, :3] = Slerp([0, 1], ends)(shares).as_matrix()
        poses[:, :3, 3] = start[:3, 3] + shares[:, None] * (position - start[:3, 3])
        opening = 0.0 if self.holding else self._pilot.observation.joints["gripper_opening"]
        self._pilot.run(FollowChunk(poses, np.full(count, opening), _PERIOD_S))

    @property
    def _pose(self) -> Array:
        if (pose := self._pilot.observation.base_from_gripper) is None:
            raise RobotError(
                f"The robot '{self._pilot.robot.name}' does not say where its gripper is.",
                "Give base_from_gripper in its observations.",
            )
        return pose
