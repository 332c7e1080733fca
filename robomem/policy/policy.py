"""A trained head, as a robot's program uses it."""

import os
import warnings
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from robomem.config_text import validated
from robomem.errors import InputError, RobotError
from robomem.geometry import Array
from robomem.models import ModelConfig
from robomem.models.loading import choose_device
from robomem.policy import encoders, gripper
from robomem.policy.checkpoint import Card, load_checkpoint
from robomem.policy.cloud import SIDE_PX
from robomem.policy.embodiment import Embodiment
from robomem.policy.head import Head
from robomem.policy.intake import Intake
from robomem.policy.planner import ChunkPlanner
from robomem.policy.recipe import Recipe
from robomem.policy.runner import ChunkRunner
from robomem.policy.senses import Clock
from robomem.policy.target import Remembered, Target
from robomem.robot import FollowChunk, Observation, Robot, Stream, require

_FREE = ("running.", "bank.when_full", "senses.encoder", "senses.text_encoder")


class Policy:
    """Give it every observation, at `embodiment.rate`: to `act`, or to `watch`.

    Its work is done on a thread of its own, and its actions follow from the observations and the
    seed alone.
    """

    def __init__(self, card: Card, head: Head) -> None:
        self.card, self._head, self._revision = card, head, 0
        self._worker = ThreadPoolExecutor(
            1, "policy", torch.set_num_threads, (torch.get_num_threads(),)
        )
        self.reset()

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        settings: Mapping[str, Any] | None = None,
        *,
        device: str = "auto",
    ) -> "Policy":
        """Load a policy and its encoders.

        Args:
            folder: From `robomem train`, or the name of one that robomem ships, such as "home".
            settings: Those that may differ from training, such as `{"running.execute": 4}`.
            device: The head's: "auto", or a torch device.
        """
        card, head = load_checkpoint(folder)
        if (steps := card.trained.get("steps", np.inf)) < card.recipe.training.steps:
            warnings.warn(
                f"The training of {folder} stopped after {steps} of {card.recipe.training.steps} "
                "steps. Run `robomem train` again to finish it.",
                stacklevel=2,
            )
        values = card.recipe.model_dump()
        for key, value in (settings or {}).items():
            if not key.startswith(_FREE) or key.endswith("_layers"):
                raise InputError(
                    f"'{key}' cannot be set for a trained policy.",
                    f"These can: {', '.join(_FREE).replace('.,', '.*,')}.",
                )
            section, _, name = key.partition(".")
            values[section][name] = value
        card = card.model_copy(update={"recipe": validated(Recipe, values)})
        if card.embodiment.cameras:
            encoders.encode_pictures([np.zeros((8, 8, 3), np.uint8)], card.recipe.senses)
        if card.sizes.text:
            encoders.encode_text("ready", card.recipe.senses)
        return cls(card, head.to(choose_device(ModelConfig(device=device))[0]))

    @property
    def embodiment(self) -> Embodiment:
        """The cameras, joints, actions, units and rate that it was trained with."""
        return self.card.embodiment

    @property
    def takes_target(self) -> bool:
        """Whether it was trained with the scene memory's records. If not, a target is ignored."""
        return self.card.sizes.record

    @property
    def stream(self) -> Stream:
        """The observations that it needs."""
        body, senses = self.embodiment, self.card.recipe.senses
        return Stream(body.cameras, body.rate, senses.look_every, max(SIDE_PX, senses.picture[0]))

    def check(self, robot: Robot) -> None:
        """Refuse a robot that it cannot drive, or whose name is not the one it was trained on."""
        self._require_gripper()
        require(robot, FollowChunk)
        if self.embodiment.robot not in (None, robot.name):
            raise RobotError(
                f"The policy was trained on the robot '{self.embodiment.robot}', "
                f"and this is '{robot.name}'.",
                "Train a head on this robot's demonstrations: robomem train.",
            )

    def reset(self, seed: int = 0) -> None:
        """Begin an episode: empty the banks and drop the plan. Do so if the base has moved."""
        self._planner = ChunkPlanner(self.card, self._head, int(seed))
        self._runner = ChunkRunner(self.card.recipe.running)
        self._clock, self._taking = Clock(self.embodiment.rate), deque[Future[None]]()
        self._intake = Intake(self.card)
        self.drop_plan()

    def drop_plan(self) -> None:
        """Say that the arm was stopped, so that the next `act` plans anew. The banks are kept."""
        self._task: tuple[str, bool] | None = None
        self._plan: Array | None = None

    def watch(self, observation: Observation) -> None:
        """Take in a step without acting, so that it is remembered."""
        self._take(observation, "")
        self.drop_plan()

    def act(
        self, observation: Observation, instruction: str = "", target: Remembered | None = None
    ) -> Array:
        """The action for this step, with a value for each of `embodiment.actions`.

        Args:
            target: The scene memory's record of the thing to pick, or a held thing's own box where
                it is to stand. Without one, the head goes by its cameras and its banks.
        """
        if not isinstance(instruction, str):
            raise InputError(
                f"An instruction cannot be a {type(instruction).__name__}.",
                'Call act(observation, "the instruction", target).',
            )
        box = None if target is None else Target.of(target)
        step = self._take(observation, instruction)
        if self._task != (task := (instruction, box is None)):
            self._task = task
            self._runner.forget()
        planner, runner, before = self._planner, self._runner, self._runner.taken_up
        try:
            self._plan = runner.actions(step, lambda: self._worker.submit(planner.chunk, box))
        finally:
            self._settle(wait_for=0)  # a look that failed is the cause of a chunk that did
        self._revision += runner.taken_up - before
        return np.array(self._plan[0])

    @property
    def revision(self) -> int:
        """Goes up when `act` has changed the plan, so that `command` need be sent only then."""
        return self._revision

    def command(self) -> FollowChunk:
        """The plan from the last `act` on, for a policy that moves a gripper."""
        self._require_gripper()
        if self._plan is None:
            raise InputError("The policy has no plan.", "Call act first.")
        return FollowChunk(
            gripper.to_poses(self._plan), self._plan[:, -1], 1 / self.embodiment.rate
        )

    def _take(self, observation: Observation, instruction: str) -> int:
        observation = self._intake.admit(observation)
        step = self._clock.tick(observation.time)
        self._taking.append(self._worker.submit(self._planner.take, step, observation, instruction))
        self._settle(wait_for=len(self._taking) - self.card.recipe.senses.look_every)
        return step

    def _settle(self, wait_for: int) -> None:
        """Raise what went wrong on the thread, and let it fall no more than a look behind."""
        while self._taking and (wait_for > 0 or self._taking[0].done()):
            self._taking.popleft().result()
            wait_for -= 1

    def _require_gripper(self) -> None:
        if not self.embodiment.moves_gripper:
            raise RobotError(
                f"The policy's actions ({', '.join(self.embodiment.actions)}) move no gripper.",
                "Send what act returns to the robot in your own loop.",
            )
