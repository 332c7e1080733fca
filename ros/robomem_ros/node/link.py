"""A connection that is kept up, and the routing of what arrives on it."""

import asyncio
import concurrent.futures
import logging
import threading
import uuid
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from robomem.errors import RobotError
from robomem_ros.node.connection import CONNECT_SECONDS, Connection, Op, Server, happens

_RETRY_SECONDS = 0.25
_T = TypeVar("_T")
_log = logging.getLogger(__name__)


def new_id() -> str:
    """Unique among all clients, since the official server keeps their goals in one table."""
    return uuid.uuid4().hex


class Link:
    """Handlers and watchers run in the event loop's thread, so they must not block."""

    def __init__(self, server: Server, timeout: float) -> None:
        self.server, self.timeout = server, timeout
        self.connection: Connection | None = None
        self.error: RobotError | None = RobotError(
            f"rosbridge at {server.url} has not answered.", "Check the address and the network."
        )
        self.watchers: list[Callable[[bool], object]] = []
        # By ("publish", topic), ("call_service", service), or ("reply", a request's id).
        self.handlers: dict[tuple[str, str], Callable[[Op], None]] = {}
        self._standing: dict[str, Op] = {}
        self._lock = threading.RLock()
        self._tried, self._up = threading.Event(), threading.Event()
        self._closing = asyncio.Event()

    def open(self) -> None:
        """Returns when the first attempt has succeeded or failed."""
        self._running = self.start(self._keep_up())
        self._tried.wait(2 * CONNECT_SECONDS)

    def wait(self, timeout: float | None) -> bool:
        return self._up.wait(timeout)

    async def close(self) -> None:
        """What was sent before still goes out."""
        self._closing.set()
        connection, self.connection = self.connection, None
        self.error = RobotError("The node has been destroyed.", "Make a new one.")
        self._up.clear()
        if connection:
            await connection.close()

    def start(self, work: Coroutine[Any, Any, _T]) -> "concurrent.futures.Future[_T]":
        return asyncio.run_coroutine_threadsafe(work, self.server.loop)

    def finish(self, work: Coroutine[Any, Any, None]) -> None:
        """Waits for it, unless the caller is the event loop itself."""
        running = self.start(work)
        try:
            if asyncio.get_running_loop() is self.server.loop:
                return
        except RuntimeError:
            pass
        running.result()

    def send(self, op: Op) -> bool:
        """False if it was dropped for want of a link."""
        with self._lock:
            connection = self.connection
        if connection:
            connection.send(op)
        return connection is not None

    def declare(self, op: Op) -> None:
        """Send a subscription or an advertisement now, and on each later connection."""
        with self._lock:
            self._standing[op["id"]] = op
            self.send(op)

    def withdraw(self, op: Op) -> None:
        with self._lock:
            if self._standing.pop(op["id"], None):
                names: Op = {key: op[key] for key in ("id", "topic", "service") if key in op}
                self.send({"op": f"un{op['op']}", **names})

    def renew(self, op: Op) -> None:
        with self._lock:
            if op["id"] in self._standing:
                self.withdraw(op)
                self.declare(op)

    def down(self) -> RobotError:
        """A fresh error for something that needed the link."""
        error = self.error or self._lost("was lost")
        return RobotError(error.cause, error.fix)

    async def ask(self, op: Op, timeout: float | None, on: Connection | None) -> Op | None:
        """The reply, or None if there was none in time. Raises RobotError if the link goes."""
        if on is None:
            raise self.down()
        key, reply = new_id(), asyncio.get_running_loop().create_future()
        self.handlers["reply", key] = lambda op: None if reply.done() else reply.set_result(op)
        on.send(op | {"id": key})
        ended = asyncio.ensure_future(on.ended.wait())
        try:
            await asyncio.wait([reply, ended], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            ended.cancel()
            del self.handlers["reply", key]
        if not reply.done() and on.ended.is_set():
            raise self.down()
        return reply.result() if reply.done() else None

    async def ask_aside(self, op: Op, timeout: float) -> Op | None:
        """On a connection of its own, for when the server has stopped reading ours."""
        connection = await self.server.open()
        connection.receive = self._receive
        try:
            return await self.ask(op, timeout, connection)
        finally:
            connection.send_close()

    async def _keep_up(self) -> None:
        while not self._closing.is_set():
            try:
                connection = await self.server.open()
            except RobotError as error:
                self.error = error
            else:
                if self._closing.is_set():
                    connection.abort()
                    return
                await self._use(connection)
            self._tried.set()
            await happens(self._closing, _RETRY_SECONDS)

    async def _use(self, connection: Connection) -> None:
        connection.receive = self._receive
        with self._lock:
            for op in self._standing.values():
                connection.send(op)
            self.connection, self.error = connection, None
        self._tell(True)
        self._up.set()
        self._tried.set()
        silent = await connection.keep_alive(self.timeout)
        if self._closing.is_set():
            return
        how = f"was silent for {self.timeout:g} s" if silent else "was lost"
        self.connection, self.error = None, self._lost(how)
        self._up.clear()
        self._tell(False)

    def _tell(self, connected: bool) -> None:
        for watcher in [*self.watchers]:
            try:
                watcher(connected)
            except Exception:  # the others must hear of it all the same
                _log.exception("A callback given to on_link failed.")

    def _lost(self, how: str) -> RobotError:
        return RobotError(
            f"The link to rosbridge at {self.server.url} {how}.",
            "Check rosbridge and the network. The link comes back by itself.",
        )

    def _receive(self, op: Op) -> None:
        kind = op["op"]
        name = {"publish": "topic", "call_service": "service"}.get(kind)
        if handler := self.handlers.get((kind, op[name]) if name else ("reply", op.get("id", ""))):
            handler(op)
        elif kind == "status":
            # Other ids are of requests that have ended, such as a cancel that came too late.
            matters = op.get("level") != "info" and op.get("id") in (None, *self._standing)
            _log.log(logging.WARNING if matters else logging.DEBUG, "rosbridge: %s", op.get("msg"))
