"""What the node publishes. It is held back until the link has settled."""

import math
from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import Any

from robomem.documents import as_json
from robomem.errors import RobomemError
from robomem_ros.msg import MarkerArray, String
from robomem_ros.node import DurabilityPolicy, Node, QoSProfile
from robomem_ros.services.markers import Markers

DEPTH = 100  # of a topic's queue
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_SETTLE_S = 2.0  # after a link is made, in which subscribers find us and latched messages come
_KEPT = 1000  # replies and changes, while there is no link


class Outbox:
    """`send` and `reply` may be called from any thread. Nothing goes out before `publish`."""

    def __init__(self, node: Node, prefix: str, world: str) -> None:
        self.markers = Markers(world)
        self._waiting = deque[tuple[str, str]](maxlen=_KEPT)
        self._status: dict[str, Any] | None = None
        self._linked = math.inf
        self._publishers = {
            name: node.create_publisher(String, f"{prefix}/{name}", DEPTH)
            for name in ("ask/reply", "find/reply", "do/reply", "patrol/reply", "changes")
        }
        for name, kind in (("status", String), ("markers", MarkerArray)):
            self._publishers[name] = node.create_publisher(kind, f"{prefix}/{name}", _LATCHED)

    @property
    def settled(self) -> bool:
        return monotonic() - self._linked > _SETTLE_S

    def note_link(self, *, up: bool) -> None:
        self._linked = monotonic() if up else math.inf

    def full_name(self, topic: str) -> str:
        return self._publishers[topic].topic_name

    def send(self, topic: str, document: Any) -> None:
        self._waiting.append((topic, as_json(document)))

    def reply(self, topic: str, identity: str | int | None, result: Any) -> None:
        if isinstance(result, RobomemError):
            result = {"error": problem(result)}
        self.send(topic, {"id": identity, **result})

    def publish(self, read_status: Callable[[], dict[str, Any]]) -> None:
        """All that waits, and then the status and the markers if they have changed."""
        if not self.settled:
            self._status = None
            self.markers.start_over()
            return
        while self._waiting:
            topic, text = oldest = self._waiting.popleft()
            if not self._publishers[topic].publish(String(data=text)):
                self._waiting.appendleft(oldest)
                return
        if (status := read_status()) != self._status:
            self._status = status
            self._publishers["status"].publish(String(data=as_json(status)))
        if (markers := self.markers.news()) is not None:
            self._publishers["markers"].publish(markers)


def problem(error: RobomemError) -> dict[str, str]:
    return {"cause": error.cause, "fix": error.fix}
