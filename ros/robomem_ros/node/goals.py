"""Sees each goal to its end, whatever the server and the link do.

rosbridge says neither that a goal was accepted nor that its server is missing, and leaves a goal
running when its client has gone. What it does pass on is a call to the action's own cancel
service: with an unknown goal's id that finds the server, and with a zero id it cancels every goal.
"""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from robomem.errors import RobotError
from robomem_ros.msg import type_named
from robomem_ros.node.connection import Connection, Op, happens
from robomem_ros.node.link import Link, new_id
from robomem_ros.node.services import (
    DISCOVERY_SECONDS,
    RETRY_SECONDS,
    call_op,
    not_found,
    succeeded,
)

_QUIET_SECONDS = 1.0  # without feedback, before asking whether the server is there
_REPLY_SECONDS = 2.0
_BUSY_SECONDS = 7.0
_INSIST_SECONDS = 30.0
_FIRST_REPEATS_SECONDS = 0.04, 0.06, 0.1  # between cancels, since the robot moves meanwhile
_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Goal:
    action: str
    request: Op
    tell: Callable[[Op], None]  # of feedback, and of the result
    fail: Callable[[RobotError], None]
    id: str = field(default_factory=new_id)
    sent_on: Connection | None = None
    cancelled: bool = False
    heard: float = field(default_factory=time.monotonic)
    over: asyncio.Event = field(default_factory=asyncio.Event)

    def op(self, name: str) -> Op:
        return {"op": name, "id": self.id, "action": self.action}


class Goals:
    """`send`, `cancel` and `find` are for any thread. The rest runs in the link's."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._open: list[Goal] = []
        self._orphans: dict[str, list[Goal]] = {}  # by action: unfinished when the link went
        self._warned = False
        link.watchers.append(self._on_link)

    @property
    def orphaned(self) -> bool:
        return bool(self._orphans)

    def send(self, goal: Goal, timeout: float | None) -> bool:
        if connection := self._link.connection:
            self._link.server.loop.call_soon_threadsafe(self._admit, goal, timeout, connection)
        return connection is not None

    def cancel(self, goal: Goal) -> None:
        self._link.server.loop.call_soon_threadsafe(self._cancel, goal)

    def find(self, action: str) -> bool:
        asked = self._link.ask(_probe(action), _REPLY_SECONDS, self._link.connection)
        with suppress(RobotError):
            return succeeded(self._link.start(asked).result())
        return False

    async def cancel_all(self) -> None:
        for goal in (goals := [*self._open]):
            self._cancel(goal)
        await asyncio.gather(*(happens(goal.over, _REPLY_SECONDS) for goal in goals))
        for action in {goal.action for goal in self._open} | self._orphans.keys():
            _log.warning("A goal for %s could not be cancelled, and may still be running.", action)
        for goal in goals:
            self._end(goal, RobotError("The node has been destroyed.", "Make a new one."))

    def _admit(self, goal: Goal, timeout: float | None, on: Connection) -> None:
        self._open.append(goal)
        self._link.handlers["reply", goal.id] = lambda op: self._arrived(goal, op)
        if on is not self._link.connection:
            self._end(goal, self._link.down())
            return
        if goal.action not in self._orphans:
            self._dispatch(goal, on)
        if timeout is not None:
            self._link.start(self._expire(goal, timeout))

    def _dispatch(self, goal: Goal, on: Connection) -> None:
        goal.sent_on, goal.heard = on, time.monotonic()
        on.send_now(goal.op("send_action_goal") | goal.request)
        self._link.start(self._watch(goal, on))

    def _cancel(self, goal: Goal) -> None:
        if goal.cancelled or goal.over.is_set():
            return
        goal.cancelled = True
        if goal.sent_on:
            goal.sent_on.send_now(goal.op("cancel_action_goal"))
            self._link.start(self._insist(goal, goal.sent_on))
        else:
            canceled = type_named("action_msgs/GoalStatus").STATUS_CANCELED
            self._arrived(goal, {"op": "action_result", "status": canceled})

    def _arrived(self, goal: Goal, op: Op) -> None:
        goal.heard = time.monotonic()
        if op["op"] == "status" and (goal.cancelled or op.get("level") != "error"):
            return  # a cancel that failed does not end the goal
        if op["op"] != "action_feedback":
            self._end(goal)
        goal.tell(op)

    def _end(self, goal: Goal, error: RobotError | None = None) -> None:
        if not goal.over.is_set():
            goal.over.set()
            self._open.remove(goal)
            del self._link.handlers["reply", goal.id]
            if error:
                goal.fail(error)

    async def _expire(self, goal: Goal, timeout: float) -> None:
        if not await happens(goal.over, timeout):
            self._cancel(goal)
            goal.fail(
                RobotError(
                    f"The goal for {goal.action} did not end within {timeout:g} s.",
                    "It is being cancelled. Read that server's log, or allow more time.",
                )
            )

    async def _watch(self, goal: Goal, on: Connection) -> None:
        """Fails the goal if its server is missing, from the start or from some time on."""
        with suppress(RobotError):
            while not await happens(goal.over, _QUIET_SECONDS):
                if time.monotonic() - goal.heard < _QUIET_SECONDS:
                    continue
                reply = await self._link.ask(_probe(goal.action), _REPLY_SECONDS, on)
                blocked = reply is None and not goal.over.is_set()
                if blocked:
                    reply = await self._link.ask_aside(_probe(goal.action), _REPLY_SECONDS)
                # A server that is known but does not answer may only be busy.
                patience = DISCOVERY_SECONDS if not_found(reply) else _BUSY_SECONDS
                if reply is None or succeeded(reply):
                    goal.heard = time.monotonic()
                elif time.monotonic() - goal.heard > patience:
                    on.send(goal.op("cancel_action_goal"))
                    self._end(goal, _missing(goal.action))
                    if blocked:  # for ever, since that goal will not end
                        on.abort()

    async def _insist(self, goal: Goal, on: Connection) -> None:
        """The official server drops a cancel that overtakes the goal's acceptance.

        And by default it reads nothing more from a client until that client's goal has ended.
        """
        give_up = time.monotonic() + _INSIST_SECONDS
        with suppress(RobotError):
            for pause in _FIRST_REPEATS_SECONDS:
                if not await happens(goal.over, pause):
                    on.send(goal.op("cancel_action_goal"))
            while not await happens(goal.over, RETRY_SECONDS) and time.monotonic() < give_up:
                on.send(goal.op("cancel_action_goal"))
                reply = await self._link.ask(_probe(goal.action), RETRY_SECONDS, on)
                if reply is None and not goal.over.is_set() and await self._blocked(goal, on):
                    await self._link.ask_aside(_cancel_all(goal.action), _REPLY_SECONDS)

    async def _blocked(self, goal: Goal, on: Connection) -> bool:
        """Whether a second connection is served while the first, which asked earlier, is not."""
        first = asyncio.ensure_future(self._link.ask(_probe(goal.action), None, on))
        try:
            second = await self._link.ask_aside(_probe(goal.action), _REPLY_SECONDS)
            await asyncio.wait([first], timeout=RETRY_SECONDS / 2)
            blocked = succeeded(second) and not first.done() and not goal.over.is_set()
        finally:
            if not first.cancel():
                first.exception()
        if blocked and not self._warned:
            self._warned = True
            _log.warning(
                "rosbridge reads no command while a goal runs, so stopping is slow. "
                "Start it with send_action_goals_in_new_thread:=true."
            )
        return blocked

    def _on_link(self, connected: bool) -> None:
        if connected and (connection := self._link.connection):
            for action in self._orphans:
                self._link.start(self._sweep(action, connection))
            return
        for goal in [*self._open]:
            if goal.sent_on:
                self._orphans.setdefault(goal.action, []).append(goal)
            self._end(goal, self._link.down())

    async def _sweep(self, action: str, on: Connection) -> None:
        """Cancels what an earlier connection left running. New goals wait, or it would hit them."""
        give_up = time.monotonic() + _INSIST_SECONDS
        with suppress(RobotError):
            while not succeeded(await self._link.ask(_cancel_all(action), _REPLY_SECONDS, on)):
                for goal in self._orphans[action]:  # in case rosbridge hides the service
                    on.send(goal.op("cancel_action_goal"))
                for goal in self._waiting(action):
                    if time.monotonic() - goal.heard > DISCOVERY_SECONDS:
                        self._end(goal, _missing(action))
                if time.monotonic() > give_up:
                    _log.error("Could not cancel the goal for %s that was left running.", action)
                    break
                await asyncio.sleep(RETRY_SECONDS)
            del self._orphans[action]
            for goal in self._waiting(action):
                self._dispatch(goal, on)

    def _waiting(self, action: str) -> list[Goal]:
        return [goal for goal in self._open if goal.action == action and not goal.sent_on]


def _cancel_all(action: str, goal_id: bytes = bytes(16)) -> Op:
    kind = type_named("action_msgs/srv/CancelGoal")
    request = kind.Request()
    request.goal_info.goal_id.uuid = goal_id
    return call_op(f"{action}/_action/cancel_goal", kind, request, _REPLY_SECONDS * 0.75)


def _probe(action: str) -> Op:
    return _cancel_all(action, uuid.uuid4().bytes)


def _missing(action: str) -> RobotError:
    return RobotError(
        f"No action server answers at {action}.",
        "Start it, or correct the name: `ros2 action list` shows those that run.",
    )
