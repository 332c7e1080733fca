"""The habit model of one thing, over places that are only names to it.

Now and then, at a steady rate, somebody puts the thing down anew, in a place drawn from those
where it tends to be at that hour. So `dt` after a belief `b` was held,

    P(place) = exp(-dt / stay) * b + (1 - exp(-dt / stay)) * usual(place | hour).

A week of patrols cannot settle the stay, how much the hour matters, or how readily the thing goes
somewhere new. So one filter runs for each combination of these, and each is weighed by how well
it foretold every check from those before it. Arrays are (clocks, manners, places).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import product
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from robomem.geometry import Array
from robomem.settings import Settings
from robomem.times import to_datetime

_CLOCKS = 3  # the hour does not matter; it does; it does, and rest days differ
_ELSEWHERE = 0  # its column


class HabitConfig(Settings):
    stays: tuple[PositiveFloat, ...] = Field((2, 24, 72), min_length=1)
    """Hours for which a thing that gets moved may lie untouched on average. The evidence picks."""
    still_stay: float = Field(20_000, gt=0)
    """The same for a thing that is left alone."""
    still: float = Field(0.45, gt=0, lt=1)
    """The share of things that are left alone, before any evidence."""
    still_furniture: float = Field(0.97, gt=0, lt=1)
    """The same for furniture and fixtures."""
    novelties: tuple[PositiveFloat, ...] = Field((0.7, 3), min_length=1)
    """Sightings' worth of belief that it gets put somewhere new. The evidence picks."""
    new_place: float = Field(0.2, gt=0, le=1)
    """The chance that a thing which is elsewhere is in any one place where it is later found."""
    hour_width: float = Field(1.5, ge=0.25)
    """Hours to either side for which a sighting speaks: a standard deviation."""
    any_hour: float = Field(0.4, gt=0)
    """Sightings' worth that its places at all hours have at each hour."""
    rest_days: tuple[Annotated[int, Field(ge=1, le=7)], ...] = (6, 7)
    """The weekend, with 1 for Monday."""
    other_days: float = Field(0.1, ge=0, le=1)
    """The weight on a working day of a sighting on a rest day, and the reverse, if they differ."""
    kin: int = Field(4, ge=0)
    """How many other things of its label it learns from."""
    kin_manner: float = Field(0.3, ge=0)
    """The weight of how each of those moves, where the assumptions above weigh 1."""
    kin_places: float = Field(0.3, ge=0)
    """Sightings' worth that their places have together."""
    missed_if_empty: float = Field(0.02, gt=0, le=1)
    """The chance that a thing is in a place although its spot there was seen empty."""
    missed_if_unnoticed: float = Field(0.2, gt=0, le=1)
    """The chance of seeing a support and not noticing a thing that has come back to it."""
    together: float = Field(3600, ge=0)
    """Seconds within which looks that agree are one check."""
    checks: int = Field(150, ge=1)
    """How many of a thing's latest checks it learns from."""
    spot: float = Field(0.5, gt=0)
    """Metres within which positions with no support are one place."""


@dataclass(frozen=True)
class Check:
    """What one round of looking showed of a thing.

    Attributes:
        found: The place where it was, if it was found.
        empty: Places where its spot was seen empty.
        unnoticed: Places that were in view, with no sign of it.
    """

    time: float
    found: str | None = None
    empty: frozenset[str] = frozenset()
    unnoticed: frozenset[str] = frozenset()


class Habit:
    """What a thing's checks teach. They are in order of time, and the first found it.

    Args:
        kin: The habits of other things of its kind.
        fixed: Whether it is furniture or a fixture.
    """

    def __init__(
        self,
        checks: Sequence[Check],
        config: HabitConfig,
        zone: tzinfo,
        kin: Sequence["Habit"] = (),
        *,
        fixed: bool = False,
    ) -> None:
        self._config, self._zone, self._latest = config, zone, checks[-1].time
        self._finds = [check for check in checks if check.found]
        # One chair's spot of floor says nothing about another's.
        theirs = [find for other in kin for find in other._finds if not fixed]
        places = dict.fromkeys([None, *(find.found for find in self._finds + theirs)])
        self._columns = {place: i for i, place in enumerate(places)}
        self._one = np.eye(len(places))
        self._kin_found = self._one[[self._columns[find.found] for find in theirs]]
        self._kin_times = self._clock([find.time for find in theirs])
        self._times = self._clock([check.time for check in checks])

        manners = np.array([*product((*config.stays, config.still_stay), config.novelties)])
        self._rates = 1 / (3600 * manners[:, :1])
        self._novel = manners[:, 1:] * self._one[_ELSEWHERE]
        still = config.still_furniture if fixed else config.still
        shares = [(1 - still) / len(config.stays)] * len(config.stays) + [still]
        prior = np.repeat(shares, len(config.novelties)) / (_CLOCKS * len(config.novelties))
        prior = prior + config.kin_manner * sum(other._weights for other in kin)

        evidence = self._filter(checks)
        weights = prior * np.exp(evidence - evidence.max())
        self._weights: Array = weights / weights.sum()

    def at(self, time: float) -> dict[str | None, float]:
        """Each place's probability at or after the last check. None is elsewhere or away."""
        clock = self._clock([time])
        usual = self._usual(self._likeness(clock, self._times)[:, 0], self._kin(clock)[:, 0])
        kept = np.exp(-self._rates * max(0, time - self._latest))
        mixed = np.einsum("cm,cmp->p", self._weights, kept * self._belief + (1 - kept) * usual)
        return dict(zip(self._columns, mixed.tolist(), strict=True))

    def _filter(self, checks: Sequence[Check]) -> Array:
        """Run through the checks, and return each filter's log-likelihood."""
        shape = (_CLOCKS, len(self._rates), len(self._columns))
        likeness, kin = self._likeness(self._times, self._times), self._kin(self._times)
        self._belief: Array = np.broadcast_to(self._one[self._columns[checks[0].found]], shape)
        # Where it was put anew before each check. Lying untouched says nothing of its habits.
        self._puts = np.zeros((*shape[:2], len(checks), shape[2]))
        self._puts[:, :, 0] = self._all_puts = self._belief
        known, evidence = {checks[0].found}, np.zeros(shape[:2])
        for i, check in enumerate(checks[1:], 1):
            fits = self._fits(check, known)
            kept = np.exp(-self._rates * (check.time - checks[i - 1].time))
            put = (1 - kept) * self._usual(likeness[:, i, :i], kin[:, i]) * fits
            belief = kept * self._belief * fits + put
            # The floor is for two finds in different places at one instant.
            chance = np.maximum(belief.sum(axis=2, keepdims=True), 1e-300)
            put, self._belief = put / chance, belief / chance
            if check.found:
                there = self._one[self._columns[check.found]]
                put, self._belief = put.sum(axis=2, keepdims=True) * there, np.ones(shape) * there
                known.add(check.found)
            self._puts[:, :, i], self._all_puts = put, self._all_puts + put
            evidence += np.log(chance[..., 0])
        return evidence

    def _fits(self, check: Check, known: set[str | None]) -> Array:
        """The chance of what a check showed, if the thing was in each place."""
        config, columns = self._config, self._columns
        if check.found:
            # Until it is first found in a place, that place is a part of elsewhere.
            new = config.new_place * (check.found not in known)
            return np.asarray(self._one[columns[check.found]] + new * self._one[_ELSEWHERE])
        fits = np.ones(len(columns))
        fits[[columns[p] for p in check.unnoticed if p in columns]] = config.missed_if_unnoticed
        fits[[columns[p] for p in check.empty if p in columns]] = config.missed_if_empty
        return fits

    def _usual(self, likeness: Array, kin: Array) -> Array:
        """Where it gets put at a time: its puts at like times, shrunk to all, shrunk to its kin."""
        always = _shares(self._all_puts + self._novel + kin[:, None])
        then = likeness[:, None, None] @ self._puts[:, :, : likeness.shape[1]]
        return _shares(then[:, :, 0] + self._config.any_hour * always)

    def _kin(self, times: Array) -> Array:
        """Sightings' worth (clocks, times, places) of where its kin are at like times."""
        if not len(self._kin_found):
            return np.zeros((_CLOCKS, len(times), len(self._columns)))
        weights = self._likeness(times, self._kin_times) + self._config.any_hour / len(
            self._kin_found
        )
        return self._config.kin_places * _shares(weights @ self._kin_found)

    def _likeness(self, a: Array, b: Array) -> Array:
        """How far each of the times `b` speaks for each of `a`, by each clock."""
        hours = (a[:, None, 0] - b[:, 0] + 12) % 24 - 12
        near = np.exp(-0.5 * (hours / self._config.hour_width) ** 2)
        days = np.where(a[:, None, 1] == b[:, 1], 1, self._config.other_days)
        return np.stack([np.zeros_like(near), near, near * days])

    def _clock(self, times: Sequence[float]) -> Array:
        """Rows of the local hour, and whether the day is one of rest."""
        local = (to_datetime(time, self._zone) for time in times)
        rest = self._config.rest_days
        return np.array([(t.hour + t.minute / 60, t.isoweekday() in rest) for t in local])


def _shares(counts: Array) -> Array:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))
