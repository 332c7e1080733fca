"""The robot as a real rclpy node."""

import array
import logging
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

from robomem.errors import InputError, SetupError
from robomem_sim.on_ros.graph import ActionServer, Delivery, Message, Status, Topic

QUEUE = 100  # messages of a reliable topic
MOST_AT_ONCE = 50  # callbacks between two steps once the time is up, so that a flood stops no clock

_log = logging.getLogger(__name__)


class RclpyGraph:
    """It spins only within `wait`, in the robot's own thread."""

    def __init__(self) -> None:
        try:
            self._rclpy = rclpy = import_module("rclpy")
            self._qos, self._action = import_module("rclpy.qos"), import_module("rclpy.action")
            signals = import_module("rclpy.signals")
            self._executors = import_module("rclpy.executors")
        except ImportError as error:
            raise SetupError(
                f"--rclpy needs ROS 2's Python library, which cannot be imported: {error}.",
                "Source ROS 2's setup.bash and use the Python that ROS was built for, "
                "or leave out --rclpy: the built-in server needs no ROS.",
            ) from error
        rclpy.init(args=[], signal_handler_options=signals.SignalHandlerOptions.NO)
        self._node = rclpy.create_node("sim_robot")
        self._executor = self._executors.SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._publishers: dict[Topic, Any] = {}
        self._servers: list[Any] = []
        self._goals: list[_Goal] = []

    def advertise(self, topic: Topic) -> None:
        qos = self._qos
        latched = qos.QoSProfile(depth=1, durability=qos.DurabilityPolicy.TRANSIENT_LOCAL)
        profiles = {Delivery.SENSOR: qos.qos_profile_sensor_data, Delivery.LATCHED: latched}
        self._publishers[topic] = self._node.create_publisher(
            _interface(topic.kind), topic.name, profiles.get(topic.delivery, QUEUE)
        )

    def wanted(self, topic: Topic) -> bool:
        return bool(self._publishers[topic].get_subscription_count())

    def publish(self, topic: Topic, message: Message) -> None:
        publisher = self._publishers[topic]
        publisher.publish(_filled(publisher.msg_type(), message))

    def subscribe(self, topic: Topic, callback: Callable[[Message], None]) -> None:
        def take(message: Any) -> None:
            try:
                callback(_plain(message))
            except InputError as error:
                _log.warning("%s: %s %s", topic.name, error.cause, error.fix)

        # A best-effort reader matches writers of either kind.
        profile = self._qos.qos_profile_sensor_data
        self._node.create_subscription(_interface(topic.kind), topic.name, take, profile)

    def serve(self, server: ActionServer) -> None:
        kind, action, tasks = _interface(server.kind), self._action, []

        def decide(request: Any) -> Any:
            try:
                tasks.append(server.check(_plain(request)))
            except InputError as error:
                _log.warning("%s: %s %s", server.name, error.cause, error.fix)
                return action.GoalResponse.REJECT
            return action.GoalResponse.ACCEPT

        def begin(handle: Any) -> None:
            self._goals.append(goal := _Goal(server, kind, handle))
            server.start(goal, tasks.pop())

        ros_server = action.ActionServer(
            self._node,
            kind,
            server.name,
            execute_callback=lambda _: kind.Result(),  # each goal brings its own when it ends
            goal_callback=decide,
            handle_accepted_callback=begin,
            cancel_callback=lambda _: action.CancelResponse.ACCEPT,
        )
        self._servers.append(ros_server)

    def wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self._spin(left)
        for _ in range(MOST_AT_ONCE):
            if not self._spin(0):
                break

    def close(self) -> None:
        self.wait(0.1)  # for the results of the last goals
        for server in self._servers:
            server.destroy()
        self._executor.shutdown()
        self._node.destroy_node()
        self._rclpy.shutdown()

    def _spin(self, seconds: float) -> bool:
        """Run one callback, if one is ready within this time. Unlike spin_once, it says which."""
        try:
            handler, _, _ = self._executor.wait_for_ready_callbacks(timeout_sec=seconds)
        except self._executors.TimeoutException:
            return False
        handler()
        if error := handler.exception():
            raise error
        # A goal becomes one that is being cancelled only after its cancel callback has returned.
        self._goals = [goal for goal in self._goals if goal.handle.is_active]
        for goal in self._goals:
            if goal.handle.is_cancel_requested:
                goal.server.cancel(goal)
        return True


class _Goal:
    """Its status is ACCEPTED while it runs.

    An execute callback that awaited its end would keep the executor spinning flat out.
    """

    def __init__(self, server: ActionServer, kind: Any, handle: Any) -> None:
        self.server, self._kind, self.handle = server, kind, handle

    def feedback(self, message: Message) -> None:
        self.handle.publish_feedback(_filled(self._kind.Feedback(), message))

    def finish(self, status: Status, result: Message) -> None:
        endings = {Status.SUCCEEDED: self.handle.succeed, Status.CANCELED: self.handle.canceled}
        self.handle.execute(lambda _: _filled(self._kind.Result(), result))
        endings.get(status, self.handle.abort)()


def _interface(kind: str) -> Any:
    package, folder, name = kind.split("/")
    try:
        return getattr(import_module(f"{package}.{folder}"), name)
    except (ImportError, AttributeError) as error:
        raise SetupError(
            f"This ROS 2 installation lacks {kind}.",
            f"Install it: apt install ros-$ROS_DISTRO-{package.replace('_', '-')}",
        ) from error


def _filled(target: Any, message: Message) -> Any:
    """Fields that this distribution's type lacks are left out."""
    for name, declared in target.get_fields_and_field_types().items():
        value = message.get(name)
        if isinstance(value, dict):
            _filled(getattr(target, name), value)
        elif isinstance(value, bytes):
            setattr(target, name, array.array("B", value))  # anything else is checked byte by byte
        elif isinstance(value, list) and "/" in declared:
            kind = _interface(declared.removeprefix("sequence<")[:-1].replace("/", "/msg/"))
            setattr(target, name, [_filled(kind(), item) for item in value])
        elif value is not None:
            setattr(target, name, value)
    return target


def _plain(value: Any) -> Any:
    if hasattr(value, "get_fields_and_field_types"):
        return {name: _plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value
