"""One connection, and what waits to be sent on it."""

import asyncio
import itertools
import logging
from collections import OrderedDict, defaultdict, deque

from robomem.errors import InputError
from robomem_sim.on_ros.bridge import wire
from robomem_sim.on_ros.graph import Message

REPLIES = 10_000  # that are kept for a client that does not read

_log = logging.getLogger(__name__)


class Client:
    """Messages go out in order. One that reads slowly loses each topic's oldest."""

    def __init__(self) -> None:
        self._waiting: OrderedDict[int, tuple[str, str]] = OrderedDict()
        self._queues: defaultdict[str, deque[int]] = defaultdict(deque)
        self._numbers, self._filled = itertools.count(), asyncio.Event()

    def offer(self, topic: str, text: str, depth: int) -> None:
        queue = self._queues[topic]
        while len(queue) >= depth:
            del self._waiting[queue.popleft()]
        queue.append(next(self._numbers))
        self._waiting[queue[-1]] = topic, text
        self._filled.set()

    def send(self, operation: Message) -> None:
        self.offer("", wire.encode(operation), REPLIES)

    def refuse(self, operation: Message, error: InputError) -> None:
        text = f"{operation.get('op', 'message')}: {error.cause} {error.fix}"
        _log.warning("%s", text)
        self.send({"op": "status", "level": "error", "msg": text} | wire.same_id(operation))

    async def next(self) -> str:
        while not self._waiting:
            self._filled.clear()
            await self._filled.wait()
        _, (topic, text) = self._waiting.popitem(last=False)
        self._queues[topic].popleft()
        return text
