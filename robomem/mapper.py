"""From a frame to the memory: gate, looks at what is known, perception, one update."""

from collections.abc import Mapping, Sequence

import numpy as np

from robomem.detection import Detection
from robomem.frame import Frame
from robomem.geometry import Array, Vector, transform
from robomem.looking import Looker
from robomem.memory import evidence
from robomem.memory.absence import Verdict, look_for
from robomem.memory.memory import Memory
from robomem.memory.tracks import Track
from robomem.memory.update import Findings, Updater
from robomem.memory.visits import Visit
from robomem.memory.watching import Watcher
from robomem.memory.waypoints import Calm
from robomem.perception import gate
from robomem.perception.perceiver import Perceiver
from robomem.perception.view import View, posed_depth

_REVISIT = 600.0  # seconds
_RECHECK = 60.0  # seconds after which a thing that looks unlike itself is worth a close look


class Mapper:
    """Writes one visit to a memory. All its state is in the file, so a visit can be resumed."""

    def __init__(
        self, memory: Memory, visit: Visit, up: Vector, perceiver: Perceiver | None = None
    ) -> None:
        self._store, self._visit, self._config = memory.store, visit, memory.config
        self._looker = Looker(memory, perceiver)
        self._watcher = Watcher(
            memory.models, memory.vocabulary, memory.store, memory.config.states
        )
        self._up = memory.prepare_to_write(up)
        self._conclusions = memory.conclusions()
        self._keyframes, self._tracks = self._conclusions.keyframes, self._conclusions.tracks
        self._updater = Updater(memory.store, self._conclusions, self._config)

    def load_models(self) -> None:
        """Load now what the first frame would otherwise wait for."""
        self._looker.load_models()

    def observe(
        self,
        frame: Frame,
        detections: Sequence[Detection] | None = None,
        attention: gate.Attention = "normal",
    ) -> None:
        """Fold one frame into memory. Whatever the attention, its depth checks what is known."""
        config = self._config
        self._updater.catch_up()
        eye = transform(self._keyframes.level_from_world, posed_depth(frame)[1][:3, 3])
        view = View(frame, self._up, config.view, self._keyframes.floor(eye))
        box = self._reach(view)
        tracks, departures = self._tracks.within(*box, frame.time), self._tracks.departures(*box)
        spells = self._keyframes.references(view, self._visit, config.gate.references, departures)
        surprise = gate.measure(view, spells, config.gate)
        trusted = surprise.agreement >= config.absence.min_agreement
        verdicts = self._look_for(view, tracks) if trusted else {}
        surprising = surprise.worth_a_look or any(self._is_news(view, t, verdicts) for t in tracks)
        calm = Calm(surprise.patch <= config.gate.patch and trusted)
        looks = {t: v is Verdict.FOUND for t, v in verdicts.items() if v is not Verdict.UNLIKE}

        close, first = None, self._keyframes.newest(self._visit) is None
        if first or detections or attention == "close" or (attention == "normal" and surprising):
            close = self._looker.look(view, detections, tracks, verdicts)
            looks |= {track.id: True for track in close.matches.values()}
            revisit = any(abs(spell[0].time - frame.time) > _REVISIT for spell in spells)
            if not self._looker.teaches(close, revisit):
                news = first or surprising
                close, calm = close.bare() if news else None, Calm.BY_THE_MODELS if calm else calm
        present = [track for track in tracks if track.shown and looks.get(track.id, True)]
        readings = self._watcher.read(view, present) if trusted and attention != "glance" else []
        self._updater.update(self._visit, Findings(view, looks, close, readings, calm))

    def finish(self) -> None:
        """Draw the conclusions that wait for the end of a visit. More frames may still follow."""
        with self._store.transaction():
            self._conclusions.update_rooms()

    def _reach(self, view: View) -> tuple[Array, Array]:
        seen = np.vstack([view.points[::4, ::4][view.depth[::4, ::4] > 0], view.eye])
        reach = self._config.view.max_range
        low, high = np.clip(
            [seen.min(axis=0), seen.max(axis=0)], view.eye - reach, view.eye + reach
        )
        return low - 0.1, high + 0.1

    def _look_for(self, view: View, tracks: Sequence[Track]) -> dict[str, Verdict]:
        verdicts = {track.id: look_for(view, track, self._config.absence) for track in tracks}
        return {track: verdict for track, verdict in verdicts.items() if verdict}

    def _is_news(self, view: View, track: Track, verdicts: Mapping[str, Verdict]) -> bool:
        """Whether the frame is to be kept, for what it shows in a known thing's place."""
        verdict, now = verdicts.get(track.id), view.frame.time
        if verdict is Verdict.UNLIKE and track.shown:
            newest = self._store.value("SELECT max(time) FROM keyframes WHERE time <= ?", now) or 0
            return now - max(newest, evidence.last_seen(self._store, track.id, now)) > _RECHECK
        return verdict is Verdict.EMPTY and track.shown
