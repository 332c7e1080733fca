"""A maker's URDF, with meshes that are not there, against kinematics worked by hand."""

import math

import numpy as np
import pytest

from robomem import InputError
from robomem.geometry import planar_pose, rigid
from robomem_ros.robot.model import Model
from robomem_ros.robot.settings import RosSettings

pytestmark = pytest.mark.ros
MESH = '<visual><geometry><mesh filename="package://maker/arm.dae"/></geometry></visual>'
LIMIT = '<limit lower="{}" upper="{}" velocity="0.5" effort="1"/>'


def part(name, kind, parent, xyz, more=""):
    return f"""<link name="{name}_link">{MESH}</link>
    <joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{name}_link"/>
    <origin xyz="{xyz}"/><axis xyz="0 0 1"/>{more}</joint>"""


URDF = f"""<?xml version="1.0"?><robot name="scara"><link name="floor"/>
{part("base", "fixed", "floor", "0 0 0.1")}
{part("torso", "prismatic", "base_link", "0 0 0.2", LIMIT.format(0, 0.5))}
{part("shoulder", "revolute", "torso_link", "0 0 0", LIMIT.format(-2, 2))}
{part("elbow", "revolute", "shoulder_link", "0.4 0 0", LIMIT.format(0.1, 2.5))}
{part("wrist", "continuous", "elbow_link", "0.3 0 0")}
{part("finger", "prismatic", "wrist_link", "0.05 0 0", LIMIT.format(0, 0.04))}
{part("thumb", "prismatic", "wrist_link", "0.05 0 0", '<mimic joint="finger" multiplier="-1"/>')}
<gazebo><plugin name="drive"/></gazebo><ros2_control name="c"><joint name="elbow"/></ros2_control>
</robot>"""
ARM = {"action": "/arm", "joints": ("shoulder", "elbow", "wrist"), "link": "wrist_link"}
GRIPPER = {"action": "/grip", "joint": "finger", "open": 0.04, "opening": 0.08}


def model(urdf=URDF, **changes):
    arm = ARM | {"link_from_gripper": (0.1, 0, 0, 0, 0, 0, 1)} | changes
    return Model(urdf, RosSettings(base_frame="base_link", arm=arm, gripper=GRIPPER))


def by_hand(torso, shoulder, elbow, wrist):
    pose = planar_pose(0, 0, shoulder) @ planar_pose(0.4, 0, elbow) @ planar_pose(0.3, 0, wrist)
    return rigid(np.eye(3), (0, 0, 0.2 + torso)) @ pose @ planar_pose(0.1, 0, 0)


def test_poses_and_joints_agree_both_ways():
    arm, rng = model(), np.random.default_rng(0)
    for _ in range(20):
        values = rng.uniform((0, -1.5, 0.5, -3), (0.5, 1.5, 2, 3))
        joints = dict(zip(("torso", *ARM["joints"]), values, strict=True))
        assert np.allclose(arm.base_from_gripper(joints), by_hand(*values))
        near = joints | {name: joints[name] + rng.uniform(-0.4, 0.4) for name in ARM["joints"]}
        assert arm.reach(by_hand(*values), near) == pytest.approx(joints, abs=0.01)


@pytest.mark.parametrize("values", [(0.2, 0, 1, 0), (0.1, 2.6, 0.1, 0)])
def test_it_moves_no_other_joint_and_keeps_to_the_limits(values):
    assert model().reach(by_hand(*values), {"torso": 0.1, "shoulder": 1, "elbow": 1}) is None


def test_meshes_are_covered_by_rods_and_a_mimic_follows():
    spheres = model().body({"shoulder": math.pi / 2, "finger": 0.04})
    for point in ((0, 0.23, 0.2), (0, 0.55, 0.2), (0, 0.75, 0.29), (0, 0.75, 0.11)):
        assert (np.linalg.norm(spheres[:, :3] - point, axis=1) < spheres[:, 3]).any()
    assert (np.linalg.norm(spheres[:, :3] - (0.3, 0, 0.2), axis=1) > spheres[:, 3]).all()


@pytest.mark.parametrize(
    ("urdf", "changes", "words"),
    [
        (URDF, {"link": "wirst_link"}, "Did you mean 'wrist_link'"),
        (URDF, {"joints": ("base",)}, "no moving joint 'base'"),
        (URDF[:300], {}, "cannot be read"),
        (URDF.replace('lower="-2"', 'lower="${low}"'), {}, "xacro"),
        (URDF.replace('<parent link="floor"/>', '<parent link="cellar"/>'), {}, "cannot be used"),
    ],
)
def test_a_wrong_urdf_or_name_is_refused(urdf, changes, words):
    with pytest.raises(InputError, match=words):
        model(urdf, **changes)
