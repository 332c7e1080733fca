"""Publishers and subscriptions."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from robomem.errors import InputError
from robomem_ros.msg import from_dict, to_dict
from robomem_ros.node.connection import Op
from robomem_ros.node.executor import Executor
from robomem_ros.node.link import Link, new_id
from robomem_ros.node.qos import QoSProfile

_STATIC_DEPTH = 100  # each publisher of /tf_static has its own message, and all are needed
_log = logging.getLogger(__name__)


class Publisher:
    def __init__(self, link: Link, msg_type: Any, topic: str, qos: QoSProfile) -> None:
        self.msg_type, self.topic_name = msg_type, topic
        self._link, self._destroyed = link, False
        self._op = {"op": "advertise", "id": new_id(), "topic": topic, "type": msg_type.__msgtype__}
        link.declare(self._op | {"latch": qos.latched, "queue_size": qos.depth} | qos.request())

    def publish(self, message: Any) -> bool:
        """False if the message was dropped because there is no link."""
        op = {"op": "publish", "topic": self.topic_name, "msg": to_dict(message, self.msg_type)}
        return not self._destroyed and self._link.send(op)

    def destroy(self) -> None:
        self._destroyed = True
        self._link.withdraw(self._op)


class Subscription:
    """Holds the newest `depth` messages as they came, and converts one when its turn comes."""

    def __init__(
        self,
        feed: "Feed",
        callback: Callable[[Any], object],
        depth: int,
        raw: bool,
        executor: Executor,
    ) -> None:
        self.msg_type, self.topic_name = feed.msg_type, feed.topic
        self._feed, self._callback, self._raw, self._executor = feed, callback, raw, executor
        self._waiting: deque[Op] = deque(maxlen=max(depth, _STATIC_DEPTH * feed.static))
        self._warned = self._destroyed = False
        feed.listen(self._keep)

    def destroy(self) -> None:
        self._destroyed = True
        self._feed.leave(self._keep)

    def _keep(self, values: Op) -> None:
        self._waiting.append(values)
        self._executor.post(self._deliver)

    def _deliver(self) -> None:
        if self._destroyed or not self._waiting:
            return
        values = self._waiting.popleft()
        if self._waiting:
            self._executor.post(self._deliver)
        try:
            message = values if self._raw else from_dict(self.msg_type, values)
        except InputError as error:
            level, self._warned = logging.DEBUG if self._warned else logging.WARNING, True
            _log.log(level, "Skipped a message on %s. %s", self.topic_name, error.cause)
        else:
            self._callback(message)


class Feed:
    """The server's one subscription to a topic, for all of a node's listeners.

    The official server fixes a subscription's quality of service by the publishers it sees at that
    moment, so a later best-effort or latched one is not heard until we subscribe again. That can
    lose a message, so it is never done to a reliable, volatile subscription such as an e-stop's.
    """

    def __init__(
        self, link: Link, msg_type: Any, topic: str, qos: QoSProfile, patience: float
    ) -> None:
        self.msg_type, self.topic = msg_type, topic
        self.static = topic.endswith("/tf_static")
        self._link, self._patience = link, patience
        self._qos = replace(qos, depth=max(qos.depth, _STATIC_DEPTH * self.static))
        self._op = {"op": "subscribe", "id": new_id(), "topic": topic, "type": msg_type.__msgtype__}
        self._op |= self._qos.request()
        if self._qos.depth == 1:
            self._op["queue_length"] = 1
        self._lock = threading.RLock()
        self._listeners: list[Callable[[Op], None]] = []
        self._latched: deque[Op] = deque(maxlen=self._qos.depth if qos.latched else 0)
        self._heard: float | None = None

    @property
    def in_use(self) -> bool:
        return bool(self._listeners)

    def listen(self, listener: Callable[[Op], None]) -> None:
        with self._lock:
            self._listeners.append(listener)
            for values in self._latched:
                listener(values)
            if len(self._listeners) == 1:
                self._link.handlers["publish", self.topic] = self._arrived
                self._link.watchers.append(self._on_link)
                self._link.declare(self._op)
                self._on_link(self._link.connection is not None)

    def leave(self, listener: Callable[[Op], None]) -> None:
        with self._lock, suppress(ValueError):
            self._listeners.remove(listener)
            if not self._listeners:
                self._link.withdraw(self._op)
                self._link.watchers.remove(self._on_link)
                del self._link.handlers["publish", self.topic]

    def _arrived(self, op: Op) -> None:
        self._heard, values = time.monotonic(), op["msg"]
        with self._lock:
            if self.static:
                if values in self._latched:
                    return
                for older in [kept for kept in self._latched if _frames(kept) <= _frames(values)]:
                    self._latched.remove(older)
            self._latched.append(values)
            for listener in self._listeners:
                listener(values)

    def _on_link(self, connected: bool) -> None:
        self._heard = None
        if connected and (self._qos.latched or self._qos.lossy):
            self._link.start(self._tend())

    async def _tend(self) -> None:
        connection = self._link.connection
        if self.static:
            await self._hear_all_publishers()
        pause = self._patience
        while connection and self.in_use and connection is self._link.connection:
            since = self._heard
            await asyncio.sleep(pause)
            if self._qos.latched and self._heard is not None:
                return
            if self._heard != since:
                pause = self._patience
            elif connection is self._link.connection:
                self._link.renew(self._op)
                pause = min(2 * pause, 4 * self._patience)  # slow discovery must get to its end

    async def _hear_all_publishers(self) -> None:
        """A topic's second client gets one latched message, however many publishers there are.

        The official server knows a topic by its spelling, so under its relative name we are its
        first client. The name is given up again for the next client that needs it.
        """
        alias = self._op | {"id": new_id(), "topic": self.topic.removeprefix("/")}
        self._link.handlers["publish", alias["topic"]] = self._arrived
        self._link.declare(alias)
        await asyncio.sleep(self._patience)
        self._link.withdraw(alias)


def _frames(values: Op) -> set[str]:
    return {link["child_frame_id"] for link in values["transforms"]}
