"""Picking and placing, on and in furniture, and reaching for what is out of view."""

import math
from dataclasses import replace

import numpy as np

from robomem.geometry import Array, invert, rigid, transform
from robomem.policy.target import Target
from robomem.robot import FollowChunk
from robomem_sim.home.arm.clearance import Clearance
from robomem_sim.home.arm.joints import STOWED, with_opening
from robomem_sim.home.body import Posture
from robomem_sim.home.scene import Scene, Thing
from robomem_sim.home.tasks import goals, servo
from robomem_sim.home.tasks.servo import Goal, Hand
from robomem_sim.home.tasks.trial import Trial
from robomem_sim.home.tasks.workshop import Top, looking
from robomem_sim.strokes import wrap

INSIDE_SHARE = 0.3  # of the trials that are in furniture, if the home has room for one
_INSIDE_ATTEMPTS = 60
_STANDS = 5  # that are tried for a layout


class Pick(Trial):
    """Take a named thing from among others, and hold it 10 cm from where it stood."""

    phrases = ("pick up the {thing}", "take the {thing}", "get the {thing}", "grab the {thing}")
    _attempt = 0

    def goal(self, record: Target | None) -> tuple[Hand, Goal] | None:
        return self._to_pick(self._thing, self._top.headroom)

    def verdict(self) -> bool | None:
        return self._picked(self._thing)

    def _lay_out(self) -> bool:
        shop, rng = self._shop, self._rng
        if not self._attempt:
            self._inside = self._wants_inside()
        self._attempt += 1
        inside = self._inside and self._attempt < _INSIDE_ATTEMPTS
        tops = [top for top in shop.tops if top.inside == inside]
        if not tops:
            return False
        top = tops[rng.integers(len(tops))]
        thing, *others = (shop.things[i] for i in rng.permutation(len(shop.things)))
        spot = rng.uniform(top.space[0, :2], top.space[1, :2])
        # The home's own things stay, but for those in the way or of the same name.
        kept = (t for t in top.scene.things if t.label != thing.label and not _at(t, spot, top))
        scene = shop.put(rng, replace(top.scene, things=tuple(kept)), top, thing, spot)
        if scene is None:
            return False
        for other in others[: rng.integers(1, 5)]:
            scene = shop.put(rng, scene, top, other, spot + rng.uniform(-0.3, 0.3, 2)) or scene
        return self._stand(top, scene, scene.by_id[thing.id])

    def _stand(self, top: Top, scene: Scene, thing: Thing) -> bool:
        shop, centre, clearance = self._shop, thing.bounds.mean(axis=0), None
        for x, y, yaw, _ in shop.stands(self._rng, top, centre)[:_STANDS].tolist():
            posture = self._facing(Posture(x, y, yaw), centre)
            base = posture.world_from_base
            goal = goals.grasp(thing, invert(base), top.headroom)
            views = shop.viewpoints(top, posture, thing) if goal else []
            if not goal or not views or (not goal.from_above and goal.far < 0.14):
                continue
            clearance = clearance or Clearance(scene, thing, centre)
            if self._has_room(clearance, base, thing, goal):
                self._top, self._scene, self._posture = top, scene, posture
                self._thing = self.subject = thing
                self.survey = scene, views
                self.about = {
                    "thing": thing.label,
                    "furniture": top.support.label,
                    "relation": "in" if top.inside else "on",
                    "height": round(float(top.space[0, 2]), 2),
                    "grasp": "above" if goal.from_above else "side",
                }
                return True
        return False

    def _wants_inside(self) -> bool:
        return bool(self._rng.random() < INSIDE_SHARE)

    def _facing(self, stand: Posture, centre: Array) -> Posture:
        turned = replace(stand, yaw=wrap(stand.yaw + self._rng.uniform(-0.35, 0.35)))
        return looking(turned, centre + self._rng.uniform(-0.1, 0.1, 3))

    def _has_room(self, clearance: Clearance, base: Array, thing: Thing, goal: Goal) -> bool:
        return self._shop.can_do(clearance, base, thing, goal)


class Reach(Pick):
    """The same, for a thing well to one side, with the head turned the other way."""

    def _wants_inside(self) -> bool:
        return False

    def _facing(self, stand: Posture, centre: Array) -> Posture:
        side = self._rng.choice([-1, 1])
        yaw = wrap(stand.yaw + side * self._rng.uniform(0.6, 1.1))
        return replace(stand, yaw=yaw, pan=side * self._rng.uniform(0.9, 1.3), tilt=-0.35)


class Place(Pick):
    """Handed a thing that it saw standing somewhere, set it down there."""

    phrases = (
        "put the {thing} down",
        "put the {thing} {relation} the {furniture}",
        "place the {thing} {relation} the {furniture}",
        "set the {thing} down",
    )

    def begin(self) -> None:
        """The thing starts between open fingers, which then close on it."""
        world, hand = self._world, self._start
        angles = self._shop.ik.solve(hand.pose, STOWED)
        assert angles is not None
        held = self._scene.located(self._thing, self._posture.world_from_base @ self._held)
        angles = with_opening(angles, hand.opening + 0.002)
        self._shop.begin(self._scene.having(held), self._posture, angles)
        world.begin(FollowChunk(hand.pose[None], np.zeros(1), servo.PERIOD_S), timeout=2)
        world.step(0.8)
        self._release = goals.release(hand, hand.position, hand.opening)

    def goal(self, record: Target | None) -> tuple[Hand, Goal] | None:
        centre = self._thing.bounds.mean(axis=0)
        if record:  # it is all that a policy has to go by
            centre = transform(invert(self._world.reported_from_world), np.array(record.position))
        return self._to_place(self._thing, centre, self._thing.bounds[0, 2])

    def verdict(self) -> bool | None:
        return self._placed(self._thing)

    def _lay_out(self) -> bool:
        """A thing may fall before the fingers have closed, and that is no start."""
        if not super()._lay_out():
            return False
        self.begin()
        return self._holds(self._thing)

    def _has_room(self, clearance: Clearance, base: Array, thing: Thing, goal: Goal) -> bool:
        rng = self._rng
        turn = rng.uniform(-0.25, 0.25)
        heading = servo.boom_heading(goal.position) + turn
        ahead = rng.uniform(0.17, 0.25) if goal.from_above else rng.uniform(0.31, 0.34)
        position = servo.pointing(heading, 0.0) @ (servo.BOOM_ASIDE_M, 0, ahead)
        position[2] = rng.uniform(0.4, 0.95)
        twist = 0.0 if goal.from_above else turn
        level = servo.pointing(twist, 0.0) @ servo.pointing(0.0, 0.0).T
        gripped = goal.position - servo.DOWN * np.clip(rng.normal(0, 0.004), -0.006, 0.01)
        self._start = Hand(position, level @ goal.rotation, goal.width, False)
        in_hand = invert(base @ rigid(goal.rotation, gripped)) @ thing.world_from_model
        self._held = self._start.pose @ in_hand
        release = goals.release(self._start, gripped, goal.width)
        placed = replace(thing, world_from_model=base @ rigid(release.rotation, gripped) @ in_hand)
        return self._shop.ik.solve(self._start.pose, STOWED) is not None and self._shop.can_do(
            clearance, base, placed, release, self._start
        )


def _at(thing: Thing, spot: Array, top: Top) -> bool:
    level = abs(thing.bounds[0, 2] - top.space[0, 2]) < 0.02
    return thing.small and level and math.dist(thing.bounds.mean(axis=0)[:2], spot) < 0.15
