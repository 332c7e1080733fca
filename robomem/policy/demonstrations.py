"""Demonstrations, whatever files they come from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Array
from robomem.policy.embodiment import Embodiment
from robomem.policy.target import Target
from robomem.robot import Observation

_LARGEST = 1e15


@dataclass(frozen=True, eq=False)
class Demonstration:
    """One episode, with an observation and an action for every step.

    Attributes:
        name: Says in an error which one is meant.
        observations: Gives them in order. It is called only if the features are not cached.
        actions: (T, A). Or (T, H, A), if the demonstrator gave a whole plan at each step: the
            robot may then have been pushed off it, which teaches the head to recover.
        watched: So many steps at the start are only watched. Their actions are not learned.
        aims: (T, 3), the point in the base frame that the gripper is making for. With depth, they
            teach the head to point. None: where the gripper next starts to open or close.
    """

    name: str
    observations: Callable[[], Iterator[Observation]]
    actions: Array
    instruction: str = ""
    watched: int = 0
    target: Target | None = None
    aims: Array | None = None

    def check(self, embodiment: Embodiment) -> None:
        """Refuse actions and aims that cannot be learned from."""
        actions, size = self.actions, len(embodiment.actions)
        if actions.ndim not in (2, 3) or actions.shape[-1] != size:
            raise self.refusal(f"has actions of shape {actions.shape}, not (steps, {size})")
        if not actions.size or not 0 <= self.watched < len(actions):
            raise self.refusal("has no step with an action")
        if self.aims is not None and self.aims.shape != (len(actions), 3):
            raise self.refusal(f"has aims of shape {self.aims.shape}, not ({len(actions)}, 3)")
        for kind, values in (("action", actions), ("aim", self.aims)):
            if values is not None:
                self.check_numbers(f"an {kind}", values)

    def check_numbers(self, kind: str, values: Array) -> None:
        """Refuse values, with a row for each step, that single precision cannot square."""
        for place in np.argwhere(~(np.abs(values) < _LARGEST))[:1]:
            fault = "too large" if np.isfinite(values[tuple(place)]) else "NaN or infinite"
            raise self.refusal(f"has {kind} that is {fault} at step {place[0]}")

    def refusal(self, problem: str) -> InputError:
        return InputError(f"{self.name} {problem}.", "Repair that episode, or leave it out.")

    def chunk(self, step: int, horizon: int) -> Array:
        """The actions (horizon, A) from a step on. The last one is held."""
        ahead = self.actions[step] if self.actions.ndim == 3 else self.actions[step:]
        return np.asarray(ahead[np.minimum(np.arange(horizon), len(ahead) - 1)], float)


class Demonstrations(Protocol):
    """A data set."""

    @property
    def embodiment(self) -> Embodiment: ...

    @property
    def unused(self) -> tuple[str, ...]:
        """What else the files hold, so that a user sees it if an input has been missed."""

    def __len__(self) -> int: ...

    def load(self, index: int, cameras: tuple[str, ...]) -> Demonstration:
        """Its observations need have only these cameras."""

    def stamp(self, index: int) -> str:
        """Changes whenever that episode does. It is quick, as it reads no pictures."""
