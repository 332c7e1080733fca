"""Stopping every connected robot on a signal or an uncaught exception.

Python runs a signal's handler only once the main thread is back from compiled code, which in a
network's forward pass takes seconds. So a thread of ours hears of signals through the wake-up
descriptor, which the interpreter writes to at once.
"""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from types import FrameType
from typing import Any, TypeAlias

Stop: TypeAlias = Callable[[str], None]

_ENDINGS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
_PAUSES = [signal.SIGTSTP] if hasattr(signal, "SIGTSTP") else []
_stops: list[Stop] = []
_hooks, _handlers = ExitStack(), ExitStack()
_lock = threading.Lock()
_hears_signals = False


def arm(stop: Stop) -> bool:
    """False if signals are not heard, since only the main thread can ask for them."""
    global _hears_signals
    with _lock:
        if not _stops:
            _hook(sys)
            _hook(threading)
        _stops.append(stop)
        if not _hears_signals and _in_main_thread():
            _hear_signals()
            _hears_signals = True
        return _hears_signals


def disarm(stop: Stop) -> None:
    global _hears_signals
    with _lock:
        if stop in _stops:
            _stops.remove(stop)
        if not _stops:
            _hooks.close()
        if not _stops and _in_main_thread():
            _handlers.close()
            _hears_signals = False


def _raise_alarm(reason: str) -> None:
    for stop in [*_stops]:
        stop(reason)


def _hook(module: Any) -> None:
    before = module.excepthook

    def hook(*details: Any) -> None:
        _raise_alarm("An exception was not caught.")
        before(*details)

    module.excepthook = hook
    _hooks.callback(setattr, module, "excepthook", before)


def _hear_signals() -> None:
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    _handlers.callback(theirs.close)
    before = signal.set_wakeup_fd(theirs.fileno(), warn_on_full_buffer=False)
    _handlers.callback(signal.set_wakeup_fd, before)
    for number in _ENDINGS + _PAUSES:
        # By default these end or freeze the process before anything could be sent.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _leave)
            _handlers.callback(signal.signal, number, signal.SIG_DFL)

    def listen() -> None:
        with ours:
            while heard := ours.recv(1):
                if heard[0] in _ENDINGS + _PAUSES:
                    _raise_alarm(f"{signal.Signals(heard[0]).name} was received.")
                if before != -1:  # such as asyncio's
                    with suppress(OSError):
                        os.write(before, heard)

    threading.Thread(target=listen, name="signals", daemon=True).start()


def _leave(number: int, _: FrameType | None) -> None:
    """Ctrl-Z only stops the robot: a frozen process could not."""
    if number in _ENDINGS:
        raise SystemExit(128 + number)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
