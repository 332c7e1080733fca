"""A home with a box of props, in which one trial after another is set up."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from robomem.geometry import Array, invert, planar_pose, transform
from robomem_sim.home import boxes
from robomem_sim.home.arm import Arm, places
from robomem_sim.home.arm.clearance import Clearance
from robomem_sim.home.arm.ik import InverseKinematics
from robomem_sim.home.arm.joints import STOWED, with_opening
from robomem_sim.home.arm.moves import stowed_pose
from robomem_sim.home.body import CAMERA_HEIGHT_M, TILT_LIMITS_RAD, Posture
from robomem_sim.home.house.builder import build_home
from robomem_sim.home.robot import HomeRobot
from robomem_sim.home.scene import Scene, Thing
from robomem_sim.home.tasks import props, servo
from robomem_sim.home.tasks.servo import Goal, Hand
from robomem_sim.strokes import wrap

_EDGE_M = 0.015
_GAP_M = 0.05  # between the boxes of two things
_LONGEST_STEPS = 80
_SAMPLE_M = 0.025


@dataclass(frozen=True, eq=False)
class Top:
    """A surface that can be reached: in the open, or behind a leaf that has been opened."""

    scene: Scene
    support: Thing
    space: Array
    """The box (2, 3) over it."""
    enclosed: bool

    @property
    def headroom(self) -> float:
        return 0.0 if self.enclosed and not self.in_drawer else float(np.ptp(self.space[:, 2]))

    @property
    def in_drawer(self) -> bool:
        return self.enclosed and self.support.model.leaves[min(self.support.opened)].carries

    @property
    def inside(self) -> bool:
        """Whether it is in its furniture, as a shelf is, and not on it."""
        return self.enclosed or self.headroom < 0.5


class Workshop:
    def __init__(self, robot: HomeRobot) -> None:
        self.robot, self.world, settings = robot, robot.world, robot.settings
        rng = np.random.default_rng([settings.seed, 7])
        self.things, self.cups, self.prizes = props.things(rng), props.cups(rng), props.prizes(rng)
        scene, extra = self.world.scene, (*self.things, *self.cups, *self.prizes)
        self._scene = replace(scene, cast=(*scene.cast, *extra))
        self.ik = InverseKinematics()
        surfaces = build_home(settings.seed, settings.rooms, settings.scramble_names).surfaces
        self.tops = [self._top(each.support.id, each.behind, each.space) for each in surfaces]

    def put(self, rng: Generator, scene: Scene, top: Top, thing: Thing, at: Array) -> Scene | None:
        """The scene with a thing at x and y on a top, turned any way. None if it has no room."""
        pose = planar_pose(at[0], at[1], rng.uniform(-math.pi, math.pi))
        pose[2, 3] = top.space[0, 2]
        thing = scene.located(thing, pose)
        low, high = boxes.grown(top.space, (-_EDGE_M, -_EDGE_M, 1e-3))
        ceiling = top.space[1, 2] + 0.15 * top.in_drawer
        if (thing.bounds[0] < low).any() or (thing.bounds[1] > [*high[:2], ceiling]).any():
            return None
        others = [t for t in scene.things if (t.on or t.inside) and t.id != top.support.id]
        bounds = np.reshape([other.bounds for other in others], (-1, 2, 3))
        gaps = boxes.gaps(thing.bounds[None], bounds)[0]
        return None if (gaps < _GAP_M).any() else scene.having(thing)

    def stands(self, rng: Generator, top: Top, point: Array) -> Array:
        """Rows of x, y, yaw and distance from which a point is within reach, in a random order."""
        self.world.scene = top.scene
        rows = places.stands(self.world, point)
        rows = rng.permutation(rows[(rows[:, 3] > 0.45) & (rows[:, 3] < 0.78)])
        if top.inside:  # from the front, which is along the model's y
            ahead = top.support.world_from_model[:2, 1]
            rows = rows[np.cos(rows[:, 2]) * ahead[0] + np.sin(rows[:, 2]) * ahead[1] > 0.85]
        return np.asarray(rows)

    def viewpoints(self, top: Top, stand: Posture, thing: Thing) -> list[Posture]:
        """Up to two places, the stand or behind it, from which the head sees a thing."""
        self.world.scene, centre = top.scene, thing.bounds.mean(axis=0)
        away = np.array([stand.x, stand.y]) - centre[:2]
        spots = centre[:2] + away + np.outer([0, 0.3, 0.6, 0.9], away / np.linalg.norm(away))
        free = np.minimum.accumulate(places.has_room(self.world, spots))
        near = (t for t in top.scene.things if boxes.distance(t.bounds[:, :2], centre[:2]) < 1.5)
        solids = np.array([boxes.around(solid) for each in near for solid in each.solids])
        eyes = np.column_stack([spots, np.full(len(spots), CAMERA_HEIGHT_M)])
        seeing = spots[free & boxes.in_sight(centre, eyes, solids)][:2]
        return [looking(Posture(x, y, stand.yaw), centre) for x, y in seeing[::-1]]

    def begin(self, scene: Scene, posture: Posture, angles: Array = STOWED) -> None:
        """Put everything in its place, with the robot at rest."""
        self.world.halt()
        self.world.scene, self.world.posture, self.world.arm = scene, posture, Arm(angles)

    def can_do(
        self, clearance: Clearance, base: Array, thing: Thing, goal: Goal, start: Hand | None = None
    ) -> bool:
        """Whether the demonstrator's whole motion is within reach and has room.

        This is geometry alone: nothing is rehearsed in physics. `start` is a hand that holds the
        thing as it will at the goal. By default the hand is stowed and empty.
        """
        stowed = stowed_pose()
        hand = start or Hand(stowed[:3, 3], stowed[:3, :3], 0.0, False)
        there = Hand(goal.position, goal.rotation, 0.1 * (goal.verb != "tap"), False)
        thing_in_hand = invert(base @ there.pose) @ thing.world_from_model

        def fits(hand: Hand, near: Array, held: bool) -> Array | None:
            angles = self.ik.solve(hand.pose, near)
            pose = base @ hand.pose @ thing_in_hand if held else thing.world_from_model
            if goal.verb == "tap":
                pose = pose + np.outer([0, 0, 9, 0], [0, 0, 0, 1])  # it is meant to be touched
            close = np.linalg.norm(hand.position - goal.position) < goal.clear + 0.03
            if angles is None:
                return None
            angles = with_opening(angles, hand.opening)
            return angles if clearance.arm_fits(base, angles, pose, held, bool(close)) else None

        if fits(there, STOWED, False) is None:
            return False
        angles: Array | None = STOWED
        for step in _samples(servo.plan(hand, goal, _LONGEST_STEPS)[0]):
            held = goal.verb != "tap" and step.done == (goal.verb == "grasp")
            if angles is None or (angles := fits(step, angles, held)) is None:
                return False
        return step.done

    def _top(self, support: str, behind: int | None, space: Array) -> Top:
        scene, thing = self._scene, self._scene.by_id[support]
        opened = frozenset(() if behind is None else (behind,))
        if behind is not None and not thing.model.leaves[behind].carries:  # both of double doors
            opened = frozenset(i for i, leaf in enumerate(thing.model.leaves) if not leaf.carries)
        scene = scene.with_leaves(thing, opened) if thing.model.leaves else scene
        thing = scene.by_id[support]
        space = boxes.moved(thing.shift(behind), space)
        if behind is not None and thing.model.leaves[behind].carries:
            space[1, 2] = space[0, 2] + 1
        return Top(scene, thing, space, behind is not None)


def looking(posture: Posture, point: Array) -> Posture:
    """With the head aimed at a point in the world."""
    x, y, z = transform(invert(posture.world_from_base), point)
    tilt = max(math.atan2(z - CAMERA_HEIGHT_M, math.hypot(x, y)), TILT_LIMITS_RAD[0])
    return replace(posture, pan=wrap(math.atan2(y, x)), tilt=tilt)


def _samples(hands: Sequence[Hand]) -> Iterator[Hand]:
    """The last, and before it one wherever the hand has gone a little way."""
    last = hands[0]
    for hand in hands:
        if np.abs(hand.position - last.position).max() > _SAMPLE_M:
            yield (last := hand)
    yield hands[-1]
