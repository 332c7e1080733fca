"""What a suite is handed to play one seed as one variant."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from robomem.config import Config
from robomem.connection import connect
from robomem.errors import InputError
from robomem.evaluation import cached_models, provenance
from robomem.evaluation.cache import Cache, Save
from robomem.evaluation.history import History, Record, open_history
from robomem.evaluation.suite import Variant
from robomem.memory.memory import Memory
from robomem.perception.describer import Describer
from robomem.world import SimulatedRobot

if TYPE_CHECKING:
    from robomem.policy.policy import Policy


@dataclass
class Episode:
    """Whatever is opened through it is closed when the episode ends.

    Attributes:
        config: The run's settings with the variant's laid over them.
        base_config: The run's settings alone, for what all variants share.
        robot: The name that `--robot` gave, else the suite's.
        scratch: An empty folder, removed afterwards.
        details: JSON values to keep in the episode's file, such as which things were missed.
    """

    seed: int
    variant: Variant
    config: Config
    base_config: Config
    robot: str | None
    scratch: Path
    _cache: Cache | None
    _code: dict[str, str]
    _threads: int
    _opened: ExitStack
    details: dict[str, Any] = field(default_factory=dict)

    def connect(self, **options: Any) -> SimulatedRobot:
        """The robot in this seed's world. `options` are the robot's own."""
        if self.robot is None:
            raise InputError("The suite names no robot.", "Set its `robot` attribute.")
        robot = self._opened.enter_context(connect(self.robot, **{"seed": self.seed} | options))
        if not isinstance(robot, SimulatedRobot):
            raise InputError(
                f"The robot '{self.robot}' has no truth to be judged against.",
                "Give --robot a simulator, such as home.",
            )
        return robot

    def open_memory(self, name: str = "memory", config: Config | None = None) -> Memory:
        """A memory in the scratch folder, in UTC, whose models answer from the cache."""
        memory = Memory(
            self.scratch / f"{name}.db",
            config or self.config,
            timezone="UTC",
            models=lambda models: cached_models.SharedModels(models, self._cache, self._threads),
        )
        self._opened.enter_context(memory)
        # A machine embeds the vocabulary once, which is slow and no part of any episode's time.
        with cached_models.loading():
            _ = Describer(memory.models, memory.vocabulary, memory.config.labels).names
        return memory

    def policy(self, shipped: str, settings: Mapping[str, Any] | None = None) -> "Policy":
        """The action head that the setting `policy` names, or else the shipped one of this name."""
        with cached_models.loading():
            from robomem.policy.policy import Policy

            folder = self.config.policy or shipped
            policy = Policy.load(folder, settings, device=self.config.models.device)
        policy.reset(self.seed)
        return policy

    def history(
        self,
        name: str,
        play: Callable[[Record], Any],
        *,
        settings: Any,
        code: Sequence[str] | None = None,
    ) -> History:
        """Frames that are rendered once, for every variant that asks for the same ones.

        Args:
            name: What it is a history of, such as "patrol".
            play: Runs only if the cache lacks the history. It calls `record(frame, **note)` for
                each frame, and returns JSON values such as the truth: the history's `notes`.
            settings: All that `play` depends on but the seed, the robot and the code: sections of
                a config, a variant's options or any JSON values.
            code: The modules and packages that `play` depends on, so that edits elsewhere keep the
                history. By default, all the code of the run.
        """
        key = self._key(name, settings, code)
        return self._opened.enter_context(closing(open_history(self._any_cache(), key, play)))

    def kept_file(
        self,
        name: str,
        write: Callable[[], Path],
        *,
        settings: Any,
        code: Sequence[str] | None = None,
    ) -> bytes:
        """A file, such as a week's memory, that is written once. The rest is as for `history`."""

        def make(save: Save) -> None:
            save("file", np.fromfile(write(), np.uint8))

        key = self._key(name, settings, code)
        with closing(self._any_cache().get("histories", key, make)) as entry:
            return entry.array("file").tobytes()

    def _key(self, name: str, settings: Any, code: Sequence[str] | None) -> str:
        digests = self._code if code is None else {m: provenance.module_digest(m) for m in code}
        return provenance.digest(
            name,
            self.seed,
            provenance.robot_identity(self.robot),
            settings,
            provenance.named_in(settings),
            digests,
            provenance.module_digest("robomem.evaluation.history"),
            provenance.library_versions(),
            self._threads,
        )

    def _any_cache(self) -> Cache:
        return self._cache or Cache(self.scratch / "uncached", gigabytes=0)

    @staticmethod
    def clock() -> float:
        """Seconds for wall-time metrics. It stands still while a model loads."""
        return cached_models.clock()
