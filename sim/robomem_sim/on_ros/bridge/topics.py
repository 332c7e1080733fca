"""Topics: the robot's own, and those between clients."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from robomem.errors import InputError
from robomem_sim.on_ros.bridge import wire
from robomem_sim.on_ros.bridge.client import Client
from robomem_sim.on_ros.graph import Delivery, Message, Topic

QUEUE = 100  # messages kept for a slow client, of a topic that is not a sensor's
PACING = ("queue_length", "throttle_rate")


@dataclass
class _Subscription:
    depth: int
    interval_s: float
    sent: float = -math.inf


@dataclass
class _Channel:
    kind: str
    own: Topic | None = None
    listener: Callable[[Client, Message], None] | None = None
    latching: dict[Client | None, bool] = field(default_factory=dict)
    """For each publisher, of which None is the robot."""
    latched: dict[Client | None, Message] = field(default_factory=dict)
    readers: dict[tuple[Client, str], dict[str, _Subscription]] = field(default_factory=dict)
    """By client and the name as that spelt it, and then by the subscription's id."""


class Topics:
    def __init__(self) -> None:
        self._channels: dict[str, _Channel] = {}

    def kinds(self) -> dict[str, str]:
        return {name: channel.kind for name, channel in sorted(self._channels.items())}

    def add(self, topic: Topic, listener: Callable[[Client, Message], None] | None = None) -> None:
        """One of the robot's. The listener gets each `publish` operation."""
        latching: dict[Client | None, bool] = {None: topic.delivery is Delivery.LATCHED}
        self._channels[topic.name] = _Channel(topic.kind, topic, listener, latching)

    def wanted(self, name: str) -> bool:
        """May be asked from any thread."""
        channel = self._channels.get(name)
        return bool(channel and channel.readers)

    def deliver(self, name: str, message: Message, sender: Client | None = None) -> None:
        channel, now = self._channels[name], time.monotonic()
        if channel.latching.get(sender):
            channel.latched[sender] = message
        texts: dict[str, str] = {}
        for (client, spelt), subscriptions in channel.readers.items():
            if due := [s for s in subscriptions.values() if now >= s.sent + s.interval_s]:
                texts[spelt] = texts.get(spelt) or _publication(spelt, message)
                client.offer(spelt, texts[spelt], max(each.depth for each in due))
                for each in due:
                    each.sent = now

    def subscribe(self, client: Client, operation: Message) -> None:
        depth, throttle_ms = (wire.field(operation, key, int, 0) for key in PACING)
        (_, channel), spelt = self._channel(operation), operation["topic"]
        newest = channel.own and channel.own.delivery is Delivery.SENSOR
        depth = 1 if newest else min(depth, QUEUE) if depth > 0 else QUEUE
        subscriptions = channel.readers.setdefault((client, spelt), {})
        subscriptions[str(operation.get("id"))] = _Subscription(depth, throttle_ms / 1000)
        for message in channel.latched.values():
            client.offer(spelt, _publication(spelt, message), QUEUE)

    def unsubscribe(self, client: Client, operation: Message) -> None:
        if channel := self._channels.get(wire.name(operation, "topic")):
            reader = client, operation["topic"]
            subscriptions = channel.readers.get(reader, {})
            subscriptions.pop(str(operation.get("id")), None)
            if not subscriptions or "id" not in operation:
                channel.readers.pop(reader, None)
        self._prune()

    def advertise(self, client: Client, operation: Message) -> None:
        durability = wire.field(operation, "qos", dict, {}).get("durability")
        latched = bool(operation.get("latch")) or durability == "transient_local"
        self._channel(operation)[1].latching[client] = latched

    def unadvertise(self, client: Client, operation: Message) -> None:
        if channel := self._channels.get(wire.name(operation, "topic")):
            channel.latching.pop(client, None)
            channel.latched.pop(client, None)
        self._prune()

    def publish(self, client: Client, operation: Message) -> None:
        message = wire.field(operation, "msg", dict, {})
        name, channel = self._channel(operation)
        channel.latching.setdefault(client, bool(operation.get("latch")))
        if channel.listener:
            channel.listener(client, operation | {"msg": message})
        self.deliver(name, message, client)

    def forget(self, client: Client) -> None:
        for channel in self._channels.values():
            channel.readers = {k: v for k, v in channel.readers.items() if k[0] is not client}
            channel.latching.pop(client, None)
            channel.latched.pop(client, None)
        self._prune()

    def _channel(self, operation: Message) -> tuple[str, _Channel]:
        name = wire.name(operation, "topic")
        kind = wire.full_type(wire.field(operation, "type", str, ""), "msg")
        if not kind and name not in self._channels:
            raise InputError(f"There is no topic {name}.", "Give its type, or advertise it first.")
        channel = self._channels.setdefault(name, _Channel(kind))
        if kind and kind != channel.kind:
            raise InputError(f"{name} is no {kind}.", f"Use the type {channel.kind}.")
        return name, channel

    def _prune(self) -> None:
        self._channels = {n: c for n, c in self._channels.items() if c.latching or c.readers}


def _publication(name: str, message: Message) -> str:
    return wire.encode({"op": "publish", "topic": name, "msg": message})
