"""What every robot adapter must do. Inherit `RobotContract` and give it a `robot` fixture.

Each test needs a robot at rest, with half a metre of free floor round it and a still scene in view.
An arm needs room for its gripper to rise by 15 cm, and the tests put it back where it was.
Tests of a capability that it lacks are skipped.
"""

import math
from typing import get_args

import numpy as np
import pytest

from robomem.errors import RobomemError, RobotError
from robomem.geometry import invert, is_rigid, planar_pose, rigid, transform, vector
from robomem.robot import Command, Drive, FollowChunk, Interact, LookAt, Navigate, Outcome

TIMEOUT_S = 30.0
MAX_OBSERVATIONS = 5000


def finish(robot, action):
    """Observe until the action has ended, and return an observation from after that."""
    for _ in range(MAX_OBSERVATIONS):
        ended = action.outcome is not None
        observation = robot.observe()
        if ended:
            return observation
    pytest.fail("the command never ended")


def carry_out(robot, command):
    """Run a command that must succeed, and return the observation after it."""
    action = robot.send(command, timeout=TIMEOUT_S)
    observation = finish(robot, action)
    assert action.outcome is Outcome.DONE
    return observation


def main_frame(observation):
    return next(iter(observation.frames.values()))


def world_points(frame):
    """The point behind every pixel that has a depth reading."""
    points = frame.intrinsics.unproject(frame.depth)[frame.depth > 0]
    return transform(frame.world_from_camera, points)


def rise(observation, metres, steps=10, period=0.1, opening=None):
    """A chunk that raises the gripper evenly from where it is."""
    heights = np.linspace(0, metres, steps + 1)[1:]
    poses = [rigid(np.eye(3), (0, 0, z)) @ observation.base_from_gripper for z in heights]
    opening = observation.joints["gripper_opening"] if opening is None else opening
    return FollowChunk(np.array(poses), np.full(steps, opening), period)


def needs(robot, kind):
    if kind not in robot.capabilities:
        pytest.skip(f"the robot takes no {kind.__name__} commands")


class RobotContract:
    """An adapter may loosen the tolerances to what its robot can do."""

    position_tolerance_m = 0.05
    angle_tolerance_rad = 0.05
    depth_tolerance_m = 0.03
    deadline_tolerance_s = 0.5
    gripper_tolerance_m = 0.01
    gripper_tolerance_rad = 0.05

    @pytest.fixture
    def at_rest(self, robot):
        """An observation of a robot that has an arm, to whose pose the arm returns afterwards."""
        needs(robot, FollowChunk)
        start = robot.observe()
        yield start
        carry_out(robot, rise(start, 0, steps=1, period=1.0))

    def assert_gripper_at(self, observation, base_from_gripper):
        error = invert(base_from_gripper) @ observation.base_from_gripper
        assert np.linalg.norm(error[:3, 3]) <= self.gripper_tolerance_m
        assert (np.trace(error[:3, :3]) - 1) / 2 >= math.cos(self.gripper_tolerance_rad)

    def assert_at(self, observation, world_from_base):
        error = invert(world_from_base) @ observation.world_from_base
        assert np.linalg.norm(error[:3, 3]) <= self.position_tolerance_m
        assert abs(math.atan2(error[1, 0], error[0, 0])) <= self.angle_tolerance_rad

    def assert_still(self, robot):
        before = robot.observe()
        after = robot.observe()
        while after.time < before.time + 1:
            after = robot.observe()
        if before.world_from_base is not None:
            self.assert_at(after, before.world_from_base)
        if before.base_from_gripper is not None:
            self.assert_gripper_at(after, before.base_from_gripper)

    def long_command(self, robot):
        """A turn on the spot that takes well over a second."""
        if Drive in robot.capabilities:
            return Drive(0, 0.5, 20)
        needs(robot, Navigate)
        return Navigate(robot.observe().world_from_base @ planar_pose(0, 0, 3))

    def test_describes_itself(self, robot):
        assert robot.name
        assert np.linalg.norm(robot.up) == pytest.approx(1)
        assert 0 <= robot.radius < math.inf
        assert robot.capabilities <= set(get_args(Command))

    def test_clock_runs_forwards(self, robot):
        start = robot.now()
        times = [robot.observe().time for _ in range(3)]
        assert times[0] < times[1] < times[2] <= robot.now()
        assert robot.now() > start

    def test_frames_are_named_and_stamped(self, robot):
        observation = robot.observe()
        assert observation.frames
        for name, frame in observation.frames.items():
            assert frame.camera == name
            assert abs(frame.time - observation.time) < 1
            assert frame.color.std() > 0
            assert frame.depth is None or frame.depth.any()
        assert all(map(math.isfinite, observation.joints.values()))

    def test_base_stands_upright(self, robot):
        pose = robot.observe().world_from_base
        if pose is None:
            pytest.skip("the robot has no base pose")
        assert is_rigid(pose)
        assert pose[:3, 2] == pytest.approx(robot.up, abs=self.angle_tolerance_rad)

    def test_observations_are_not_overwritten(self, robot):
        frame = main_frame(robot.observe())
        kept = frame.color.copy()
        robot.send(self.long_command(robot), timeout=TIMEOUT_S)
        robot.observe()
        assert np.array_equal(frame.color, kept)

    def test_depth_and_pose_agree_between_views(self, robot):
        needs(robot, Navigate)
        start = robot.observe()
        goal = start.world_from_base @ planar_pose(0.2, 0.1, 0.3)
        first, second = main_frame(start), main_frame(carry_out(robot, Navigate(goal)))
        if first.depth is None or first.world_from_camera is None:
            pytest.skip("the camera has no depth or no pose")
        points = transform(invert(second.world_from_camera), world_points(first))
        rows, columns, inside = second.intrinsics.project(points, second.depth.shape)
        seen = inside & (second.depth[rows, columns] > 0)
        assert seen.mean() > 0.3
        errors = np.abs(second.depth[rows, columns] - points[:, 2])[seen]
        # The rest is allowed for what one view hides from the other.
        assert np.quantile(errors, 0.75) < self.depth_tolerance_m

    def test_navigate_arrives(self, robot):
        needs(robot, Navigate)
        goal = robot.observe().world_from_base @ planar_pose(-0.2, 0.25, -1)
        self.assert_at(carry_out(robot, Navigate(goal)), goal)

    def test_drive_goes_forwards_and_turns_left(self, robot):
        needs(robot, Drive)
        start = robot.observe().world_from_base
        self.assert_at(carry_out(robot, Drive(0.2, 0, 1.5)), start @ planar_pose(0.3, 0, 0))
        self.assert_at(carry_out(robot, Drive(0, 0.5, 1.2)), start @ planar_pose(0.3, 0, 0.6))

    def test_look_at_centres_the_point(self, robot):
        needs(robot, LookAt)
        point = transform(main_frame(robot.observe()).world_from_camera, np.array([0.6, 0.3, 2]))
        frame = main_frame(carry_out(robot, LookAt(vector(point))))
        x, y, z = transform(invert(frame.world_from_camera), point)
        assert math.atan2(math.hypot(x, y), z) <= self.angle_tolerance_rad

    def test_cancel_stops_the_robot(self, robot):
        action = robot.send(self.long_command(robot), timeout=TIMEOUT_S)
        robot.observe()
        assert action.outcome is None
        action.cancel()
        finish(robot, action)
        assert action.outcome is Outcome.CANCELLED
        self.assert_still(robot)

    def test_cancel_leaves_an_ended_command_alone(self, robot):
        needs(robot, Navigate)
        action = robot.send(Navigate(robot.observe().world_from_base), timeout=TIMEOUT_S)
        finish(robot, action)
        following = robot.send(self.long_command(robot), timeout=TIMEOUT_S)
        action.cancel()
        robot.observe()
        assert (action.outcome, following.outcome) == (Outcome.DONE, None)

    def test_a_new_command_cancels_the_one_before(self, robot):
        command = self.long_command(robot)
        first = robot.send(command, timeout=TIMEOUT_S)
        second = robot.send(command, timeout=TIMEOUT_S)
        robot.observe()
        assert (first.outcome, second.outcome) == (Outcome.CANCELLED, None)

    def test_deadline_stops_the_robot(self, robot):
        action = robot.send(self.long_command(robot), timeout=0.8)
        deadline = robot.now() + 0.8
        while action.outcome is None:
            assert robot.observe().time <= deadline + self.deadline_tolerance_s
        assert action.outcome is Outcome.TIMED_OUT
        self.assert_still(robot)

    def test_refuses_what_it_cannot_do(self, robot):
        examples = [
            Navigate(np.eye(4)),
            Drive(0.1, 0, 1),
            LookAt((1, 0, 0)),
            FollowChunk(np.eye(4)[None], np.zeros(1), 0.1),
            Interact("open", (1, 0, 0)),
        ]
        for command in examples:
            if type(command) not in robot.capabilities:
                with pytest.raises(RobotError, match=type(command).__name__):
                    robot.send(command, timeout=TIMEOUT_S)
        self.assert_still(robot)

    def test_refuses_numbers_that_are_not_finite(self, robot):
        for bad in (math.nan, math.inf):
            for command in (
                Navigate(planar_pose(bad, 0, 0)),
                Drive(bad, 0, 1),
                Drive(0, bad, 1),
                Drive(0, 0.5, bad),
                LookAt((1, bad, 0)),
            ):
                with pytest.raises(RobomemError):
                    robot.send(command, timeout=TIMEOUT_S)
            with pytest.raises(RobomemError):
                robot.send(Drive(0, 0.5, 5), timeout=bad)
        self.assert_still(robot)

    def test_follow_chunk_moves_the_gripper_and_not_the_base(self, robot, at_rest):
        assert is_rigid(at_rest.base_from_gripper)
        chunk = rise(at_rest, 0.1, opening=0.04)
        chunk.base_from_gripper[-1] = chunk.base_from_gripper[-1] @ planar_pose(0, 0, 0.15)
        after = carry_out(robot, chunk)
        self.assert_gripper_at(after, chunk.base_from_gripper[-1])
        assert after.joints["gripper_opening"] == pytest.approx(0.04, abs=self.gripper_tolerance_m)
        if at_rest.world_from_base is not None:
            self.assert_at(after, at_rest.world_from_base)

    def test_the_body_follows_the_gripper(self, robot, at_rest):
        after = carry_out(robot, rise(at_rest, 0.15, opening=0.04))
        if after.body is None:
            pytest.skip("the robot does not say where its body is")
        assert after.world_from_base is not None
        for fingertip in transform(after.base_from_gripper, np.outer((-0.02, 0.02), (1, 0, 0))):
            gaps = np.linalg.norm(after.body[:, :3] - fingertip, axis=1) - after.body[:, 3]
            assert gaps.min() <= self.gripper_tolerance_m

    def test_a_gripper_that_closes_on_air_holds_nothing(self, robot, at_rest):
        for opening in (0.04, 0.0):
            action = robot.send(rise(at_rest, 0.05, 3, opening=opening), timeout=TIMEOUT_S)
            while action.outcome is None:
                assert not robot.observe().holding
            assert not robot.observe().holding

    def test_follow_chunk_keeps_to_its_period(self, robot, at_rest):
        action = robot.send(rise(at_rest, 0.15, period=0.3), timeout=TIMEOUT_S)
        start = robot.now()
        while action.outcome is None:
            seen = robot.observe()
            risen = seen.base_from_gripper[2, 3] - at_rest.base_from_gripper[2, 3]
            assert risen / 0.05 == pytest.approx(
                min(seen.time - start, 3), abs=self.deadline_tolerance_s
            )
        assert action.outcome is Outcome.DONE
        assert robot.now() - start >= 3 - self.deadline_tolerance_s

    def test_follow_chunk_says_what_is_out_of_reach(self, robot, at_rest):
        action = robot.send(rise(at_rest, 10, steps=1), timeout=TIMEOUT_S)
        self.assert_gripper_at(finish(robot, action), at_rest.base_from_gripper)
        assert action.outcome is Outcome.UNREACHABLE

    @pytest.mark.parametrize("ending", [Outcome.CANCELLED, Outcome.TIMED_OUT])
    def test_a_chunk_cut_short_stops_the_arm(self, robot, at_rest, ending):
        timeout = 0.8 if ending is Outcome.TIMED_OUT else TIMEOUT_S
        action = robot.send(rise(at_rest, 0.15, period=0.4), timeout=timeout)
        robot.observe()
        if ending is Outcome.CANCELLED:
            action.cancel()
        after = finish(robot, action)
        assert action.outcome is ending
        assert after.base_from_gripper[2, 3] < at_rest.base_from_gripper[2, 3] + 0.1
        self.assert_still(robot)

    def test_arm_and_base_commands_cancel_each_other(self, robot, at_rest):
        commands = [self.long_command(robot), rise(at_rest, 0.15, period=0.4)]
        actions = [robot.send(command, timeout=TIMEOUT_S) for command in commands * 2]
        robot.observe()
        assert [action.outcome for action in actions] == [Outcome.CANCELLED] * 3 + [None]

    def test_refuses_malformed_chunks(self, robot, at_rest):
        good = rise(at_rest, 0.1)
        poses, openings = good.base_from_gripper, good.openings
        spoilt = np.where(np.arange(len(openings)) == 7, math.nan, 0)
        for chunk in (
            FollowChunk(poses + spoilt[:, None, None], openings, 0.1),
            FollowChunk(poses, openings + spoilt, 0.1),
            FollowChunk(poses, openings + math.inf, 0.1),
            FollowChunk(2 * poses, openings, 0.1),
            FollowChunk(poses, openings[1:], 0.1),
            FollowChunk(poses[0], openings[:4], 0.1),
            FollowChunk(poses[:0], openings[:0], 0.1),
            *(FollowChunk(poses, openings, period) for period in (0, -1, math.nan, math.inf)),
        ):
            with pytest.raises(RobomemError):
                robot.send(chunk, timeout=TIMEOUT_S)
        with pytest.raises(RobomemError):
            robot.send(good, timeout=math.nan)
        self.assert_gripper_at(robot.observe(), at_rest.base_from_gripper)

    def test_interact_says_what_is_out_of_reach(self, robot):
        needs(robot, Interact)
        action = robot.send(Interact(min(robot.verbs), (500, 500, 500)), timeout=TIMEOUT_S)
        finish(robot, action)
        assert action.outcome is Outcome.UNREACHABLE

    def test_a_refused_interaction_leaves_the_command_running(self, robot):
        needs(robot, Interact)
        running = robot.send(self.long_command(robot), timeout=TIMEOUT_S)
        for command in (Interact("open", (math.nan, 0, 0)), Interact("levitate", (1, 0, 0))):
            with pytest.raises(RobomemError):
                robot.send(command, timeout=TIMEOUT_S)
        robot.observe()
        assert running.outcome is None

    def test_close_ends_the_command_and_can_be_repeated(self, robot):
        with robot as entered:
            action = entered.send(self.long_command(robot), timeout=TIMEOUT_S)
        assert action.outcome is Outcome.CANCELLED
        robot.close()
