"""Contact physics for the robot and what is near it."""

import math
from collections.abc import Collection

import mujoco
import numpy as np

from robomem.geometry import Array
from robomem_sim.home.arm import tuning
from robomem_sim.home.arm.joints import JOINTS
from robomem_sim.home.arm.kinematics import arm_spec, body_pose
from robomem_sim.home.arm.surroundings import FIXED, LIMB, TRUNK, Surroundings, within
from robomem_sim.home.scene import Scene
from robomem_sim.strokes import wrap

REACH_M = 1.15  # from the base's centre, with a thing in the gripper
MOVING_REACH_M = 0.3  # round a thing that is on the move
ROAM_M = 0.35  # how far the base or such a thing may go before the model is built anew
SUPPORT_M = 0.2  # fixed things are taken from this much farther out than loose ones

_DRIFT = 1e-3  # metres and radians in a step. A base that is farther off has been put elsewhere
_BASE = slice(3)
_ARM = slice(3, 3 + len(JOINTS))


class Physics:
    """A small MuJoCo model round `base`, which is (x, y, yaw), and round the `moving` things.

    All other loose things start asleep, so they stay exactly where they are until touched.
    """

    def __init__(self, scene: Scene, base: Array, angles: Array, moving: Collection[str]) -> None:
        self._shell = scene.shell
        self._things = scene.by_id
        self._poses = {thing.id: thing.world_from_model for thing in scene.things}
        self._regions = self._needed(base, moving) + np.array([0, 0, ROAM_M])
        loose = [t for t in scene.things if t.small and within(t.bounds, self._regions)]
        spec = arm_spec()
        tuning.add_drives(spec)
        near = Surroundings(spec, scene, loose, self._regions + np.array([0, 0, SUPPORT_M]))
        self._model, self._owners = near.compile()
        self._bodies = {t.id: body.id for t, body in zip(loose, near.bodies, strict=True)}
        model = self._model
        tuning.tune_contacts(model)
        self._pads = [int(model.body(f"{side}_finger").geomadr[0]) for side in ("left", "right")]
        for name in self._bodies.keys() - set(moving):
            tree = model.body_treeid[self._bodies[name]]
            model.tree_sleep_policy[tree] = mujoco.mjtSleepPolicy.mjSLEEP_INIT
        # MuJoCo refuses to start a thing asleep that it sees touching one that is awake.
        model.opt.disableflags ^= mujoco.mjtDisableBit.mjDSBL_CONTACT
        self._data = data = mujoco.MjData(model)
        model.opt.disableflags ^= mujoco.mjtDisableBit.mjDSBL_CONTACT
        data.qpos[_BASE], data.qpos[_ARM] = base, angles
        mujoco.mj_forward(model, data)
        self._kept = data.xpos.copy(), data.xquat.copy()

    def fits(self, scene: Scene, base: Array, moving: Collection[str]) -> bool:
        """Whether it has all that is now in reach, and nothing else has changed the scene."""
        if scene.shell is not self._shell or len(scene.things) != len(self._things):
            return False
        for thing in scene.things:
            known = self._things.get(thing.id)
            if known is None or thing.world_from_model is not self._poses[thing.id]:
                return False
            if thing is not known and not (thing.id in self._bodies and thing.model is known.model):
                return False
        have = self._regions
        return all(
            (np.linalg.norm(have[:, :2] - (x, y), axis=1) + radius <= have[:, 2]).any()
            for x, y, radius in self._needed(base, moving)
        )

    def take_speeds(self, other: "Physics") -> None:
        """Carry on the motion of the model that this one replaces."""
        self._data.qvel[: _ARM.stop] = other._data.qvel[: _ARM.stop]
        for name in self._bodies.keys() & other._bodies.keys():
            self._speed(name)[:] = other._speed(name)

    @property
    def angles(self) -> Array:
        return np.array(self._data.qpos[_ARM])

    def advance(self, targets: Array, base: Array, base_speeds: Array, seconds: float) -> None:
        """Run with the servos aimed at `targets`, and the base going between two speeds (2, 3)."""
        data = self._data
        if base_speeds.any() and (held := self.held()):
            self._undo_drift(held, base, base_speeds[:, 2].mean() ** 2 * seconds)
        data.qpos[_BASE], data.qvel[_BASE] = base, base_speeds[0]
        data.qfrc_applied[_BASE] = tuning.BASE_INERTIA * (base_speeds[1] - base_speeds[0]) / seconds
        data.ctrl = targets
        steps = max(1, round(seconds / tuning.TIMESTEP_S))
        self._model.opt.timestep = seconds / steps
        mujoco.mj_step(self._model, data, steps)

    def resistance(self, direction: Array) -> float:
        """Newtons with which fixed things oppose a motion of the base, through the arm."""
        force = -float(self._data.qfrc_constraint[_BASE] @ direction)
        if force <= 0:
            return 0.0
        held, kinds = self.held(), self._model.geom_contype
        for fixed, other in self._touching():
            if kinds[fixed] == FIXED and (
                kinds[other] == LIMB or (held and self._owners[other] == held)
            ):
                return force
        return 0.0

    def moved(self) -> dict[str, Array]:
        """The poses of the things that have moved since this was last asked."""
        data = self._data
        mujoco.mj_kinematics(self._model, data)
        positions, turns = self._kept
        changed = (data.xpos != positions).any(axis=1) | (data.xquat != turns).any(axis=1)
        self._kept = data.xpos.copy(), data.xquat.copy()
        poses = {name: body_pose(data.body(i)) for name, i in self._bodies.items() if changed[i]}
        self._poses.update(poses)
        return poses

    def held(self) -> str | None:
        """The loose thing that both fingers touch."""
        pairs = self._touching()
        left, right = ({self._owners[b] for a, b in pairs if a == pad} for pad in self._pads)
        return min((name for name in self._bodies if name in left & right), default=None)

    def borne(self) -> set[str]:
        """The loose things that touch the robot."""
        kinds = self._model.geom_contype
        touched = {self._owners[b] for a, b in self._touching() if kinds[a] & (LIMB | TRUNK)}
        return {name for name in self._bodies if name in touched}

    def _undo_drift(self, held: str, base: Array, whirl: float) -> None:
        """Take out two errors of stepping, which would work a held thing out of the firmest grip.

        The base has integrated to some microns from `base`. Setting it right without the thing
        would part that from a finger. And MuJoCo's contacts leave out centripetal acceleration, so
        it creeps outwards with `whirl`, the squared turning speed times the seconds.
        """
        first = self._model.jnt_qposadr[self._model.body_jntadr[self._bodies[held]]]
        pose, was = self._data.qpos[first : first + 7], self._data.qpos[_BASE]
        turn = wrap(base[2] - was[2])
        if math.hypot(*(base - was)[:2], turn) > _DRIFT:
            return
        x, y = pose[:2] - was[:2]
        creep = whirl * (tuning.FRICTION_LAG_S - self._model.opt.timestep / 2)
        pose[:2] = base[:2] + (1 - creep) * np.array([x - turn * y, y + turn * x])
        mujoco.mju_mulQuat(pose[3:], np.array([1, 0, 0, turn / 2]), pose[3:].copy())

    def _touching(self) -> list[tuple[int, int]]:
        """The geoms in contact, each pair in both orders."""
        pairs = self._data.contact.geom.tolist()
        return [(a, b) for a, b in pairs] + [(b, a) for a, b in pairs]

    def _speed(self, name: str) -> Array:
        first = self._model.body_dofadr[self._bodies[name]]
        speed: Array = self._data.qvel[first : first + 6]
        return speed

    def _needed(self, base: Array, moving: Collection[str]) -> Array:
        things = [(*self._poses[name][:2, 3], MOVING_REACH_M) for name in sorted(moving)]
        return np.array([(*base[:2], REACH_M), *things])
