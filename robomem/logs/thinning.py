"""Which frames of a video are needed, told from stamps and poses alone."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from pydantic import Field

from robomem.geometry import Array, invert
from robomem.settings import Settings

_PATIENCE = 1.4  # how far past its due a frame may be put off, for a steadier one


class ThinningConfig(Settings):
    enabled: bool = True
    """False takes every frame as a picture of its own."""
    step: float = Field(0.25, gt=0)
    """Metres that the camera moves between the frames of a video that are used."""
    turn: float = Field(0.26, gt=0)
    """Or radians that it turns."""
    interval: float = Field(0.5, gt=0)
    """Or seconds that pass, so that a still camera notices what is moved before it."""
    steady: float = Field(0.6, gt=0)
    """Radians per second above which a frame is blurred, and a steadier one is waited for."""
    leap: float = Field(0.35, gt=0)
    """The share of a step or a turn by which a jump of the pose departs from the motion before."""
    gap: float = Field(0.19, gt=0)
    """Seconds between two frames from which they are no video, and both are needed."""
    short: int = Field(90, ge=0)
    """The most entries of a log that is not worth thinning."""


class Shot(NamedTuple):
    """What is known of a frame before it is decoded."""

    time: float
    world_from_camera: Array


class Need(Enum):
    NONE = auto()
    SPARE = auto()
    """As VIDEO, but in a known place where nothing stirs, the frames on either side will do."""
    VIDEO = auto()
    """It is used, and more views of the same are likely to follow."""
    PICTURE = auto()
    """It may be the only view of what it shows."""


class Thinner:
    """Hears every frame of one camera, in order."""

    def __init__(self, config: ThinningConfig) -> None:
        self._config = config
        self._previous: Shot | None = None
        self._used: Shot | None = None
        self._was_spare, self._step = True, np.eye(4)

    def judge(self, shot: Shot) -> Need:
        need = self._need(shot)
        # Poses may come more slowly than pictures, and so stand still between steps.
        if self._previous and _motion(self._previous, shot, self._config):
            self._step = invert(self._previous.world_from_camera) @ shot.world_from_camera
        self._previous = shot
        if need is not Need.NONE:
            self._used, self._was_spare = shot, need is Need.SPARE
        return need

    def _need(self, shot: Shot) -> Need:
        config, previous, used = self._config, self._previous, self._used
        if not (config.enabled and previous and used):
            return Need.PICTURE
        if not 0 <= (gap := shot.time - previous.time) < config.gap:
            return Need.PICTURE
        expected = Shot(shot.time, previous.world_from_camera @ self._step)
        if min(_motion(previous, shot, config), _motion(expected, shot, config)) > config.leap:
            return Need.VIDEO
        due = max(_motion(used, shot, config), (shot.time - used.time) / config.interval)
        blurred = _turn(previous, shot) > config.steady * gap
        if due < (_PATIENCE if blurred else 1):
            return Need.NONE
        return Need.VIDEO if self._was_spare else Need.SPARE


def needs(shots: Sequence[Shot | None], config: ThinningConfig, *, timed: bool) -> list[Need]:
    """For each entry of a log; None stands for one that gives no frame.

    It is no video if most frames are a whole step apart, or even less if its times are assumed.
    """
    posed = [shot for shot in shots if shot]
    if len(shots) <= config.short or len(posed) < 2:
        return [Need.PICTURE] * len(shots)
    usual = np.median([_motion(*pair, config) for pair in pairwise(posed)])
    if usual > (1 if timed else config.leap):
        return [Need.PICTURE] * len(shots)
    thinner = Thinner(config)
    found = [thinner.judge(shot) if shot else Need.PICTURE for shot in shots]
    last = max(i for i, shot in enumerate(shots) if shot)
    if found[last] is not Need.PICTURE:
        found[last] = Need.VIDEO  # no later frame can stand in for it
    return found


def _motion(a: Shot, b: Shot, config: ThinningConfig) -> float:
    """In steps or in turns, whichever is more."""
    metres = math.dist(a.world_from_camera[:3, 3], b.world_from_camera[:3, 3])
    return max(metres / config.step, _turn(a, b) / config.turn)


def _turn(a: Shot, b: Shot) -> float:
    # From the difference, since the trace is ruined by rotations that a text file has rounded.
    apart = np.linalg.norm(a.world_from_camera[:3, :3] - b.world_from_camera[:3, :3])
    return 2 * math.asin(min(1, apart / math.sqrt(8)))
