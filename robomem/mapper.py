"""From a frame to the memory: gate, looks at what is known, perception, one update."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from robomem.anchoring import Anchor, Standing
from robomem.detection import Detection
from robomem.frame import Frame
from robomem.geometry import Array, Vector, transform
from robomem.looking import Looker
from robomem.memory import forgetting_times, veils
from robomem.memory.absence import PUZZLING, Verdict
from robomem.memory.checking import Checker
from robomem.memory.memory import Memory
from robomem.memory.ration import Ration
from robomem.memory.states import Reading
from robomem.memory.tracks import Track
from robomem.memory.update import Findings, Updater
from robomem.memory.visits import Visit, count_dropped
from robomem.memory.watching import Watcher
from robomem.memory.waypoints import Calm
from robomem.memory.writing import prepare_to_write
from robomem.perception import gate
from robomem.perception.perceiver import Perceiver
from robomem.perception.view import View, posed_depth


class _Known(NamedTuple):
    """What a frame's depth and colour say of the map, before any model has run."""

    tracks: Sequence[Track]
    verdicts: Mapping[str, Verdict]
    surprise: gate.Surprise
    calm: Calm


class Mapper:
    """Writes one visit to a memory. All its state is in the file, so a visit can be resumed."""

    def __init__(
        self, memory: Memory, visit: Visit, up: Vector, perceiver: Perceiver | None = None
    ) -> None:
        self._store, self._visit, self._config = memory.store, visit, memory.config
        self.models = memory.models
        self._looker = Looker(memory, perceiver)
        self._watcher = Watcher(
            memory.models, memory.vocabulary, memory.store, memory.config.states
        )
        self._up = prepare_to_write(memory, up)
        self._conclusions = memory.conclusions()
        self._keyframes, self._tracks = self._conclusions.keyframes, self._conclusions.tracks
        self._checker = Checker(memory.store, self._keyframes, self._config)
        self._updater = Updater(memory.store, self._conclusions, self._config)
        self._ration = Ration(memory.store, visit, self._config.ration)
        self._anchor = Anchor(memory.store, visit, self._conclusions, self._config)

    def observe(
        self,
        frame: Frame,
        detections: Sequence[Detection] | None = None,
        attention: gate.Attention = "normal",
    ) -> None:
        """Fold one frame into memory. Whatever the attention, its depth checks what is known."""
        self._store.begin_visit()
        if forgetting_times.is_forgotten(self._store, frame.time):
            count_dropped(self._store, self._visit, "forgotten")
            return
        with self._store.diagnosed():
            self._fold(frame, detections, attention)

    def can_spare(self, frame: Frame) -> bool:
        """Whether the next frame of a video will do as well as this one."""
        revisit = self._config.gate.revisit
        at_ease = self._ration.is_at_ease(self._keyframes, self._eye(frame), frame.time, revisit)
        return self._config.gate.enabled and at_ease

    def _fold(
        self, frame: Frame, detections: Sequence[Detection] | None, attention: gate.Attention
    ) -> None:
        config = self._config
        self._updater.catch_up()
        view = View(frame, self._up, config.view, self._keyframes.floor(self._eye(frame)))
        standing = self._anchor.judge(view)
        if standing is Standing.MOVED:
            self.observe(frame, detections, attention)
        if standing in (Standing.MOVED, Standing.HELD):
            return
        box = self._reach(view)
        tracks = self._tracks.within(*box, frame.time)
        surprise = self._surprise(view, box, attention == "sparing")
        trusted = standing is Standing.SOUND and surprise.agreement >= config.absence.min_agreement
        verdicts = self._checker.check(view, tracks) if trusted else {}
        calm = Calm(surprise.patch <= config.gate.patch and trusted)
        findings = self._look(view, detections, attention, _Known(tracks, verdicts, surprise, calm))

        def watch() -> list[Reading]:
            if not trusted or (attention == "glance" and config.states.judge == "vlm"):
                return []
            known = self._tracks.within(*box, frame.time) if findings.close else tracks
            there = [t for t in known if t.shown and findings.looks.get(t.id, True)]
            return self._watcher.read(view, there)

        self._updater.update(self._visit, findings, watch)

    def _surprise(self, view: View, box: tuple[Array, Array], in_video: bool) -> gate.Surprise:
        config, time = self._config.gate, view.frame.time
        departures = self._tracks.departures(*box, time)
        departures += veils.departures(self._store, self._keyframes.level_from_world, time)
        most = config.video_references if in_video else config.references
        return gate.measure(view, self._keyframes.references(view, most), departures, config)

    def _look(
        self,
        view: View,
        detections: Sequence[Detection] | None,
        attention: gate.Attention,
        known: _Known,
    ) -> Findings:
        """What the frame has to say, after a close look if it merits one."""
        tracks, verdicts, surprise, calm = known
        looks = {t: v is Verdict.FOUND for t, v in verdicts.items() if v not in PUZZLING}
        news = {
            verdicts[t.id] for t in tracks if self._checker.is_news(view, t, verdicts.get(t.id))
        }
        asked = bool(detections) or attention == "close" or not self._config.gate.enabled
        rationed = attention == "sparing" and not asked
        focus: Array | None = surprise.where
        surprising = surprise.worth_a_look or bool(news)
        if rationed:
            focus = self._ration.focus(view, surprise, tracks, verdicts, bool(news))
            surprising = focus is not None
        first = self._keyframes.newest(self._visit) is None
        wanted = first or bool(detections) or attention == "close"
        if not (wanted or (attention != "glance" and surprising)):
            return Findings(view, looks, None, calm)

        if asked or news & PUZZLING or not surprise.revisit:
            focus = None
        brief = rationed and surprise.revisit
        close = self._looker.look(view, detections, tracks, verdicts, focus, brief=brief)
        looks |= {track.id: True for track in close.matches.values()}
        if self._looker.teaches(close, verdicts, surprise.revisit):
            return Findings(view, looks, close, calm)
        calm = Calm.BY_THE_MODELS if calm and focus is None else calm
        return Findings(view, looks, close.bare() if first or surprising else None, calm)

    def finish(self) -> None:
        """Draw the conclusions that wait for the end of a visit. More frames may still follow."""
        with self._store.transaction():
            self._anchor.finish()
            self._conclusions.update_rooms()
        self._store.end_visit()

    def _eye(self, frame: Frame) -> Array:
        return transform(self._keyframes.level_from_world, posed_depth(frame)[1][:3, 3])

    def _reach(self, view: View) -> tuple[Array, Array]:
        seen = np.vstack([view.points[::4, ::4][view.depth[::4, ::4] > 0], view.eye])
        reach = self._config.view.max_range
        low, high = np.clip(
            [seen.min(axis=0), seen.max(axis=0)], view.eye - reach, view.eye + reach
        )
        return low - 0.1, high + 0.1
