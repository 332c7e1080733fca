"""Visits: one log, or one run of a robot, and how much of it has been taken in."""

import json
from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array
from robomem.memory.store import Store, stable_id


@dataclass(frozen=True)
class Visit:
    """The same robot, log content and start time are the same visit."""

    robot: str
    content: str
    start: float
    calibration: str = ""

    @property
    def id(self) -> str:
        return stable_id(self.robot, self.content, float(self.start))


@dataclass(frozen=True)
class Progress:
    frames: int
    keyframes: int
    dropped: dict[str, int]

    @property
    def entries(self) -> int:
        """How many of a log's entries are done, and so where to resume."""
        return self.frames + sum(self.dropped.values())


def progress(store: Store, visit: Visit) -> Progress:
    rows = store.rows("SELECT frames, dropped FROM visits WHERE id = ?", visit.id)
    frames, dropped = rows[0] if rows else (0, "{}")
    keyframes = store.value("SELECT count(*) FROM keyframes WHERE visit = ?", visit.id)
    return Progress(frames, keyframes, json.loads(dropped))


def count_frame(store: Store, visit: Visit, time: float) -> int:
    """Note that a frame is being taken in, and return the update's ingest number."""
    add_frame(store, visit, time)
    return store.next_ingest()


def add_frame(store: Store, visit: Visit, time: float) -> None:
    begin(store, visit)
    store.rows(
        "UPDATE visits SET frames = frames + 1, latest = max(coalesce(latest, :time), :time)"
        " WHERE id = :id",
        time=time,
        id=visit.id,
    )


def count_dropped(store: Store, visit: Visit, reason: str) -> None:
    with store.transaction():
        begin(store, visit)
        dropped = progress(store, visit).dropped
        dropped[reason] = dropped.get(reason, 0) + 1
        store.update("visits", visit.id, {"dropped": json.dumps(dropped)})


def latest_time(store: Store) -> float | None:
    """The newest stamp in the memory."""
    latest: float | None = store.value("SELECT max(latest) FROM visits")
    return latest


def last_written(store: Store) -> float | None:
    """The newest stamp of the visit that was begun last, which may be from an old log."""
    latest: float | None = store.value("SELECT latest FROM visits ORDER BY rowid DESC LIMIT 1")
    return latest


def latest_of(store: Store, visit: Visit) -> float | None:
    latest: float | None = store.value("SELECT latest FROM visits WHERE id = ?", visit.id)
    return latest


def spans(store: Store) -> list[tuple[float, float]]:
    """When each visit began and ended, in order."""
    sql = "SELECT start, latest FROM visits WHERE latest IS NOT NULL ORDER BY start"
    return [(start, latest) for start, latest in store.rows(sql)]


def alignment(store: Store, visit: Visit) -> Array | None:
    """`world_from_log`, if the visit's poses had another origin."""
    stored = store.value("SELECT world_from_log FROM alignments WHERE visit = ?", visit.id)
    return None if stored is None else np.array(json.loads(stored))


def align(store: Store, visit: Visit, world_from_log: Array) -> None:
    with store.transaction():
        begin(store, visit)
        store.insert(
            "alignments", visit=visit.id, world_from_log=json.dumps(world_from_log.tolist())
        )


def calibration(store: Store, visit: Visit) -> str | None:
    """That with which the visit was begun."""
    stored: str | None = store.value("SELECT calibration FROM visits WHERE id = ?", visit.id)
    return stored


def first_start(store: Store, content: str) -> float | None:
    """The time at which a log was first put into the memory."""
    sql = "SELECT start FROM visits WHERE content = ? ORDER BY rowid LIMIT 1"
    start: float | None = store.value(sql, content)
    return start


def begin(store: Store, visit: Visit) -> None:
    store.rows(
        "INSERT OR IGNORE INTO visits (id, robot, content, start, calibration)"
        " VALUES (?, ?, ?, ?, ?)",
        *(visit.id, visit.robot, visit.content, visit.start, visit.calibration),
    )
