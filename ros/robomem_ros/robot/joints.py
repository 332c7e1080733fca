"""The last few seconds of a live robot's joint states, which may come from several publishers."""

import math
import threading
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from robomem.logs.ros.messages import stamp_of
from robomem.logs.stamps import JUMP

_KEPT_S = 3.0
_APART_S = 0.01  # between the readings that are kept


class LiveJoints:
    """It may be used from any thread."""

    def __init__(self) -> None:
        self._readings: dict[str, deque[tuple[float, float]]] = {}
        self._lock = threading.Lock()

    def hear(self, message: Any, now: float) -> None:
        stamp = stamp_of(message) or now
        with self._lock:
            for name, position in zip(message.name, message.position, strict=False):
                if math.isfinite(position):
                    _keep(self._readings.setdefault(name, deque()), stamp, float(position))

    def latest(self, names: Iterable[str]) -> float:
        """The last time for which all of these are known. Minus infinity if one never was."""
        with self._lock:
            known = self._readings
            return min((known[n][-1][0] if n in known else -math.inf for n in names), default=0.0)

    def at(self, time: float | None = None) -> dict[str, float]:
        """Every joint's position at a time, or its latest."""
        with self._lock:
            if time is None:
                return {name: each[-1][1] for name, each in self._readings.items()}
            tables = {name: np.transpose(each) for name, each in self._readings.items()}
        return {name: float(np.interp(time, *table)) for name, table in tables.items()}


def _keep(readings: deque[tuple[float, float]], stamp: float, position: float) -> None:
    if readings and stamp < readings[-1][0] - JUMP:
        readings.clear()
    if readings and stamp < readings[-1][0] + _APART_S:
        return
    readings.append((stamp, position))
    while readings[0][0] < stamp - _KEPT_S:
        readings.popleft()
