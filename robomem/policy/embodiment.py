"""The robot that a head was trained on, and the refusal of any other."""

from collections.abc import Iterable, Mapping

import numpy as np
from pydantic import Field

from robomem.errors import InputError, RobotError, suggest
from robomem.frame import Frame
from robomem.geometry import Array
from robomem.policy.recipe import DataConfig, SensesConfig
from robomem.robot import Observation
from robomem.settings import Settings

GRIPPER_ACTIONS = (
    *("x", "y", "z"),
    *(f"{axis}_{part}" for axis in ("closing", "pointing") for part in "xyz"),
    "gripper_opening",
)
"""A gripper's position, its x and z axes, all in the base frame, and its opening."""
UNSTATED = "unstated"
_OTHER_ROBOT = "Use the robot that it was trained on, or train a head for this one: robomem train."


class Embodiment(Settings):
    """What demonstrations say of their robot."""

    robot: str | None = None
    rate: float = Field(gt=0)
    """Steps a second."""
    cameras: tuple[str, ...] = ()
    depth: bool = False
    """Whether every camera has depth and a pose."""
    joints: tuple[str, ...] = ()
    actions: tuple[str, ...] = Field(min_length=1)
    units: dict[str, str] = Field(default_factory=dict)
    """Of each joint and action."""

    @property
    def moves_gripper(self) -> bool:
        return self.actions == GRIPPER_ACTIONS

    def __str__(self) -> str:
        parts = {"Cameras": self.cameras, "Joints": self.joints, "Actions": self.actions}
        listed = (f"{kind}: {', '.join(names) or 'none'}." for kind, names in parts.items())
        return f"{' '.join(listed)} {self.rate:g} steps a second."

    def narrowed(self, data: DataConfig, senses: SensesConfig) -> "Embodiment":
        """With only the senses that a recipe asks for, and the units that it states."""
        cameras = _chosen("camera", senses.cameras, self.cameras)
        joints = _chosen("joint", senses.joints, self.joints)
        _chosen("joint or action", data.units.keys() - {"*"}, (*self.joints, *self.actions))
        if not cameras and not joints and not self.moves_gripper:
            raise InputError(
                "The head would be given neither a camera nor a joint.",
                "Name the arrays that hold joints in data.state, and leave something in "
                "senses.cameras or senses.joints.",
            )
        if data.rate not in (None, self.rate):
            raise InputError(
                f"The demonstrations have {self.rate:g} steps a second, not {data.rate:g}.",
                "Leave out data.rate, which is for data that names no rate and resamples nothing.",
            )
        stated, rest = self.units | data.units, data.units.get("*", UNSTATED)
        return Embodiment(
            robot=self.robot,
            rate=self.rate,
            cameras=cameras,
            depth=bool(self.depth and senses.depth and cameras and self.moves_gripper),
            joints=joints,
            actions=self.actions,
            units={name: stated.get(name, rest) for name in (*joints, *self.actions)},
        )

    def check(self, observation: Observation) -> None:
        """Refuse an observation that lacks something that the head is given."""
        frames, joints = observation.frames, observation.joints
        named = isinstance(frames, Mapping) and isinstance(joints, Mapping)
        if not named or not all(isinstance(frame, Frame) for frame in frames.values()):
            raise InputError(
                "An observation's frames or joints are not given by name.",
                'Give {"camera": Frame.from_color(time, picture)} and {"joint": number}.',
            )
        for kind, needed, has in (
            ("cameras", self.cameras, frames),
            ("joints", self.joints, joints),
        ):
            if lacking := [name for name in needed if name not in has]:
                raise RobotError(
                    f"The policy needs the {kind} {', '.join(lacking)}. "
                    f"The robot has: {', '.join(has) or 'none'}.",
                    f"Turn them on under these names. {_OTHER_ROBOT}",
                )
        if not np.isfinite(self.joint_values(observation)).all():
            raise RobotError("A joint's reading is not finite.", "Check the robot's driver.")
        gripper = observation.base_from_gripper, observation.joints.get("gripper_opening")
        if self.moves_gripper and any(part is None for part in gripper):
            raise RobotError(
                "The policy moves a gripper, and the robot reports no gripper's pose and opening.",
                f"Give base_from_gripper and the joint gripper_opening. {_OTHER_ROBOT}",
            )
        for name in self.cameras if self.depth else ():
            frame = observation.frames[name]
            if frame.depth is None or frame.world_from_camera is None:
                raise RobotError(
                    f"The policy needs depth and a pose from the camera '{name}'.",
                    "Give both, or train a head with --set senses.depth=false.",
                )

    def check_units(self, observation: Observation, low: Array, high: Array) -> None:
        """Refuse a joint so far from the demonstrations' range that its unit must be another."""
        room = 5 * np.maximum(high - low, np.maximum(np.abs(low), np.abs(high))) + 1
        values = self.joint_values(observation)
        for index in np.flatnonzero((values < low - room) | (values > high + room)):
            name = self.joints[index]
            raise RobotError(
                f"The joint '{name}' reads {values[index]:g}. In training it was between "
                f"{low[index]:g} and {high[index]:g} (unit: {self.units[name]}).",
                f"Give it in that unit. {_OTHER_ROBOT}",
            )

    def joint_values(self, observation: Observation) -> Array:
        return np.array([observation.joints[name] for name in self.joints], float)


def _chosen(kind: str, wanted: Iterable[str] | None, known: tuple[str, ...]) -> tuple[str, ...]:
    for name in wanted or ():
        if name not in known:
            fix = suggest(name, known) if known else "They have none: leave the setting out."
            raise InputError(f"The demonstrations have no {kind} called '{name}'.", fix)
    return known if wanted is None else tuple(dict.fromkeys(wanted))
