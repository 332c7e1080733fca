"""A trained head, as a robot's program uses it."""

import os
import statistics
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
from robomem.policy.embodiment import Embodiment
from robomem.policy.head import Head
from robomem.policy.planner import ChunkPlanner
from robomem.policy.recipe import Recipe
from robomem.policy.runner import ChunkRunner
from robomem.policy.senses import Clock
from robomem.policy.target import Remembered, Target
from robomem.robot import FollowChunk, Observation, Robot, require

_FREE = ("running.", "bank.when_full", "senses.encoder", "senses.text_encoder")
_OFF_RATE = 1.6  # observations that come this much faster or slower are another rate
_RATE_STEPS = 5  # intervals that show the rate, since any one may be late or lost


class Policy:
    """Give it every observation, at `embodiment.rate`: to `act`, or to `watch`.

    Its work is done on a thread of its own, and its actions follow from the observations and the
    seed alone.
    """

    def __init__(self, card: Card, head: Head) -> None:
        self.card, self._head = card, head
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
        self._planner = ChunkPlanner(self.card, self._head, seed)
        self._runner = ChunkRunner(self.card.recipe.running)
        self._clock, self._taking = Clock(self.embodiment.rate), deque[Future[None]]()
        self._times: deque[float] = deque(maxlen=8)
        self._task: tuple[str, bool] | None = None
        self._plan: Array | None = None

    def watch(self, observation: Observation) -> None:
        """Take in a step without acting, so that it is remembered."""
        self._take(observation, "")
        self._task = self._plan = None

    def act(
        self, observation: Observation, instruction: str = "", target: Remembered | None = None
    ) -> Array:
        """The action for this step, with a value for each of `embodiment.actions`.

        Args:
            target: The scene memory's record of the thing to pick, or of where it is to go: an
                `Object` or a `Target`. Without one, the head goes by its cameras and its banks.
        """
        box = None if target is None else Target(target.position, target.size)
        step = self._take(observation, instruction)
        if self._task != (task := (instruction, box is None)):
            self._task = task
            self._runner.forget()
        planner = self._planner
        self._plan = self._runner.actions(step, lambda: self._worker.submit(planner.chunk, box))
        self._settle(wait_for=0)
        return np.array(self._plan[0])

    @property
    def revision(self) -> int:
        """Goes up when `act` has changed the plan, so that `command` need be sent only then."""
        return self._runner.revision

    def command(self) -> FollowChunk:
        """The plan from the last `act` on, for a policy that moves a gripper."""
        self._require_gripper()
        if self._plan is None:
            raise InputError("The policy has no plan.", "Call act first.")
        return FollowChunk(
            gripper.to_poses(self._plan), self._plan[:, -1], 1 / self.embodiment.rate
        )

    def _take(self, observation: Observation, instruction: str) -> int:
        if not isinstance(observation, Observation):
            raise InputError(
                f"A policy cannot be given a {type(observation).__name__}.",
                "Give a robomem.Observation(time, frames, joints).",
            )
        self.embodiment.check(observation)
        self.embodiment.check_units(observation, *map(np.array, self.card.joint_range))
        self._check_rate(observation.time)
        step = self._clock.tick(observation.time)
        self._taking.append(self._worker.submit(self._planner.take, step, observation, instruction))
        self._settle(wait_for=len(self._taking) - self.card.recipe.senses.look_every)
        return step

    def _settle(self, wait_for: int) -> None:
        """Raise what went wrong on the thread, and let it fall no more than a look behind."""
        while self._taking and (wait_for > 0 or self._taking[0].done()):
            self._taking.popleft().result()
            wait_for -= 1

    def _check_rate(self, time: float) -> None:
        if len(self._times) >= _RATE_STEPS:
            interval = statistics.median(np.diff([*self._times, time]))
            if not 1 / _OFF_RATE < interval * self.embodiment.rate < _OFF_RATE:
                raise RobotError(
                    f"The observations come {interval:.3g} s apart, and the policy was trained "
                    f"with {1 / self.embodiment.rate:.3g} s.",
                    "Give it one at every step of that length, stamped in seconds, and call "
                    "reset() between episodes.",
                )
        self._times.append(time)

    def _require_gripper(self) -> None:
        if not self.embodiment.moves_gripper:
            raise RobotError(
                f"The policy's actions ({', '.join(self.embodiment.actions)}) move no gripper.",
                "Send what act returns to the robot in your own loop.",
            )
