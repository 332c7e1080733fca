"""The stretches of a large bag that a quick look reads."""

from dataclasses import dataclass

import numpy as np

from robomem.geometry import Array
from robomem.logs.bags.bag import Bag, Topic

_BYTES, _MESSAGES = 120 << 20, 12_000  # that all the stretches should hold
_COUNT = 4
_SHORTEST, _FEWEST = 1.0, 5  # seconds and pictures in each, so that the camera has moved
MARGIN = 0.5  # seconds more on either side, in which poses are sought


@dataclass(frozen=True, eq=False)
class Windows:
    """`starts` and `length` are seconds of the time of receipt. Without starts, all is read."""

    starts: Array | None = None
    length: float = 0.0

    @classmethod
    def of(cls, bag: Bag, pictures: Topic) -> "Windows":
        count = sum(map(len, bag.topics.values()))
        share, times = min(_BYTES / max(bag.size, 1), _MESSAGES / count), np.sort(pictures.received)
        period = float(np.median(np.diff(times))) if len(times) > 1 else 0.0
        length = max(share * period * len(times) / _COUNT, _SHORTEST, _FEWEST * period)
        if _COUNT * (length + 2 * MARGIN) >= period * len(times) * 0.8:
            return cls()
        last = int(np.searchsorted(times, times[-1] - length))
        return cls(times[np.linspace(0, last, _COUNT).astype(int)], length)

    def rows(self, topic: Topic, margin: float = MARGIN) -> list[int]:
        """With a margin, also a message on either side of each stretch, however far away."""
        if self.starts is None:
            return list(range(len(topic)))
        since = topic.received[:, None] - self.starts
        inside = np.asarray(((since >= -margin) & (since <= self.length + margin)).any(axis=1))
        if margin:
            nearest = np.searchsorted(topic.received, [self.starts, self.starts + self.length])
            inside[np.clip([nearest - 1, nearest], 0, len(topic) - 1)] = True
        return [*map(int, np.flatnonzero(inside))]
