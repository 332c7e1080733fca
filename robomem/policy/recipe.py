"""The settings of an action head and of its training. A checkpoint keeps them all."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, model_validator

from robomem.config_text import read_values, validated
from robomem.resources import CONFIGS
from robomem.settings import Settings


class DataConfig(Settings):
    """What a data set may leave unsaid."""

    rate: float | None = Field(None, gt=0, le=1000)
    """Steps a second, for data that names none. None: 10."""
    state: tuple[str, ...] | None = None
    """The arrays that make up the joints. None: `state`, or `observation.state` for LeRobot.
    Of a bag, the topics. None: those of type JointState that hold no actions."""
    action_topic: str | tuple[str, ...] | None = None
    """Of teleoperation bags: the topic that holds the actions, or several."""
    instruction_topic: str | None = None
    """Of those: a topic of type String, whose first message is the episode's instruction."""
    units: dict[str, str] = Field(default_factory=dict)
    """By the name of a joint or an action, or `*` for all the others."""

    @property
    def action_topics(self) -> tuple[str, ...]:
        names = [self.action_topic] if isinstance(self.action_topic, str) else self.action_topic
        return tuple("/" + name.strip("/") for name in names or ())


class SensesConfig(Settings):
    cameras: tuple[str, ...] | None = None
    """None: all that the demonstrations have."""
    joints: tuple[str, ...] | None = None
    """None: all that the demonstrations have."""
    depth: bool = True
    """Whether geometry is used, if the demonstrations have depth and gripper poses."""
    history: int = Field(2, ge=1, le=8)
    """How many steps of joints the head is given."""
    look_every: int = Field(5, ge=1)
    """Steps between looks. At a look the encoder runs and the banks are written."""
    encoder: str = "facebook/dinov2-small"
    """A frozen vision transformer: a hub name or a folder."""
    encoder_layers: int = Field(4, ge=1)
    """Only so many of its layers run. The early ones keep more of where things are."""
    picture: tuple[int, int] = (112, 84)
    """The width and height that a picture is encoded at, in pixels."""
    grid: tuple[int, int] = (4, 3)
    """The columns and rows of a picture's tokens."""
    features: int = Field(64, ge=4, le=1024)
    """The length of a picture's token, and of the instruction's."""
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    workspace: tuple[tuple[float, float], tuple[float, float], tuple[float, float]] = (
        (0.2, 0.92),
        (-0.4, 0.4),
        (0.03, 1.15),
    )
    """The metres of x, y and z in the base frame in which the head can point at a place."""

    @model_validator(mode="after")
    def _sizes(self) -> "SensesConfig":
        if min(self.picture) < 28 or min(self.grid) < 1:
            raise ValueError("a picture needs 28 pixels a side, and a grid 1 token")
        if any(not 0.1 <= high - low <= 3 for low, high in self.workspace):
            raise ValueError("each side of the workspace must be from 0.1 to 3 metres long")
        return self


class FrameConfig(Settings):
    """The frame in which the head sees its state and gives its actions."""

    kind: Literal["absolute", "relative", "planar", "gripper"] = "absolute"
    origin: tuple[int, ...] = ()
    """For relative and planar: the joint, by index, from which each action is measured."""
    pose: tuple[int, int, int] | None = None
    """For planar: the joints that hold the frame's x, y and angle."""
    goal: tuple[float, float, float] | None = None
    """For planar: the pose that the body is to reach. Training puts others in its place."""
    fine: float | None = Field(None, gt=0)
    """In the actions' unit. Distances under it get more of the head's precision than longer."""

    @model_validator(mode="after")
    def _none_ignored(self) -> "FrameConfig":
        if self.kind == "absolute" and (self.origin or self.pose or self.fine):
            raise ValueError("origin, pose and fine need a frame.kind other than absolute")
        return self


class BankConfig(Settings):
    entries: int = Field(16, ge=0, le=256)
    """Of each bank. 0: no banks."""
    when_full: Literal["merge", "fifo"] = "merge"
    """Average the most similar adjacent pair, or drop the oldest entry."""


class HeadConfig(Settings):
    horizon: int = Field(16, ge=1, le=256)
    """Actions in a chunk."""
    actions_per_token: int = Field(4, ge=1)
    width: int = Field(128, ge=16, multiple_of=16)
    blocks: int = Field(3, ge=1)
    scene: bool = True
    """Whether it takes the scene memory's record of the target, if the demonstrations have any."""

    @model_validator(mode="after")
    def _whole_tokens(self) -> "HeadConfig":
        if self.horizon % self.actions_per_token:
            raise ValueError("horizon must be a multiple of actions_per_token")
        return self


class RunningConfig(Settings):
    """These can be changed after training."""

    execute: int = Field(8, ge=1)
    """Steps between chunks."""
    delay: int = Field(1, ge=0)
    """Steps that a chunk may take to compute, while the one before is executed."""
    blend: int = Field(2, ge=0)
    """Steps over which a chunk takes over from the one before."""
    denoising_steps: int = Field(10, ge=1, le=100)
    guidance: float = Field(1.5, ge=0, le=10)
    """How far the cognitive token's effect is amplified. 1 is not at all."""
    temperature: float = Field(1.0, ge=0, le=2)
    """Scales the noise that a chunk starts from. Under 1, it keeps nearer to each mode's centre."""


class TrainingConfig(Settings):
    steps: int = Field(10_000, ge=1)
    batch: int = Field(64, ge=1)
    """Observations in a step, for each process."""
    draws: int = Field(4, ge=1)
    """Noised chunks for each observation."""
    learning_rate: float = Field(2e-3, gt=0)
    weight_decay: float = Field(0.05, ge=0)
    state_noise: float = Field(0.0, ge=0)
    """Added to the head's inputs, in standard deviations of each."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """auto: bfloat16 where the hardware has it."""
    seed: int = Field(0, ge=0)
    save_every: int = Field(1000, ge=1)
    """Steps between the saves that a run resumes from."""


class Recipe(Settings):
    data: DataConfig = DataConfig()
    senses: SensesConfig = SensesConfig()
    frame: FrameConfig = FrameConfig()
    bank: BankConfig = BankConfig()
    head: HeadConfig = HeadConfig()
    running: RunningConfig = RunningConfig()
    training: TrainingConfig = TrainingConfig()

    @model_validator(mode="after")
    def _chunks_meet(self) -> "Recipe":
        running = self.running
        if running.delay > running.execute or running.execute + running.delay > self.head.horizon:
            raise ValueError(
                "running.delay must be at most running.execute, and their sum at most head.horizon"
            )
        return self


def load_recipe(
    source: str | os.PathLike[str] | None = None, overrides: Mapping[str, Any] | None = None
) -> Recipe:
    """From a preset in configs/training or a YAML file, and values by dotted key."""
    return validated(Recipe, read_values(source, overrides, CONFIGS / "training"))
