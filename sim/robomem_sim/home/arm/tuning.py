"""The servos, the friction and the solver's settings: all that a URDF cannot say."""

from typing import Any

import mujoco

from robomem_sim.home.arm.joints import JOINTS
from robomem_sim.home.arm.surroundings import LOOSE
from robomem_sim.home.body import joint_limit

TIMESTEP_S = 0.004
SERVO_RAD_S = 50.0  # every servo's natural frequency; it is critically damped
SERVO_LEAD_S = 2 / SERVO_RAD_S  # aiming this far ahead cancels the damping's lag
# How far from its target a servo is when it gives all its force.
SLIDE_SATURATION_M = 0.004
FINGER_SATURATION_M = 0.002
HINGE_SATURATION_RAD = 0.012
BASE_INERTIA = 1e6  # the base goes where its wheels take it, whatever the arm does

# Sliding friction, then the lever arms in metres of friction against twisting and rolling.
PAD_FRICTION = (1.0, 0.008, 0.002)
FRICTION = (0.6, 0.004, 0.001)
# MuJoCo's contacts soften as things get lighter: its defaults let fingers sink through a pen.
SOLREF = (2 * TIMESTEP_S, 1.0)
SOLIMP = (0.99, 0.999, 0.001, 0.5, 2.0)
ASLEEP_M_S = 0.002
# Friction follows a change of speed this much late. MuJoCo's damping of a contact sets it.
FRICTION_LAG_S = SOLIMP[1] * SOLREF[0] / 2


def add_drives(spec: Any) -> None:
    """Give the base joints for x, y and yaw, and the arm servos that carry its own weight."""
    slide, hinge = mujoco.mjtJoint.mjJNT_SLIDE, mujoco.mjtJoint.mjJNT_HINGE
    base = spec.body("base")
    for kind, axis in ((slide, (1, 0, 0)), (slide, (0, 1, 0)), (hinge, (0, 0, 1))):
        base.add_joint(type=kind, axis=axis, armature=BASE_INERTIA)
    for body in base.find_all("body"):
        body.gravcomp = 1
    for name in JOINTS:
        joint = spec.joint(name)
        saturation = SLIDE_SATURATION_M if joint.type == slide else HINGE_SATURATION_RAD
        effort = joint_limit(name, "effort")
        stiffness = effort / (FINGER_SATURATION_M if "finger" in name else saturation)
        joint.armature = stiffness / SERVO_RAD_S**2
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=stiffness, kv=stiffness * SERVO_LEAD_S)
        servo.forcerange = (-effort, effort)


def tune_contacts(model: Any) -> None:
    """Set a compiled model up for firm grasps. Things at rest sleep, and then cost nothing."""
    options = model.opt
    options.timestep = TIMESTEP_S
    options.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    options.cone, options.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    options.tolerance, options.iterations = 1e-10, 30
    options.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
    options.sleep_tolerance = ASLEEP_M_S
    model.geom_solref, model.geom_solimp, model.geom_friction = SOLREF, SOLIMP, FRICTION
    model.eq_solref, model.jnt_solref = SOLREF, SOLREF
    model.geom_condim[model.geom_contype == LOOSE] = 6
    for finger in ("left_finger", "right_finger"):
        model.geom_friction[model.body(finger).geomadr] = PAD_FRICTION
