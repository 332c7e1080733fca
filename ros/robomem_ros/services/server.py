"""The topics and services. Their thread never waits for the robot or the memory."""

import logging
import math
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial
from time import monotonic
from typing import Any

from robomem.agent import Agent
from robomem.documents import as_json
from robomem.errors import RobomemError, RobotError
from robomem.memory.memory import Memory
from robomem.robot import Navigate, Robot
from robomem_ros.msg import MarkerArray, String, Trigger
from robomem_ros.node import DurabilityPolicy, Node, QoSProfile, spin_once
from robomem_ros.services import requests
from robomem_ros.services.jobs import Job
from robomem_ros.services.markers import Markers
from robomem_ros.services.reader import Reader
from robomem_ros.services.worker import Worker

_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_DEPTH = 100
_TICK_S = 0.1
_SETTLE_S = 2.0  # after a link is made, in which subscribers find us and latched messages come
_KEPT = 1000  # replies and changes, while there is no link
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
        self._robot, self._node, self._markers = robot, node, Markers(world)
        self._outbox = deque[tuple[str, str]](maxlen=_KEPT)
        self._status: dict[str, Any] | None = None
        with ExitStack() as opened:
            opened.callback(node.destroy_node)
            self._worker = Worker(memory, robot, tell)
            self._advertise(node.resolve_topic_name(prefix))
            self._reader = Reader(memory, partial(self._send, "changes"), self._markers.show)
            opened.callback(self._reader.close)
            self._opened = opened.pop_all()
        self._linked, self._closed = monotonic(), False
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
            self._publish()

    def _advertise(self, prefix: str) -> None:
        node, handlers = self._node, {"ask": self._ask, "find": self._find, "do": self._do}
        self._publishers = {
            name: node.create_publisher(String, f"{prefix}/{name}", _DEPTH)
            for name in ("ask/reply", "find/reply", "do/reply", "patrol/reply", "changes")
        }
        for name, kind in (("status", String), ("markers", MarkerArray)):
            self._publishers[name] = node.create_publisher(kind, f"{prefix}/{name}", _LATCHED)
        for name, handle in handlers.items():
            hear = partial(self._hear, f"{name}/reply", handle)
            node.create_subscription(String, f"{prefix}/{name}", hear, _DEPTH)
        node.create_service(Trigger, f"{prefix}/patrol", self._patrol)
        node.create_service(Trigger, f"{prefix}/stop", self._stop)

    def _hear(self, topic: str, handle: Callable[[Any, _Reply], None], message: Any) -> None:
        reply = partial(self._reply, topic, None)
        try:
            identity, fields = requests.unpack(message.data)
            handle(fields, reply := partial(self._reply, topic, identity))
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
        self._start(Job(text, lambda agent: agent.do(text, on_step=self._worker.hear), reply))

    def _patrol(self, _: Any, response: Any) -> Any:
        def patrol(agent: Agent) -> Any:
            patrolled = asdict(agent.patrol(on_step=self._worker.hear))
            return patrolled | {"watched": False, "objects": len(agent.memory.objects())}

        try:
            self._start(Job("patrol", patrol, partial(self._reply, "patrol/reply", None)))
        except RobotError as error:
            response.success, response.message = False, f"{error.cause} {error.fix}"
        else:
            topic = self._publishers["patrol/reply"].topic_name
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
        if not self._settled:
            raise RobotError(
                "The request came just as the link was made, so it may be an old, latched one.",
                "Send it again.",
            )
        self._worker.take(job)

    def _reply(self, topic: str, identity: str | int | None, outcome: Any) -> None:
        if isinstance(outcome, RobomemError):
            outcome = {"error": _problem(outcome)}
        self._send(topic, {"id": identity, **outcome})

    def _send(self, topic: str, document: Any) -> None:
        self._outbox.append((topic, as_json(document)))

    @property
    def _settled(self) -> bool:
        return monotonic() - self._linked > _SETTLE_S

    def _on_link(self, up: bool) -> None:
        """With our link gone nobody could call stop, even if the robot's own link holds."""
        self._linked = monotonic() if up else math.inf
        if not up:
            self._worker.stop()

    def _spin(self) -> None:
        while not self._closed:
            try:
                spin_once(self._node, timeout_sec=_TICK_S)
                self._publish()
            except Exception:
                _log.exception("A request could not be handled.")

    def _publish(self) -> None:
        if not self._settled:
            self._status = None
            self._markers.start_over()
            return
        while self._outbox:
            topic, text = waiting = self._outbox.popleft()
            if not self._publishers[topic].publish(String(data=text)):
                self._outbox.appendleft(waiting)
                return
        job, trouble = self._worker.job, self._worker.trouble
        status = {
            "state": "working" if job else "waiting" if trouble else "watching",
            "task": job and job.name,
            "step": self._worker.step,
            "error": trouble and _problem(trouble),
        }
        if status != self._status:
            self._status = status
            self._publishers["status"].publish(String(data=as_json(status)))
        if (markers := self._markers.news()) is not None:
            self._publishers["markers"].publish(markers)


def _problem(error: RobomemError) -> dict[str, str]:
    return {"cause": error.cause, "fix": error.fix}
