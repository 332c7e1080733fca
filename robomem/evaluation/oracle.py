"""Oracle perception: the simulator outlines and names things. All that follows is the agent's."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import cv2
import numpy as np

from robomem.detection import Detection
from robomem.errors import InputError
from robomem.geometry import Array
from robomem.perception.structure import Plane
from robomem.perception.view import View
from robomem.world import Masking, SimulatedRobot

TrueOutline: TypeAlias = tuple[str, list[int]]
"""A label, and a mask as run lengths."""

_LEAST = 150  # pixels


class Oracle:
    """A perceiver. `outlines` gives those of the frame that the agent is being shown."""

    def __init__(self, outlines: Callable[[], Sequence[TrueOutline]]) -> None:
        self._outlines = outlines

    def detect(self, view: View, planes: Sequence[Plane]) -> list[Detection]:
        found = []
        for label, runs in self._outlines():
            mask = from_run_lengths(runs, view.frame.color.shape)
            left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
            found.append(Detection((left, top, left + width, top + height), label, mask=mask))
        return found


def true_outlines(robot: SimulatedRobot) -> list[TrueOutline]:
    if not isinstance(robot, Masking):
        raise InputError(
            f"The robot '{robot.name}' gives no true masks.", "Set perception to 'real'."
        )
    labels = {thing.id: thing.label for thing in robot.world.truth()}
    return [
        (labels[name], run_lengths(mask))
        for name, mask in robot.true_masks().items()
        if np.count_nonzero(mask) >= _LEAST
    ]


def run_lengths(mask: Array) -> list[int]:
    """Of a mask's rows laid end to end: outside, inside, and so on."""
    edges = np.flatnonzero(np.diff(mask.ravel().astype(bool), prepend=False))
    return [int(run) for run in np.diff(edges, prepend=0, append=mask.size)]


def from_run_lengths(runs: Sequence[int], shape: tuple[int, ...]) -> Array:
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(shape[:2])
