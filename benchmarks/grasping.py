"""Has the scripted expert lift and set down every graspable thing left in the open in some homes.

python benchmarks/grasping.py FIRST_SEED COUNT

Each trial starts from the untouched home, with the base put at the pose that the expert chose.
There is one attempt, and it is judged on the simulator's truth. Nothing is rendered.
"""

import math
import sys
import time
from collections import Counter, defaultdict

import numpy as np
from scipy.stats import binomtest

from robomem.geometry import Array, yaw_of
from robomem.robot import Command, Outcome
from robomem_sim.home import HomeSettings
from robomem_sim.home.arm import Arm
from robomem_sim.home.arm.expert import ArmExpert
from robomem_sim.home.arm.places import free_spots
from robomem_sim.home.body import Posture
from robomem_sim.home.catalog import SMALL
from robomem_sim.home.scene import Thing
from robomem_sim.home.world import HomeWorld

STEP_S = 0.1
LIFTED_M = 0.05  # of its lowest point
HOLD_S = 2.0
SETTLE_S = 5.0
ELSEWHERE_M = (0.1, 0.6)  # how far from where it stood it is to be set down
NEAR_M = 0.03
UPRIGHT_RAD = math.radians(15)
KNOCKED_M = 0.01
SUCCESS = "success"


class Failure(Exception):
    """Says how a trial went wrong."""


def carry_out(world: HomeWorld, command: Command | None, doing: str) -> None:
    if command is None:
        raise Failure(f"no way of {doing}")
    action = world.begin(command, timeout=60)
    while action.outcome is None:
        world.step(STEP_S)
    if action.outcome is not Outcome.DONE:
        raise Failure(f"{action.outcome.value} while {doing}")


def lift(world: HomeWorld, expert: ArmExpert, thing: Thing) -> None:
    if (navigate := expert.stand_to_pick(thing.id)) is None:
        raise Failure("no grasp found")
    base = navigate.world_from_base
    world.posture = Posture(base[0, 3], base[1, 3], yaw_of(base))
    carry_out(world, navigate, "arriving")  # this adds the error of its localisation
    carry_out(world, expert.pick(thing.id), "picking")
    world.step(HOLD_S)
    rise = world.scene.by_id[thing.id].bounds[0, 2] - thing.bounds[0, 2]
    if world.arm.held != thing.id or rise < LIFTED_M:
        raise Failure("not lifted and held")


def set_down(world: HomeWorld, expert: ArmExpert, thing: Thing, counts: Counter[str]) -> Array:
    """On another spot of the same furniture if there is one, and else on its own. Gives it."""
    own = thing.world_from_model[:3, 3]
    spots = free_spots(world.scene, thing, world.scene.by_id[thing.on]) if thing.on else own[None]
    spots = np.random.default_rng(0).permutation(spots)
    distances = np.linalg.norm(spots - own, axis=1)
    spots = spots[(distances >= ELSEWHERE_M[0]) & (distances <= ELSEWHERE_M[1])]
    if (found := expert.place(spots) or expert.place(own[None])) is None:
        raise Failure("no way of placing")
    chunk, spot = found
    counts["put back on its own spot"] += np.array_equal(spot, own)
    carry_out(world, chunk, "placing")
    return spot


def trial(world: HomeWorld, thing: Thing, counts: Counter[str]) -> None:
    """Raises `Failure` unless all goes well. `counts` gets what else there is to tell."""
    expert, before = ArmExpert(world), world.scene
    lift(world, expert, thing)
    spot = set_down(world, expert, thing, counts)
    deadline = world.time + SETTLE_S
    while world.arm.busy and world.time < deadline:
        world.step(STEP_S)

    counts["moved another thing"] += any(
        np.abs(old.bounds - new.bounds).max() > KNOCKED_M
        for old, new in zip(before.things, world.scene.things, strict=True)
        if old is not new and old.id != thing.id
    )
    after = world.scene.by_id[thing.id]
    if world.arm.busy or after.on != thing.on:
        raise Failure("not at rest on the top")
    if math.dist(after.world_from_model[:3, 3], spot) > NEAR_M:
        raise Failure("far from the spot")
    if after.world_from_model[2, 2] < math.cos(UPRIGHT_RAD):
        raise Failure("tipped over")


def main(first: int, count: int) -> None:
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    counts, robot_s, began = Counter[str](), 0.0, time.process_time()
    for seed in range(first, first + count):
        world = HomeWorld(HomeSettings(seed=seed))
        untouched = world.scene
        for thing in untouched.things:
            if not thing.small or thing.inside or not SMALL[thing.label].graspable:
                continue
            world.scene, world.arm, started = untouched, Arm(), world.time
            try:
                trial(world, thing, counts)
                kinds[thing.label][SUCCESS] += 1
            except Failure as failure:
                kinds[thing.label][str(failure)] += 1
                print(f"seed {seed}, {thing.label} {thing.id}: {failure}", flush=True)
            robot_s += world.time - started
    for label, results in sorted(kinds.items()):
        print(f"{label:20} {results[SUCCESS]:3} of {results.total()}")
    results = sum(kinds.values(), Counter[str]())
    good, total = results[SUCCESS], results.total()
    low, high = binomtest(good, total).proportion_ci(method="wilson")
    print(f"{good} of {total}: {good / total:.3f} (95% interval {low:.3f} to {high:.3f})")
    print(dict(results), dict(counts), sep="\n")
    cpu_s = time.process_time() - began
    print(f"a trial: {cpu_s / total:.2f} s of CPU, {robot_s / total:.1f} s of the robot's time")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]))
