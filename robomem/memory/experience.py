"""Experience: how a step was tried and how it went, ranked by similarity and by utility."""

import json
import math
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo

from robomem.geometry import Vector, vector
from robomem.memory import chains
from robomem.memory.store import Store
from robomem.times import to_datetime

_RATE = 0.3  # at which utility follows the reward, as in MemRL
_TRIED = 5  # uses after which an entry that mostly failed is pruned, as in ReMe
_RECALLED = 5
_SAME_POINT, _SAME_SIDE = 0.1, 0.25  # metres and radians within which two tries are one entry


@dataclass(frozen=True)
class Attempt:
    """A step as it was tried.

    Attributes:
        words: What the instruction called the thing.
        thing, place: The ids of the thing, and of the furniture at which the robot worked.
        point: Where it worked, from the centre of `place`, with z up.
        side: The direction from that point to the base, in radians.
    """

    skill: str
    words: str
    thing: str
    place: str
    point: Vector = (0.0, 0.0, 0.0)
    side: float = 0.0


@dataclass(frozen=True)
class Experience:
    """An attempt, and how it went.

    Attributes:
        failure: Why the attempt failed; None if it worked.
        utility: From 0 to 1: how well the steps went that were planned with it in mind.
    """

    id: int
    time: datetime
    attempt: Attempt
    failure: str | None
    utility: float
    uses: int


class Experiences:
    def __init__(self, store: Store, zone: tzinfo) -> None:
        self._store, self._zone = store, zone

    def all(self, skill: str | None = None) -> list[Experience]:
        """Oldest first."""
        sql = "SELECT * FROM experiences WHERE skill = coalesce(?, skill) ORDER BY time, id"
        with self._store.transaction(write=False):
            return [self._build(row) for row in self._store.rows(sql, skill)]

    def recall(
        self, skill: str, similarity: Callable[[Attempt], float], least: float
    ) -> list[tuple[Experience, float]]:
        """The best few of those that are similar enough, each with its similarity."""
        similar = ((each, similarity(each.attempt)) for each in reversed(self.all(skill)))
        kept = [(each, alike) for each, alike in similar if alike >= least]
        return sorted(kept, key=lambda pair: -pair[1] - pair[0].utility)[:_RECALLED]

    def add(self, time: float, attempt: Attempt, failure: str | None) -> None:
        """One that repeats an entry only renews it."""
        with self._store.transaction():
            for known in self.all(attempt.skill):
                if _is_same(known.attempt, attempt) and bool(known.failure) == bool(failure):
                    self._store.update("experiences", known.id, {"time": time, "failure": failure})
                    return
            values = vars(attempt) | {"point": json.dumps([round(x, 3) for x in attempt.point])}
            self._store.insert("experiences", time=time, failure=failure, **values)

    def reward(self, used: Iterable[Experience], worked: bool) -> None:
        """Say how a step went that was planned with these in mind."""
        with self._store.transaction():
            self._store.rows(
                """UPDATE experiences SET utility = utility + :rate * (:reward - utility),
                uses = uses + 1, helped = helped + :reward
                WHERE id IN (SELECT value FROM json_each(:ids))""",
                rate=_RATE,
                reward=int(worked),
                ids=json.dumps([each.id for each in used]),
            )
            self._store.rows(
                "DELETE FROM experiences WHERE uses >= ? AND 2 * helped < uses", _TRIED
            )

    def _build(self, row: sqlite3.Row) -> Experience:
        thing, place = (chains.object_of(self._store, row[k]) or row[k] for k in ("thing", "place"))
        point = vector(json.loads(row["point"]))
        attempt = Attempt(row["skill"], row["words"], thing, place, point, row["side"])
        time = to_datetime(row["time"], self._zone)
        return Experience(row["id"], time, attempt, row["failure"], row["utility"], row["uses"])


def _is_same(a: Attempt, b: Attempt) -> bool:
    return (
        (a.words, a.thing, a.place) == (b.words, b.thing, b.place)
        and math.dist(a.point, b.point) < _SAME_POINT
        and abs(math.remainder(a.side - b.side, math.tau)) < _SAME_SIDE
    )
