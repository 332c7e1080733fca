"""Whether the arm, and a thing that it holds, have room."""

import mujoco
import numpy as np

from robomem.geometry import Array, invert
from robomem_sim.home.arm.joints import STOWED, with_opening
from robomem_sim.home.arm.kinematics import Links, arm_spec, free_joint_position
from robomem_sim.home.arm.surroundings import LIMB, LOOSE, Surroundings
from robomem_sim.home.scene import Scene, Thing

RADIUS_M = 1.9  # of the part of the scene that is checked
# The room that is wanted on the way, and when closing in on a thing or a top.
PASSING_M = 0.01
FINGERS_M = 0.0015
HAND_M = 0.004
RESTING_M = -0.002  # a thing touches what it stands on


class Clearance:
    """Checks poses against the scene round `centre`. Only `thing` may be anywhere else."""

    def __init__(self, scene: Scene, thing: Thing, centre: Array) -> None:
        spec = arm_spec()
        spec.body("base").add_freejoint()
        near = Surroundings(spec, scene, [thing], np.array([[*centre[:2], RADIUS_M]]))
        for geom in spec.geoms:
            geom.margin = PASSING_M if geom.contype in (LIMB, LOOSE) else 0
        model, _ = near.compile()
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD
        self._model, self._data = model, mujoco.MjData(model)
        bodies = [model.body(name).id for name in ("left_finger", "right_finger", "hand", "wrist")]
        self._finger = np.isin(model.geom_bodyid, bodies[:2])
        self._hand = np.isin(model.geom_bodyid, bodies)
        self._limb, self._thing = model.geom_contype == LIMB, model.geom_contype == LOOSE
        self._robot = model.body_rootid[model.geom_bodyid] == model.body("base").id
        self._gripper_from_base = invert(Links().base_from("gripper", STOWED))

    def hand_fits(
        self, world_from_gripper: Array, opening: float, world_from_thing: Array, close: bool
    ) -> bool:
        """Whether the open hand alone has room: a quick test that needs no base pose."""
        world_from_base = world_from_gripper @ self._gripper_from_base
        pairs, gaps = self._gaps(world_from_base, with_opening(STOWED, opening), world_from_thing)
        counted = self._hand[pairs].any(axis=1) & ~self._robot[pairs].all(axis=1)
        return not (counted & (gaps < self._wanted(pairs, close))).any()

    def arm_fits(
        self,
        world_from_base: Array,
        angles: Array,
        world_from_thing: Array,
        held: bool,
        close: bool,
    ) -> bool:
        """Whether the whole arm has room. `close` allows it nearer to things."""
        pairs, gaps = self._gaps(world_from_base, angles, world_from_thing)
        limb, thing = self._limb[pairs].any(axis=1), self._thing[pairs].any(axis=1)
        counted = limb | thing & held
        if held:
            counted &= ~(thing & self._hand[pairs].any(axis=1))
        return not (counted & (gaps < self._wanted(pairs, close))).any()

    def _wanted(self, pairs: Array, close: bool) -> Array | float:
        if not close:
            return PASSING_M
        kinds = [self._finger[pairs].any(axis=1), self._limb[pairs].any(axis=1)]
        return np.select(kinds, [FINGERS_M, HAND_M], RESTING_M)

    def _gaps(self, base: Array, angles: Array, thing: Array) -> tuple[Array, Array]:
        """The pairs of geoms (N, 2) that are near each other, and their distances."""
        data = self._data
        data.qpos = np.concatenate([free_joint_position(base), angles, free_joint_position(thing)])
        mujoco.mj_kinematics(self._model, data)
        mujoco.mj_collision(self._model, data)
        return data.contact.geom, data.contact.dist
