"""The arm's description, its reach and its contact physics, in a bare room with one table."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from robomem.errors import InputError, RobotError
from robomem.geometry import planar_pose, rigid, transform
from robomem.robot import Drive, FollowChunk, Navigate, Outcome
from robomem_sim.home import HomeSettings, body
from robomem_sim.home.arm import Arm, link_models, physics
from robomem_sim.home.arm.expert import ArmExpert
from robomem_sim.home.arm.grasps import grasps
from robomem_sim.home.arm.ik import InverseKinematics
from robomem_sim.home.arm.joints import JOINTS, STOWED
from robomem_sim.home.arm.kinematics import Links
from robomem_sim.home.arm.places import free_spots
from robomem_sim.home.body import Posture
from robomem_sim.home.catalog import SMALL
from robomem_sim.home.modelling.meshes import box
from robomem_sim.home.modelling.model import Material, Model, Top
from robomem_sim.home.scene import Scene, Thing
from robomem_sim.home.world import HomeWorld

TABLE_M = 0.7
WALL_M = 2.0  # from the middle of the room
DOWN = np.array([[0, -1.0, 0], [-1, 0, 0], [0, 0, -1]])
AHEAD = np.array([[0, 0, 1.0], [-1, 0, 0], [0, -1, 0]])


def table(name="table", height=TABLE_M, x=0.8, y=0.0):
    model = Model({Material(): [box(0.8, 0.9, height)]}, (Top(0.8, 0.9, height),))
    return Thing(name, name, model, planar_pose(x, y, 0))


def block(name="block", x=0.6, y=0.0, z=TABLE_M, mass=0.3, size=(0.05, 0.05, 0.08)):
    model = Model({Material(): [box(*size)]}, mass=mass)
    return Thing(name, name, model, rigid(np.eye(3), (x, y, z)), "table" if z else None, small=True)


@pytest.fixture(scope="module")
def shared_world():
    return HomeWorld(HomeSettings(rooms=1, pose_noise=0))


@pytest.fixture
def room(shared_world):
    def furnished(*things):
        wall = box(2 * WALL_M, 0.1, 2.4).at(y=WALL_M + 0.05)
        shell = Model({Material(): [wall.turned("z", 90 * side) for side in range(4)]})
        shared_world.halt()
        shared_world.scene = Scene(shell, things, (0, 0, 0))
        shared_world.posture, shared_world.arm = Posture(0, 0, 0), Arm()
        return shared_world

    return furnished


def run(world, command, step=0.1):
    action = world.begin(command, timeout=60)
    while action.outcome is None:
        world.step(step)
    return action.outcome


def go(world, *points, opening=0.1, rotation=DOWN):
    poses = np.array([rigid(rotation, point) for point in points])
    return run(world, FollowChunk(poses, np.full(len(poses), opening), 1.0))


def lift_block(world):
    assert go(world, (0.15, -0.1, 0.9), (0.6, 0, 0.9), (0.6, 0, 0.75)) is Outcome.DONE
    assert go(world, (0.6, 0, 0.75), (0.6, 0, 0.9), opening=0) is Outcome.DONE


def settle(world):
    for _ in range(50):
        world.step(0.1)
    assert not world.arm.busy


def where(world, name="block"):
    return world.scene.by_id[name].world_from_model[:3, 3]


@pytest.mark.parametrize(("pan", "tilt"), [(0, 0), (2.5, -1.3), (-0.7, 0.7)])
def test_the_head_moves_as_the_urdf_says(pan, tilt):
    posture = Posture(1, -2, 0.8, pan, tilt)
    described = posture.world_from_base @ Links().all(STOWED, pan, tilt)["head_camera"]
    assert posture.world_from_camera == pytest.approx(described, abs=1e-6)


@pytest.mark.parametrize("tilt", body.TILT_LIMITS_RAD)
def test_the_stowed_robot_fits_its_cylinder(tilt):
    links = Arm().links(Posture(0, 0, 0, tilt=tilt))
    points = np.concatenate([transform(links[n], m.vertices) for n, m in link_models().items()])
    assert np.hypot(*points[:, :2].T).max() == pytest.approx(body.RADIUS_M, abs=1e-6)
    assert points[:, 2].min() == pytest.approx(0, abs=0.002)
    assert body.CAMERA_HEIGHT_M < points[:, 2].max() < body.HEIGHT_M


@pytest.mark.parametrize("height", [0.02, 0.35, 1.05])
@pytest.mark.parametrize(
    "rotation", [DOWN, Rotation.from_rotvec((0.3, 0.6, 0.2)).as_matrix() @ AHEAD]
)
def test_reaches_55_cm_beyond_the_base(room, height, rotation):
    world, point = room(), (body.RADIUS_M + 0.55, 0, height + 0.02)
    assert go(world, (0.5, 0, 0.5), point, opening=0.06, rotation=rotation) is Outcome.DONE
    world.step(0.2)
    assert world.arm.base_from_gripper == pytest.approx(rigid(rotation, point), abs=0.003)
    assert world.arm.joints["gripper_opening"] == pytest.approx(0.06, abs=0.001)


def test_finds_angles_for_any_pose_that_the_joints_allow():
    solver, links, rng = InverseKinematics(), Links(), np.random.default_rng(0)
    low, high = ([body.joint_limit(name, end) for name in JOINTS] for end in ("lower", "upper"))
    for angles in rng.uniform(low, high, (100, len(JOINTS))):
        pose = links.base_from("gripper", angles)
        found = solver.solve(pose, STOWED)
        assert links.base_from("gripper", found) == pytest.approx(pose, abs=0.007)


def test_stops_at_the_last_pose_in_reach(room):
    world = room()
    assert go(world, (0.6, 0, 0.5), (1.2, 0, 0.5), (0.4, 0, 0.5)) is Outcome.UNREACHABLE
    assert world.arm.base_from_gripper[:3, 3] == pytest.approx((0.6, 0, 0.5), abs=0.006)


def test_builds_no_physics_while_stowed(room, monkeypatch):
    monkeypatch.delattr(physics, "Physics")
    world = room(table(), block())
    assert run(world, Drive(-0.3, 0.5, 2)) is Outcome.DONE


def test_furniture_blocks_the_arm_and_lets_it_go(room):
    world = room(table())
    assert go(world, (0.15, -0.1, 0.9), (0.6, 0, 0.9), (0.6, 0, 0.5)) is Outcome.BLOCKED
    assert world.arm.base_from_gripper[2, 3] == pytest.approx(TABLE_M + 0.01, abs=0.005)
    assert go(world, (0.6, 0, 0.9)) is Outcome.DONE


@pytest.mark.parametrize("step", [0.1, 3.0])
def test_a_wall_stops_the_base_through_the_arm(room, step):
    world = room()
    assert go(world, (0.7, 0, 0.8), rotation=AHEAD) is Outcome.DONE
    collisions = world.collisions
    for _ in range(4):
        assert run(world, Drive(0.5, 0, 5), step) is Outcome.BLOCKED
    assert world.posture.x + 0.71 == pytest.approx(WALL_M, abs=0.02)
    assert world.collisions == collisions + 4
    assert run(world, Drive(-0.3, 0, 1), step) is Outcome.DONE


@pytest.mark.parametrize("step", [0.1, 3.0])
def test_a_held_thing_rides_with_the_base_and_falls_when_let_go(room, step):
    world = room(table(), block())
    lift_block(world)
    assert (world.arm.held, world.scene.by_id["block"].on) == ("block", None)
    for drive in (Drive(0, 1, 3), Drive(0.5, 0, 1.5), Drive(-0.5, -1, 0.5)):
        assert run(world, drive, step) is Outcome.DONE
    expected = transform(world.posture.world_from_base, np.array([0.6, 0, 0.85]))
    assert where(world) == pytest.approx(expected, abs=0.01)
    go(world, (0.6, 0, 0.9))
    settle(world)
    assert world.arm.held is None
    assert world.scene.by_id["block"].bounds[0, 2] == pytest.approx(0, abs=0.002)


def test_turns_of_the_base_do_not_work_a_heavy_thing_out_of_a_firm_grip(room):
    world = room(table(), block(mass=1.0))
    lift_block(world)
    held = where(world)
    for turn in (1, -1) * 4:
        assert run(world, Navigate(planar_pose(0, 0, max(turn, 0) * 3))) is Outcome.DONE
    assert world.arm.held == "block"
    assert where(world)[:2] == pytest.approx(held[:2], abs=0.001)


def test_the_fingers_let_go_at_once_however_hard_they_were_told_to_shut(room):
    world = room(table(), block())
    lift_block(world)
    world.begin(FollowChunk(world.arm.base_from_gripper[None], np.array([0.1]), 0.1), timeout=2)
    world.step(0.2)
    assert world.arm.joints["gripper_opening"] == pytest.approx(0.05 + 0.2 * 0.16, abs=0.005)


def test_friction_alone_cannot_lift_what_is_too_heavy(room):
    """Two pads at 30 N and a friction of 1 hold 6.1 kg; the lift could raise 8."""
    world = room(table(), block(mass=7))
    lift_block(world)
    settle(world)
    assert where(world)[2] == pytest.approx(TABLE_M, abs=0.002)


def test_moves_what_it_knocks_and_nothing_else(room):
    bystander = block("bystander", y=-0.3)
    world = room(table(), block(y=0.3, size=(0.06, 0.06, 0.06)), bystander)
    push = [(0.6, y, 0.73) for y in (0.2, 0.3, 0.4, 0.5)]
    assert go(world, (0.15, -0.1, 0.9), (0.6, 0.2, 0.9), *push, opening=0) is Outcome.DONE
    settle(world)
    assert where(world)[2] < 0.1
    assert [thing.on for thing in world.truth() if thing.small] == [None, "table"]
    assert world.scene.by_id["bystander"] is bystander


def test_notices_a_scene_that_others_have_changed(room):
    world = room(table(), block(y=0.3))
    go(world, (0.15, -0.1, 0.9))
    moved = replace(world.scene.by_id["block"], world_from_model=block().world_from_model)
    world.scene = world.scene.having(moved)
    lift_block(world)
    assert world.arm.held == "block"


def test_the_same_commands_give_the_same_world(room):
    ends = []
    for _ in range(2):
        world = room(table(), block())
        lift_block(world)
        go(world, (0.6, 0, 0.9))
        settle(world)
        ends.append(world.scene.by_id["block"].world_from_model)
    assert np.array_equal(*ends)


@pytest.mark.parametrize(("label", "height"), [("bowl", 0.35), ("wine bottle", 0.9), ("mug", 0)])
def test_the_expert_takes_a_thing_to_another_table(room, label, height):
    model = SMALL[label].build(np.random.default_rng(0))
    thing = Thing("it", "unnamed", model, rigid(np.eye(3), (0.7, 0.1, height)), small=True)
    goal = table("goal", 0.6, x=-1.2)
    world = room(*([table(height=height)] if height else []), goal, thing)
    world.posture = Posture(-0.2, 0, 0)
    expert = ArmExpert(world)
    base = expert.stand_to_pick("it").world_from_base
    world.posture = Posture(*base[:2, 3], math.atan2(base[1, 0], base[0, 0]))
    assert run(world, expert.pick("it")) is Outcome.DONE
    assert where(world, "it")[2] > height + 0.05
    assert run(world, expert.carry()) is Outcome.DONE
    spots = free_spots(world.scene, thing, goal)[::-1]
    assert run(world, expert.stand_to_place(spots)) is Outcome.DONE
    chunk, spot = expert.place(spots)
    assert run(world, chunk) is Outcome.DONE
    settle(world)
    assert where(world, "it") == pytest.approx(spot, abs=0.01)
    assert (world.scene.by_id["it"].on, world.arm.stowed) == ("goal", True)
    assert world.events(0, world.time)[-1].new.on == "goal"


def test_grasps_span_a_thin_side_with_the_camera_on_top():
    found = grasps(block(size=(0.04, 0.2, 0.1)))
    poses = np.array([grasp.world_from_gripper for grasp in found])
    assert [grasp.width for grasp in found] == pytest.approx([0.04] * len(found))
    assert np.abs(poses[:, 0, 0]) == pytest.approx(1)
    assert poses[:, 2, 1].max() < 1e-9
    assert poses[0, :3, 3] == pytest.approx((0.6, 0, TABLE_M + 0.05), abs=0.025)


def test_the_expert_says_what_it_cannot_do(room):
    world = room(table(), block(size=(0.15, 0.15, 0.15)), block("far", x=1.15))
    expert = ArmExpert(world)
    assert expert.stand_to_pick("block") is None
    assert expert.pick("far") is None
    for name in ("blok", "table"):
        with pytest.raises(InputError, match="block"):
            expert.pick(name)
    with pytest.raises(RobotError, match="holds nothing"):
        expert.carry()
    go(world, (0.15, -0.1, 0.9))
    with pytest.raises(RobotError, match="in use"):
        expert.pick("block")
