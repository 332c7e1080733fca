"""A thing's places and checks, read from the evidence in the file."""

import json
import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from robomem.geometry import Vector, vector
from robomem.memory import stays
from robomem.memory.habits.model import Check, HabitConfig
from robomem.memory.objects import ObjectRef
from robomem.memory.stays import Stay
from robomem.memory.store import Store

_SITE = """SELECT t.position, t.container IS h.id AS inside, h.object,
        coalesce(h.given_label, h.label) AS label
    FROM tracks AS t LEFT JOIN tracks AS h ON h.id = coalesce(t.container, t.support) AND h.shown
        AND EXISTS (SELECT 1 FROM stays WHERE track = h.id AND first_seen <= :now)
    WHERE t.id = :track"""
_MARKS = """SELECT * FROM (SELECT first, last, found FROM looks
        WHERE track = :track AND first <= :now ORDER BY first DESC LIMIT :most)
    UNION ALL SELECT * FROM (SELECT time, time, 1 FROM sightings
        WHERE track = :track AND time <= :now ORDER BY time DESC LIMIT :most)"""
_IN_VIEW = """SELECT first, last FROM looks JOIN tracks ON tracks.id = track
    WHERE object = ? AND found AND last >= ? AND first <= ? ORDER BY first DESC LIMIT ?"""
_ROWS = 8  # that are read of a track's evidence, for each check that is wanted


@dataclass(frozen=True)
class Site:
    """A support, a container or a spot with neither. `position` is the thing's latest there."""

    key: str
    position: Vector
    on: ObjectRef | None = None
    inside: ObjectRef | None = None


class Glimpse(NamedTuple):
    time: float
    kind: Literal["found", "empty", "unnoticed"]
    place: str


def read(
    store: Store, object_id: str, now: float, config: HabitConfig
) -> tuple[dict[str, Site], list[Check]]:
    """An object's places by key, and its checks, up to a time. Both are empty if it was unseen."""
    chain = [stay for stay in stays.of_object(store, object_id) if stay.first_seen <= now]
    chain = chain[-config.checks :]
    sites = _sites(store, chain, now, config.spot)
    checks = merge(_glimpses(store, chain, sites, now, _ROWS * config.checks), config.together)
    finds = [i for i, check in enumerate(checks) if check.found]
    if not finds:
        return {}, []
    # However long it has been missing, its last sighting is kept.
    start = next((i for i in finds if i >= len(checks) - config.checks), finds[-1])
    kept = [checks[start], *checks[max(start + 1, len(checks) - config.checks + 1) :]]
    return {sites[stay.track].key: sites[stay.track] for stay in chain}, kept


def merge(glimpses: Iterable[Glimpse], together: float) -> list[Check]:
    """One check for each round of looking, and another whenever the thing moves during one."""
    checks: list[Check] = []
    begun = -math.inf
    for time, kind, place in sorted(glimpses):
        found = checks[-1].found if checks else None
        left = found and (kind == "empty" if place == found else kind == "found")
        if left or time - begun > together:
            checks.append(Check(time))
            begun = time
        check = checks[-1]
        if kind == "found":
            checks[-1] = Check(time, place)
        elif kind == "empty" and not check.found:
            checks[-1] = replace(check, time=time, empty=check.empty | {place})
        elif not check.found:
            checks[-1] = replace(check, time=time, unnoticed=check.unnoticed | {place})
    return checks


def _sites(store: Store, chain: Sequence[Stay], now: float, spot: float) -> dict[str, Site]:
    """Each track's. One with no support joins a place near it, as its support may be unseen."""
    rows = {stay.track: store.rows(_SITE, track=stay.track, now=now)[0] for stay in chain}
    sites: dict[str, Site] = {}
    for track, (text, inside, holder, label) in sorted(rows.items(), key=lambda r: not r[1][2]):
        position = vector(json.loads(text))
        if holder and inside:
            sites[track] = Site(f"in {holder}", position, inside=ObjectRef(holder, label))
        elif holder:
            sites[track] = Site(f"on {holder}", position, on=ObjectRef(holder, label))
        else:
            gaps = [(math.dist(site.position, position), t) for t, site in sites.items()]
            gap, nearest = min(gaps, default=(math.inf, track))
            near = sites[nearest] if gap < spot else Site(f"at {track}", position)
            sites[track] = replace(near, position=position)
    return sites


def _glimpses(
    store: Store, chain: Sequence[Stay], sites: dict[str, Site], now: float, most: int
) -> Iterator[Glimpse]:
    starts = [stay.first_seen for stay in chain]

    def believed(time: float) -> str | None:
        stay = chain[bisect_right(starts, time) - 1]
        return sites[stay.track].key if time < stay.end else None

    def ends(first: float, last: float) -> set[float]:
        return {time for time in (first, last) if starts[0] <= time <= now}

    # Where it is believed to be, it may only be hidden, or have been shifted along the same top.
    for track, site in sites.items():
        for first, last, found in store.rows(_MARKS, track=track, now=now, most=most):
            for time in ends(first, last):
                if found or believed(time) != site.key:
                    yield Glimpse(time, "found" if found else "empty", site.key)
    # A spot that is known to be empty is seldom checked again, but its support is.
    for key, support in {site.key: site.on for site in sites.values() if site.on}.items():
        for first, last in store.rows(_IN_VIEW, support.id, starts[0], now, most):
            for time in ends(first, last):
                if believed(time) != key:
                    yield Glimpse(time, "unnoticed", key)
