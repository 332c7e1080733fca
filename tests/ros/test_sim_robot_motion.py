"""How the simulated ROS robot moves, stepped by hand so that nothing depends on the wall clock."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

import sims
from conftest import unavailable
from robomem.errors import InputError, SetupError
from robomem.geometry import invert, planar_pose, rigid
from robomem.logs.ros.pictures import depth_of
from robomem_sim.home.arm import Arm
from robomem_sim.home.arm.expert import ArmExpert
from robomem_sim.home.arm.ik import InverseKinematics
from robomem_sim.home.arm.joints import ARM_JOINTS, STOWED
from robomem_sim.home.body import Posture
from robomem_sim.home.robot import HomeRobot
from robomem_sim.on_ros import outgoing
from robomem_sim.on_ros.robot import SimRobot
from robomem_sim.on_ros.settings import SimRobotSettings
from sim_wire import (
    ABORTED,
    ARM,
    CANCELED,
    GRIPPER,
    HEAD,
    NAVIGATE,
    SUCCEEDED,
    grip,
    map_from,
    matrix,
    place,
    stamp,
    trajectory,
    twist,
)

pytestmark = pytest.mark.ros
HEAD_JOINTS = "head_pan", "head_tilt"
STEP_S = 0.05


class Bench:
    """A graph that keeps each topic's last message, and the robot on it."""

    def __init__(self, home, **settings):
        self.home, self.world, self.last, self.callbacks, self.servers = (
            home,
            home.world,
            {},
            {},
            {},
        )
        self.subscribed = {"/tf", "/odom", "/joint_states"}
        self.robot = SimRobot(self, home, SimRobotSettings(**settings))

    def advertise(self, topic):
        pass

    def wanted(self, topic):
        return topic.name in self.subscribed

    def publish(self, topic, message):
        self.last[topic.name] = message

    def subscribe(self, topic, callback):
        self.callbacks[topic.name] = callback

    def serve(self, server):
        self.servers[server.name] = server

    def begin(self, action, request):
        server, goal = (
            self.servers[action[0]],
            SimpleNamespace(status=None, feedback=lambda _: None),
        )
        goal.finish = lambda status, result: vars(goal).update(status=status, result=result)
        goal.cancel = lambda: server.cancel(goal)
        server.start(goal, server.check(request))
        return goal

    def do(self, action, request):
        goal = self.begin(action, request)
        for _ in range(3000):
            if goal.status:
                return goal
            self.robot.step()
        return pytest.fail("the goal never ended")

    def run(self, seconds, velocity=None):
        """The forward speed in each step, by the odometry."""
        speeds = []
        for _ in range(round(seconds / STEP_S)):
            if velocity:
                self.callbacks["/cmd_vel"]({"twist": velocity})
            self.robot.step()
            speeds.append(self.last["/odom"]["twist"]["twist"]["linear"]["x"])
        return np.array(speeds)

    def go(self, pose):
        return self.do(NAVIGATE, place(*pose[:2, 3], math.atan2(pose[1, 0], pose[0, 0])))

    @property
    def reported(self):
        return map_from("base", self.last["/tf"]["transforms"])


@pytest.fixture(scope="module")
def shared_home():
    try:
        home = HomeRobot(SimRobotSettings(**sims.SMALL | {"rooms": 2}).home())
    except SetupError as error:
        unavailable(str(error))
    with home:
        yield home, home.world.scene


@pytest.fixture
def home(shared_home):
    home, scene = shared_home
    home.world.halt()
    home.world.scene, home.world.arm = scene, Arm()
    sims.on_free_floor(home)
    return home


@pytest.fixture
def bench(home):
    bench = Bench(home)
    bench.run(STEP_S)
    return bench


def lifted(*heights, period=1.0, start=0.0):
    return trajectory(ARM_JOINTS, [[height, *STOWED[1:9]] for height in heights], period, start)


def test_velocity_rises_gently_and_zero_brakes_at_once(bench):
    speeds = bench.run(1.2, twist(5.0))
    assert np.diff(speeds, prepend=0).max() == pytest.approx(0.5 * STEP_S)
    assert speeds[-1] == pytest.approx(0.5)
    assert not bench.run(STEP_S, twist()).any()


def test_it_brakes_half_a_second_after_the_last_command(bench):
    bench.run(STEP_S, twist(0.1))
    assert np.count_nonzero(bench.run(1)) == 9
    bench.callbacks["/cmd_vel"](
        {"header": {"stamp": stamp(bench.world.time - 0.4)}, "twist": twist(0.1)}
    )
    assert np.count_nonzero(bench.run(1)) == 2


def test_a_setting_chooses_the_type_of_the_velocity_command(home):
    plain, stamped = Bench(home, stamped_twist=False), {"twist": twist(0.1)}
    with pytest.raises(InputError, match="no valid Twist: twist"):
        plain.callbacks["/cmd_vel"](stamped)
    plain.callbacks["/cmd_vel"](twist(0.1))
    assert plain.run(0.2).all()


def test_the_pose_has_a_localiser_s_error_and_odometry_drifts(bench):
    start = bench.world.posture.world_from_base
    bench.run(2, twist(0.3, 0.3))
    true, counted = bench.world.posture.world_from_base, matrix(bench.last["/odom"]["pose"]["pose"])
    assert 1e-3 < np.abs(bench.reported - true).max() < 0.03
    assert 1e-4 < np.abs(counted - invert(start) @ true).max() < 0.01


def test_navigation_goes_round_obstacles_into_every_room(bench):
    world, rng = bench.world, np.random.default_rng(0)
    floor, collisions = world.reachable_floor(), world.collisions
    for room in world.scene.rooms * 2:
        inside = floor[((floor > room.bounds[0]) & (floor < room.bounds[1])).all(axis=1)]
        roomy = [cell for cell in inside if (np.abs(floor - cell).max(axis=1) < 0.15).sum() == 9]
        goal = planar_pose(*rng.choice(roomy), rng.uniform(-3, 3))
        assert bench.go(goal).status == SUCCEEDED
        error = invert(goal) @ bench.reported
        assert math.hypot(*error[:2, 3]) < 0.02
        assert abs(math.atan2(error[1, 0], error[0, 0])) < 0.02
    assert world.collisions == collisions


def test_navigation_aborts_without_moving_where_there_is_no_way(bench):
    before = bench.world.posture
    table = next(thing for thing in bench.world.truth() if "table" in thing.label)
    for x, y in (table.position[:2], (-30, 0), (1e300, 1e300)):
        goal = bench.do(NAVIGATE, place(x, y, 0))
        assert (goal.status, goal.result["error_msg"]) == (ABORTED, "There is no way to the goal.")
    assert bench.world.posture == before


def test_only_a_cancel_stops_navigation(bench):
    goal = bench.begin(NAVIGATE, place(0.8, 0, 0, "base"))
    assert bench.run(1, twist())[-1] > 0.3
    goal.cancel()
    assert goal.status == CANCELED
    assert not bench.run(0.2).any()


def test_a_new_navigation_goal_takes_over_from_where_the_base_is(bench):
    first = bench.begin(NAVIGATE, place(1, 0, 0, "base"))
    bench.run(1)
    x, y, _ = bench.reported[:3, 3]
    assert bench.do(NAVIGATE, place(x, y, 1)).status == SUCCEEDED
    assert first.status == ABORTED
    assert bench.reported == pytest.approx(planar_pose(x, y, 1), abs=0.02)


def test_head_arm_gripper_and_base_move_at_once(bench):
    goals = [
        bench.begin(HEAD, trajectory(HEAD_JOINTS[::-1], [[0.1, 0.7]], 1)),
        bench.begin(ARM, lifted(0.6)),
        bench.begin(GRIPPER, grip(0.03)),
    ]
    assert bench.run(1.2, twist(0.2)).all()
    assert [goal.status for goal in goals] == [SUCCEEDED] * 3
    assert goals[2].result["reached_goal"]
    joints = dict(zip(*map(bench.last["/joint_states"].get, ("name", "position")), strict=True))
    wanted = {"head_pan": 0.7, "head_tilt": 0.1, "lift": 0.6, "left_finger_slide": 0.03}
    assert {name: joints[name] for name in wanted} == pytest.approx(wanted, abs=2e-3)


def test_trajectories_that_replace_each_other_make_one_smooth_motion(bench):
    goals, speeds = [], []
    for count in range(6):
        heights = STOWED[0] + 0.2 * (0.3 * count + 0.1 * np.arange(1, 9))
        goals.append(bench.begin(ARM, lifted(*heights, period=0.1)))
        for _ in range(6):
            bench.robot.step()
            speeds.append(bench.last["/joint_states"]["velocity"][2])
    assert speeds[3:] == pytest.approx([0.2] * 33, abs=0.01)
    assert [goal.status for goal in goals] == [ABORTED] * 5 + [None]


def test_a_stamp_times_a_trajectory_and_speed_limits_stretch_it(bench):
    now = bench.world.time
    bench.do(HEAD, trajectory(HEAD_JOINTS, [[2, 0], [0.1, 0]], 2, start=now - 3))
    assert bench.world.time - now == pytest.approx(1, abs=0.06)
    bench.do(HEAD, trajectory(HEAD_JOINTS, [[2.1, 0]], 0.1))
    assert bench.world.time - now == pytest.approx(3, abs=0.11)


def test_a_cancel_holds_the_arm_where_it_is(bench):
    goal = bench.begin(ARM, lifted(1.0, period=2))
    bench.run(1)
    goal.cancel()
    height = bench.world.arm.joints["lift"]
    bench.run(2)
    assert goal.status == CANCELED
    assert bench.world.arm.joints["lift"] == pytest.approx(height, abs=0.003)
    assert 0.65 < height < 0.75


def test_a_wall_aborts_the_arm_s_goal_and_stops_the_base(bench):
    floor = bench.world.reachable_floor()
    bench.world.posture = Posture(*floor[floor[:, 0].argmin()] + (0.2, 0), math.pi)
    up = [1.1, 0, 0, 0, 0, 0, 0, 0, 0]
    assert bench.do(ARM, trajectory(ARM_JOINTS, [[1.1, *STOWED[1:9]], up], 1)).status == SUCCEEDED
    goal = bench.do(ARM, trajectory(ARM_JOINTS, [[1.1, 0, 0, 0.2, 0.2, 0.2, 0, 0, 0]], 3))
    assert (goal.status, goal.result["error_code"]) == (ABORTED, -4)
    assert bench.world.arm.joints["reach_1"] < 0.1
    before = bench.world.posture
    bench.run(2, twist(0.2))
    assert abs(bench.world.posture.x - before.x) < 0.05


def test_a_target_pose_moves_the_gripper(bench):
    def aim(pose, frame="base"):
        message = {"header": {"frame_id": frame}, "pose": outgoing.pose(pose)}
        bench.callbacks["/arm_controller/target_pose"](message)

    pose = rigid(np.eye(3), (0.15, 0.05, 0.3)) @ bench.world.arm.base_from_gripper
    aim(pose)
    bench.run(2)
    assert bench.world.arm.base_from_gripper == pytest.approx(pose, abs=0.005)
    with pytest.raises(InputError, match="out of the arm's reach"):
        aim(rigid(np.eye(3), (2, 0, 1)))
    with pytest.raises(InputError, match="frame 'map'"):
        aim(pose, "map")


def follow(bench, chunk):
    """The chunk's poses as trajectories, and each change of its opening as a goal between them."""
    ik, angles, grips = InverseKinematics(), bench.world.arm.angles, []
    for run in np.split(
        np.arange(len(chunk.openings)), np.flatnonzero(np.diff(chunk.openings)) + 1
    ):
        grips.append(bench.do(GRIPPER, grip(chunk.openings[run[0]] / 2)))
        points = [(angles := ik.solve(chunk.base_from_gripper[i], angles))[:9] for i in run]
        assert bench.do(ARM, trajectory(ARM_JOINTS, points, chunk.period)).status == SUCCEEDED
    return grips


def test_the_gripper_keeps_its_squeeze_while_arm_and_base_move(home):
    thing = sims.to_pick(home, seed=1)["id"]
    bench, expert = Bench(home), ArmExpert(home.world)
    closing = follow(bench, expert.pick(thing))[-1]
    assert closing.status == SUCCEEDED
    assert closing.result["stalled"]
    assert not closing.result["reached_goal"]
    follow(bench, expert.carry())
    bench.run(1.5, twist(-0.3))
    bench.run(0.5, twist())
    assert bench.do(NAVIGATE, place(*home.world.scene.start)).status == SUCCEEDED
    assert home.world.arm.held == thing
    assert bench.do(GRIPPER, grip(0.05)).result["reached_goal"]
    bench.run(1)
    assert home.world.arm.held is None


@pytest.mark.parametrize(
    ("action", "request_", "why"),
    [
        (ARM, {}, "Name each of these once"),
        (ARM, lifted(), "is empty"),
        (ARM, trajectory(ARM_JOINTS[:2], [[0.5, 0]], 1), "Name each of these once"),
        (ARM, trajectory(ARM_JOINTS, [[0.5]], 1), "9 positions"),
        (ARM, lifted(0.5, 0.6, period=0), "do not increase"),
        (ARM, lifted(math.nan), "finite"),
        (ARM, lifted(2), "takes lift to 2"),
        (ARM, lifted(0.5, start=5), "ended"),
        (ARM, lifted(0.5, period=1e10), "time_from_start.sec"),
        (HEAD, {"trajectory": {"points": "none"}}, "trajectory.points"),
        (GRIPPER, grip(0.1), "half the opening"),
        (GRIPPER, grip(None), "command.position"),
        (NAVIGATE, {}, "frame ''"),
        (NAVIGATE, place(math.inf, 0, 0), "finite"),
        (
            NAVIGATE,
            {"pose": {"header": {"frame_id": "map"}, "pose": {"orientation": {"w": 0}}}},
            "unit quaternion",
        ),
    ],
)
def test_a_malformed_goal_is_rejected_and_stops_nothing(bench, action, request_, why):
    running = bench.begin(ARM, lifted(0.5))
    with pytest.raises(InputError, match=why):
        bench.begin(action, request_)
    assert running.status is None


def test_depth_that_is_not_packed_is_larger_and_the_same(home):
    raw, png, sizes = "/head_camera/depth/image_raw", "compressedDepth", []
    for packed in (True, False):
        bench = Bench(home, pack_depth=packed)
        bench.subscribed |= {raw, f"{raw}/{png}"}
        bench.run(0.1)
        exact, stored = (SimpleNamespace(**bench.last[name]) for name in (raw, f"{raw}/{png}"))
        assert np.array_equal(depth_of(exact), depth_of(stored))
        sizes.append(len(stored.data))
    assert sizes[0] < len(exact.data) < sizes[1]


@pytest.mark.parametrize("rate", [2, 10, 15])
def test_pictures_are_evenly_spaced_and_drawn_only_for_subscribers(home, rate, monkeypatch):
    bench, drawn, draw = Bench(home, rate=rate, width=160, height=120), [], home.picture
    monkeypatch.setattr(home, "picture", lambda name: drawn.append(draw(name)) or drawn[-1])
    bench.run(1)
    assert not drawn
    bench.subscribed |= {"/wrist_camera/color/image_raw", "/wrist_camera/depth/image_raw"}
    bench.run(2)
    assert {frame.camera for frame in drawn} == {"wrist"}
    assert np.diff([frame.time for frame in drawn]) == pytest.approx(1 / rate, abs=1e-6)
