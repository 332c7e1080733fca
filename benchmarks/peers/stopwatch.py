"""The CPU time of a contestant's own work."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        """Count from zero."""
        self.seconds = -time.process_time()
        yield
        self.seconds += time.process_time()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For the stand-ins of the models."""
        self.seconds += time.process_time()
        yield
        self.seconds -= time.process_time()
