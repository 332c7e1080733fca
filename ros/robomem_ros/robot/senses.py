"""All that a live robot reports: pictures, tf, joint states and its description."""

import math
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any, TypeVar

from robomem.errors import InputError, RobomemError, RobotError
from robomem.geometry import Array
from robomem_ros.msg import JointState, String, TFMessage
from robomem_ros.node import DurabilityPolicy, Node, QoSProfile, qos_profile_sensor_data
from robomem_ros.robot.camera import LiveCamera
from robomem_ros.robot.joints import LiveJoints
from robomem_ros.robot.settings import RosSettings
from robomem_ros.robot.tf import LiveTf

_T = TypeVar("_T")
_LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_RECHECK_S = 0.02


class Senses:
    """Both nodes must be spun. Pictures have their own, so that they hold up nothing else."""

    def __init__(self, settings: RosSettings, node: Node, picture_node: Node) -> None:
        self._settings, self._nodes, self._news = settings, (node, picture_node), threading.Event()
        self.tf, self.joints = LiveTf(settings), LiveJoints()
        self.urdf = _read_urdf(settings)
        self.cameras = {
            name: LiveCamera(name, camera, picture_node, self.tf, self._news.set)
            for name, camera in settings.cameras.items()
        }
        self.main = self.cameras[settings.main_camera]
        self._driven_joints = settings.driven_joints
        node.create_subscription(TFMessage, settings.tf, self._hear_tf, 100)
        node.create_subscription(TFMessage, settings.tf_static, self._hear_static_tf, _LATCHED)
        if settings.jointed:
            topic = settings.joint_states
            node.create_subscription(JointState, topic, self._hear_joints, qos_profile_sensor_data)
        if settings.jointed and self.urdf is None:
            node.create_subscription(String, settings.description, self._hear_urdf, _LATCHED)
        for name, camera in settings.cameras.items():
            if camera.maps:
                self.cameras[name].listen()

    def now(self) -> float:
        return float(self._nodes[0].get_clock().now().nanoseconds / 1e9)

    def world_from_base(self, time: float | None = None) -> Array | None:
        base = self._settings.base_frame
        return self.tf.pose(self.tf.world, base, time) if base else None

    @property
    def posed_until(self) -> float:
        """The last time for which the base's pose is known."""
        base = self._settings.base_frame
        return self.tf.latest(self.tf.world, base) if base else math.inf

    @property
    def jointed_until(self) -> float:
        """The last time for which the joints that are driven are known."""
        return self.joints.latest(self._driven_joints) if self._driven_joints else math.inf

    def wait(self, ready: Callable[[], _T | None]) -> _T | None:
        """What `ready` gives once it gives anything. None if the settings' patience runs out."""
        deadline = monotonic() + self._settings.patience
        while True:
            self._news.clear()
            if (found := ready()) is not None or monotonic() > deadline:
                return found
            self._news.wait(_RECHECK_S)

    @property
    def silence(self) -> float:
        """Of the link that carries commands, in seconds of wall time."""
        return self._nodes[0].silence

    def lost_link(self) -> RobotError | None:
        return next(filter(None, (node.link_error for node in self._nodes)), None)

    def lacks(self) -> list[RobomemError]:
        """All that has yet to come before the robot can be used."""
        if lost := self.lost_link():
            return [lost]
        blind = self.main.frame() is None
        return [*self.lacks_but_pictures(), *([self.main.why_not()] if blind else [])]

    def lacks_but_pictures(self) -> list[RobomemError]:
        settings, lacking = self._settings, list[RobomemError](filter(None, [self.lost_link()]))
        if settings.use_sim_time and not self.now():
            fix = "Start the simulator, or set use_sim_time to false."
            lacking.append(RobotError("Nothing has come on /clock.", fix))
        if settings.base_frame and self.posed_until == -math.inf:
            lacking.append(self.tf.why_not(settings.base_frame, self.now()))
        if unheard := [name for name in self._driven_joints if name not in self.joints.at()]:
            cause = f"{settings.joint_states} has given no position of {', '.join(unheard)}."
            lacking.append(RobotError(cause, "Start its broadcaster, and check the joints' names."))
        if settings.jointed and self.urdf is None:
            fix = "Start robot_state_publisher, or name the file as `urdf`."
            lacking.append(RobotError(f"No URDF has come on {settings.description}.", fix))
        return lacking

    def why_no_picture(self, camera: LiveCamera) -> RobomemError:
        if lacking := self.lacks_but_pictures():
            return lacking[0]
        taken, settings = camera.latest - self._settings.guard.tf_age, self._settings
        if self.posed_until < taken:
            return self.tf.why_not(settings.base_frame or "", camera.latest)
        if self.jointed_until < taken:
            cause = f"{settings.joint_states} has stopped, or is not on the camera's clock."
            return RobotError(cause, "Check its broadcaster.")
        return camera.why_not()

    def _hear_tf(self, message: Any) -> None:
        self.tf.hear(message, self.now(), static=False)

    def _hear_static_tf(self, message: Any) -> None:
        self.tf.hear(message, self.now(), static=True)

    def _hear_joints(self, message: Any) -> None:
        self.joints.hear(message, self.now())

    def _hear_urdf(self, message: Any) -> None:
        self.urdf = message.data


def _read_urdf(settings: RosSettings) -> str | None:
    if settings.urdf is None:
        return None
    try:
        return settings.urdf.expanduser().read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        why = getattr(error, "strerror", "it is not text")
        raise InputError(
            f"{settings.urdf} cannot be read: {why}.", "Name the robot's URDF file."
        ) from error
