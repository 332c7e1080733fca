"""Steps: how an object got from each of its stays to the next."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from pydantic import Field

from robomem.memory import evidence
from robomem.memory.stays import Stay
from robomem.memory.store import Store
from robomem.settings import Settings

Kind: TypeAlias = Literal["appeared", "moved", "disappeared", "state"]
_ONE_LOOK = 1.0  # seconds


class ChangeConfig(Settings):
    min_move: float = Field(0.07, ge=0)
    """Metres within which a small thing is in the same place. Positions err by about 0.03 m."""
    min_large_move: float = Field(0.3, ge=0)
    """The same for furniture. In between, it is a quarter of a thing's span."""
    away: float = Field(900, ge=0)
    """Seconds for which a thing must be out of both places to have disappeared and appeared."""


class Step(NamedTuple):
    kind: Kind
    old: Stay | None
    new: Stay | None
    after: float
    before: float


def steps(
    chain: Sequence[Stay],
    same_place: Callable[[Stay, Stay], bool],
    last_checked: Callable[[Stay], float],
    away: float,
) -> Iterator[Step]:
    """The changes of place in one object's stays, which are in order of time.

    `last_checked` gives when a stay's place was last looked over before the thing was seen there.
    """
    if chain and chain[0].empty_before is not None:  # a first discovery is no change
        yield Step("appeared", None, chain[0], chain[0].empty_before, chain[0].first_seen)
    for old, new in pairwise(chain):
        same, empty = same_place(old, new), max(new.empty_before or 0, old.last_seen)
        if same and old.end - old.last_seen < away and empty - old.end < _ONE_LOOK:
            continue  # seen, missed from one spot, and later there again: it hardly left
        if new.first_seen - old.end > away and (same or last_checked(new) > old.end - away):
            yield Step("disappeared", old, None, old.last_seen, old.end)
            yield Step("appeared", None, new, max(empty, old.end * same), new.first_seen)
        elif not same:
            before = min(old.end, new.first_seen)
            yield Step("moved", old, new, min(old.last_seen, before), before)
    if chain and chain[-1].gone_at is not None:
        yield Step("disappeared", chain[-1], None, chain[-1].last_seen, chain[-1].gone_at)


class Steps:
    def __init__(self, store: Store, config: ChangeConfig) -> None:
        self._store, self._config = store, config

    def of(self, chain: Sequence[Stay]) -> Iterator[Step]:
        return steps(chain, self._same_place, self._last_checked, self._config.away)

    def _last_checked(self, stay: Stay) -> float:
        """A thing may be too small for a sure empty look, on a top that was looked at."""
        support = self._store.value("SELECT support FROM tracks WHERE id = ?", stay.track)
        until = stay.first_seen - self._config.away
        top_seen = evidence.last_seen(self._store, support, until) if support else -math.inf
        return max(top_seen, stay.empty_before or -math.inf)

    def _same_place(self, a: Stay, b: Stay) -> bool:
        sql = "SELECT position, span FROM tracks WHERE id = ?"
        (p, span), (q, _) = (self._store.rows(sql, stay.track)[0] for stay in (a, b))
        limit = max(self._config.min_move, min(span / 4, self._config.min_large_move))
        return bool(math.dist(json.loads(p), json.loads(q)) < limit)
