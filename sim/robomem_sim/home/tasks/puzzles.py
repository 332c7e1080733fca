"""Three tasks that cannot be solved from the present view, and are given no record."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robomem.geometry import Array, invert, transform
from robomem.policy.target import Target
from robomem_sim.home.arm.clearance import Clearance
from robomem_sim.home.body import Posture
from robomem_sim.home.scene import Thing
from robomem_sim.home.tasks import goals
from robomem_sim.home.tasks.servo import PERIOD_S, Goal, Hand
from robomem_sim.home.tasks.trial import Trial
from robomem_sim.home.tasks.workshop import looking

HEIGHTS_M = (0.35, 0.8)  # of the tops that they are played on
AHEAD_M, ASIDE_M = (0.4, 0.72), 0.28  # where things stand, from the base
APART_M = 0.17
_MOVING_STEPS = 8
_PRESSED_STEPS = 3  # for which the demonstrator keeps up a tap


class _OnATop(Trial):
    """Things stand apart on a cleared top. Which of them matters is drawn after they are placed."""

    def _arrange(self, things: Sequence[Thing], showing: int, tapped: bool = False) -> list[Thing]:
        """The things in their places, or nothing if the demonstrator could not reach each."""
        shop, rng, (lowest, highest) = self._shop, self._rng, HEIGHTS_M
        tops = [t for t in shop.tops if not t.inside and lowest < t.space[0, 2] < highest]
        if not tops or not things:
            return []
        top = tops[rng.integers(len(tops))]
        middle = np.array([*rng.uniform(top.space[0, :2], top.space[1, :2]), top.space[0, 2]])
        if not len(stands := shop.stands(rng, top, middle)):
            return []
        posture = Posture(*stands[0, :3].tolist())
        base, kept = (
            posture.world_from_base,
            (t for t in top.scene.things if t.on != top.support.id),
        )
        scene, spots = replace(top.scene, things=tuple(kept)), list[Array]()
        ahead, aside = rng.uniform(*AHEAD_M, 40), rng.uniform(-ASIDE_M, ASIDE_M, 40)
        for spot in transform(base, np.column_stack([ahead, aside, np.zeros(40)])):
            free = len(spots) < len(things) and all(math.dist(spot, s) > APART_M for s in spots)
            if free and (more := shop.put(rng, scene, top, things[len(spots)], spot)):
                scene, spots = more, [*spots, spot]
        if len(spots) < len(things):
            return []
        placed = [scene.by_id[thing.id] for thing in things]
        for thing in placed:
            goal = (
                goals.tap(thing, invert(base)) if tapped else goals.grasp(thing, invert(base), 1.0)
            )
            if not goal or not shop.can_do(Clearance(scene, thing, middle), base, thing, goal):
                return []
        centre = np.mean([thing.bounds[0] for thing in placed], axis=0)
        self._scene, self._posture = scene, looking(posture, centre + rng.uniform(-0.04, 0.04, 3))
        self._first = int(rng.integers(10, 20))  # steps before anything moves
        self.watched = self._first + showing + round(self._delay / PERIOD_S)
        self.about = {"furniture": top.support.label, "height": round(float(middle[2]), 2)}
        return placed

    def _low_things(self) -> list[Thing]:
        things = (self._shop.things[i] for i in self._rng.permutation(len(self._shop.things)))
        return [t for t in things if t.bounds[1, 2] < goals.TALL_M and t.model.radius < 0.09]

    def _move(self, thing: Thing, shift: Array | Sequence[float]) -> None:
        pose = thing.world_from_model.copy()
        pose[:3, 3] += shift
        self._world.scene = self._world.scene.having(replace(thing, world_from_model=pose))


class ShellGame(_OnATop):
    """Three like cups come down, one of them over a small thing. Later: lift that one."""

    phrases = ("lift the cup that hides the {thing}", "find the {thing} under its cup")

    def show(self, step: int) -> None:
        if step < self._first:
            for cup in self._cups:
                self._world.scene = self._world.scene.without(cup)
        elif step <= self._first + _MOVING_STEPS:
            for cup in self._cups:
                self._move(cup, (0, 0, 0.2 * (1 - (step - self._first) / _MOVING_STEPS)))

    def goal(self, record: Target | None) -> tuple[Hand, Goal] | None:
        return self._to_pick(self._right, 1.0)

    def verdict(self) -> bool | None:
        wrong = (cup for cup in self._cups if cup is not self._right)
        return False if any(map(self._holds, wrong)) else self._picked(self._right)

    def _lay_out(self) -> bool:
        self._cups = self._arrange(self._shop.cups, _MOVING_STEPS + 1)
        if self._cups:
            self._right = self._cups[self._rng.integers(3)]
            prize = self._shop.prizes[self._rng.integers(len(self._shop.prizes))]
            hidden = self._scene.located(prize, self._right.world_from_model.copy())
            self._scene, self.about["thing"] = self._scene.having(hidden), prize.label
        return bool(self._cups)


class PutBack(_OnATop):
    """One of two or three things is moved. Later: put it back where it first stood."""

    phrases = ("put it back", "put back what was moved", "return it to where it first stood")
    _was: Thing
    _carried: bool

    def show(self, step: int) -> None:
        if step <= self._first + _MOVING_STEPS:
            share = max(step - self._first, 0) / _MOVING_STEPS
            way = self._was.world_from_model[:3, 3] - self._thing.world_from_model[:3, 3]
            self._move(self._thing, way * (1 - share) + (0, 0, 0.6 * share * (1 - share)))

    def goal(self, record: Target | None) -> tuple[Hand, Goal] | None:
        home = self._was.bounds.mean(axis=0)
        back = math.dist(self._now(self._thing).bounds.mean(axis=0)[:2], home[:2]) < 0.06
        if self._holds(self._thing) or (self._carried and back):
            self._carried = True
            return self._to_place(self._thing, home, self._was.bounds[0, 2])
        return self._to_pick(self._thing, 1.0)

    def verdict(self) -> bool | None:
        return self._placed(self._was) or None

    def _lay_out(self) -> bool:
        if len(low := self._low_things()) < 3:
            return False
        thing, *others = low[: self._rng.integers(2, 4)]
        things = [replace(thing, id="prop before"), thing, *others]
        if not (placed := self._arrange(things, _MOVING_STEPS + 1)):
            return False
        before, self._thing, self._carried = placed[0], placed[1], False
        pose = self._thing.world_from_model.copy()
        pose[:3, 3] = before.world_from_model[:3, 3]
        self._was = replace(self._thing, world_from_model=pose)
        self._scene, self.about["thing"] = self._scene.without(before), thing.label
        return True


class TouchInOrder(_OnATop):
    """Three things are lifted, one after another. Later: touch them in that order."""

    phrases = ("touch them in the order shown", "tap the things in the same order")
    _TURN_STEPS = _MOVING_STEPS + 4
    _pressed = 0  # steps for which the latest touch has lasted

    def show(self, step: int) -> None:
        turn, moment = divmod(step - self._first, self._TURN_STEPS)
        if 0 <= turn < len(self._order) and moment in (0, _MOVING_STEPS):
            self._move(self._order[turn], (0, 0, 0.08 * (moment == 0)))

    def goal(self, record: Target | None) -> tuple[Hand, Goal] | None:
        made = self._touched - (0 < self._pressed <= _PRESSED_STEPS)
        thing = self._order[min(made, len(self._order) - 1)]
        hand = self._hand(made == len(self._order))
        return hand, goals.tap(self._now(thing), self._base_from_world)

    def verdict(self) -> bool | None:
        ids = [thing.id for thing in self._order]
        touching = self._world.arm.touching & set(ids)
        if touching - set(ids[max(self._touched - 1, 0) : self._touched + 1]):
            return False
        new = bool(touching & set(ids[self._touched :]))
        self._touched += new
        self._pressed = 1 if new else self._pressed + 1 if touching and self._pressed else 0
        return self._holds_steady(self._touched == len(ids))

    def _lay_out(self) -> bool:
        things = [thing for thing in self._low_things() if goals.can_be_tapped(thing)]
        chosen = [*things, *self._shop.cups][:3]
        placed = self._arrange(chosen, 3 * self._TURN_STEPS - 3, tapped=True)
        self._order, self._touched = [placed[i] for i in self._rng.permutation(len(placed))], 0
        return bool(placed)
