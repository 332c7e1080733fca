"""The node: a link, an executor, and the things made on them."""

import logging
import math
import os
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from robomem.errors import InputError, RobotError
from robomem_ros.msg import type_named
from robomem_ros.node.clock import Clock, Time
from robomem_ros.node.connection import Op, Server
from robomem_ros.node.executor import Executor, Timer
from robomem_ros.node.goals import Goals
from robomem_ros.node.link import Link
from robomem_ros.node.qos import QoSProfile, ReliabilityPolicy, profile
from robomem_ros.node.services import DISCOVERY_SECONDS, Client, Service, ask_rosapi
from robomem_ros.node.topics import Feed, Publisher, Subscription

DEFAULT_URL = "ws://127.0.0.1:9090"


@dataclass
class Context:
    """What `init` was given, and the nodes that `shutdown` is to destroy."""

    url: str | None = None
    ca_file: str | Path | None = None
    ok: bool = True
    nodes: list["Node"] = field(default_factory=list)


context = Context()


class Node:
    """Waits for one attempt to connect, and goes on trying in the background if that fails.

    The link counts as lost after `link_timeout` seconds without a byte from the server. A
    best-effort subscription is made again after `resubscribe_after` seconds without a message.
    """

    def __init__(
        self,
        node_name: str,
        *,
        url: str | None = None,
        ca_file: str | Path | None = None,
        use_sim_time: bool = False,
        link_timeout: float = 3.0,
        resubscribe_after: float = 2.0,
    ) -> None:
        if not (link_timeout > 0 and resubscribe_after > 0):
            raise InputError(
                f"link_timeout is {link_timeout} and resubscribe_after is {resubscribe_after}.",
                "Both must be above zero.",
            )
        if url is None:
            url = context.url or os.environ.get("ROBOMEM_ROS_URL") or DEFAULT_URL
            ca_file = ca_file or context.ca_file
        self._node_name, self._resubscribe_after = node_name, resubscribe_after
        self._link = Link(Server(url, ca_file), link_timeout)
        self._clock = Clock(use_sim_time)
        self._executor = Executor(self._clock)
        self._goals = Goals(self._link)
        self._feeds: dict[str, Feed] = {}
        self._feeds_lock = threading.RLock()
        if use_sim_time:
            newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
            self._feed(type_named("rosgraph_msgs/Clock"), "/clock", newest).listen(self._set_clock)
        context.nodes.append(self)
        self._link.open()

    @property
    def connected(self) -> bool:
        return self._link.connection is not None

    @property
    def link_error(self) -> RobotError | None:
        """Why there is no link, or None."""
        return None if self.connected else self._link.down()

    @property
    def silence(self) -> float:
        """Seconds of wall time since the server last sent a byte. It is pinged every 0.15 s."""
        connection = self._link.connection
        return time.monotonic() - connection.heard_at if connection else math.inf

    @property
    def has_orphaned_goals(self) -> bool:
        """Whether a lost link has left goals running, which are cancelled once it is back."""
        return self._goals.orphaned

    def wait_for_link(self, timeout_sec: float | None = None) -> bool:
        return self._link.wait(timeout_sec)

    def on_link(self, callback: Callable[[bool], object]) -> None:
        """Have `callback` told of each later change, in the link's thread. It must not block."""
        self._link.watchers.append(callback)

    def get_name(self) -> str:
        return self._node_name

    def get_clock(self) -> Clock:
        return self._clock

    def get_logger(self) -> logging.Logger:
        return logging.getLogger(f"robomem_ros.nodes.{self._node_name}")

    def resolve_topic_name(self, name: str) -> str:
        full = re.sub("^~", self._node_name, name).removeprefix("/")
        if not re.fullmatch(r"[A-Za-z_]\w*(/[A-Za-z_]\w*)*", full, re.ASCII):
            raise InputError(
                f"'{name}' is no ROS name.",
                "Use letters, digits and underscores between slashes, and no digit first.",
            )
        return f"/{full}"

    def get_topic_names_and_types(self) -> list[tuple[str, list[str]]] | None:
        """None where rosapi does not run."""
        if (listed := ask_rosapi(self._link, "topics", DISCOVERY_SECONDS)) is None:
            return None
        return [(n, [kind]) for n, kind in zip(listed["topics"], listed["types"], strict=False)]

    def create_publisher(
        self, msg_type: Any, topic: str, qos_profile: QoSProfile | int
    ) -> Publisher:
        return Publisher(self._link, msg_type, self.resolve_topic_name(topic), profile(qos_profile))

    def create_subscription(
        self,
        msg_type: Any,
        topic: str,
        callback: Callable[[Any], object],
        qos_profile: QoSProfile | int,
        *,
        raw: bool = False,
    ) -> Subscription:
        """With `raw`, the callback gets the JSON values, for `from_dict` to convert later."""
        qos = profile(qos_profile)
        with self._feeds_lock:
            feed = self._feed(msg_type, self.resolve_topic_name(topic), qos)
            return Subscription(feed, callback, qos.depth, raw, self._executor)

    def create_client(self, srv_type: Any, srv_name: str) -> Client:
        return Client(self._link, self._executor, srv_type, self.resolve_topic_name(srv_name))

    def create_service(
        self, srv_type: Any, srv_name: str, callback: Callable[[Any, Any], Any]
    ) -> Service:
        name = self.resolve_topic_name(srv_name)
        return Service(self._link, self._executor, srv_type, name, callback)

    def create_timer(self, timer_period_sec: float, callback: Callable[[], object]) -> Timer:
        timer = Timer(timer_period_sec, callback, self._executor)
        self._executor.timers.append(timer)
        self._executor.wake()
        return timer

    def destroy_publisher(self, publisher: Publisher) -> None:
        publisher.destroy()

    def destroy_subscription(self, subscription: Subscription) -> None:
        with self._feeds_lock:
            subscription.destroy()

    def destroy_client(self, client: Client) -> None:
        """rosbridge keeps nothing for a service's client."""

    def destroy_service(self, service: Service) -> None:
        service.destroy()

    def destroy_timer(self, timer: Timer) -> None:
        timer.cancel()
        if timer in self._executor.timers:
            self._executor.timers.remove(timer)

    def destroy_node(self) -> None:
        """Cancels unfinished goals, and returns when all that was published has gone out."""
        try:
            context.nodes.remove(self)
        except ValueError:
            return
        self._executor.close()
        self._link.finish(self._leave())

    async def _leave(self) -> None:
        await self._goals.cancel_all()
        await self._link.close()

    def _feed(self, msg_type: Any, topic: str, qos: QoSProfile) -> Feed:
        feed = self._feeds.get(topic)
        if feed is None or not feed.in_use:
            feed = Feed(self._link, msg_type, topic, qos, self._resubscribe_after)
            self._feeds[topic] = feed
        elif feed.msg_type is not msg_type:
            raise InputError(
                f"This node takes {topic} for a {feed.msg_type.__msgtype__} already.",
                "A topic has one type: destroy the other subscription first.",
            )
        return feed

    def _set_clock(self, values: Op) -> None:
        told = values["clock"]
        self._clock.set_ros_time_override(Time(seconds=told["sec"], nanoseconds=told["nanosec"]))
        if self._executor.timers:
            self._executor.wake()
