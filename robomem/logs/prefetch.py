"""Decoding a log's frames a little ahead of their use."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, TypeVar
from warnings import catch_warnings

from robomem.frame import Frame
from robomem.logs.contents import Dropped
from robomem.logs.log import Log
from robomem.logs.thinning import Need

_AHEAD = 3  # frames
_T = TypeVar("_T")


@dataclass
class Stretch:
    """Entries up to and including the next frame that is used, or to the log's end.

    A replay stores whole stretches, so it resumes with the same frames as it would have gone on.

    Attributes:
        end: The index after its last entry.
        passed: The times of the frames that were not needed.
    """

    end: int = 0
    passed: list[float] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    frame: Frame | None = None
    need: Need = Need.NONE


def stretches(log: Log, needs: Sequence[Need], skip: int) -> Generator[Stretch, None, None]:
    """If a needed frame turns out to be unusable, the next takes its place."""
    stretch, shots = Stretch(), log.shots()
    for index in range(skip, len(log)):
        stretch.end, shot = index + 1, shots[index]
        if shot and needs[index] is not Need.NONE:
            stretch.need = needs[index]
        if shot and stretch.need is Need.NONE:
            stretch.passed.append(shot.time)
        elif isinstance(item := next(log.frames(skip=index)), Dropped):
            stretch.dropped.append(item)
        else:
            stretch.frame = item
            yield stretch
            stretch = Stretch()
    if stretch.end:
        yield stretch


class Prefetched(Generic[_T]):
    """The same items in the same order, made by another thread."""

    def __init__(self, source: Iterator[_T], thread: ThreadPoolExecutor) -> None:
        self._source, self._thread = source, thread
        self._coming = deque(self._ask() for _ in range(_AHEAD))

    def __iter__(self) -> "Prefetched[_T]":
        return self

    def __next__(self) -> _T:
        self._coming.append(self._ask())
        if (item := self._coming.popleft().result()) is None:
            raise StopIteration
        return item

    def _ask(self) -> Future[_T | None]:
        return self._thread.submit(lambda: next(self._source, None))


@contextmanager
def prefetched(source: Iterator[_T]) -> Iterator[Prefetched[_T]]:
    """The thread has ended when the block is left."""
    # The decoders switch the process's warning filters, which two threads could leave switched.
    with catch_warnings(), ThreadPoolExecutor(1, "robomem-decode") as thread:
        yield Prefetched(source, thread)
