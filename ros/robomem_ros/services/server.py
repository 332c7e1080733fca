"""The requests that other nodes may make. Their thread never waits for the robot or the memory."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial
from typing import Any

from robomem.agent import Agent
from robomem.errors import RobomemError, RobotError
from robomem.memory.memory import Memory
from robomem.robot import Navigate, Robot
from robomem_ros.msg import String, Trigger
from robomem_ros.node import Node, spin_once
from robomem_ros.services import requests
from robomem_ros.services.jobs import Job
from robomem_ros.services.outbox import DEPTH, Outbox, problem
from robomem_ros.services.reader import Reader
from robomem_ros.services.worker import Worker

_TICK_S = 0.1
_log = logging.getLogger(__name__)

_Reply = Callable[[Any], None]


class Server:
    """Make it and `run` it in the memory's thread. It spins and destroys `node` itself.

    Args:
        prefix: Of every topic's and service's name.
        world: The frame that the robot's poses are in.
        tell: Hears each step, and when the robot is lost and found.
    """

    def __init__(
        self,
        memory: Memory,
        robot: Robot,
        node: Node,
        prefix: str,
        world: str,
        tell: Callable[[str], None],
    ) -> None:
        self._robot, self._node = robot, node
        with ExitStack() as opened:
            opened.callback(node.destroy_node)
            self._worker = Worker(memory, robot, tell)
            prefix = node.resolve_topic_name(prefix)
            self._outbox = outbox = Outbox(node, prefix, world)
            self._listen(prefix)
            self._reader = Reader(memory, partial(outbox.send, "changes"), outbox.markers.show)
            opened.callback(self._reader.close)
            self._opened = opened.pop_all()
        self._closed = False
        outbox.note_link(up=True)
        node.on_link(self._on_link)
        self._thread = threading.Thread(target=self._spin, name="services", daemon=True)
        self._thread.start()

    def run(self) -> None:
        """Until `end`, or Ctrl-C."""
        self._worker.run()

    def end(self) -> None:
        """It may be called from any thread."""
        self._worker.close()

    def close(self) -> None:
        self._closed = True
        with self._opened:
            self._thread.join()
            self._outbox.publish(self._status)

    def _listen(self, prefix: str) -> None:
        node, handlers = self._node, {"ask": self._ask, "find": self._find, "do": self._do}
        for name, handle in handlers.items():
            hear = partial(self._hear, f"{name}/reply", handle)
            node.create_subscription(String, f"{prefix}/{name}", hear, DEPTH)
        node.create_service(Trigger, f"{prefix}/patrol", self._patrol)
        node.create_service(Trigger, f"{prefix}/stop", self._stop)

    def _hear(self, topic: str, handle: Callable[[Any, _Reply], None], message: Any) -> None:
        reply = partial(self._outbox.reply, topic, None)
        try:
            identity, fields = requests.unpack(message.data)
            handle(fields, reply := partial(self._outbox.reply, topic, identity))
        except RobomemError as error:
            reply(error)

    def _ask(self, fields: dict[str, Any], reply: _Reply) -> None:
        """A robot that is not free to go and look leaves the answer to the memory."""
        asked = requests.read(requests.Question, fields)
        if asked.now is None:
            with suppress(RobotError):
                self._start(Job(asked.text, lambda agent: agent.ask(asked.text), reply))
                return
        now = self._robot.now() if asked.now is None else asked.now
        self._reader.take(Job(asked.text, lambda agent: agent.ask(asked.text, now), reply))

    def _find(self, fields: dict[str, Any], reply: _Reply) -> None:
        sought = requests.read(requests.Search, fields)

        def find(agent: Agent) -> Any:
            return {"objects": agent.memory.find(sought.text, sought.at, limit=sought.limit)}

        self._reader.take(Job(sought.text, find, reply))

    def _do(self, fields: dict[str, Any], reply: _Reply) -> None:
        text = requests.read(requests.Request, fields).text
        self._start(Job(text, lambda agent: agent.do(text, on_step=self._worker.note_step), reply))

    def _patrol(self, _: Any, response: Any) -> Any:
        def patrol(agent: Agent) -> Any:
            patrolled = asdict(agent.patrol(on_step=self._worker.note_step))
            return patrolled | {"watched": False, "objects": len(agent.memory.objects())}

        try:
            self._start(Job("patrol", patrol, partial(self._outbox.reply, "patrol/reply", None)))
        except RobotError as error:
            response.success, response.message = False, f"{error.cause} {error.fix}"
        else:
            topic = self._outbox.full_name("patrol/reply")
            response.success, response.message = True, f"Begun. The result will come on {topic}."
        return response

    def _stop(self, _: Any, response: Any) -> Any:
        job = self._worker.stop()
        response.success = True
        response.message = f"Stopped '{job.name}'." if job else "Nothing was running."
        return response

    def _start(self, job: Job) -> None:
        if Navigate not in self._robot.capabilities:
            raise RobotError(
                f"The robot '{self._robot.name}' only watches.",
                "If it has a base, start the node with --allow-motion.",
            )
        if not self._outbox.settled:
            raise RobotError(
                "The request came just as the link was made, so it may be an old, latched one.",
                "Send it again.",
            )
        self._worker.take(job)

    def _on_link(self, up: bool) -> None:
        """With our link gone nobody could call stop, even if the robot's own link holds."""
        self._outbox.note_link(up=up)
        if not up:
            self._worker.stop()

    def _spin(self) -> None:
        while not self._closed:
            try:
                spin_once(self._node, timeout_sec=_TICK_S)
                self._outbox.publish(self._status)
            except Exception:
                _log.exception("A request could not be handled.")

    def _status(self) -> dict[str, Any]:
        job, trouble = self._worker.job, self._worker.trouble
        return {
            "state": "working" if job else "waiting" if trouble else "watching",
            "task": job and job.name,
            "step": self._worker.step,
            "error": trouble and problem(trouble),
        }
