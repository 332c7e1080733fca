"""The frames in which the head sees its state and gives its actions.

A small head learns several times faster in a frame that moves with the task than in the world's.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.errors import InputError
from robomem.geometry import Array
from robomem.policy import gripper
from robomem.policy.embodiment import Embodiment
from robomem.policy.recipe import FrameConfig
from robomem.robot import Observation

_LEVER_M = 0.2  # `fine` holds for a turn as for the arc that it makes at this radius


class Absolute:
    """Joints and actions as they are."""

    def __init__(self, config: FrameConfig, embodiment: Embodiment) -> None:
        self._config, self._joints = config, embodiment.joint_values
        self.size = len(embodiment.actions)
        """Of an encoded action."""

    def state(self, history: Sequence[Observation]) -> Array:
        """For the last few observations, the newest first."""
        return np.concatenate([self._joints(each) for each in history])

    def encode(self, now: Observation, actions: Array) -> Array:
        return actions

    def decode(self, now: Observation, encoded: Array) -> Array:
        return encoded

    def _squeeze(self, lengths: Array) -> Array:
        """Linear under `fine`, and logarithmic over it."""
        return np.arcsinh(lengths / self._config.fine) if self._config.fine else lengths

    def _stretch(self, squeezed: Array) -> Array:
        return np.sinh(squeezed) * self._config.fine if self._config.fine else squeezed


class Relative(Absolute):
    """The first actions are measured from the joints that `origin` lists; the rest are absolute."""

    def state(self, history: Sequence[Observation]) -> Array:
        now, *before = map(self._joints, history)
        return np.concatenate([now, *(joints - now for joints in before)])

    def encode(self, now: Observation, actions: Array) -> Array:
        origin = self._origin(now)
        moved = self._squeeze(actions[:, : len(origin)] - origin)
        return np.hstack([moved, actions[:, len(origin) :]])

    def decode(self, now: Observation, encoded: Array) -> Array:
        origin = self._origin(now)
        moved = self._stretch(encoded[:, : len(origin)]) + origin
        return np.hstack([moved, encoded[:, len(origin) :]])

    def _origin(self, now: Observation) -> Array:
        return self._joints(now)[list(self._config.origin)]


class Planar(Relative):
    """A point, `origin`, is moved about a body in the plane, and all is in that body's axes."""

    def state(self, history: Sequence[Observation]) -> Array:
        pose, axes = self._pose(history[0]), self._axes(history[0])
        point = self._origin(history[0])
        parts = [pose[:2], axes[0], (point - pose[:2]) @ axes]
        parts += [self._squeeze((self._origin(each) - point) @ axes) for each in history[1:]]
        goals = [np.array(self._config.goal)] if self._config.goal else []
        for other in (*map(self._pose, history[1:]), *goals):
            shift, turn = (other[:2] - pose[:2]) @ axes, other[2] - pose[2]
            chord = np.array([np.sin(turn)]) * 10
            parts += [shift, self._squeeze(shift), np.arcsinh(chord), [np.sin(turn), np.cos(turn)]]
        return np.concatenate(parts)

    def encode(self, now: Observation, actions: Array) -> Array:
        moved = self._squeeze((actions[:, :2] - self._origin(now)) @ self._axes(now))
        return np.hstack([moved, actions[:, 2:]])

    def decode(self, now: Observation, encoded: Array) -> Array:
        moved = self._stretch(encoded[:, :2]) @ self._axes(now).T + self._origin(now)
        return np.hstack([moved, encoded[:, 2:]])

    def _pose(self, observation: Observation) -> Array:
        return self._joints(observation)[list(self._config.pose or ())]

    def _axes(self, observation: Observation) -> Array:
        angle = self._pose(observation)[2]
        return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


class Gripper(Absolute):
    """A shift and a rotation vector from the present pose, in the hand frame, and an opening."""

    def __init__(self, config: FrameConfig, embodiment: Embodiment) -> None:
        super().__init__(config, embodiment)
        self.size = 7

    def state(self, history: Sequence[Observation]) -> Array:
        """Of the past it gives the openings alone: told its own speed, a head copies that."""
        now = history[0]
        pose, axes = self._poses(now)
        opening, *before = (each.joints["gripper_opening"] for each in history)
        return np.concatenate(
            [
                self._joints(now),
                pose[:3, 3],
                pose[:2, 3] @ axes[:2, :2],
                axes[:2, 0],
                pose[:3, 2] @ axes,
                [pose[2, 0], opening, bool(now.holding)],
                np.subtract(before, opening),
            ]
        )

    def encode(self, now: Observation, actions: Array) -> Array:
        pose, axes = self._poses(now)
        turns = Rotation.from_matrix(gripper.to_poses(actions)[:, :3, :3] @ pose[:3, :3].T)
        moves = (actions[:, :3] - pose[:3, 3]) @ axes, turns.as_rotvec() @ axes * _LEVER_M
        return np.hstack([*map(self._squeeze, moves), actions[:, 9:]])

    def decode(self, now: Observation, encoded: Array) -> Array:
        pose, axes = self._poses(now)
        shifts, turns = (self._stretch(encoded[:, i : i + 3]) @ axes.T for i in (0, 3))
        poses = np.tile(pose, (len(encoded), 1, 1))
        poses[:, :3, :3] = Rotation.from_rotvec(turns / _LEVER_M).as_matrix() @ pose[:3, :3]
        poses[:, :3, 3] += shifts
        return gripper.to_actions(poses, encoded[:, 6])

    @staticmethod
    def _poses(now: Observation) -> tuple[Array, Array]:
        assert now.base_from_gripper is not None
        return now.base_from_gripper, gripper.base_from_hand(now.base_from_gripper)[:3, :3]


def make_frame(config: FrameConfig, embodiment: Embodiment) -> Absolute:
    """The frame that a recipe names, if it fits the robot."""
    joints, actions, origin = len(embodiment.joints), len(embodiment.actions), len(config.origin)
    fits, needs = {
        "absolute": (True, ""),
        "relative": (0 < origin <= actions, f"frame.origin with 1 to {actions} joints"),
        "planar": (
            origin == 2 <= actions and config.pose is not None,
            "frame.origin with 2 joints, frame.pose with 3, and actions that begin with x and y",
        ),
        "gripper": (embodiment.moves_gripper, "actions that are a gripper's poses"),
    }[config.kind]
    if not fits or any(not 0 <= i < joints for i in (*config.origin, *(config.pose or ()))):
        listed = ", ".join(f"{i} {name}" for i, name in enumerate(embodiment.joints)) or "none"
        raise InputError(
            f"The frame '{config.kind}' does not fit these demonstrations.",
            f"It needs {needs or 'no joints by index'}. Their joints are: {listed}.",
        )
    if config.goal and (config.kind != "planar" or embodiment.depth):
        raise InputError("frame.goal is for the frame 'planar', without depth.", "Leave it out.")
    kinds = {"absolute": Absolute, "relative": Relative, "planar": Planar, "gripper": Gripper}
    return kinds[config.kind](config, embodiment)
