"""A user's word that two objects are one: pieces in one place, or one thing in two."""

import math
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from robomem.errors import InputError
from robomem.memory import chains, edits, evidence, stays
from robomem.memory.conclusions import Conclusions
from robomem.memory.config import MemoryConfig
from robomem.memory.evidence import Stamp
from robomem.memory.store import Store
from robomem.memory.tracks import Track
from robomem.memory.visits import latest_time

_FINDS = """SELECT first, last, track, keyframe FROM looks WHERE track = :track AND found
    UNION ALL SELECT time, time, track, keyframe FROM sightings WHERE track = :track"""
# A part that stands on the rest of its thing, as a shade on its lamp, is of a like size.
_ON_OR_IN = """SELECT 1 FROM tracks AS part, tracks AS whole
    WHERE part.id IN (:a, :b) AND whole.id IN (:a, :b)
    AND whole.id IN (part.support, part.container) AND whole.span > 3 * part.span"""


class _Find(NamedTuple):
    first: float
    last: float
    track: str
    keyframe: str


def merge(store: Store, conclusions: Conclusions, config: MemoryConfig, a: str, b: str) -> None:
    """Make two objects one, inside the caller's transaction."""
    tracks = conclusions.tracks
    ours, theirs = (stays.of_object(store, side) for side in (a, b))
    pieces = [
        (x.track, y.track)
        for x, y in product(ours, theirs)
        if x.first_seen < y.end
        and y.first_seen < x.end
        and _adjoin(tracks[x.track], tracks[y.track], config)
    ]
    if any(store.value(_ON_OR_IN, a=x, b=y) for x, y in pieces):
        raise InputError(
            "One of the two stands on or in the other, so they are not one thing.",
            "If it is only a part that was taken for a thing, forget it.",
        )
    joined = []
    for pair in pieces:
        x, y = map(tracks.current, pair)
        if x != y:
            joined.append(tracks.merge(x, y).id)
    reshaped = sorted({tracks.current(track) for track in joined})
    sides = [{tracks.current(stay.track) for stay in side} for side in (ours, theirs)]
    for track in reshaped:
        stays.settle(store, track, config.absence.empty_looks)
    left = _leave_places(store, conclusions, config, *sides)
    if not pieces:
        early, late = sorted((ours, theirs), key=lambda side: side[0].first_seen)
        leader = [stay for stay in early if stay.first_seen <= late[0].first_seen][-1].track
        chains.link(store, leader, _head(store, late[0].track), None)
    kept = chains.object_of(store, a) or a
    edits.record(store, kept, "pieces" if pieces else "places", b if kept == a else a)
    conclusions.draw(latest_time(store) or 0, reshaped, left)


def _adjoin(a: Track, b: Track, config: MemoryConfig) -> bool:
    """The two ends of a sofa may have been outlined without its middle."""
    limit = max(config.edits.piece_gap, config.edits.piece_gap_share * max(a.span, b.span))
    return _gap(a, b) <= limit


def _gap(a: Track, b: Track) -> float:
    return float(np.linalg.norm(np.maximum(a.low - b.high, b.low - a.high).clip(0)))


def _leave_places(
    store: Store, conclusions: Conclusions, config: MemoryConfig, ours: set[str], theirs: set[str]
) -> list[str]:
    """To be seen in one place is to have left the other: gives the tracks that were left."""
    finds = sorted(_Find(*row) for t in ours | theirs for row in store.rows(_FINDS, track=t))
    left, seen_until = set(), dict.fromkeys(ours | theirs, -math.inf)
    for old, new in pairwise(finds):
        seen_until[old.track] = max(seen_until[old.track], old.last)
        if old.track == new.track or {old.track, new.track} <= ours - theirs:
            continue
        if {old.track, new.track} <= theirs - ours:
            continue
        if new.first <= seen_until[old.track]:
            gap = _gap(conclusions.tracks[old.track], conclusions.tracks[new.track])
            raise InputError(
                f"The two were seen at the same time, {gap:.1f} m apart, so they are neither one "
                "thing that moved nor pieces of one.",
                f"If one is no real thing, forget it. If they are pieces after all, add "
                f"--set edits.piece_gap={gap + 0.1:.1f}",
            )
        own = stays.of_track(store, old.track)
        if any(stay.first_seen < new.first < stay.end for stay in own):
            stamp = Stamp(new.first, store.setting("ingest"), new.keyframe)
            frames = config.absence.empty_looks
            evidence.insert_look(store, stamp, old.track, found=False, frames=frames)
            left.add(old.track)
    return sorted(left)


def _head(store: Store, track: str) -> str:
    """A track of the same object that follows no other, so that linking it undoes nothing."""
    sql = """SELECT id FROM tracks WHERE object = ?
        ORDER BY follows IS NOT NULL, merged_into IS NOT NULL, number LIMIT 1"""
    head: str = store.value(sql, chains.object_of(store, track))
    return head
