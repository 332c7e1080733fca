"""Which frames of a video the models see. It goes by the sensor's time, never the wall clock."""

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from pydantic import Field

from robomem.geometry import Array
from robomem.memory.absence import Verdict
from robomem.memory.keyframes import Keyframes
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
_KNOWN = 1.5  # metres from a keyframe of an earlier visit
_CLOSE, _TRIES = 2.0, 3  # metres within which a doubtful thing gets looks, and how many


class RationConfig(Settings):
    rate: float = Field(1.3, gt=0)
    """Close looks a second, on average, from which no frame gets another."""
    window: float = Field(4.0, gt=0)
    """Seconds over which that average is taken."""
    thing: float = Field(0.0015, gt=0, le=1)
    """The share of a picture from which an unknown thing on a top is as urgent as can be."""
    patch: float = Field(0.005, gt=0, le=1)
    """The same, for a changed patch."""
    scenery: float = Field(0.55, ge=0, le=1)
    """The urgency of a wholly new view. Below 1, it leaves some looks for the things in it."""
    on_revisits: float = Field(0.5, ge=0, le=1)
    """The least urgency that is worth a look in a known place."""
    revisit_picture: int = Field(240, ge=32)
    """Pixels on the short side of what the detector gets there: enough for people and furniture."""
    alert: float = Field(1.0, ge=0)
    """Seconds after a keyframe in which no frame is spared, and an empty place needs no other."""


class Ration:
    """The busier the models have been, the more urgent a frame must be, from 0 to 1.

    A surprise that is refused is still one in the next frame, and grows as the camera goes on.
    """

    def __init__(self, store: Store, visit: Visit, config: RationConfig) -> None:
        self._store, self._visit, self._config = store, visit, config

    def is_at_ease(self, keyframes: Keyframes, eye: Array, time: float, revisit: float) -> bool:
        """Whether the place was mapped over `revisit` seconds ago, and nothing has just stirred."""
        ages, nearby = self._ages(time), keyframes.near(eye)
        old = (np.abs(nearby.times - time) > revisit) & (nearby.distances(eye) < _KNOWN)
        return bool(len(ages) and ages.min() > self._config.alert and old.any())

    def focus(
        self,
        view: View,
        surprise: Surprise,
        tracks: Sequence[Track],
        verdicts: Mapping[str, Verdict],
        news: bool,
    ) -> Array | None:
        """A mask of what the frame is to be looked at for; None if it gets no look.

        `news` is whether the frame has some of a known thing.
        """
        config = self._config
        ages = self._ages(view.frame.time)
        busy = np.exp(-ages / config.window).sum() / config.window
        needed = max((busy / config.rate) ** 2, config.on_revisits * surprise.revisit)
        if needed > 1:
            return None
        unknown = _unknown_thing(view, surprise, tracks)
        urgency = unknown.mean() / config.thing
        tries = _TRIES - surprise.revisit  # in a known place, a third would not be stored
        urgency += any(_is_doubtful(view, t, tries) for t in tracks if t.id in verdicts)
        if surprise.worth_a_look or news:
            # Another path sees every wall from closer or from another side, which is no news.
            urgency += surprise.unseen if surprise.revisit else config.scenery * surprise.novelty
            urgency += surprise.patch / config.patch
            urgency += config.on_revisits * (news and not (ages < config.alert).any())
        elif urgency < config.on_revisits:
            return None
        return surprise.strange | unknown if urgency >= needed else None

    def _ages(self, time: float) -> Array:
        """Seconds since this visit's latest keyframes."""
        return np.abs([time - taken for (taken,) in self._store.rows(_RECENT, self._visit.id)])


def _is_doubtful(view: View, track: Track, tries: int) -> bool:
    """Something stands there, but its first views, perhaps blurred ones, made no object."""
    unsure = track.stands and not track.shown and len(track.boxes) < tries
    return unsure and math.dist(view.eye, track.middle) < _CLOSE


def _unknown_thing(view: View, surprise: Surprise, tracks: Sequence[Track]) -> Array:
    """The mask of the largest bump that is newly seen, less its parts that are known things."""
    count, labels = cv2.connectedComponents(bumps(view, STRIDE).view(np.uint8))
    sizes, unknown = np.bincount(labels.ravel()), np.zeros(labels.shape, bool)
    new = np.bincount(labels[surprise.where], minlength=count)
    # On a first visit, a doubtful track is worth a better look.
    tracks = [track for track in tracks if track.shown or surprise.revisit]
    for label in np.argsort(-sizes[1:], kind="stable") + 1:
        if sizes[label] <= _SPECK or new[label] <= min(_SPECK, 0.3 * sizes[label]):
            continue
        bump = labels == label
        apart = ~_are_known(view.points[::STRIDE, ::STRIDE][bump], tracks)
        if apart.mean() > 0.4 or apart.sum() > 4 * _SPECK:
            unknown[bump] = apart
            break
    return unknown


def _are_known(points: Array, tracks: Sequence[Track]) -> Array:
    """Which points are on a track's surface, or may be the far side of a small one."""
    low, high = points.min(axis=0) - _ON_A_TRACK, points.max(axis=0) + _ON_A_TRACK
    known = np.zeros(len(points), bool)
    for track in tracks:
        if (track.high > low).all() and (track.low < high).all():
            known |= track.tree.query(points)[0] < max(_ON_A_TRACK, track.spacing)
            if track.stands:
                width = max((track.high - track.low)[:2])
                known |= np.linalg.norm((points - track.middle)[:, :2], axis=1) < 0.8 * width
    return known
