"""A close look at a frame: its things are outlined, described and paired with tracks."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from robomem.detection import Detection, box_area, box_overlap
from robomem.geometry import Array
from robomem.memory import evidence, veils
from robomem.memory.absence import Verdict
from robomem.memory.association import Association
from robomem.memory.memory import Memory
from robomem.memory.pictures import blanked
from robomem.memory.tracks import Track
from robomem.memory.update import CloseLook
from robomem.perception.colors import WELL_LIT
from robomem.perception.describer import Describer
from robomem.perception.masks import box_mask
from robomem.perception.perceiver import BoxesAndClusters, Perceiver
from robomem.perception.regions import share
from robomem.perception.segments import Segment, lift
from robomem.perception.shrinking import OnSmallPictures
from robomem.perception.structure import find_planes
from robomem.perception.view import View
from robomem.settings import make_part

_IN_ITS_PLACE = 0.3  # the overlap from which a segment may have taken a track's place
_IN_FOCUS = 0.08  # of a box
_ENOUGH_SIGHTINGS = 3  # after which one more, from no better a view, teaches nothing
_VACATED = Verdict.EMPTY, Verdict.ASKEW


class Looker:
    def __init__(self, memory: Memory, perceiver: Perceiver | None) -> None:
        self._memory, self._config, self._own_perceiver = memory, memory.config, perceiver
        self._describer = Describer(memory.models, memory.vocabulary, self._config.labels)
        self._association = Association(memory.vocabulary, self._config.association)

    def load_models(self) -> None:
        """Load now what the first frame would otherwise wait for."""
        _ = self._perceiver, self._describer.names
        # An embedder may load its image half on first use.
        self._memory.models.embedder.embed_images([np.zeros((32, 32, 3), np.uint8)])

    def look(
        self,
        view: View,
        given: Sequence[Detection] | None,
        tracks: Sequence[Track],
        verdicts: Mapping[str, Verdict],
        focus: Array | None = None,
        *,
        brief: bool = False,
    ) -> CloseLook:
        """With a `focus`, a mask of any size over the picture, only what is in it is described.

        In a `brief` look, the detector gets a smaller picture. Its focus is a narrow one, so an
        unknown thing that stands on a top counts as in it.
        """
        planes = find_planes(view, self._config.structure)
        if given is None:
            detections = (self._brief_perceiver if brief else self._perceiver).detect(view, planes)
        else:
            detections = [view.upright(detection) for detection in given]
        people = [d.box for d in detections if self._is_person(d.label)]
        picture = blanked(view.frame.color, people)
        segments = [
            segment
            for segment in lift(view, planes, detections, self._config.segments)
            if not any(
                box_overlap(segment.box, box) > 0.5 * box_area(segment.box) for box in people
            )
        ]
        picture, segments = veils.hide(
            self._memory.store, view, picture, segments, tracks, self._config.edits
        )
        overlaps = self._association.overlaps(view, segments, tracks)
        disturbed = {t.id for t in tracks if t.stands and verdicts.get(t.id) in _VACATED}
        wanted = self._association.worth_embedding(view.eye, segments, tracks, overlaps, disturbed)
        if focus is not None:
            settled = np.array([t.shown and t.id not in disturbed for t in tracks], bool)
            known = overlaps[:, settled] >= self._config.association.same_place
            novel = [brief and s.stands and not known[i].any() for i, s in enumerate(segments)]
            wanted = [i for i in wanted if novel[i] or _in_focus(view, segments[i], focus)]
        described = self._describer.describe(
            picture, [segments[i] for i in wanted], keep_labels=given is not None
        )
        for i, segment in zip(wanted, described, strict=True):
            segments[i] = segment
        others = self._others(view, segments, tracks, overlaps, verdicts)
        unsure = [
            self._is_unsure(view, *pair, tracks) for pair in zip(segments, overlaps, strict=True)
        ]
        kept = [i for i in range(len(segments)) if others[i].any() or not unsure[i]]
        segments, overlaps, others = [segments[i] for i in kept], overlaps[kept], others[kept]
        matches = self._association.match(segments, tracks, overlaps * ~others)
        replaced = {
            int(i): tracks[j]
            for i, j in np.argwhere(others)
            if i not in matches and tracks[j] not in matches.values()
        }
        floor = next((float(p.centre[2]) for p in planes if p.kind == "floor"), None)
        return CloseLook(picture, floor, segments, matches, replaced)

    def teaches(self, close: CloseLook, verdicts: Mapping[str, Verdict], revisit: bool) -> bool:
        """Whether a look is worth storing. In a known place, only news of an object is."""
        for i, segment in enumerate(close.segments):
            seen, track = segment.description, close.matches.get(i)
            few = track is not None and len(track.boxes) < _ENOUGH_SIGHTINGS
            role = self._memory.vocabulary[next(iter(seen.labels))].role if seen else None
            if not revisit:
                news = bool(seen) or few
            elif track:
                better = segment.quality > self._config.association.better_view * track.qualities[0]
                # A thing of another colour may have been switched, or be seen in another light.
                new_look = bool(seen) and (
                    few or better or verdicts.get(track.id) is Verdict.UNLIKE
                )
                news = new_look and (segment.stands or (track.shown and track.role == "thing"))
                news |= role == "furniture" and not track.shown  # it has a name at last
            else:
                news = segment.stands if role in ("background", "unclear") else bool(seen)
            if news:
                return True
        return False

    def _others(
        self,
        view: View,
        segments: Sequence[Segment],
        tracks: Sequence[Track],
        overlaps: Array,
        verdicts: Mapping[str, Verdict],
    ) -> Array:
        """(segments, tracks): which segment is another thing in a track's place, or it shifted."""
        others, now = np.zeros(overlaps.shape, bool), view.frame.time
        lit = WELL_LIT[0] < np.median(view.lab[::4, ::4, 0]) < WELL_LIT[1]
        association, config = self._association, self._config.association
        for i, j in np.argwhere(overlaps > _IN_ITS_PLACE):
            segment, track, verdict = segments[i], tracks[j], verdicts.get(tracks[j].id)
            shifted = verdict in _VACATED and association.has_shifted(segment, track)
            if shifted or (lit and association.is_another(view.eye, segment, track)):
                since = abs(now - evidence.nearest_sighting(self._memory.store, track.id, now).time)
                known = track.shown and len(track.boxes) > 1  # or one poor view misled
                doubted = known and verdict not in (Verdict.FOUND, None)
                others[i, j] = since > (config.same_if_doubted if doubted else config.same_for)
        return others

    def _is_unsure(
        self, view: View, segment: Segment, overlaps: Array, tracks: Sequence[Track]
    ) -> bool:
        """Whether it may be another thing in a track's place, but is seen too poorly to tell.

        Taken for that track, it would make the next and better view look familiar.
        """
        config, now = self._config.association, view.frame.time
        if overlaps.max(initial=0) < config.same_place:
            return False
        track = tracks[int(overlaps.argmax())]
        if not self._association.may_be_another(segment, track):
            return False
        seen = evidence.nearest_sighting(self._memory.store, track.id, now).time
        return abs(now - seen) > config.same_for

    def _is_person(self, label: str | None) -> bool:
        return label is not None and self._memory.vocabulary[label].role == "person"

    @cached_property
    def _perceiver(self) -> Perceiver:
        if self._config.perceiver and not self._own_perceiver:
            named: Perceiver = make_part(self._config.perceiver, Perceiver)
            return named
        return self._own_perceiver or BoxesAndClusters(
            self._memory.models.detector, self._config.clusters
        )

    @cached_property
    def _brief_perceiver(self) -> Perceiver:
        config, models = self._config, self._memory.models
        if self._own_perceiver or config.perceiver or not models.detector:
            return self._perceiver
        detector = OnSmallPictures(models.detector, config.ration.revisit_picture)
        return BoxesAndClusters(detector, config.clusters)


def _in_focus(view: View, segment: Segment, focus: Array) -> bool:
    return share(view.to_grid(focus.astype(np.uint8)) > 0, box_mask(view, segment.box)) > _IN_FOCUS
