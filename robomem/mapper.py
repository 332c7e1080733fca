"""From a frame to the memory: gate, looks at what is known, perception, one update."""

from collections.abc import Sequence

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
from robomem.memory.update import Findings, Updater
from robomem.memory.visits import Visit, count_dropped
from robomem.memory.watching import Watcher
from robomem.memory.waypoints import Calm
from robomem.memory.writing import prepare_to_write
from robomem.perception import gate
from robomem.perception.perceiver import Perceiver
from robomem.perception.view import View, posed_depth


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
        self._store.begin_visit()
        if forgetting_times.is_forgotten(self._store, frame.time):
            count_dropped(self._store, self._visit, "forgotten")
            return
        with self._store.diagnosed():
            self._fold(frame, detections, attention)

    def _fold(
        self, frame: Frame, detections: Sequence[Detection] | None, attention: gate.Attention
    ) -> None:
        config = self._config
        self._updater.catch_up()
        eye = transform(self._keyframes.level_from_world, posed_depth(frame)[1][:3, 3])
        view = View(frame, self._up, config.view, self._keyframes.floor(eye))
        standing = self._anchor.judge(view)
        if standing is Standing.MOVED:
            self.observe(frame, detections, attention)
        if standing in (Standing.MOVED, Standing.HELD):
            return
        box = self._reach(view)
        tracks = self._tracks.within(*box, frame.time)
        references = self._keyframes.references(view, config.gate.references)
        departures = self._tracks.departures(*box, frame.time)
        departures += veils.departures(self._store, self._keyframes.level_from_world, frame.time)
        surprise = gate.measure(view, references, departures, config.gate)
        trusted = standing is Standing.SOUND and surprise.agreement >= config.absence.min_agreement
        verdicts = self._checker.check(view, tracks) if trusted else {}
        news = {
            verdicts[t.id] for t in tracks if self._checker.is_news(view, t, verdicts.get(t.id))
        }
        surprising = surprise.worth_a_look or bool(news)
        calm = Calm(surprise.patch <= config.gate.patch and trusted)
        looks = {t: v is Verdict.FOUND for t, v in verdicts.items() if v not in PUZZLING}

        close, first = None, self._keyframes.newest(self._visit) is None
        if attention == "sparing" and config.gate.enabled:
            surprising = self._ration.allows(view, surprise, tracks, bool(news))
        if first or detections or attention == "close" or (attention != "glance" and surprising):
            ages = (abs(other.time - frame.time) for other in references)
            revisit = max(ages, default=0) > config.gate.revisit
            asked = detections or attention == "close" or not config.gate.enabled
            focus = surprise.where if revisit and not (asked or news & PUZZLING) else None
            close = self._looker.look(view, detections, tracks, verdicts, focus)
            looks |= {track.id: True for track in close.matches.values()}
            if not self._looker.teaches(close, verdicts, revisit):
                close = close.bare() if first or surprising else None
                calm = Calm.BY_THE_MODELS if calm and focus is None else calm

        def watch() -> list[Reading]:
            if not trusted or (attention == "glance" and config.states.judge == "vlm"):
                return []
            known = self._tracks.within(*box, frame.time) if close else tracks
            return self._watcher.read(view, [t for t in known if t.shown and looks.get(t.id, True)])

        self._updater.update(self._visit, Findings(view, looks, close, calm), watch)

    def finish(self) -> None:
        """Draw the conclusions that wait for the end of a visit. More frames may still follow."""
        with self._store.transaction():
            self._anchor.finish()
            self._conclusions.update_rooms()
        self._store.end_visit()

    def _reach(self, view: View) -> tuple[Array, Array]:
        seen = np.vstack([view.points[::4, ::4][view.depth[::4, ::4] > 0], view.eye])
        reach = self._config.view.max_range
        low, high = np.clip(
            [seen.min(axis=0), seen.max(axis=0)], view.eye - reach, view.eye + reach
        )
        return low - 0.1, high + 0.1
