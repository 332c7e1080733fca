"""Chunks into a steady stream of actions: the next is computed while the last is executed."""

from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from robomem.geometry import Array
from robomem.policy.recipe import RunningConfig


class ChunkRunner:
    """A chunk is taken up exactly `delay` steps after its observation, and is waited for if need
    be. So the actions never depend on how fast the machine is.
    """

    def __init__(self, config: RunningConfig) -> None:
        self._config = config
        self._plan: Array | None = None
        self._start = self._asked = 0
        self._coming: Future[Array] | None = None
        self.taken_up = 0
        """The number of chunks so far."""

    def actions(self, step: int, ask: Callable[[], "Future[Array]"]) -> Array:
        """The plan (N, A) from this step on. `ask` starts a chunk from this step's observation."""
        config = self._config
        self._take_up(step, config.delay)
        spent = self._plan is None or step - self._start >= len(self._plan)
        if spent or step // config.execute > self._asked // config.execute:
            self._asked, self._coming = step, ask()
            self._take_up(step, 0 if spent else config.delay)
        assert self._plan is not None
        return self._plan[step - self._start :]

    def forget(self) -> None:
        """Drop the plan and the chunk to come, which were for another task."""
        self._plan = self._coming = None

    def _take_up(self, step: int, delay: int) -> None:
        if self._coming is None or step < self._asked + delay:
            return
        coming, self._coming = self._coming, None
        plan = coming.result()[step - self._asked :].copy()
        if self._plan is not None:
            old = self._plan[step - self._start :][: min(self._config.blend, len(plan))]
            kept = 0.5 ** np.arange(1, len(old) + 1)[:, None]
            plan[: len(old)] += kept * (old - plan[: len(old)])
        self._plan, self._start, self.taken_up = plan, step, self.taken_up + 1
