"""A ROS 2 robot, as the agent sees it."""

import atexit
import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from time import monotonic, sleep

from robomem.commands import check_command
from robomem.errors import RobotError
from robomem.robot import Action, Command, Observation, Robot, Stream, require
from robomem_ros.node import Node, spin
from robomem_ros.robot import alarms
from robomem_ros.robot.guard import Guard
from robomem_ros.robot.hazards import Hazards
from robomem_ros.robot.model import Model
from robomem_ros.robot.motors import Motors
from robomem_ros.robot.observer import Observer
from robomem_ros.robot.senses import Senses
from robomem_ros.robot.settings import RosSettings

_log = logging.getLogger(__name__)


class RosRobot(Robot):
    """It only watches, unless the settings allow motion. See docs/ros.md.

    When the guard has stopped it, the next `observe` or `send` raises an error that says why.

    Attributes:
        node: Carries all but the pictures. It is spun already.
    """

    def __init__(self, settings: RosSettings) -> None:
        self.settings, self.name, self.radius = settings, settings.name, settings.radius
        self.up = 0.0, 0.0, 1.0
        with ExitStack() as opened:
            self.node = self._open("robomem", opened)
            self._senses = senses = Senses(settings, self.node, self._open("robomem_eyes", opened))
            hazards = Hazards(settings, senses)
            self._guard = guard = Guard(senses.now, hazards.first, settings.guard.unwatched)
            opened.callback(guard.close)
            if settings.allow_motion:
                hazards.listen(self.node, guard.stop)
            self._await_senses()
            model = Model(senses.urdf or "", settings) if settings.jointed else None
            self._observer = Observer(settings, senses, model, guard.check)
            self._motors = self._start_motors(model, opened) if settings.allow_motion else None
            self.capabilities = self._motors.capabilities if self._motors else frozenset()
            if self.capabilities and (topic := settings.guard.estop) and not hazards.hears_estop:
                _log.warning("Nothing has come on the e-stop's topic, %s, as yet.", topic)
            self._opened = opened.pop_all()

    def now(self) -> float:
        return max(self._senses.now(), self._observer.time)

    def observe(self) -> Observation:
        """Waits for a picture that is newer than the last, and than the end of the last command."""
        self._guard.watched()
        seen = self._observer.observe(self._guard.ended)
        self._guard.watched()
        gripper = self._motors.gripper if self._motors else None
        return replace(seen, holding=gripper.holding()) if gripper else seen

    def streaming(self, stream: Stream) -> AbstractContextManager[None]:
        return self._observer.streaming(stream)

    def send(self, command: Command, *, timeout: float) -> Action:
        self._guard.check()
        if self._motors is None:
            raise RobotError(
                f"The robot '{self.name}' may only watch, so it takes no "
                f"{type(command).__name__} command.",
                "Give --allow-motion, or allow_motion=True to connect.",
            )
        require(self, type(command))
        check_command(command, timeout)
        return self._guard.begin(self._motors.move_for(command), timeout)

    def stop(self, reason: str) -> None:
        """Stop moving, and end what the agent is doing. It may be called from any thread."""
        self._guard.stop(RobotError(reason, "Give the command again when it is safe."))

    def close(self) -> None:
        """If the link went while the robot moved, it waits `patience` seconds to stop it."""
        with self._opened:
            self._guard.close()
            motors, self._motors = self._motors, None
            if motors:
                self._see_it_stopped(motors)

    def _see_it_stopped(self, motors: Motors) -> None:
        limits, url = self.settings.guard, self.settings.url
        lately = monotonic() - self._guard.halted_at < 3 * limits.link_silence

        def stopped() -> bool | None:
            in_doubt = lately and self.node.silence > limits.link_lag
            return not (in_doubt or motors.owe_a_stop) or None

        told_at = self._guard.halted_at
        if not stopped():
            _log.warning("Waiting for the link to %s, to make sure that the robot stops.", url)
            if not self._senses.wait(stopped):
                _log.error("The robot could not be told to stop, and may still be moving.")
                return
            told_at = monotonic()
        # A bridge withdraws a leaving client's publishers, and may lose their last messages.
        sleep(max(0, told_at + limits.linger - monotonic()))

    def _open(self, name: str, opened: ExitStack) -> Node:
        node = open_node(name, self.settings)
        opened.callback(node.destroy_node)
        threading.Thread(target=self._spin, args=[node], name=name, daemon=True).start()
        return node

    def _spin(self, node: Node) -> None:
        while True:
            try:
                return spin(node)
            except Exception as error:
                _log.exception("A message could not be handled.")
                self.stop(f"A message could not be handled: {error!r}.")

    def _await_senses(self) -> None:
        senses = self._senses
        if not senses.wait(lambda: not senses.lacks() or None) and (lacking := senses.lacks()):
            first, *others = lacking
            raise RobotError(first.cause, "\n".join([first.fix, *map(str, others)]))

    def _start_motors(self, model: Model | None, opened: ExitStack) -> Motors:
        motors = Motors(self.node, self.settings, self._senses, model)
        stop: Callable[[str], None] = self.stop
        if not alarms.arm(stop):
            _log.warning("Signals will not stop the robot, unless the main thread connects to it.")
        opened.callback(alarms.disarm, stop)
        atexit.register(self.close)
        opened.callback(atexit.unregister, self.close)
        return motors


def open_node(name: str, settings: RosSettings) -> Node:
    return Node(
        name,
        url=settings.url,
        ca_file=settings.ca_file,
        use_sim_time=settings.use_sim_time,
        link_timeout=settings.guard.link_silence,
    )
