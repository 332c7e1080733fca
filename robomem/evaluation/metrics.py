"""How the values of single episodes become one figure, with a 95% interval."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

Interval: TypeAlias = tuple[float, float]

_TAIL = 0.025  # on each side
_RESAMPLES = 2000


@dataclass(frozen=True)
class Metric(ABC):
    """A named figure. Subclass it for one that is not a Share, a Mean or a Total.

    Attributes:
        about: What it measures, with its unit.
        wall_time: Whether it depends on the machine and its load, so that equal runs differ in it.
    """

    name: str
    about: str = ""
    wall_time: bool = False

    @abstractmethod
    def pool(self, values: Sequence[Any]) -> float:
        """The figure for the values of one or more episodes."""

    def read(self, value: Any) -> Any:
        """An episode's JSON value as `pool` takes it, or None if it says nothing.

        Raises:
            ValueError, TypeError: It is not a value of this metric.
        """
        return value

    def interval(self, values: Sequence[Any]) -> Interval | None:
        return bootstrap(values, self.pool)


@dataclass(frozen=True)
class Mean(Metric):
    """An episode gives a number, and each episode weighs the same."""

    def read(self, value: Any) -> Any:
        return _number(value)

    def pool(self, values: Sequence[float]) -> float:
        return math.fsum(values) / len(values)


@dataclass(frozen=True)
class Total(Metric):
    """An episode gives a number, and they are added."""

    def read(self, value: Any) -> Any:
        return _number(value)

    def pool(self, values: Sequence[float]) -> float:
        return math.fsum(values)


@dataclass(frozen=True)
class Share(Metric):
    """An episode gives `(part, whole)`, and the figure is all the parts over all the wholes.

    Attributes:
        trials: Whether the whole counts separate trials, such as objects or questions, of which
            the part succeeded. False for areas, lengths and ratios that may exceed 1.
    """

    trials: bool = True

    def read(self, value: Any) -> Any:
        part, whole = map(_number, value)
        if min(part, whole) < 0 or (self.trials and part > whole):
            raise ValueError(f"{part:g} is not a part of {whole:g}")
        return (part, whole) if part or whole else None

    def pool(self, values: Sequence[tuple[float, float]]) -> float:
        part, whole = map(math.fsum, zip(*values, strict=True))
        return part / whole if whole else math.nan

    def interval(self, values: Sequence[tuple[float, float]]) -> Interval | None:
        """Episodes that happen to agree do not make it narrower than the count of trials allows."""
        spread = super().interval(values)
        if not self.trials or len(values) < 2:
            return spread
        low, high = _wilson(self.pool(values), math.fsum(whole for _, whole in values))
        return (min(low, spread[0]), max(high, spread[1])) if spread else (low, high)


def bootstrap(
    episodes: Sequence[Any], statistic: Callable[[Sequence[Any]], float]
) -> Interval | None:
    """A seeded percentile interval; None if the episodes show no spread to judge by."""
    count = len(episodes)
    if count < 2:
        return None
    draws = np.random.default_rng(0).integers(count, size=(_RESAMPLES, count)).tolist()
    figures = np.array([statistic([episodes[i] for i in draw]) for draw in draws])
    if not np.isfinite(figures).all() or math.isclose(figures.min(), figures.max(), rel_tol=1e-12):
        return None
    # Plain percentiles are too narrow for few episodes, so they are moved out to Student's t.
    tail = ndtr(math.sqrt(count / (count - 1)) * stdtrit(count - 1, _TAIL))
    low, high = np.quantile(figures, [tail, 1 - tail])
    return float(low), float(high)


def _wilson(share: float, trials: float) -> Interval:
    weight = float(ndtri(_TAIL)) ** 2 / trials
    centre = (share + weight / 2) / (1 + weight)
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return (centre - half if share > 0 else 0.0), (centre + half if share < 1 else 1.0)


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{value} is not finite")
    return float(value)
