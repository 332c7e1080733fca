"""An MCAP file that is written by a thread of its own, and is never a second behind."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import Any

from mcap.writer import Writer

from robomem.errors import InputError, SetupError
from robomem.logs.ros import messages

_FLUSH_S = 0.4  # on the wall clock; it is looked at twice as often
_WAITING = 64  # messages, beyond which the robot's loop waits for the disk
_CHUNK_BYTES = 1 << 20


class EpisodeWriter:
    """If the disk fails, the robot goes on, and `close` raises the error."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._failure: Exception | None = None
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("xb")
        except OSError as error:
            why = "exists already" if path.exists() else f"cannot be made: {error.strerror}"
            raise InputError(f"{path} {why}.", "Give --record a new file.") from error
        self._mcap = Writer(self._file, chunk_size=_CHUNK_BYTES)
        self._channels: dict[str, int] = {}
        self._schemas: dict[str, int] = {}
        self._jobs: Queue[Callable[[], Any] | None] = Queue(_WAITING)
        self._jobs.put(partial(self._mcap.start, "ros2", "robomem"))
        self._thread = Thread(target=self._work, name="robomem-record", daemon=True)
        self._thread.start()

    def write(self, topic: str, message: Any, nanoseconds: int) -> None:
        data = messages.serialise(message)  # here, since a driver may reuse its buffers
        self._submit(partial(self._add, topic, message.__msgtype__, data, nanoseconds))

    def attach(self, name: str, media_type: str, data: bytes, nanoseconds: int) -> None:
        add = self._mcap.add_attachment
        self._submit(partial(add, nanoseconds, nanoseconds, name, media_type, data))

    def close(self) -> None:
        if not self._thread.is_alive():
            return
        self._jobs.put(self._mcap.finish)
        self._jobs.put(None)
        self._thread.join()
        if self._failure:
            why = getattr(self._failure, "strerror", None) or self._failure
            raise SetupError(
                f"The recording {self._path} ends early: {why}.",
                "Make room on its disk. What was written until then can be replayed.",
            ) from self._failure

    def _submit(self, job: Callable[[], Any]) -> None:
        if self._thread.is_alive():
            self._jobs.put(job)

    def _work(self) -> None:
        flushed = time.monotonic()
        while True:
            try:
                if (job := self._jobs.get(timeout=_FLUSH_S / 2)) is None:
                    break
                self._try(job)
            except Empty:
                pass
            if time.monotonic() - flushed > _FLUSH_S:
                self._try(self._flush)
                flushed = time.monotonic()
        self._try(self._sync)
        with suppress(OSError):
            self._file.close()

    def _try(self, job: Callable[[], Any]) -> None:
        if self._failure is None:
            try:
                job()
            except Exception as error:  # or the robot's loop would wait on a dead thread
                self._failure = error

    def _flush(self) -> None:
        self._mcap.flush()
        self._sync()

    def _sync(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())  # a robot's run often ends with its power

    def _add(self, topic: str, kind: str, data: bytes, nanoseconds: int) -> None:
        if kind not in self._schemas:
            definition = messages.definition(kind).encode()
            self._schemas[kind] = self._mcap.register_schema(kind, "ros2msg", definition)
        if topic not in self._channels:
            qos = {"offered_qos_profiles": ""}
            self._channels[topic] = self._mcap.register_channel(
                topic, "cdr", self._schemas[kind], qos
            )
        self._mcap.add_message(self._channels[topic], nanoseconds, data, nanoseconds)
