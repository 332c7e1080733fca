"""A robot's URDF as a kinematic model: where its links are, and which joints put them somewhere."""

import threading
from collections.abc import Iterable, Mapping, Sequence

import mink
import mujoco
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from robomem.errors import InputError, suggest
from robomem.geometry import Array, invert, rigid, transform
from robomem.spheres import placed
from robomem_ros.robot.settings import Placement, RosSettings
from robomem_ros.robot.urdf import Urdf

Joints = Mapping[str, float]

_TURN_COST = 0.3  # metres that a radian of error counts for
_PREFERENCE_COST = 0.01
_EXACT_M, _NEAR_ENOUGH_M = 2e-4, 3e-3
_STALLED = 1e-4  # a step of the joints this small ends the search
_ITERATIONS = 40
_AIMED = 0.02  # radians


class Model:
    """It may be used from any thread. A joint that is not given is at zero."""

    def __init__(self, urdf_text: str, settings: RosSettings) -> None:
        self._urdf, self._lock, self._arm = Urdf(urdf_text), threading.Lock(), settings.arm
        self._base = settings.base_frame or ""
        _check("link", [self._base, *([self._arm.link] if self._arm else [])], self._urdf.links)
        _check("joint", settings.driven_joints, self._urdf.joints)
        try:
            self._model = mujoco.MjModel.from_xml_string(self._urdf.skeleton)
        except ValueError as error:
            raise InputError(
                f"The URDF cannot be used: {str(error).strip()}", "Check it with check_urdf."
            ) from error
        self._configuration = mink.Configuration(self._model)
        if self._arm:
            self._link_from_gripper = _matrix(self._arm.link_from_gripper)
            self._spheres = self._urdf.spheres(self._arm.thickness)

    def speeds(self, names: Sequence[str], most: float) -> Array:
        return np.array([min(self._urdf.joints[name].speed, most) for name in names])

    def moved_by(self, names: Sequence[str]) -> str:
        """The link that the last of these joints carries."""
        links = (self._urdf.joints[name].child for name in names)
        return max(links, key=lambda link: int(self._model.body(link).id))

    def base_from_gripper(self, joints: Joints) -> Array:
        assert self._arm
        with self._lock:
            self._move(joints)
            return np.asarray(self._base_from(self._arm.link) @ self._link_from_gripper)

    def base_from_link(self, base_from_gripper: Array) -> Array:
        return np.asarray(base_from_gripper @ invert(self._link_from_gripper))

    def body(self, joints: Joints) -> Array:
        """Spheres over the whole robot, in the base frame."""
        with self._lock:
            self._move(joints)
            parts = [placed(self._base_from(link), each) for link, each in self._spheres.items()]
        return np.concatenate([np.zeros((0, 4)), *parts])

    def reach(self, base_from_gripper: Array, joints: Joints) -> dict[str, float] | None:
        """The joints, with the arm's moved to that pose. None if it is out of reach.

        The search starts where they are and never jumps, so the arm does not flip over.
        """
        assert self._arm
        model, configuration, arm = self._model, self._configuration, self._arm
        task = mink.RelativeFrameTask(
            arm.link, "body", self._base, "body", 1.0, _TURN_COST, lm_damping=0.05
        )
        task.set_target(mink.SE3.from_matrix(self.base_from_link(base_from_gripper)))
        rest = mink.PostureTask(model, _PREFERENCE_COST * self._row(dict.fromkeys(arm.prefer, 1)))
        rest.set_target(self._row(arm.prefer))
        others = {name: np.zeros(1) for name in self._urdf.joints if name not in arm.joints}
        limits: list[mink.Limit] = [mink.ConfigurationLimit(model, gain=1.0)]
        limits += [mink.VelocityLimit(model, others)] if others else []
        with self._lock:
            self._move(joints, within_limits=True)
            for _ in range(_ITERATIONS):
                step = mink.solve_ik(configuration, [task, rest], 1.0, "daqp", 1e-6, limits=limits)
                configuration.integrate_inplace(step, 1.0)
                offset = task.compute_error(configuration)
                error = np.linalg.norm([*offset[:3], *(_TURN_COST * offset[3:])])
                if error < _EXACT_M or np.abs(step).max() < _STALLED:
                    break
            found = {name: float(configuration.q[self._place(name)]) for name in arm.joints}
        return {**joints, **found} if error < _NEAR_ENOUGH_M else None

    def aim(
        self, names: Sequence[str], link_from_camera: Array, point: Array, joints: Joints
    ) -> Array | None:
        """Positions of these joints that centre a point of the base frame in a camera, if any."""
        link = self.moved_by(names)

        def miss(values: Array) -> Array:
            self._move({**joints, **dict(zip(names, values, strict=True))})
            seen = transform(invert(self._base_from(link) @ link_from_camera), point)
            return np.asarray(seen / max(np.linalg.norm(seen), 1e-9) - (0, 0, 1))

        low, high = np.transpose([self._urdf.joints[name].limits for name in names])
        now = np.array([joints[name] for name in names])
        with self._lock:
            # From where it is, the search may end against a limit on the wrong side.
            for start in (now, now * 0, now * 0 + 1.5, now * 0 - 1.5):
                fit = least_squares(miss, start.clip(low, high), bounds=(low, high), ftol=1e-4)
                if np.linalg.norm(fit.fun) < _AIMED:
                    return np.asarray(fit.x)
        return None

    def _move(self, joints: Joints, *, within_limits: bool = False) -> None:
        positions = self._urdf.with_mimics(joints)
        if within_limits:
            known = self._urdf.joints
            positions = {n: float(np.clip(at, *known[n].limits)) for n, at in positions.items()}
        self._configuration.update(self._row(positions))

    def _row(self, values: Joints) -> Array:
        row = np.zeros(self._model.nq)
        for name, value in values.items():
            row[self._place(name)] = value
        return row

    def _place(self, joint: str) -> int:
        return int(self._model.joint(joint).qposadr[0])

    def _base_from(self, link: str) -> Array:
        base, body = (self._configuration.data.body(name) for name in (self._base, link))
        return np.asarray(
            invert(rigid(base.xmat.reshape(3, 3), base.xpos))
            @ rigid(body.xmat.reshape(3, 3), body.xpos)
        )


def _check(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            moving = "moving " * (kind == "joint")
            raise InputError(f"The URDF has no {moving}{kind} '{name}'.", suggest(name, known))


def _matrix(values: Placement) -> Array:
    return rigid(Rotation.from_quat(values[3:]).as_matrix(), values[:3])
