"""A robot in the ray-cast room, whose blocks a test can move at any moment."""

import math
import sys
import time
from dataclasses import dataclass

import numpy as np

from robomem.geometry import planar_pose
from robomem.robot import Interact, LookAt, Navigate, Observation, Outcome, Robot
from stage import DESK, ROOM, SIDEBOARD, START, shoot

HEIGHT = 1.3


@dataclass
class Running:
    command: object
    outcome: Outcome | None = None

    def cancel(self):
        self.outcome = self.outcome or Outcome.CANCELLED


class StageRobot(Robot):
    """`glass` blocks stop it like the others, but show in no picture."""

    name, up, radius = "stage", (0.0, 0.0, 1.0), 0.2
    height = HEIGHT
    capabilities = frozenset({Navigate, LookAt})

    def __init__(self, blocks, xy=(0.0, 0.0)):
        self.blocks, self.glass, self.xy = list(blocks), [], np.array(xy)
        self.time, self.heading, self.pan, self.pitch = 0.0, 0.0, 0.0, 25.0
        self.bumps, self.trail, self.running = 0, [], None

    def now(self):
        return START + self.time

    def send(self, command, *, timeout):
        self.running = Running(command)
        return self.running

    def observe(self):
        self.time += 0.5
        if self.running and self.running.outcome is None:
            self.running.outcome = self._advance(self.running.command)
        self.trail.append(self.xy)
        yaw = math.degrees(self.heading + self.pan)
        frame = shoot(self.blocks, self.time, yaw, (*self.xy, self.height), self.pitch)
        return Observation(frame.time, {"head": frame}, {}, planar_pose(*self.xy, self.heading))

    def close(self):
        pass

    def _advance(self, command):
        if isinstance(command, LookAt):
            x, y, z = np.subtract(command.point, (*self.xy, HEIGHT))
            self.pan = math.atan2(y, x) - self.heading
            self.pitch = -math.degrees(math.atan2(z, math.hypot(x, y)))
            return Outcome.DONE
        goal = command.world_from_base
        self.heading = math.atan2(goal[1, 0], goal[0, 0])
        way = goal[:2, 3] - self.xy
        for xy in np.linspace(self.xy, self.xy + way / max(1, np.linalg.norm(way) / 0.25), 10):
            if any(distance_to(block, xy) < self.radius for block in self.blocks + self.glass):
                self.bumps += 1
                return Outcome.BLOCKED
            self.xy = xy
        return Outcome.DONE if np.allclose(self.xy, goal[:2, 3]) else None


class Turtle(StageRobot):
    """Its camera is low, level and fixed."""

    capabilities, height = frozenset({Navigate}), 0.25

    def __init__(self, blocks):
        super().__init__(blocks)
        self.pitch = 0.0

    def send(self, command, *, timeout):
        assert isinstance(command, Navigate)
        return super().send(command, timeout=timeout)


class Tripod(StageRobot):
    capabilities = frozenset()

    def __init__(self):
        super().__init__(ROOM)


class Leashed(StageRobot):
    """Like a real one, it needs leave to move. One that `talks` takes its time, and says so."""

    def __init__(self, allow_motion=False, xy=(0.0, 0.0), talks=False):
        super().__init__(ROOM, xy)
        self.talks = talks
        self.capabilities = self.capabilities if allow_motion else frozenset()

    def observe(self):
        if self.talks:
            print("at", self.time, file=sys.stderr, flush=True)
            time.sleep(0.02)
        return super().observe()

    def close(self):
        if self.talks:
            print("closed", file=sys.stderr)


class Handy(StageRobot):
    """`fumbles(robot, command)` says whether a verb is to fail."""

    capabilities = frozenset({Navigate, LookAt, Interact})
    verbs = frozenset({"pick", "place", "open", "close", "switch on", "cool"})

    def __init__(self, blocks):
        super().__init__(blocks)
        self.held, self.done, self.fumbles = None, [], lambda *_: False

    def block(self, label):
        return next(block for block in self.blocks if block.label == label)

    def move(self, label, *base):
        self.blocks = [b.at(*base) if b.label == label else b for b in self.blocks]

    def _advance(self, command):
        if not isinstance(command, Interact):
            return super()._advance(command)
        self.done.append((command.verb, self.xy))
        if self.fumbles(self, command) or math.dist(self.xy, command.point[:2]) > 1:
            return Outcome.UNREACHABLE
        if command.verb == "pick":
            self.held = min(self.blocks, key=lambda block: math.dist(block.centre, command.point))
            self.blocks.remove(self.held)
        elif command.verb == "place":
            x, y, _ = command.point
            under = [b.size[2] for b in (DESK, SIDEBOARD) if distance_to(b, np.array([x, y])) == 0]
            self.blocks.append(self.held.at(x, y, max(under, default=0)))
            self.held = None
        return Outcome.DONE


def distance_to(block, xy):
    """Metres along the floor."""
    low, high = block.corners
    return np.linalg.norm(xy - np.clip(xy, low[:2], high[:2]), axis=-1)
