"""Which tracks are the same thing twice, or pieces of one."""

import cv2
import numpy as np
from pydantic import Field

from robomem.detection import box_area, box_overlap
from robomem.geometry import Array
from robomem.memory.tracks import Track
from robomem.perception.colors import color_gap
from robomem.perception.regions import extent
from robomem.perception.vocabulary import Vocabulary
from robomem.settings import Settings

_ONE_COLOR = 15  # a `color_gap`


class FragmentConfig(Settings):
    """Overlaps are shares of one track's surface that lie on the other's."""

    tolerance: float = Field(0.045, gt=0)
    """Metres within which two surfaces coincide."""
    touch: float = Field(0.13, gt=0)
    """Metres within which they touch."""
    piece: float = Field(0.75, gt=0, le=1)
    """The overlap from which the smaller is a piece of the larger."""
    same: float = Field(0.6, gt=0, le=1)
    """The overlap, both ways, from which two are one whatever they are called."""
    named_alike: float = Field(0.45, gt=0, le=1)
    """The overlap from which two with like names are one."""


def are_one(a: Track, b: Track, vocabulary: Vocabulary, config: FragmentConfig) -> bool:
    small, large = sorted((a, b), key=lambda track: track.span)
    alike = vocabulary.alike(a.label, b.label)
    reasons = int(alike) + int(_top_heavy(a, b))
    if reasons and _stacked(a, b, gap=0.3 * reasons) and _fits(a, b, vocabulary):
        return True  # a plant and its pot, or a lamp's shade and its foot
    if _share_on(small, large, config.touch) < 0.03:
        return False
    if alike and _share_a_box(a, b):
        return True  # such as a screen and its bezel
    if alike and large.role == "thing" and _interlock(small, large) and _fits(a, b, vocabulary):
        return True  # such as the two sides of headphones
    if _is_a_part(small, large):
        return True  # such as a trophy's plinth, which one view cut off
    if small.stands and not large.stands and large.span > 1.5 * small.span:
        return False  # the larger is a top, which some view did not tell from what stands on it
    slack = max(config.tolerance, large.spacing)
    inside, around = _share_on(small, large, slack), _share_on(large, small, slack)
    apart = _told_apart(a, b)
    fragment = alike or small.role == "furniture" or around > config.same / 2
    # A thing that pictures show beside the larger means that the larger was two taken for one.
    neighbour = apart and large.role == "thing" and not _is_flat(small)
    if fragment and not neighbour and _share_on(small, large, large.spacing) > config.piece:
        return True
    if apart:
        return False
    if min(inside, around) > config.same or (alike and inside > config.named_alike):
        return True
    if alike:
        return large.role != "thing" and _fits(a, b, vocabulary)
    undetected = not any(label for _, label in small.boxes.values())
    built_in = small.role == large.role == "furniture" and undetected  # such as a desk's drawers
    return built_in and bool(_within(small.points, large, slack).mean() > 0.9)


def _share_on(part: Track, whole: Track, slack: float) -> float:
    near = whole.tree.query(part.points, distance_upper_bound=slack)[0] < slack
    return float(part.weights @ near / part.weights.sum())


def _within(points: Array, track: Track, margin: float) -> Array:
    """Which points are in a track's bounds, seen from above."""
    xy = points[:, :2]
    return np.asarray(((xy >= track.low[:2] - margin) & (xy <= track.high[:2] + margin)).all(1))


def _stacked(a: Track, b: Track, gap: float) -> bool:
    """`gap` is the most between them, as a share of the shorter's height."""
    shared = min(a.high[2], b.high[2]) - max(a.low[2], b.low[2])
    shorter = min(a.high[2] - a.low[2], b.high[2] - b.low[2])
    in_line = max(_within(a.points, b, 0.02).mean(), _within(b.points, a, 0.02).mean()) > 0.8
    # Things on two shelves are in line too, but have a gap between them.
    return bool(in_line and -gap * shorter < shared < 0.5 * shorter)


def _interlock(small: Track, large: Track) -> bool:
    """Of one colour, touching, and with much of one inside the other's outline."""
    if color_gap(small.colors[0], large.colors[0]) > _ONE_COLOR or not _share_on(
        small, large, 0.025
    ):
        return False
    outline = cv2.convexHull(large.points[:, :2].astype(np.float32))
    depths = [cv2.pointPolygonTest(outline, xy.tolist(), True) for xy in small.points[::3, :2]]
    level = abs(small.low[2] - large.low[2]) < 0.05
    return bool(level and np.mean(np.greater(depths, -0.015)) > 0.3)


def _is_a_part(small: Track, large: Track) -> bool:
    """Seldom seen apart, and within a well known small thing, on the same top as that."""
    known = large.stands and large.confidence > 0.8 and len(large.boxes) >= 2 * len(small.boxes)
    on_the_top = abs(small.low[2] - large.low[2]) < 0.015 and small.high[2] < large.high[2] + 0.01
    within = _within(small.points, large, 0.02).mean() > 0.9
    return bool(known and len(small.boxes) <= 2 and on_the_top and within)


def _top_heavy(a: Track, b: Track) -> bool:
    """Whether the upper of two things is the wider, so that it would hardly stand on the lower."""
    lower, upper = sorted((a, b), key=lambda track: track.low[2])
    widths = [(track.high - track.low)[:2].max() for track in (lower, upper)]
    return upper.role == "thing" and lower.role != "furniture" and widths[1] > 1.2 * widths[0]


def _fits(a: Track, b: Track, vocabulary: Vocabulary) -> bool:
    """Whether the two together are no larger than such a thing can be."""
    both = np.concatenate([t.points[_within(t.points, t, t.spacing)] for t in (a, b)])
    return extent(both) < max(vocabulary[t.label].size[1] for t in (a, b))


def _is_flat(track: Track) -> bool:
    spread = np.linalg.svd(track.points - track.points.mean(axis=0), compute_uv=False)
    return bool(spread[-1] <= 0.1 * spread[0])


def _share_a_box(a: Track, b: Track) -> bool:
    """Whether they fill the same box in every picture that shows both, of which there is one."""
    pairs = [(a.boxes[k][0], b.boxes[k][0]) for k in a.boxes.keys() & b.boxes.keys()]
    return bool(pairs) and all(box_overlap(*two) > 0.75 * max(map(box_area, two)) for two in pairs)


def _told_apart(a: Track, b: Track) -> bool:
    """Whether pictures that show both mostly show them as two things."""
    balance = 0
    for keyframe in a.boxes.keys() & b.boxes.keys():
        (box_a, named_a), (box_b, named_b) = a.boxes[keyframe], b.boxes[keyframe]
        # Depth alone breaks furniture into pieces, so there only a detector's word counts.
        if (named_a and named_a == named_b) or a.role == b.role == "thing":
            nested = box_overlap(box_a, box_b) > 0.6 * min(box_area(box_a), box_area(box_b))
            balance += -1 if nested else 1
    return balance > 0
