"""Runs a node's callbacks, in the order they became ready, in the thread that spins."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from robomem.errors import InputError
from robomem_ros.node.clock import Clock

Work = Callable[[], object]


class Timer:
    """Fires by the node's clock. Periods missed while nobody spun are skipped, not made up."""

    def __init__(self, period: float, callback: Work, executor: "Executor") -> None:
        if not 0 < period < float("inf"):
            raise InputError(f"A timer cannot fire every {period} s.", "Give a period above zero.")
        self.timer_period_ns = max(1, round(period * 1e9))
        self._callback, self._executor = callback, executor
        self.reset()

    def reset(self) -> None:
        self._due: int | None = self._executor.timer_time() + self.timer_period_ns
        self._executor.wake()

    def cancel(self) -> None:
        self._due = None

    def is_canceled(self) -> bool:
        return self._due is None

    def left(self, now: int) -> float:
        """Seconds until it is due. It is due at once if the clock was set back."""
        due = self._due
        if due is None:
            return float("inf")
        return 0 if due - now > self.timer_period_ns else (due - now) / 1e9

    def fire(self) -> None:
        if (due := self._due) is not None:
            now = self._executor.timer_time()
            self._due = now + self.timer_period_ns - (now - due) % self.timer_period_ns
            self._callback()


class Executor:
    def __init__(self, clock: Clock) -> None:
        self.closed = False
        self.timers: list[Timer] = []
        self._clock = clock
        self._ready: deque[Work] = deque()
        self._changed = threading.Condition()

    def timer_time(self) -> int:
        simulated = self._clock.ros_time_is_active
        return self._clock.now().nanoseconds if simulated else time.monotonic_ns()

    def post(self, work: Work) -> None:
        """Work that is waiting already keeps its place, and runs once."""
        with self._changed:
            if work not in self._ready:
                self._ready.append(work)
            self._changed.notify_all()

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def close(self) -> None:
        self.closed = True
        self.wake()

    def spin_once(self, timeout: float | None, until: Callable[[], bool] = lambda: False) -> None:
        forever = timeout is None or timeout < 0
        deadline = time.monotonic() + (float("inf") if forever else timeout or 0)
        with self._changed:
            while not (self.closed or until()):
                pause = self._post_timers()
                if self._ready:
                    work = self._ready.popleft()
                    break
                if (left := deadline - time.monotonic()) <= 0:
                    return
                self._changed.wait(min(left, pause, 1.0))
            else:
                return
        work()

    def _post_timers(self) -> float:
        """Returns how long to sleep for the next. Simulated time wakes the sleeper itself."""
        pause = float("inf")
        for timer in [*self.timers]:
            if (left := timer.left(self.timer_time())) <= 0:
                self.post(timer.fire)
            elif not self._clock.ros_time_is_active:
                pause = min(pause, left)
        return pause


class Future:
    """Completes without spinning. Callbacks added before then run in the thread that spins."""

    def __init__(self, executor: Executor | None = None) -> None:
        self._executor = executor
        self._lock = threading.RLock()
        self._ended = threading.Event()
        self._result: Any = None
        self._error: Exception | None = None
        self._cancelled = False
        self._callbacks: list[Work] = []

    def done(self) -> bool:
        return self._ended.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        return self._ended.wait(timeout)

    def result(self) -> Any:
        """None until it is done, as in rclpy."""
        if self._error:
            raise self._error
        return self._result

    def exception(self) -> Exception | None:
        return self._error

    def cancelled(self) -> bool:
        return self._cancelled

    def cancel(self) -> None:
        self._end(cancelled=True)

    def set_result(self, result: Any) -> None:
        self._end(result=result)

    def set_exception(self, error: Exception) -> None:
        self._end(error=error)

    def add_done_callback(self, callback: Callable[["Future"], object]) -> None:
        with self._lock:
            if not self.done():
                self._callbacks.append(lambda: callback(self))
                return
        callback(self)

    def _end(
        self, result: Any = None, error: Exception | None = None, cancelled: bool = False
    ) -> None:
        with self._lock:
            if self.done():
                return
            self._result, self._error, self._cancelled = result, error, cancelled
            self._ended.set()
            callbacks, self._callbacks = self._callbacks, []
        for callback in callbacks:
            self._executor.post(callback) if self._executor else callback()
        if self._executor:
            self._executor.wake()
