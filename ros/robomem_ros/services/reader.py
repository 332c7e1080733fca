"""A thread that only reads the memory, so that answers and news come while the robot works."""

import logging
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic

from robomem.agent import Agent
from robomem.errors import RobomemError
from robomem.memory.changes import Change
from robomem.memory.memory import Memory
from robomem.memory.objects import Object
from robomem.memory.visits import latest_time
from robomem_ros.services.jobs import Job

_WAITING = 32  # requests
_EVERY_S = 1.0  # between two looks at the file
_SHARE = 0.1  # of the time that those may take, however large the memory is
_REVISED_S = 3600.0  # how far back a change may be dated when it is found
_log = logging.getLogger(__name__)


class Reader:
    """It opens the memory's file again. `on_change` hears only of those found from now on."""

    def __init__(
        self,
        memory: Memory,
        on_change: Callable[[Change], None],
        on_objects: Callable[[list[Object]], None],
    ) -> None:
        self._open = partial(
            Memory, memory.path, memory.config, timezone=memory.timezone.key, create=False
        )
        self._on_change, self._on_objects = on_change, on_objects
        self._known = {(change.id, change.kind) for change in _recent(memory)}
        self._version: int | None = None
        self._jobs, self._closed = queue.Queue[Job | None](), False
        self._thread = threading.Thread(target=self._run, name="reader", daemon=True)
        self._thread.start()

    def take(self, job: Job) -> None:
        if self._jobs.qsize() >= _WAITING:
            raise RobomemError(f"{_WAITING} requests are waiting.", "Wait for their replies.")
        self._jobs.put(job)

    def close(self) -> None:
        self._closed = True
        self._jobs.put(None)
        self._thread.join()

    def _run(self) -> None:
        with self._open() as memory:
            agent, due = Agent(memory), 0.0
            while not self._closed:
                if (began := monotonic()) >= due:
                    try:
                        self._look(memory)
                    except Exception:
                        _log.exception("The memory could not be read for changes and markers.")
                    due = monotonic() + max(_EVERY_S, (monotonic() - began) / _SHARE)
                with suppress(queue.Empty):
                    if job := self._jobs.get(timeout=max(due - monotonic(), 0)):
                        job.reply(job.run(agent))

    def _look(self, memory: Memory) -> None:
        if (version := memory.store.value("PRAGMA data_version")) == self._version:
            return
        self._version, changes = version, _recent(memory)
        for change in changes:
            if (change.id, change.kind) not in self._known:
                self._on_change(change)
        self._known = {(change.id, change.kind) for change in changes}
        self._on_objects(memory.objects())


def _recent(memory: Memory) -> list[Change]:
    return memory.changes(since=max((latest_time(memory.store) or 0) - _REVISED_S, 0))
