"""Calling services and offering them."""

import asyncio
import re
import time
from collections.abc import Callable
from typing import Any

from robomem.errors import RobomemError, RobotError
from robomem_ros.msg import from_dict, to_dict
from robomem_ros.node.connection import Connection, Op
from robomem_ros.node.executor import Executor, Future
from robomem_ros.node.link import Link, new_id

DISCOVERY_SECONDS = 5.0  # a server that exists may be unknown to rosbridge for this long
RETRY_SECONDS = 0.25


def call_op(service: str, srv_type: Any, request: Any, timeout: float | None) -> Op:
    """It names no type, so that rosbridge looks the service up and says if it is not there."""
    op = {"op": "call_service", "service": service, "args": to_dict(request, srv_type.Request)}
    return op if timeout is None else op | {"timeout": float(timeout)}


def succeeded(reply: Op | None) -> bool:
    return reply is not None and reply["op"] != "status" and reply.get("result", True)


def reason(reply: Op) -> str:
    return str(reply.get("values") or reply.get("msg") or "no reason was given").rstrip(".")


def not_found(reply: Op | None) -> bool:
    """Whether rosbridge itself refused the call, in the official or the Rust server's words."""
    if reply is None or succeeded(reply):
        return False
    return bool(re.search(r"^Service \S+ does not exist|absent from ROS graph", reason(reply)))


def ask_rosapi(link: Link, name: str, timeout: float) -> Op | None:
    """None where rosapi does not run."""
    op = {"op": "call_service", "service": f"/rosapi/{name}", "args": {}}
    try:
        reply = link.start(link.ask(op, timeout, link.connection)).result()
    except RobotError:
        return None
    return reply["values"] if reply and succeeded(reply) else None


def poll(ready: Callable[[], bool], timeout: float | None) -> bool:
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while not ready():
        if (left := deadline - time.monotonic()) <= 0:
            return False
        time.sleep(min(left, RETRY_SECONDS))
    return True


class Client:
    def __init__(self, link: Link, executor: Executor, srv_type: Any, srv_name: str) -> None:
        self.srv_type, self.srv_name = srv_type, srv_name
        self._link, self._executor = link, executor

    def service_is_ready(self) -> bool:
        """Without rosapi nothing short of a call can tell, so any service counts as ready."""
        listed = ask_rosapi(self._link, "services", 1.0)
        return self.srv_name in listed["services"] if listed else self._link.connection is not None

    def wait_for_service(self, timeout_sec: float | None = None) -> bool:
        return poll(self.service_is_ready, timeout_sec)

    def call_async(self, request: Any, *, timeout: float | None = None) -> Future:
        """The future fails with RobotError if the call does, the link goes, or time runs out."""
        op, future = call_op(self.srv_name, self.srv_type, request, timeout), Future(self._executor)
        if connection := self._link.connection:
            self._link.start(self._settle(future, op, timeout, connection))
        else:
            future.set_exception(self._link.down())
        return future

    def call(self, request: Any, timeout_sec: float | None = None) -> Any:
        future = self.call_async(request, timeout=timeout_sec)
        future.wait()
        return future.result()

    async def _settle(self, future: Future, op: Op, timeout: float | None, on: Connection) -> None:
        try:
            future.set_result(await asyncio.wait_for(self._call(op, on), timeout))
        except asyncio.TimeoutError:
            future.set_exception(self._failed(f"no answer within {timeout:g} s"))
        except RobomemError as error:
            future.set_exception(error)

    async def _call(self, op: Op, on: Connection) -> Any:
        discovered = time.monotonic() + DISCOVERY_SECONDS
        while not_found(reply := await self._link.ask(op, None, on)):
            if time.monotonic() > discovered:
                break
            await asyncio.sleep(RETRY_SECONDS)
        if reply is None or not succeeded(reply):
            raise self._failed(reason(reply or {}))
        return from_dict(self.srv_type.Response, reply.get("values") or {})

    def _failed(self, why: str) -> RobotError:
        return RobotError(
            f"The call to {self.srv_name} failed: {why}.",
            "Check that `ros2 service list` shows it, and read its server's log.",
        )


class Service:
    def __init__(
        self,
        link: Link,
        executor: Executor,
        srv_type: Any,
        srv_name: str,
        callback: Callable[[Any, Any], Any],
    ) -> None:
        self.srv_type, self.srv_name = srv_type, srv_name
        self._link, self._executor, self._callback = link, executor, callback
        self._op = {"op": "advertise_service", "id": new_id(), "service": srv_name}
        link.handlers["call_service", srv_name] = self._called
        link.declare(self._op | {"type": srv_type.__msgtype__})

    def destroy(self) -> None:
        self._link.withdraw(self._op)
        self._link.handlers.pop(("call_service", self.srv_name), None)

    def _called(self, call: Op) -> None:
        if connection := self._link.connection:
            self._executor.post(lambda: self._answer(call, connection))

    def _answer(self, call: Op, on: Connection) -> None:
        if on is not self._link.connection:
            return  # its caller has been told that it failed
        reply = {"op": "service_response", "id": call.get("id"), "service": self.srv_name}
        try:
            request = from_dict(self.srv_type.Request, call.get("args") or {})
            response = self._callback(request, self.srv_type.Response())
            values = to_dict(response, self.srv_type.Response)
        except Exception:
            on.send(reply | {"result": False, "values": {}})
            raise
        on.send(reply | {"result": True, "values": values})
