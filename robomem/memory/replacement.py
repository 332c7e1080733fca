"""Replacement policies: which keys a bounded set keeps as they are touched."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator
from itertools import chain
from typing import Protocol

# As in Einziger, Friedman and Manes's TinyLFU: 4-bit counters, and 80% of the main part protected.
_ROWS, _MOST, _PROTECTED = 4, 15, 0.8


class Replacement(Protocol):
    """A set of keys. The one that was touched last is always in it."""

    def touch(self, key: str) -> None: ...

    def __iter__(self) -> Iterator[str]: ...


class Fifo:
    """The first to have come in leaves first. A key that is touched again keeps its turn."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._keys: OrderedDict[str, None] = OrderedDict()

    def touch(self, key: str) -> None:
        self._keys[key] = None
        if len(self._keys) > self._capacity:
            self._keys.popitem(last=False)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)


class Lru(Fifo):
    """The one untouched for longest leaves first."""

    def touch(self, key: str) -> None:
        self._keys.pop(key, None)
        super().touch(key)


class Sketch:
    """A count-min sketch of how often keys were touched, halved after each `period` touches."""

    def __init__(self, period: int) -> None:
        self._period, self._touches = period, 0
        self._width = 4 * period  # so that a key seldom shares all its counters
        self._counters = bytearray(_ROWS * self._width)

    def add(self, key: str) -> None:
        for cell in self._cells(key):
            self._counters[cell] = min(self._counters[cell] + 1, _MOST)
        self._touches += 1
        if self._touches % self._period == 0:
            self._counters = bytearray(count // 2 for count in self._counters)

    def __getitem__(self, key: str) -> int:
        return min(self._counters[cell] for cell in self._cells(key))

    def _cells(self, key: str) -> Iterator[int]:
        # Python's own hash differs from one process to the next.
        digest = hashlib.blake2b(key.encode(), digest_size=4 * _ROWS).digest()
        for row in range(_ROWS):
            number = int.from_bytes(digest[4 * row : 4 * row + 4], "little")
            yield row * self._width + number % self._width


class WTinyLfu:
    """New keys enter a window LRU. One that falls out of it takes the place of the main part's
    next victim only if it has been touched more often. The main part is two LRUs: probation, and
    protected for keys that were touched while on probation.

    Args:
        window: The window's share of the capacity. It holds at least one key.
        period: Touches for each key of capacity after which all frequencies are halved.
    """

    def __init__(self, capacity: int, window: float, period: int) -> None:
        self._window_size = max(1, round(window * capacity))
        self._main_size = capacity - self._window_size
        self._sketch = Sketch(period * capacity)
        self._window: OrderedDict[str, None] = OrderedDict()
        self._probation: OrderedDict[str, None] = OrderedDict()
        self._protected: OrderedDict[str, None] = OrderedDict()

    def touch(self, key: str) -> None:
        self._sketch.add(key)
        if key in self._probation or key in self._protected:
            self._probation.pop(key, None)
            self._protected[key] = None
            self._protected.move_to_end(key)
            if len(self._protected) > int(_PROTECTED * self._main_size):
                self._probation[self._protected.popitem(last=False)[0]] = None
        else:
            self._window[key] = None
            self._window.move_to_end(key)
            if len(self._window) > self._window_size:
                self._admit(self._window.popitem(last=False)[0])

    def __iter__(self) -> Iterator[str]:
        return chain(self._window, self._probation, self._protected)

    def _admit(self, candidate: str) -> None:
        if len(self._probation) + len(self._protected) == self._main_size:
            victim = next(iter(self._probation), None)
            if victim is None or self._sketch[candidate] <= self._sketch[victim]:
                return
            del self._probation[victim]
        self._probation[candidate] = None
