"""Which frames of a video the models see. It goes by the sensor's time, never the wall clock."""

from collections.abc import Sequence

import cv2
import numpy as np
from pydantic import Field

from robomem.memory.store import Store
from robomem.memory.tracks import Track
from robomem.memory.visits import Visit
from robomem.perception.bumps import bumps
from robomem.perception.gate import STRIDE, Surprise
from robomem.perception.view import View
from robomem.settings import Settings

_RECENT = """SELECT time FROM (SELECT time, visit FROM keyframes ORDER BY ingest DESC LIMIT 64)
    WHERE visit = ?"""
_ON_A_TRACK = 0.035  # metres
_SPECK = 4  # samples


class RationConfig(Settings):
    rate: float = Field(1.3, gt=0)
    """Close looks a second, on average, from which no frame gets another."""
    window: float = Field(4.0, gt=0)
    """Seconds over which that average is taken."""
    thing: float = Field(0.002, gt=0, le=1)
    """The share of a picture from which an unknown thing on a top is as urgent as can be."""
    patch: float = Field(0.005, gt=0, le=1)
    """The same, for a changed patch."""
    on_revisits: float = Field(0.5, ge=0, le=1)
    """The least urgency that is worth a look in a known place."""


class Ration:
    """The busier the models have been, the more urgent a frame must be, from 0 to 1.

    A surprise that is refused is still one in the next frame, and grows as the camera goes on.
    """

    def __init__(self, store: Store, visit: Visit, config: RationConfig) -> None:
        self._store, self._visit, self._config = store, visit, config

    def allows(self, view: View, surprise: Surprise, tracks: Sequence[Track], news: bool) -> bool:
        """`news` is whether the frame has some of a known thing."""
        config = self._config
        times = np.array([time for (time,) in self._store.rows(_RECENT, self._visit.id)])
        busy = np.exp(-np.abs(view.frame.time - times) / config.window).sum() / config.window
        needed = max((busy / config.rate) ** 2, config.on_revisits * surprise.revisit)
        if needed > 1:
            return False
        urgency = _unknown_thing(view, surprise, tracks) / config.thing
        if surprise.worth_a_look or news:
            # Another path sees every wall from closer or from another side, which is no news.
            urgency += surprise.unseen if surprise.revisit else surprise.novelty
            urgency += surprise.patch / config.patch + config.on_revisits * news
        elif urgency < config.on_revisits:
            return False
        return bool(urgency >= needed)


def _unknown_thing(view: View, surprise: Surprise, tracks: Sequence[Track]) -> float:
    """The share of the picture in the largest bump that is newly seen and part of no track."""
    count, labels = cv2.connectedComponents(bumps(view, STRIDE).view(np.uint8))
    sizes = np.bincount(labels.ravel())
    new = np.bincount(labels[surprise.where], minlength=count)
    for label in np.argsort(-sizes[1:], kind="stable") + 1:
        if sizes[label] <= _SPECK or new[label] < 0.3 * sizes[label]:
            continue
        points = view.points[::STRIDE, ::STRIDE][labels == label]
        low, high = points.min(axis=0) - _ON_A_TRACK, points.max(axis=0) + _ON_A_TRACK
        known = np.zeros(len(points), bool)
        for track in tracks:
            counts = track.shown or surprise.revisit  # a doubtful one is worth a better look
            if counts and (track.high > low).all() and (track.low < high).all():
                known |= track.tree.query(points)[0] < max(_ON_A_TRACK, track.spacing)
        if known.mean() < 0.6:
            return float(sizes[label] / labels.size)
    return 0.0
