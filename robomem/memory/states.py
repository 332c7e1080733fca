"""States such as open, on and held: readings are appended, and objects' states follow.

A state's history is the one that best explains all its readings, when overruling a reading costs
its weight in nats and each change has a price (Viterbi's algorithm, on two values).
"""

import math
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from robomem.memory.evidence import Stamp
from robomem.memory.store import Store

_LEAST_WEIGHT = 0.3  # nats
_SPELL = 600.0  # seconds between readings within which a change is unlikely
_PRICE_IN_A_SPELL = 4.5  # nats: more than two views of a door, or one of a lamp
_PRICE = 0.4  # nats, of a change while nobody was looking, or that a still camera saw happen

_READINGS = """SELECT readings.* FROM readings JOIN tracks ON tracks.id = track WHERE object = ?
    ORDER BY readings.name, first, readings.id"""
_RUN = """SELECT id, probability, bearing FROM (
        SELECT * FROM readings WHERE track = :track AND name = :name AND first <= :time
        ORDER BY first DESC, id DESC LIMIT 1)
    WHERE last <= :time
      AND (SELECT count(DISTINCT visit) FROM keyframes WHERE id IN (keyframe, :keyframe)) = 1"""
_EXTEND = """UPDATE readings SET last = ?, probability = (probability * frames + ?) / (frames + 1),
    quality = (quality * frames + ?) / (frames + 1), frames = frames + 1 WHERE id = ?"""


@dataclass(frozen=True)
class Reading:
    """How likely one frame makes it that a track is in a state. `quality` runs from 0 to 1.

    Attributes:
        probability: 0 and 1 are for what is known, not seen: nothing overrules them.
        bearing: Of a screen, the direction that the side seen faces, in radians about "up".
        witnessed: Whether the track has just come to look different from the same place.
        look: How the track looked, for the watcher to tell when the next reading is due.
    """

    track: str
    name: str
    probability: float
    quality: float
    bearing: float | None = None
    witnessed: bool = False
    look: str | None = None


@dataclass(frozen=True)
class Flip:
    """A state became `value` between two times."""

    name: str
    value: bool
    after: float
    before: float


def abstains(probability: float, quality: float) -> bool:
    """Whether a reading says too little to be kept."""
    return abs(_weight(probability, quality)) < _LEAST_WEIGHT


def add_reading(store: Store, stamp: Stamp, reading: Reading) -> None:
    """A run of like readings in a visit is one row."""
    track, name, probability, quality, bearing, witnessed, look = vars(reading).values()
    if look is not None:
        store.rows("INSERT OR REPLACE INTO watches VALUES (?, ?, ?)", track, stamp.time, look)
    if abstains(probability, quality):
        return
    for run in store.rows(_RUN, track=track, name=name, time=stamp.time, keyframe=stamp.keyframe):
        if _value(run) == (probability > 0.5) and _same_side(run["bearing"], bearing):
            store.rows(_EXTEND, stamp.time, probability, quality, run["id"])
            return
    store.insert(
        "readings",
        ingest=stamp.ingest,
        keyframe=stamp.keyframe,
        track=track,
        name=name,
        first=stamp.time,
        last=stamp.time,
        probability=probability,
        quality=quality,
        bearing=bearing,
        witnessed=witnessed,
    )


def state_at(store: Store, object_id: str, at: float) -> dict[str, bool]:
    """The states that had been read by then."""
    return {
        row["name"]: _value(row) for row in store.kept(_believed, object_id) if row["first"] <= at
    }


def flips(store: Store, object_id: str) -> list[Flip]:
    """Each change of an object's states. A first reading is none."""
    return [
        Flip(new["name"], _value(new), min(old["last"], new["first"]), new["first"])
        for old, new in pairwise(store.kept(_believed, object_id))
        if old["name"] == new["name"] and _value(old) != _value(new)
    ]


def objects_read(store: Store, since: float, until: float) -> set[str]:
    """The objects whose states may have been seen to change in a time."""
    sql = "SELECT object FROM readings JOIN tracks ON tracks.id = track WHERE first BETWEEN ? AND ?"
    return {row[0] for row in store.rows(sql, since, until)}


def _believed(store: Store, object_id: str) -> list[sqlite3.Row]:
    """The readings that are not overruled, by name and then by time."""
    by_name = groupby(store.rows(_READINGS, object_id), key=lambda row: row["name"])
    return [row for _, rows in by_name for row in _consistent(_of_the_front(list(rows)))]


def _of_the_front(rows: Sequence[sqlite3.Row]) -> list[sqlite3.Row]:
    """A screen's back is dark too. Once one side has been seen lit, the other does not count."""
    lit: dict[str, set[float | None]] = {}
    for row in rows:
        if row["bearing"] is not None and _value(row):
            lit.setdefault(row["track"], set()).add(round(row["bearing"], 1))
    return [
        row
        for row in rows
        if any(_same_side(row["bearing"], side) for side in lit.get(row["track"], {None}))
    ]


def _consistent(rows: Sequence[sqlite3.Row]) -> list[sqlite3.Row]:
    costs, came_from, last = [0.0, 0.0], [], -math.inf
    for row in rows:
        unlikely = row["first"] - last < _SPELL and not row["witnessed"]
        price = _PRICE_IN_A_SPELL if unlikely else _PRICE
        before = [not v if costs[not v] + price < costs[v] else v for v in (False, True)]
        costs = [costs[before[v]] + price * (before[v] != v) for v in (False, True)]
        costs[not _value(row)] += row["frames"] * abs(_weight(row["probability"], row["quality"]))
        came_from.append(before)
        last = row["last"]
    value, kept = costs[True] < costs[False], []
    for row, before in zip(reversed(rows), reversed(came_from), strict=True):
        if _value(row) == value:
            kept.append(row)
        value = before[value]
    return kept[::-1]


def _weight(probability: float, quality: float) -> float:
    return quality * math.log(max(probability, 1e-9) / max(1 - probability, 1e-9))


def _value(row: sqlite3.Row) -> bool:
    return bool(row["probability"] > 0.5)


def _same_side(a: float | None, b: float | None) -> bool:
    return a is None or b is None or math.cos(a - b) > 0
