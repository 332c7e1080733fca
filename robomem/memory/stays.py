"""Stays: the unbroken times in which a track was in its place, from evidence in any order."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from typing import NamedTuple

from robomem.memory.store import Store

FOREVER = 1e12  # seconds; later than any stamp
_SOON = 600.0  # seconds


class Mark(NamedTuple):
    """A run of frames that all found a thing, or all found its place empty."""

    first: float
    last: float
    found: bool
    frames: int


@dataclass(frozen=True)
class Stay:
    """An unbroken time in which a track was in its place.

    Attributes:
        gone_at: The first of the empty looks that ended it; None while it is believed to go on.
        empty_before: The last of the empty looks before it; None if the place had not been seen.
    """

    track: str
    first_seen: float
    last_seen: float
    gone_at: float | None
    empty_before: float | None

    @property
    def end(self) -> float:
        return math.inf if self.gone_at is None else self.gone_at


def stays_from(track: str, marks: Iterable[Mark], empty_looks: int) -> list[Stay]:
    """It takes `empty_looks` in a row to show a place empty. At one instant, a find wins."""
    stays: list[Stay] = []
    empty: list[Mark] = []

    def is_empty() -> bool:
        return sum(mark.frames for mark in empty) >= empty_looks

    for mark in sorted(marks, key=lambda mark: (mark.first, not mark.found)):
        if not mark.found:
            if not stays or mark.first > stays[-1].last_seen:
                empty.append(mark)
            if stays and is_empty():
                stays[-1] = replace(stays[-1], gone_at=empty[0].first)
            continue
        if stays and not is_empty():
            stays[-1] = replace(stays[-1], last_seen=max(stays[-1].last_seen, mark.last))
        else:
            # A run of another visit may reach past this find.
            ends = (run.last if run.last < mark.first else run.first for run in empty)
            stays.append(
                Stay(track, mark.first, mark.last, None, max(ends) if is_empty() else None)
            )
        empty = []
    return stays


def settle(store: Store, track: str, empty_looks: int) -> list[Stay]:
    """Derive a track's stays from all of its evidence, and store them."""
    marks = store.rows(
        "SELECT first, last, found, frames FROM looks WHERE track = :track"
        " UNION ALL SELECT time, time, 1, 1 FROM sightings WHERE track = :track",
        track=track,
    )
    stays = stays_from(track, _without_slips([Mark(*m) for m in marks], empty_looks), empty_looks)
    store.rows("DELETE FROM stays WHERE track = ?", track)
    for stay in stays:
        store.rows("INSERT INTO stays VALUES (?, ?, ?, ?, ?)", *astuple(stay))
    gone_at = stays[-1].gone_at if stays else None
    store.update("tracks", track, {"gone_at": gone_at})
    store.rows(
        "UPDATE track_places SET t1 = ? WHERE number = (SELECT number FROM tracks WHERE id = ?)",
        *(FOREVER if gone_at is None else gone_at, track),
    )
    return stays


def _without_slips(marks: list[Mark], empty_looks: int) -> list[Mark]:
    """A lone empty look just after a find, which nothing soon bears out, must not date a change."""
    marks = sorted(marks)
    times = [-math.inf, *(mark.first for mark in marks), math.inf]

    def is_a_slip(i: int, mark: Mark) -> bool:
        lone = not mark.found and mark.frames < empty_looks and times[i + 2] - mark.last > _SOON
        return lone and i > 0 and marks[i - 1].found and mark.first - marks[i - 1].last < _SOON

    return [mark for i, mark in enumerate(marks) if not is_a_slip(i, mark)]


def extend(store: Store, track: str, time: float) -> bool:
    """The usual short cut to `settle`, for a find that is the newest word on a present track."""
    return bool(
        store.rows(
            """UPDATE stays SET last_seen = :time WHERE track = :track AND gone_at IS NULL
            AND last_seen <= :time
            AND NOT EXISTS (SELECT 1 FROM looks WHERE track = :track AND first > :time)
            RETURNING 1""",
            track=track,
            time=time,
        )
    )


def of_track(store: Store, track: str) -> list[Stay]:
    rows = store.rows("SELECT * FROM stays WHERE track = ? ORDER BY first_seen", track)
    return [Stay(*row) for row in rows]


def of_object(store: Store, object_id: str, *, latent: bool = False) -> list[Stay]:
    """In order of time."""
    rows = store.rows(
        "SELECT stays.* FROM tracks JOIN stays ON track = id"
        " WHERE object = ? AND (shown OR latent AND ?) ORDER BY first_seen, number",
        *(object_id, latent),
    )
    return [Stay(*row) for row in rows]
