"""Checking the known things against a frame, and doubting an empty look that may be no change."""

from collections.abc import Sequence

from robomem.memory import containers, evidence, stays
from robomem.memory.absence import PUZZLING, Verdict, look_for
from robomem.memory.config import MemoryConfig
from robomem.memory.hindsight import look_in
from robomem.memory.keyframes import Keyframes
from robomem.memory.store import Store
from robomem.memory.tracks import Track
from robomem.perception.view import View

_PARTLY = 0.2  # of a surface that is seen through
_RECHECK = 60.0  # seconds after which a thing that looks unlike itself is worth a close look


class Checker:
    def __init__(self, store: Store, keyframes: Keyframes, config: MemoryConfig) -> None:
        self._store, self._keyframes, self._config = store, keyframes, config
        self._wary = config.absence.model_copy(update={"seen_through": _PARTLY})

    def check(self, view: View, tracks: Sequence[Track]) -> dict[str, Verdict]:
        """What the frame says about each track, if anything."""
        verdicts = {}
        for track in tracks:
            verdict = look_for(view, track, self._config.absence)
            if verdict and not (verdict is Verdict.EMPTY and self._is_doubtful(view, track)):
                verdicts[track.id] = verdict
        return verdicts

    def is_news(self, view: View, track: Track, verdict: Verdict | None) -> bool:
        """Whether the frame is to be kept, for what it shows in a known thing's place."""
        now = view.frame.time
        if verdict in PUZZLING and track.shown:
            newest = self._store.value("SELECT max(time) FROM keyframes WHERE time <= ?", now) or 0
            return now - max(newest, evidence.last_seen(self._store, track.id, now)) > _RECHECK
        return verdict is Verdict.EMPTY and track.shown

    def _is_doubtful(self, view: View, track: Track) -> bool:
        if self._store.value("SELECT container FROM tracks WHERE id = ?", track.id):
            return not containers.shows_its_shelf(view, track)
        # Thin and shiny things vanish from some sides. It is no news if it did from here before.
        stay = stays.of_track(self._store, track.id)[-1]
        if stay.empty_before is not None:
            return False
        keyframe = self._keyframes.alongside(view, stay.first_seen - _RECHECK, stay.last_seen)
        return keyframe is not None and Verdict.EMPTY is look_in(
            keyframe, track, view.floor, self._config.view, self._wary
        )
