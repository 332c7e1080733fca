"""States such as open, on and held: readings are appended, and objects' states follow."""

from dataclasses import dataclass
from itertools import pairwise

from robomem.memory.evidence import Stamp
from robomem.memory.store import Store

_READINGS = """SELECT readings.name, first, last, probability > 0.5 AS value FROM readings
    JOIN tracks ON tracks.id = track WHERE object = ? AND first <= ? ORDER BY first, readings.id"""


@dataclass(frozen=True)
class Reading:
    """How likely one frame makes it that a track is in a state. `quality` runs from 0 to 1."""

    track: str
    name: str
    probability: float
    quality: float


@dataclass(frozen=True)
class Flip:
    """A state became `value` between two times."""

    name: str
    value: bool
    after: float
    before: float


def add_reading(store: Store, stamp: Stamp, reading: Reading) -> None:
    store.insert(
        "readings",
        ingest=stamp.ingest,
        keyframe=stamp.keyframe,
        first=stamp.time,
        last=stamp.time,
        **vars(reading),
    )


def state_at(store: Store, object_id: str, at: float) -> dict[str, bool]:
    """The states that had been read by then."""
    return {row["name"]: bool(row["value"]) for row in store.rows(_READINGS, object_id, at)}


def flips(store: Store, object_id: str) -> list[Flip]:
    """Each change of an object's states. A first reading is none."""
    rows = sorted(store.rows(_READINGS, object_id, float("inf")), key=lambda row: row["name"])
    return [
        Flip(new["name"], bool(new["value"]), old["last"], new["first"])
        for old, new in pairwise(rows)
        if old["name"] == new["name"] and old["value"] != new["value"]
    ]


def objects_read(store: Store, since: float, until: float) -> set[str]:
    """The objects whose states may have been seen to change in a time."""
    sql = "SELECT object FROM readings JOIN tracks ON tracks.id = track WHERE first BETWEEN ? AND ?"
    return {row[0] for row in store.rows(sql, since, until)}
