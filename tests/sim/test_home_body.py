"""The robot picks a thing up and sets it down, while its memory watches."""

import numpy as np
import pytest

import robomem
from conftest import unavailable
from robomem.errors import SetupError
from robomem.geometry import planar_pose, rigid, transform
from robomem.perception.body import BodyConfig, without_body
from robomem.robot import LookAt, Outcome
from robomem_sim import home
from robomem_sim.home.arm import link_models
from robomem_sim.home.arm.expert import ArmExpert
from robomem_sim.home.body import Posture
from robomem_sim.home.modelling.meshes import box
from robomem_sim.home.modelling.model import Material, Model, Top
from robomem_sim.home.scene import Scene, Thing
from robot_contract import carry_out, world_points
from stage import COLORS, labelled

DESK_M = 0.7
FROM, TO = (0.7, 0.15, DESK_M), (0.65, -0.15, DESK_M)


def painted(label, *meshes):
    return {Material(tuple(np.divide(COLORS[label], 255))): list(meshes)}


@pytest.fixture
def robot():
    """In a bare room, before a desk with a mug, all in the stage's colours."""
    try:
        robot = home.connect(rooms=1, width=320, height=240, step=1.0)
    except SetupError as error:
        unavailable(str(error))
    walls = (box(4, 0.1, 2.4).at(y=2.05).turned("z", 90 * side) for side in range(4))
    shell = Model(painted("wall", *walls) | painted("floor", box(4, 4, 0.1).at(z=-0.1)))
    desk = Model(painted("desk", box(0.7, 1.1, DESK_M)), (Top(0.7, 1.1, DESK_M),))
    mug = Model(painted("mug", box(0.06, 0.06, 0.1)), mass=0.2)
    things = (
        Thing("desk", "desk", desk, planar_pose(0.8, 0, 0)),
        Thing("mug", "mug", mug, rigid(np.eye(3), FROM), "desk", small=True),
    )
    robot.world.scene, robot.world.posture = Scene(shell, things, (0, 0, 0)), Posture(0, 0, 0)
    with robot:
        carry_out(robot, LookAt((0.7, 0, DESK_M)))
        yield robot


def test_a_stowed_arm_leaves_the_observation_alone(robot):
    seen = robot.observe()
    assert without_body(seen, BodyConfig()) is seen


def test_no_depth_is_left_on_the_arm_or_its_load(robot):
    seen = carry_out(robot, ArmExpert(robot.world).pick("mug"))
    assert seen.holding

    def above_the_desk(observation):
        x, _, z = world_points(observation.frames["head"]).T
        return np.count_nonzero((z > DESK_M + 0.03) & (x < 1.5))

    assert above_the_desk(seen) > 2000
    assert above_the_desk(without_body(seen, BodyConfig())) == 0
    for link, pose in robot.world.arm.links(robot.world.posture).items():
        points = transform(pose, link_models()[link].vertices)[:, None]
        gaps = np.linalg.norm(points - seen.body[:, :3], axis=-1) - seen.body[:, 3]
        assert gaps.min(axis=1).max() < 1e-4, link


def test_a_thing_is_held_and_then_has_moved(robot, memory):
    agent, expert = robomem.Agent(memory, robot), ArmExpert(robot.world)

    def watch(command):
        action = robot.send(command, timeout=60)
        while action.outcome is None:
            agent.observe(seen := robot.observe())
            (mug,) = labelled(memory, "mug")
            assert mug.state.get("held", False) == seen.holding
            assert mug.status == "present" or not seen.holding
        assert action.outcome is Outcome.DONE
        return mug

    for _ in range(2):
        agent.observe(robot.observe(), attention="close")
    (mug,), known = labelled(memory, "mug"), {thing.id for thing in memory.objects()}
    assert watch(expert.pick("mug")).state == {"held": True}
    carried = robot.now()
    after = watch(expert.place(np.array([TO]))[0])
    assert (after.id, after.state, after.on.label) == (mug.id, {"held": False}, "desk")
    assert after.position[:2] == pytest.approx(TO[:2], abs=0.04)
    assert memory.get(mug.id, carried).state == {"held": True}
    assert {thing.id for thing in memory.objects()} == known
    changes = [(change.kind, change.object.id) for change in memory.changes()]
    assert [change for change in changes if change[0] != "state"] == [("moved", mug.id)]
