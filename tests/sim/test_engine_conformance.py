"""The doctor of other simulators, on the built-in home with one fault planted at a time."""

import math
from dataclasses import replace

import numpy as np
import pytest

import robomem
from conftest import unavailable
from robomem.errors import InputError, RobotError, SetupError
from robomem.geometry import invert, planar_pose, rigid, transform, vector
from robomem.robot import Drive, LookAt, Navigate, Wrapped
from robomem_sim.engines.conformance import examine

NAMES = ["robot", "motion", "handedness", "field of view", "depth", "poses"]


def home(seed=0, **options):
    exact = {"rooms": 1, "width": 160, "height": 120, "depth_noise": 0, "pose_noise": 0}
    try:
        return robomem.connect("home", seed=seed, **exact | options)
    except SetupError as error:
        return unavailable(str(error))


class Planted(Wrapped):
    """Alters each frame, the base's pose, or each command."""

    def __init__(self, robot, frame=None, base=None, command=None):
        super().__init__(robot)
        self.frame, self.base, self.command = (f or (lambda x: x) for f in (frame, base, command))
        self.closed = False

    def observe(self):
        seen = super().observe()
        frames = {name: self.frame(frame) for name, frame in seen.frames.items()}
        return replace(seen, frames=frames, world_from_base=self.base(seen.world_from_base))

    def send(self, command, *, timeout):
        return super().send(self.command(command), timeout=timeout)

    def close(self):
        self.closed = True
        super().close()


def pictures(change, *names):
    def alter(frame):
        return replace(frame, **{name: change(getattr(frame, name)) for name in names})

    return {"frame": alter}


def camera(change):
    return pictures(change, "world_from_camera")


def poses(change):
    return camera(change) | {"base": change}


def positions(matrix):
    return poses(lambda pose: rigid(pose[:3, :3], np.array(matrix) @ pose[:3, 3]))


def focal(factor):
    return pictures(lambda k: replace(k, fx=k.fx * factor, fy=k.fy * factor), "intrinsics")


def radial(frame):
    return replace(frame, depth=np.linalg.norm(frame.intrinsics.unproject(frame.depth), axis=-1))


def pitched(pose, angle):
    cos, sin = math.cos(angle), math.sin(angle)
    return pose @ rigid(np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]))


def reversed_tilt(pose):
    return pitched(pose, -2 * math.asin(pose[2, 2]))


def reversed_yaw(robot):
    """As in an adapter with the wrong sign both ways: it reports the turns that it was told."""

    def mirror(pose, yaw):
        return rigid(planar_pose(0, 0, -2 * yaw)[:3, :3] @ pose[:3, :3], pose[:3, 3])

    def base(pose):
        return mirror(pose, math.atan2(pose[1, 0], pose[0, 0]))

    def command(told):
        if isinstance(told, LookAt):
            true = robot.observe().world_from_base
            return LookAt(vector(transform(true @ invert(base(true)), np.array(told.point))))
        if isinstance(told, Navigate):
            return Navigate(base(told.world_from_base))
        return replace(told, turn=-told.turn)

    head = camera(lambda pose: mirror(pose, math.atan2(pose[0, 0], -pose[1, 0])))
    return head | {"base": base, "command": command}


def camera_high(_):
    def command(told):
        lower = isinstance(told, LookAt)
        return LookAt(vector(np.subtract(told.point, (0, 0, 0.6)))) if lower else told

    return camera(lambda pose: rigid(np.eye(3), (0, 0, 0.6)) @ pose) | {"command": command}


def late_color(_):
    shown = []

    def alter(frame):
        shown.append(frame.color)
        return replace(frame, color=shown[max(0, len(shown) - 4)])

    return {"frame": alter}


def short_drives(command):
    return replace(command, forward=0.7 * command.forward) if type(command) is Drive else command


FAULTS = {
    "left-right": (pictures(np.fliplr, "color", "depth"), "handedness", "left to right"),
    "up-down": (pictures(np.flipud, "color", "depth"), "handedness", "upside down"),
    "colour flipped": (pictures(np.flipud, "color"), "handedness", "colour is flipped upside"),
    "depth flipped": (pictures(np.flipud, "depth"), "handedness", "not the colour"),
    "yaw": (reversed_yaw, "handedness", "sign of yaw"),
    "tilt": (camera(reversed_tilt), "handedness", "sign of tilt"),
    "position": (positions(np.diag([1, -1, 1])), "handedness", "y axis"),
    "horizontal": (focal(3 / 4), "field of view", "55 degrees, not 86 by 70 degrees (a horiz"),
    "narrow": (focal(1.1), "field of view", "by 55 degrees, not"),
    "radial": ({"frame": radial}, "depth", "radial"),
    "scale": (pictures(lambda depth: 1.2 * depth, "depth"), "depth", "1.2 times"),
    "no depth": (pictures(np.zeros_like, "depth"), "depth", "No view has a depth"),
    "camera high": (camera_high, "poses", "60.0 cm above"),
    "camera ahead": (camera(lambda pose: pose @ rigid(np.eye(3), (0, 0, 0.3))), "poses", "miss"),
    "late colour": (late_color, "poses", "Colour may be late"),
    "short drives": ({"command": short_drives}, "motion", "A step ended 18.0 cm"),
}


def checks_of(robot, fault=None):
    planted = Planted(robot, **(fault(robot) if callable(fault) else fault or {}))
    checks = {check.name: check for check in examine(lambda: planted)}
    assert planted.closed
    return checks


def having(status, checks):
    return [name for name, check in checks.items() if check.status == status]


@pytest.mark.parametrize(("seed", "noise"), [(0, 0), (1, 0), (2, 1)])
def test_a_sound_robot_passes(seed, noise):
    checks = checks_of(home(seed, depth_noise=noise, pose_noise=noise))
    assert having("ok", checks) == NAMES, checks


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_its_check_and_no_other(name):
    fault, check, words = FAULTS[name]
    checks = checks_of(home(), fault)
    assert having("failed", checks) == [check], checks
    assert words in checks[check].message
    assert checks[check].fix


def test_a_scene_that_cannot_tell_gives_warnings():
    def bare_floor(frame):
        pose = frame.world_from_camera
        fall = -frame.intrinsics.unproject(np.ones_like(frame.depth)) @ pose[2, :3]
        depth = np.where(fall > 0.2, pose[2, 3] / np.maximum(fall, 0.2), 0)
        return replace(frame, depth=depth, color=np.full_like(frame.color, 128))

    class BoxedIn(Wrapped):
        def send(self, command, *, timeout):
            action = super().send(command, timeout=timeout)
            if isinstance(command, Drive) and command.forward:
                action.collide()
            return action

    checks = checks_of(BoxedIn(home()), {"frame": bare_floor})
    assert having("warning", checks) == ["motion", "handedness", "depth", "poses"], checks
    assert not having("failed", checks)


@pytest.mark.parametrize("kind", [RobotError, SetupError, InputError])
def test_a_bad_install_is_a_failed_check(kind):
    def connect():
        raise kind("It is missing.", "Install it.")

    (check,) = examine(connect)
    assert (check.name, check.status) == ("robot", "failed")
    assert (check.message, check.fix) == ("It is missing.", "Install it.")


def test_a_simulator_that_dies_midway_is_reported_and_closed():
    def die(command):
        if isinstance(command, Drive) and command.forward:
            raise RobotError("It has died.", "Start it again.")
        return command

    (check,) = checks_of(home(), {"command": die}).values()
    assert (check.name, check.status, check.message) == ("robot", "failed", "It has died.")
