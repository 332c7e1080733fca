"""From a frame to the memory: gate, perception, association, one update."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from robomem.detection import Detection, box_area, box_overlap
from robomem.frame import Frame
from robomem.geometry import Vector, level_from_world
from robomem.memory.absence import is_there
from robomem.memory.association import Association
from robomem.memory.keyframes import Keyframes
from robomem.memory.memory import Memory
from robomem.memory.pictures import blanked
from robomem.memory.tracks import Track, Tracks
from robomem.memory.update import CloseLook, Updater
from robomem.memory.visits import Visit
from robomem.perception import gate
from robomem.perception.describer import Describer
from robomem.perception.perceiver import BoxesAndClusters, Perceiver
from robomem.perception.segments import lift
from robomem.perception.structure import find_planes
from robomem.perception.view import View, posed_depth
from robomem.settings import load_class


class Mapper:
    """Writes one visit to a memory. All its state is in the file, so a visit can be resumed."""

    def __init__(
        self, memory: Memory, visit: Visit, up: Vector, perceiver: Perceiver | None = None
    ) -> None:
        self._memory, self._visit, self._config = memory, visit, memory.config
        self._own_perceiver = perceiver
        self._describer = Describer(memory.models, memory.vocabulary, self._config.labels)
        self._up = memory.prepare_to_write(up)
        self._level_from_world = level_from_world(self._up)
        self._keyframes = Keyframes(memory.store, self._level_from_world)
        self._tracks = Tracks(
            memory.store, self._level_from_world, memory.vocabulary, self._config.tracks
        )
        self._association = Association(memory.vocabulary, self._config.association)
        self._updater = Updater(memory.store, self._keyframes, self._tracks, self._config)

    def load_models(self) -> None:
        """Load now what the first frame would otherwise wait for."""
        _ = self._perceiver, self._describer.names

    def observe(
        self,
        frame: Frame,
        detections: Sequence[Detection] | None = None,
        attention: gate.Attention = "normal",
    ) -> None:
        """Fold one frame into memory. Whatever the attention, its depth checks what is known."""
        config = self._config
        self._updater.catch_up()
        height = float(posed_depth(frame)[1][:3, 3] @ self._up)
        view = View(frame, self._up, config.view, self._keyframes.floor(height))
        references = self._keyframes.references(view, config.gate.references)
        surprise = gate.measure(view, references, config.gate)
        tracks = self._tracks_in_reach(view)
        looks = (
            self._look_for(view, tracks)
            if surprise.agreement >= config.absence.min_agreement
            else {}
        )
        surprising = surprise.worth_a_look or any(
            looks.get(track.id) is False and track.shown for track in tracks
        )
        closely = attention == "close" or (attention == "normal" and surprising)
        close = None
        if closely or detections or self._keyframes.newest(self._visit) is None:
            close = self._look_closely(view, detections, tracks)
        self._updater.update(self._visit, view, looks, close)

    def _tracks_in_reach(self, view: View) -> list[Track]:
        seen = np.vstack([view.points[::4, ::4][view.depth[::4, ::4] > 0], view.eye])
        reach = self._config.view.max_range
        low, high = np.clip(
            [seen.min(axis=0), seen.max(axis=0)], view.eye - reach, view.eye + reach
        )
        return self._tracks.within(low - 0.1, high + 0.1, view.frame.time)

    def _look_for(self, view: View, tracks: Sequence[Track]) -> dict[str, bool]:
        verdicts = {track.id: is_there(view, track, self._config.absence) for track in tracks}
        return {track: found for track, found in verdicts.items() if found is not None}

    def _look_closely(
        self, view: View, given: Sequence[Detection] | None, tracks: Sequence[Track]
    ) -> CloseLook:
        planes = find_planes(view, self._config.structure)
        if given is None:
            detections = self._perceiver.detect(view, planes)
        else:
            detections = [view.upright(detection) for detection in given]
        people = [d.box for d in detections if self._is_person(d.label)]
        picture = blanked(view.frame.color, people)
        segments = lift(view, planes, detections, self._config.segments)
        segments = [
            segment
            for segment in segments
            if not any(
                box_overlap(segment.box, box) > 0.5 * box_area(segment.box) for box in people
            )
        ]
        overlaps = self._association.overlaps(view, segments, tracks)
        wanted = self._association.worth_embedding(view.eye, segments, tracks, overlaps)
        described = self._describer.describe(
            picture, [segments[i] for i in wanted], keep_labels=given is not None
        )
        for i, segment in zip(wanted, described, strict=True):
            segments[i] = segment
        floor = next((float(p.centre[2]) for p in planes if p.kind == "floor"), None)
        return CloseLook(
            picture, floor, segments, self._association.match(segments, tracks, overlaps)
        )

    def _is_person(self, label: str | None) -> bool:
        return label is not None and self._memory.vocabulary[label].role == "person"

    @cached_property
    def _perceiver(self) -> Perceiver:
        if self._config.perceiver and not self._own_perceiver:
            named: Perceiver = load_class(self._config.perceiver)()
            return named
        return self._own_perceiver or BoxesAndClusters(
            self._memory.models.detector, self._config.clusters
        )
