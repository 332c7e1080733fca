"""Following an agent as it works."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from robomem.frame import Frame
from robomem.geometry import Vector
from robomem.planning.value import Option


@dataclass(frozen=True)
class Guess:
    """A place that is worth a look, in the world frame.

    `chance` is that of the thing being there or, if nothing is sought, of a change there.
    """

    words: str
    position: Vector
    chance: float


class Listener(Protocol):
    """It is called on the agent's thread, so the robot waits for it. Times are the robot's."""

    def saw(self, frame: Frame) -> None:
        """The memory has been shown this frame."""

    def weighed(self, time: float, guesses: Sequence[Guess], options: Sequence[Option]) -> None:
        """The planner has chosen the first of these options, on these beliefs."""

    def said(self, time: float, text: str) -> None:
        """A question, an instruction, a step or an answer."""
