"""The websocket server. It has a thread of its own, so that it answers while the robot renders."""

import asyncio
import os
import queue
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from robomem.errors import InputError, SetupError, suggest
from robomem_sim.on_ros.bridge import wire
from robomem_sim.on_ros.bridge.actions import Actions
from robomem_sim.on_ros.bridge.client import Client
from robomem_sim.on_ros.bridge.services import Services
from robomem_sim.on_ros.bridge.topics import Topics
from robomem_sim.on_ros.graph import ActionServer, Delivery, Message, Topic

HOST = "127.0.0.1"
LARGEST_BYTES = 2**26  # of a message from a client
SOCKET_BYTES = 2**17  # what the kernel holds for a slow client can no longer be replaced by newer
CLOSING_S = 0.5


class Bridge:
    """The robot's `Graph`. It takes the port at once, and clients from `listen` on."""

    def __init__(self, port: int) -> None:
        self._socket: socket.socket | None = _bind(port)
        self._port: int = self._socket.getsockname()[1]
        self.url = f"ws://{HOST}:{self._port}"
        self._loop = asyncio.new_event_loop()
        self._server: Server | None = None
        self._inbox: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._soon = self._loop.call_soon_threadsafe
        self._topics, self._services = topics, services = Topics(), Services()
        self._actions = actions = Actions(topics, services, self._inbox.put, self._soon)
        self._operations: dict[str, Callable[[Client, Message], None]] = {
            "subscribe": topics.subscribe,
            "unsubscribe": topics.unsubscribe,
            "advertise": topics.advertise,
            "unadvertise": topics.unadvertise,
            "publish": topics.publish,
            "advertise_service": services.advertise,
            "unadvertise_service": services.unadvertise,
            "call_service": services.call,
            "service_response": services.respond,
            "send_action_goal": actions.send,
            "cancel_action_goal": actions.cancel,
        }
        services.add("/rosapi/topics", self._list_topics)
        services.add("/rosapi/services", lambda _: {"services": _shown(services.names())})
        services.add("/rosapi/action_servers", lambda _: {"action_servers": actions.names()})
        self._thread = threading.Thread(target=self._loop.run_forever, name="bridge", daemon=True)
        self._thread.start()

    def listen(self) -> None:
        self._socket = self._socket or _bind(self._port)
        self._server = asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()

    def hang_up(self) -> None:
        """Drop every client, and take none until `listen`. The robot goes on."""
        if self._server:
            asyncio.run_coroutine_threadsafe(_hang_up(self._server), self._loop).result()
        elif self._socket:
            self._socket.close()
        self._server = self._socket = None

    def advertise(self, topic: Topic) -> None:
        self._soon(self._topics.add, topic)

    def wanted(self, topic: Topic) -> bool:
        return self._topics.wanted(topic.name)

    def publish(self, topic: Topic, message: Message) -> None:
        if topic.name == "/clock":
            self._actions.now = message["clock"]
        if topic.delivery is Delivery.LATCHED or self.wanted(topic):
            self._soon(self._topics.deliver, topic.name, message)

    def subscribe(self, topic: Topic, callback: Callable[[Message], None]) -> None:
        def take(client: Client, operation: Message) -> None:
            try:
                callback(operation["msg"])
            except InputError as error:
                self._soon(client.refuse, operation, error)

        def listener(client: Client, operation: Message) -> None:
            self._inbox.put(partial(take, client, operation))

        self._soon(self._topics.add, topic, listener)

    def serve(self, server: ActionServer) -> None:
        self._soon(self._actions.add, server)

    def wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        with suppress(queue.Empty):
            while (left := until - time.monotonic()) > 0:
                self._inbox.get(timeout=left)()
        for _ in range(self._inbox.qsize()):
            self._inbox.get()()

    def close(self) -> None:
        self.hang_up()
        self._soon(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _listen(self) -> Server:
        return await serve(
            self._converse,
            sock=self._socket,
            compression=None,
            ping_interval=None,
            max_size=LARGEST_BYTES,
            close_timeout=CLOSING_S,
        )

    async def _converse(self, connection: ServerConnection) -> None:
        client = Client()
        writer = asyncio.create_task(_write(client, connection))
        try:
            with suppress(ConnectionClosed):
                async for text in connection:
                    self._handle(client, text)
        finally:
            writer.cancel()
            self._topics.forget(client)
            self._services.forget(client)

    def _handle(self, client: Client, text: str | bytes) -> None:
        operation: Message = {}
        try:
            operation = wire.decode(text)
            if (name := wire.field(operation, "op", str)) not in self._operations:
                raise InputError("This server lacks it.", suggest(name, self._operations))
            self._operations[name](client, operation)
        except InputError as error:
            client.refuse(operation, error)

    def _list_topics(self, _: Message) -> Message:
        kinds = self._topics.kinds()
        names = _shown(list(kinds))
        return {"topics": names, "types": [kinds[name] for name in names]}


def _bind(port: int) -> socket.socket:
    try:
        bound = socket.create_server((HOST, port))
    except OSError as error:
        raise SetupError(
            f"The robot cannot listen on {HOST}:{port}: {os.strerror(error.errno or 0)}.",
            "End what is using that port, or give another with --port (0 picks a free one).",
        ) from error
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BYTES)
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def _shown(names: list[str]) -> list[str]:
    """ROS hides a name with a part that starts with an underscore."""
    return [name for name in names if "/_" not in name]


async def _write(client: Client, connection: ServerConnection) -> None:
    with suppress(ConnectionClosed):
        while True:
            await connection.send(await client.next())


async def _hang_up(server: Server) -> None:
    connections = server.connections
    server.close()
    await asyncio.wait([closed := asyncio.create_task(server.wait_closed())], timeout=CLOSING_S)
    for connection in connections:  # one that does not read would never finish closing
        connection.transport.abort()
    await closed
