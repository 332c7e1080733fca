"""Which segment of a view is which track."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from pydantic import Field
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from robomem.geometry import Array
from robomem.memory.tracks import Track
from robomem.perception.colors import color_gap, gap_in_any_light
from robomem.perception.segments import Segment
from robomem.perception.view import View
from robomem.perception.vocabulary import Vocabulary
from robomem.settings import Settings

_BULK = 0.35, 1.3  # metres on every side
_TALLER, _LEAST = 0.3, 0.025  # of a thing's height, and metres, by which another's top differs
_DISAGREES = 0.03  # the agreement of two labels


class AssociationConfig(Settings):
    tolerance: float = Field(0.03, gt=0)
    """Metres by which two views of one surface may lie apart."""
    tolerance_growth: float = Field(0.012, ge=0)
    """Further metres for each metre of range."""
    same_place: float = Field(0.6, gt=0, le=1)
    """The overlap that makes a match by itself. A like appearance makes up for less."""
    cosines: tuple[float, float] = (0.72, 0.9)
    """The embedder's cosines between crops of different things, and of surely the same."""
    new_side: float = Field(0.9, gt=0)
    """Radians from every embedded view of a thing at which a good view is embedded too."""
    better_view: float = Field(1.5, gt=1)
    """How many times the quality of the best view so far makes a better one."""
    color_change: float = Field(28, gt=0)
    """The `color_gap` from all its known colours at which a thing is embedded again."""
    other_color: float = Field(34, gt=0)
    """The `gap_in_any_light` from which it is another, such as a red mug for a blue one."""
    other_likeness: float = Field(0.25, ge=0, le=1)
    """The likeness below which it is another, whatever its colour."""
    same_for: float = Field(900, ge=0)
    """Seconds since a thing was outlined, within which a different look is put down to the view."""
    same_if_doubted: float = Field(20, ge=0)
    """The same, for a well known thing when the frame's depth or colour speaks against it too."""
    min_quality: float = Field(0.14, ge=0, le=1)
    """The least quality of a view that is worth embedding; 0.7 of it, if the thing is whole."""
    crops_per_keyframe: int = Field(12, ge=1)
    """The most crops embedded from one frame: things that stand on a top, then the best seen."""
    shift: float = Field(0.06, gt=0)
    """Metres by which a thing must be off its partly empty place to have moved."""


class Association:
    def __init__(self, vocabulary: Vocabulary, config: AssociationConfig) -> None:
        self._vocabulary, self._config = vocabulary, config

    def overlaps(self, view: View, segments: Sequence[Segment], tracks: Sequence[Track]) -> Array:
        """(segments, tracks): the geometric mean of how much of each lies on the other.

        Only the part of a track that this view could have shown counts.
        """
        overlaps = np.zeros((len(segments), len(tracks)))
        for i, segment in enumerate(segments):
            slack = self._config.tolerance + self._config.tolerance_growth * segment.distance
            low, high = segment.points.min(axis=0) - slack, segment.points.max(axis=0) + slack
            tree = KDTree(segment.points)
            spacing = float(np.median(tree.query(segment.points, k=[2])[0].clip(max=0.2)))
            for j, track in enumerate(tracks):
                if (track.high < low).any() or (track.low > high).any():
                    continue
                on_track = track.tree.query(segment.points)[0] < max(slack, track.spacing)
                on_segment = tree.query(track.points)[0] < max(slack, spacing)
                visible = on_segment | _in_sight(view, track.points, slack)
                shown = track.weights @ on_segment / max(track.weights @ visible, 1e-9)
                overlaps[i, j] = np.sqrt(on_track.mean() * shown)
        return overlaps

    def worth_embedding(
        self,
        eye: Array,
        segments: Sequence[Segment],
        tracks: Sequence[Track],
        overlaps: Array,
        disturbed: Collection[str],
    ) -> list[int]:
        """The segments that are new, look different, or show a known thing better.

        `disturbed` tracks have some of their place empty.
        """
        config, wanted = self._config, []
        for i, segment in enumerate(segments):
            need = 1.0
            if len(tracks) and overlaps[i].max() >= config.same_place:
                track = tracks[int(overlaps[i].argmax())]
                best = track.qualities[0]
                # One view is too few to know a small thing again, or to be unsure of furniture by.
                few = len(track.qualities) < (
                    2 if track.stands else 4 * _is_unsure_furniture(track)
                )
                new_side = config.new_side / (2 if few else 1)
                need = 0.5 * (
                    track.id in disturbed
                    or (few and track.stands and not track.shown)
                    or segment.quality > config.better_view * best
                    or (segment.quality > 0.6 * best and _turn(track, eye) > new_side)
                    or color_gap(segment.color, track.colors).min() > config.color_change
                )
            whole = not segment.cut_off and segment.hidden is None
            if need and segment.quality >= config.min_quality * (0.7 if whole else 1):
                wanted.append((-need * (segment.quality + segment.stands), i))
        return [i for _, i in sorted(wanted)[: config.crops_per_keyframe]]

    def match(
        self, segments: Sequence[Segment], tracks: Sequence[Track], overlaps: Array
    ) -> dict[int, Track]:
        """Pair segments with tracks one to one, on geometry and appearance together."""
        scores = np.zeros_like(overlaps)
        for i, j in np.argwhere(overlaps > 0.1):
            scores[i, j] = overlaps[i, j]
            if seen := segments[i].description:
                likeness = self.likeness(seen.labels, seen.embedding[None], tracks[j])
                scores[i, j] += 0.55 * likeness - 0.15
        scores[scores < self._config.same_place] = 0
        pairs = zip(*linear_sum_assignment(scores, maximize=True), strict=True)
        return {int(i): tracks[j] for i, j in pairs if scores[i, j]}

    def is_another(self, eye: Array, segment: Segment, track: Track) -> bool:
        """Whether a fair view of a small thing's place shows a different thing there."""
        seen, config = segment.description, self._config
        if seen is None or track.role != "thing" or segment.cut_off or segment.hidden is not None:
            return False
        if not segment.stands and len(track.boxes) == 1:
            return False  # two poor views of a panel get two names
        if self._vocabulary[next(iter(seen.labels))].role == "furniture":
            return False
        size = np.linalg.norm(np.ptp(segment.points, axis=0))
        if segment.quality < 0.6 * track.qualities[0] or not 0.4 < size / track.span < 2.5:
            return False
        if self.likeness(seen.labels, seen.embedding[None], track) < config.other_likeness:
            return True
        # Another side may have another colour or name, but not another height.
        height = track.high[2] - track.low[2]
        regrown = abs(segment.points[:, 2].max() - track.high[2]) > max(_TALLER * height, _LEAST)
        if regrown and segment.stands and track.stands:
            renamed = self._vocabulary.agreement(seen.labels, track.votes) < _DISAGREES
            gap = gap_in_any_light(segment.color, track.colors).min()
            return bool(renamed or (gap > config.other_color and not track.switches))
        return self._is_recolored(segment, track) and _turn(track, eye) < config.new_side

    def may_be_another(self, segment: Segment, track: Track) -> bool:
        """Whether any view of a standing thing's place, however poor, is unlike it."""
        if not (segment.stands and track.stands and track.shown and track.role == "thing"):
            return False
        if seen := segment.description:
            likeness = self.likeness(seen.labels, seen.embedding[None], track)
            return likeness < self._config.other_likeness
        return self._is_recolored(segment, track)

    def has_shifted(self, segment: Segment, track: Track) -> bool:
        """Whether a small thing that overlaps its track stands too far off it to have stayed."""
        middle = (segment.points.min(axis=0) + segment.points.max(axis=0)) / 2
        off = np.linalg.norm((middle - track.middle)[:2]) > self._config.shift
        return bool(off and segment.description and segment.stands and track.stands)

    def likeness(self, votes: Mapping[str, float], embeddings: Array, track: Track) -> float:
        """From 0 to 1, by embeddings or by labels, whichever agree more."""
        different, same = self._config.cosines
        cosine = float((embeddings @ track.embeddings.T).max())
        agreement = self._vocabulary.agreement(votes, track.votes)
        return float(np.clip(max((cosine - different) / (same - different), agreement**0.5), 0, 1))

    def _is_recolored(self, segment: Segment, track: Track) -> bool:
        pairs = (segment.color, track.colors), (segment.accent, track.accents)
        gap = min(gap_in_any_light(*pair).min() for pair in pairs)
        return bool(gap > self._config.other_color and not track.switches)


def _is_unsure_furniture(track: Track) -> bool:
    """Whether it has the bulk of a low piece of furniture, but no sure name for one."""
    sides = track.high - track.low
    bulky = sides.min() > _BULK[0] and sides.max() < _BULK[1]
    return bool(bulky and (track.role == "background" or track.confidence < 0.5))


def _turn(track: Track, eye: Array) -> float:
    """Radians between this line of sight to a track and the nearest that was embedded."""
    lines = np.vstack([eye, track.eyes]) - track.middle
    lines /= np.linalg.norm(lines, axis=1, keepdims=True) + 1e-9
    return float(np.arccos((lines[1:] @ lines[0]).max().clip(-1, 1)))


def _in_sight(view: View, points: Array, slack: float) -> Array:
    local, rows, columns, inside = view.project(points)
    unhidden: Array = view.depth[rows, columns] > local[:, 2] - slack
    return inside & view.valid[rows, columns] & unhidden
