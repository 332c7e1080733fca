"""Checking the known things against a frame, and doubting an empty look that may be no change."""

import math
from collections.abc import Sequence

import numpy as np

from robomem.geometry import invert, transform
from robomem.memory import containers, evidence, stays
from robomem.memory.absence import PUZZLING, Verdict, look_for
from robomem.memory.config import MemoryConfig
from robomem.memory.hindsight import look_in
from robomem.memory.keyframes import Keyframes
from robomem.memory.store import Store
from robomem.memory.tracks import Track
from robomem.perception.view import View

_PARTLY = 0.2  # of a surface that is seen through
_CLOSE = 1.8  # metres within which a close look can tell a short move
_NARROW, _JUST_SEEN = 7, 600.0  # grid cells across a thing, and seconds
_RECHECK = 60.0  # seconds after which a thing that looks unlike itself is worth a close look


class Checker:
    def __init__(self, store: Store, keyframes: Keyframes, config: MemoryConfig) -> None:
        self._store, self._keyframes, self._config = store, keyframes, config
        self._wary = config.absence.model_copy(update={"seen_through": _PARTLY})

    def check(self, view: View, tracks: Sequence[Track]) -> dict[str, Verdict]:
        """What the frame says about each track, if anything."""
        verdicts = {}
        for track in _in_picture(view, tracks):
            verdict = look_for(view, track, self._config.absence)
            if verdict and not (verdict is Verdict.EMPTY and self._is_doubtful(view, track)):
                verdicts[track.id] = verdict
        return verdicts

    def is_news(self, view: View, track: Track, verdict: Verdict | None) -> bool:
        """Whether the frame is to be kept, for what it shows in a known thing's place."""
        if not track.shown or verdict not in PUZZLING:
            return track.shown and verdict is Verdict.EMPTY
        now = view.frame.time
        if verdict is Verdict.UNLIKE:  # light does this too, so any recent keyframe is enough
            looked = self._store.value("SELECT max(time) FROM keyframes WHERE time <= ?", now) or 0
        elif math.dist(view.eye, track.middle) < _CLOSE:
            nearby = self._keyframes.near(view.eye)
            shows = nearby.seeing(track.middle[None], _CLOSE)[:, 0] & (nearby.times <= now)
            looked = nearby.times[shows].max(initial=0)
        else:
            return False
        return bool(now - max(looked, evidence.last_seen(self._store, track.id, now)) > _RECHECK)

    def _is_doubtful(self, view: View, track: Track) -> bool:
        if self._store.value("SELECT container FROM tracks WHERE id = ?", track.id):
            return not containers.shows_its_shelf(view, track)
        # Thin and shiny things vanish from some sides. It is no news if it did from here before.
        stay = stays.of_track(self._store, track.id)[-1]
        cells = np.median(track.high - track.low) * view.focal / math.dist(view.eye, track.middle)
        if cells < _NARROW and 0 <= view.frame.time - stay.last_seen < _JUST_SEEN:
            return True  # an error of pose is likelier than that it went so soon
        if stay.empty_before is not None:
            return False
        keyframe = self._keyframes.alongside(view, stay.first_seen - _RECHECK, stay.last_seen)
        return keyframe is not None and Verdict.EMPTY is look_in(
            keyframe, track, view.floor, self._config.view, self._wary
        )


def _in_picture(view: View, tracks: Sequence[Track]) -> list[Track]:
    """Those whose bounding spheres meet the camera's pyramid of sight."""
    k, (height, width) = view.intrinsics, view.shape
    xs = sorted(((-1 - k.cx) / k.fx, (width - k.cx) / k.fx))
    ys = sorted(((-1 - k.cy) / k.fy, (height - k.cy) / k.fy))
    inward = np.array([[1, 0, -xs[0]], [-1, 0, xs[1]], [0, 1, -ys[0]], [0, -1, ys[1]]])
    inward /= np.linalg.norm(inward, axis=1, keepdims=True)
    middles = np.reshape([track.middle for track in tracks], (-1, 3))
    depths = (transform(invert(view.level_from_camera), middles) @ inward.T).min(axis=1)
    return [track for track, depth in zip(tracks, depths, strict=True) if depth > -track.span / 2]
