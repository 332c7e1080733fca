"""When to read the states of the things in a view."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pydantic import Field

from robomem.memory.states import Reading
from robomem.memory.store import Store
from robomem.memory.tracks import Track
from robomem.models import Models
from robomem.perception.states import JudgeConfig, judge
from robomem.perception.states.sight import Sight, Verdict
from robomem.perception.view import View
from robomem.perception.vocabulary import STATES, Vocabulary

_LEAST_SHOWN = 0.1  # the share of a track without which no judge can say anything
_BETTER = 0.15  # a view that holds this much more of a track is a new one
_ABSTAINED = Verdict(0.5, 0.0)


class StateConfig(JudgeConfig):
    interval: float = Field(180, gt=0)
    """Seconds after which a thing is read again, though it looks the same from the same place."""
    pause: float = Field(0.5, ge=0)
    """The least seconds between two readings of a thing, however it flickers."""
    vlm_pause: float = Field(10, ge=0)
    """The same, when the VLM is the judge."""
    step: float = Field(0.4, gt=0)
    """Metres that the camera must move for its view to be a new one."""
    change: float = Field(0.05, gt=0)
    """What makes a thing look different: a share of its surface, or of the range of brightness."""


class _Look(NamedTuple):
    """A view of a track in a few numbers, which cost far less than any judge.

    Attributes:
        inside: The share of it that is in the picture.
        signs: The shares that are hidden and seen through; its mean and its greatest brightness.
    """

    eye: list[float]
    inside: float
    signs: list[float]


class Watcher:
    """It holds no state: the last try at each track goes to the file with its `Reading`."""

    def __init__(
        self, models: Models, vocabulary: Vocabulary, store: Store, config: StateConfig
    ) -> None:
        self._models, self._vocabulary = models, vocabulary
        self._store, self._config = store, config

    def read(self, view: View, tracks: Sequence[Track]) -> list[Reading]:
        """A reading for each thing that is due one. Its quality is 0 if the view was too poor."""
        readings = []
        for track in tracks if self._config.judge != "none" else ():
            entry = self._vocabulary[track.label]
            # A track far larger than its label allows has swallowed a neighbour.
            device = entry.device if max(track.high - track.low) < 1.2 * entry.size[1] else None
            if device and (due := self._due(view, track)):
                look, witnessed = due
                found = judge(view, track.points, track.label, device, self._models, self._config)
                reading = Reading(track.id, STATES[device], **vars(found or _ABSTAINED))
                readings.append(replace(reading, witnessed=witnessed, look=json.dumps(look)))
        return readings

    def _due(self, view: View, track: Track) -> tuple[_Look, bool] | None:
        """If a reading is due: the look, and whether it changed before a still camera."""
        config = self._config
        rows = self._store.rows("SELECT time, look FROM watches WHERE track = ?", track.id)
        waited = abs(view.frame.time - rows[0]["time"]) if rows else math.inf
        if waited < (config.vlm_pause if config.judge == "vlm" else config.pause):
            return None
        look = _look(view, track)
        if look is None or not rows:
            return (look, False) if look else None
        last = _Look(*json.loads(rows[0]["look"]))
        moved, gained = math.dist(look.eye, last.eye), look.inside - last.inside
        if np.abs(np.subtract(look.signs, last.signs)).max() > config.change:
            return look, moved < config.step / 10 and abs(gained) < config.change
        due = waited >= config.interval or moved > config.step or gained > _BETTER
        return (look, False) if due else None


def _look(view: View, track: Track) -> _Look | None:
    sight = Sight(view, track.points)
    shown = sight.inside & ~sight.hidden
    if shown.mean() < _LEAST_SHOWN or sight.distance > view.config.max_range:
        return None
    levels = view.frame.color[sight.pixels(shown)].max(axis=1) / 255
    signs = [sight.hidden.mean(), sight.passed.mean(), levels.mean(), np.percentile(levels, 90)]
    inside = round(float(sight.inside.mean()), 3)
    return _Look(view.eye.round(3).tolist(), inside, np.round(signs, 3).tolist())
