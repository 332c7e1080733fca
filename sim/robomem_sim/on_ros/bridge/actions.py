"""The robot's actions, for clients. As on a real server, a goal outlives its client."""

import base64
import logging
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

from robomem.errors import InputError, suggest
from robomem_sim.on_ros import incoming, outgoing
from robomem_sim.on_ros.bridge import wire
from robomem_sim.on_ros.bridge.client import Client
from robomem_sim.on_ros.bridge.services import Services
from robomem_sim.on_ros.bridge.topics import Topics
from robomem_sim.on_ros.graph import ActionServer, Delivery, Message, Status, Topic

Handover: TypeAlias = Callable[[Callable[[], None]], object]
"""Has another thread call a function."""

_NONE, _UNKNOWN_GOAL_ID = 0, 2  # of CancelGoal's response

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Goal:
    actions: "Actions"
    server: ActionServer
    client: Client
    operation: Message
    stamp: Message
    id: bytes = field(default_factory=lambda: uuid.uuid4().bytes)

    @property
    def info(self) -> Message:
        return {"goal_id": {"uuid": self.id}, "stamp": self.stamp}

    def feedback(self, message: Message) -> None:
        if self.operation.get("feedback"):
            self.actions.to_server(partial(self.tell, "action_feedback", {"values": message}))

    def finish(self, status: Status, result: Message) -> None:
        self.actions.to_server(partial(self.actions.end, self, status, result))

    def tell(self, kind: str, fields: Message) -> None:
        operation = {"op": kind, "action": self.operation["action"]}
        self.client.send(operation | fields | wire.same_id(self.operation))


class Actions:
    """It lives in the server's thread, and the action servers in the robot's.

    Attributes:
        now: The robot's clock, which stamps goals.
    """

    def __init__(
        self, topics: Topics, services: Services, to_robot: Handover, to_server: Handover
    ) -> None:
        self._topics, self._services, self._to_robot = topics, services, to_robot
        self.to_server, self.now = to_server, outgoing.stamp(0)
        self._servers: dict[str, ActionServer] = {}
        self._goals: list[_Goal] = []

    def names(self) -> list[str]:
        return sorted(self._servers)

    def add(self, server: ActionServer) -> None:
        self._servers[server.name] = server
        hidden = f"{server.name}/_action"
        self._services.add(f"{hidden}/cancel_goal", partial(self._cancel_goals, server))
        self._topics.add(
            Topic(f"{hidden}/status", "action_msgs/msg/GoalStatusArray", Delivery.LATCHED)
        )

    def send(self, client: Client, operation: Message) -> None:
        name, request = wire.name(operation, "action"), wire.arguments(operation)
        kind = wire.full_type(wire.field(operation, "action_type", str), "action")
        if (server := self._servers.get(name)) is None:
            raise InputError(f"There is no action {name}.", suggest(name, self._servers))
        if kind != server.kind:
            raise InputError(f"{name} is no {kind}.", f"Use the type {server.kind}.")
        self._goals.append(goal := _Goal(self, server, client, operation, self.now))
        self._to_robot(partial(self._begin, goal, request))

    def cancel(self, client: Client, operation: Message) -> None:
        sent = client, wire.name(operation, "action"), operation.get("id")
        for goal in self._goals:
            if (goal.client, goal.server.name, goal.operation.get("id")) == sent:
                self._to_robot(partial(goal.server.cancel, goal))

    def end(self, goal: _Goal, status: Status, result: Message | str) -> None:
        """A rejected goal has no status, and a sentence for its result."""
        accepted = status is not Status.UNKNOWN
        goal.tell("action_result", {"values": result, "status": status, "result": accepted})
        if accepted:
            self._announce(goal, status)
        self._goals.remove(goal)

    def _begin(self, goal: _Goal, request: Message) -> None:
        """In the robot's thread."""
        try:
            task = goal.server.check(request)
        except InputError as error:
            _log.warning("%s: %s %s", goal.server.name, error.cause, error.fix)
            why = f"Action goal was rejected. {error.cause} {error.fix}"
            self.to_server(partial(self.end, goal, Status.UNKNOWN, why))
        else:
            self.to_server(partial(self._announce, goal, Status.EXECUTING))
            goal.server.start(goal, task)

    def _announce(self, changed: _Goal, status: Status) -> None:
        statuses = [
            {"goal_info": goal.info, "status": status if goal is changed else Status.EXECUTING}
            for goal in self._goals
            if goal.server is changed.server
        ]
        self._topics.deliver(f"{changed.server.name}/_action/status", {"status_list": statuses})

    def _cancel_goals(self, server: ActionServer, request: Message) -> Message:
        """The goal with this id, and those from up to this stamp. With neither, all."""
        info = wire.field(request, "goal_info", dict, {})
        until = incoming.parse(incoming.Time, wire.field(info, "stamp", dict, {})).seconds
        wanted = _uuid(wire.field(info, "goal_id", dict, {}).get("uuid", []))
        goals = [
            goal
            for goal in self._goals
            if goal.server is server
            and (
                goal.id == wanted
                or (incoming.Time(**goal.stamp).seconds <= until if until else not any(wanted))
            )
        ]
        for goal in goals:
            self._to_robot(partial(server.cancel, goal))
        code = _UNKNOWN_GOAL_ID if any(wanted) and not goals else _NONE
        return {"return_code": code, "goals_canceling": [goal.info for goal in goals]}


def _uuid(given: str | list[int]) -> bytes:
    try:
        return base64.b64decode(given) if isinstance(given, str) else bytes(iter(given))
    except (TypeError, ValueError) as error:
        raise InputError("The goal's id is no array of bytes.", "Give it as base64.") from error
