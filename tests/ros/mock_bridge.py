"""A rosbridge server with the official one's habits (2.1.0), and a robot that the test plays.

- With `goals_in_new_thread=False` it reads nothing more from a client until its goal has ended.
- A goal goes on when its client has gone. A goal for a missing server is never answered.
- A cancel that comes before the goal was accepted is lost.
- Aborted and cancelled goals arrive with `result: true`.
- A best-effort publisher is not heard by a subscription made before it started.
- A topic's second client gets one latched message, however many there are.
- NaN goes in as it is and comes out as null. An omitted header has stamp 0.
- A bad message is dropped, and only `log` says so.
"""

import base64
import json
import socket
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from websockets.exceptions import ConnectionClosed
from websockets.protocol import State
from websockets.sync.server import serve

from robomem_ros.msg import from_dict, to_dict, type_named

SUCCEEDED, CANCELED, ABORTED = 4, 5, 6
_CANCEL = "/_action/cancel_goal"


def until(condition, timeout=30, step=lambda: time.sleep(0.01)):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        step()
    return value


class Goal:
    """Runs until the test calls `finish`, or a client cancels it."""

    def __init__(self, bridge, client, op, kind):
        self.request = from_dict(kind.Goal, op["args"])
        self.accepted, self.status, self.ended = False, None, threading.Event()
        self._bridge, self._client, self._op, self._kind = bridge, client, op, kind

    def feedback(self, message):
        if self._op.get("feedback"):
            self._tell("action_feedback", message)

    def finish(self, status=SUCCEEDED, result=None):
        if self.status is None:
            self.status = status
            self._tell("action_result", result or self._kind.Result(), status=status, result=True)
            self.ended.set()

    def _tell(self, name, message, **more):
        op = {"op": name, "id": self._op["id"], "action": self._op["action"], **more}
        self._bridge.send(op | {"values": to_dict(message, nulls=True)}, self._client)


@dataclass
class Action:
    kind: type
    on_goal: object
    accept_after: float
    goals: list = field(default_factory=list)


@dataclass
class _Subscription:
    best_effort: bool
    clients: set = field(default_factory=set)


class MockBridge:
    """`ops` is all that was read, `received[topic]` what reached the robot, `log` the rest."""

    def __init__(self, goals_in_new_thread=True, tls=None):
        self.ops, self.received, self.log = [], defaultdict(list), []
        self.types, self.services, self.clients = {}, {}, set()
        self._threaded, self._tls, self._lock = goals_in_new_thread, tls, threading.RLock()
        self._actions, self._goals, self._subscriptions = {}, {}, {}
        self._latched, self._best_effort = defaultdict(list), set()
        self._hearing = threading.Event()
        self._server, self.port = None, 0
        self.start()
        self.url = f"{'wss' if tls else 'ws'}://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()
        for goal in [*self._goals.values()]:
            goal.ended.set()

    def start(self):
        """On the same port as before. The robot has kept its state."""
        self._hearing.set()
        options = {"ssl": self._tls, "max_size": None, "ping_interval": None, "close_timeout": 0}
        self._server = serve(
            self._serve, "127.0.0.1", self.port, process_response=self._admit, **options
        )
        self.port = self._server.socket.getsockname()[1]
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def stop(self):
        """As if it had been killed."""
        with self._lock:
            server, self._server = self._server, None
        if server:
            with suppress(OSError):
                server.socket.shutdown(socket.SHUT_RDWR)
            self.drop()
            self._hearing.set()
            threading.Thread(target=server.shutdown, daemon=True).start()
            until(lambda: server.socket.fileno() < 0)

    def drop(self):
        """Cut every connection, and go on listening."""
        for client in [*self.clients]:
            self._forget(client)
            with suppress(OSError):
                socket.socket.shutdown(client.socket, socket.SHUT_RDWR)

    def go_silent(self):
        """Keep the sockets open but read and write nothing, pongs included, until `resume`."""
        self._hearing.clear()

    def resume(self):
        self._hearing.set()

    def publish(self, topic, message, *, latched=False, best_effort=False):
        """From the robot. Each latched message stands for a publisher of its own."""
        values = message if isinstance(message, dict) else to_dict(message, nulls=True)
        with self._lock:
            if not isinstance(message, dict):
                self.types[topic] = message.__msgtype__
            if latched:
                self._latched[topic].append(values)
            if best_effort:
                self._best_effort.add(topic)
            heard = [
                (spelling, client)
                for spelling, subscription in self._subscriptions.items()
                for client in subscription.clients
                if _full(spelling) == topic and subscription.best_effort >= best_effort
            ]
        for spelling, client in heard:
            self.send({"op": "publish", "topic": spelling, "msg": values}, client)

    def subscribers(self, topic):
        with self._lock:
            return len(self._subscriptions.get(topic, _Subscription(False)).clients)

    def action(self, name, kind, on_goal=lambda goal: None, accept_after=0.0):
        """Start an action server. Returns the list to which its goals are added."""
        self._actions[name] = Action(kind, on_goal, accept_after)
        self.services[name + _CANCEL] = lambda args: self._cancel_service(name, args)
        return self._actions[name].goals

    def kill_action(self, name):
        del self._actions[name], self.services[name + _CANCEL]

    def send(self, frame, client=None):
        """An op, or any text or bytes, to one client or all."""
        for each in [client] if client else [*self.clients]:
            with suppress(ConnectionClosed, OSError):
                until(lambda each=each: each.state is not State.CONNECTING)
                if self._hearing.is_set():
                    each.send(json.dumps(frame) if isinstance(frame, dict) else frame)

    def _admit(self, client, request, response):
        """Before the handshake ends, so that a client that is connected can be dropped."""
        self._hearing.wait()
        receive = client.protocol.receive_data
        client.protocol.receive_data = lambda data: self._hearing.wait() and receive(data)
        with self._lock:
            if self._server is None:
                return client.respond(503, "stopped")
            self.clients.add(client)
        return response

    def _serve(self, client):
        with suppress(ConnectionClosed):
            for frame in client:
                if client not in self.clients:
                    break
                op = json.loads(frame)
                self.ops.append(op)
                try:
                    getattr(self, f"_on_{op['op']}", lambda *_: None)(client, op)
                except (ValueError, KeyError) as error:
                    self.log.append(f"{op['op']}: {error}")
        self._forget(client)

    def _forget(self, client):
        with self._lock:
            self.clients.discard(client)
            for topic in [*self._subscriptions]:
                self._on_unsubscribe(client, {"topic": topic})

    def _claim(self, topic, kind):
        if self.types.setdefault(_full(topic), kind) != kind:
            raise ValueError(f"{topic} is a {self.types[_full(topic)]}, not a {kind}")

    def _on_advertise(self, client, op):
        self._claim(op["topic"], op["type"])

    def _on_publish(self, client, op):
        kind = type_named(self.types[op["topic"]])
        if unknown := op["msg"].keys() - kind.__fields__.keys():
            raise ValueError(f"{kind.__msgtype__} has no field {min(unknown)}")
        self.received[op["topic"]].append(from_dict(kind, op["msg"]))

    def _on_subscribe(self, client, op):
        spelling, topic = op["topic"], _full(op["topic"])
        with self._lock:
            self._claim(topic, op["type"])
            second = spelling in self._subscriptions
            fresh = _Subscription(topic in self._best_effort)
            self._subscriptions.setdefault(spelling, fresh).clients.add(client)
            kept = self._latched[topic][: 1 if second else None]
        for values in kept:
            self.send({"op": "publish", "topic": spelling, "msg": values}, client)

    def _on_unsubscribe(self, client, op):
        with self._lock:
            if subscription := self._subscriptions.get(op["topic"]):
                subscription.clients.discard(client)
                if not subscription.clients:
                    del self._subscriptions[op["topic"]]

    def _on_call_service(self, client, op):
        """`services[name]` takes the request's values and gives the response's, or None to hang."""
        name, known = op["service"], op["service"] in self.services
        values = self.services[name](op["args"]) if known else f"Service {name} does not exist"
        if values is not None:
            reply = {"op": "service_response", "id": op["id"], "service": name}
            self.send(reply | {"values": values, "result": known}, client)

    def _on_send_action_goal(self, client, op):
        action = self._actions.get(op["action"])
        goal = self._goals[op["id"]] = Goal(self, client, op, type_named(op["action_type"]))

        def accept():
            goal.accepted = True
            action.goals.append(goal)
            action.on_goal(goal)

        if action and action.accept_after:
            threading.Timer(action.accept_after, accept).start()
        elif action:
            accept()
        if not self._threaded:
            goal.ended.wait()

    def _on_cancel_action_goal(self, client, op):
        if (goal := self._goals.get(op["id"])) and goal.accepted:
            goal.finish(CANCELED)

    def _cancel_service(self, action, args):
        if any(base64.b64decode(args["goal_info"]["goal_id"]["uuid"])):
            return {"return_code": 2, "goals_canceling": []}
        for goal in [*self._actions[action].goals]:
            goal.finish(CANCELED)
        return {"return_code": 0, "goals_canceling": []}


def _full(topic):
    return "/" + topic.removeprefix("/")
