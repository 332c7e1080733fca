"""The one thread that has the robot and writes the memory: it runs a job, or else it watches."""

import threading
from collections.abc import Callable
from itertools import count
from typing import Any

from robomem.agent import Agent
from robomem.errors import RobotError
from robomem.memory.memory import Memory
from robomem.robot import Robot
from robomem_ros.services.halting import Haltable, Halted
from robomem_ros.services.jobs import Job

_SPELL_S = 60.0  # of watching, after which the rooms are brought up to date
_RETRY_S = 0.5


class Worker:
    """`run` belongs to the memory's thread. The rest may be used from any.

    Attributes:
        job: The one that runs, or is about to.
        step: The last that it has told of.
        trouble: Why the robot cannot see at present.
    """

    def __init__(self, memory: Memory, robot: Robot, tell: Callable[[str], None]) -> None:
        self._robot, self._tell = Haltable(robot), tell
        self._agent = Agent(memory, self._robot)
        self._lock, self._closed = threading.Lock(), threading.Event()
        self.job: Job | None = None
        self.step: str | None = None
        self.trouble: RobotError | None = RobotError(
            "The first picture is not in the memory yet.", "Wait until the status is 'watching'."
        )

    def take(self, job: Job) -> None:
        """Now or never: whoever asked for a move would not expect it later."""
        with self._lock:
            if self.job:
                raise RobotError(
                    f"The robot is busy with '{self.job.name}'.",
                    "Wait for its reply, or call the service stop, and send this again.",
                )
            if self.trouble:
                raise RobotError(self.trouble.cause, self.trouble.fix)
            self.job, self.step = job, None

    def stop(self) -> Job | None:
        """The job that it ends."""
        with self._lock:
            if self.job:
                self._robot.halt()
            return self.job

    def note_step(self, step: str) -> None:
        self.step = step
        self._tell(step)

    def run(self) -> None:
        try:
            while not self._closed.is_set():
                if job := self.job:
                    self._end(job.run(self._agent))
                else:
                    self._watch()
        finally:
            self.trouble = RobotError("The node is shutting down.", "Start it again.")
            self._end(self.trouble)

    def close(self) -> None:
        self._closed.set()
        self.stop()

    def _watch(self) -> None:
        pictures = count()

        def called_away() -> bool:
            if next(pictures) and self.trouble:
                self.trouble = None
                self._tell("Watching.")
            return bool(self.job) or self._closed.is_set()

        try:
            self._agent.watch(_SPELL_S, until=called_away)
        except Halted as halted:
            self._end(halted)
        except RobotError as error:
            if not self.trouble or self.trouble.fix != error.fix:
                self._tell(f"Waiting for the robot. {error.cause} {error.fix}")
            self.trouble = error
            self._end(error)
            self._closed.wait(_RETRY_S)

    def _end(self, result: Any) -> None:
        """It is free before it replies, since the next request may follow at once."""
        with self._lock:
            job, self.job, self.step = self.job, None, None
            self._robot.release()
        if job:
            job.reply(result)
