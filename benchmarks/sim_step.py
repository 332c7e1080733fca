"""Measures the CPU time of connecting to the built-in home, and of a step on a tour of its rooms.

python benchmarks/sim_step.py [FIRST_SEED [COUNT [ROOMS]]]
"""

import math
import os
import sys
import time

import numpy as np

from robomem.robot import Drive
from robomem_sim.home import HomeRobot, connect
from robomem_sim.home.body import Posture
from robomem_sim.home.house.builder import build_home
from robomem_sim.home.obstacles import distance

SIZES = ((320, 240), (640, 480))
STOPS = 12  # in each home
STEPS_PER_STOP = 12  # a whole turn


def cpu_seconds() -> float:
    """Of every thread, and of the child that tries OpenGL out."""
    return time.process_time() + sum(os.times()[2:4])


def tour(robot: HomeRobot, seed: int) -> list[float]:
    """The CPU seconds of each step, driving in a small circle at spots all over the home."""
    world, steps = robot.world, []
    spots = np.random.default_rng(seed).permutation(world.reachable_floor())
    roomy = [(x, y) for x, y in spots if distance(world.obstacles().near(x, y, 1), x, y) > 0.35]
    for x, y in roomy[:STOPS]:
        world.posture = Posture(x, y, 0)
        robot.send(Drive(0.05, 1, math.tau), timeout=10)
        for _ in range(STEPS_PER_STOP):
            began = cpu_seconds()
            robot.observe()
            steps.append(cpu_seconds() - began)
    return steps


def main(first: int = 0, count: int = 3, rooms: int = 6) -> None:
    for width, height in SIZES:
        connecting, steps = [], []
        for seed in range(first, first + count):
            build_home.cache_clear()
            began = cpu_seconds()
            with connect(seed=seed, rooms=rooms, width=width, height=height) as robot:
                robot.observe()
                connecting.append(cpu_seconds() - began)
                steps += tour(robot, seed)
        mean, p95, worst = 1e3 * np.array([np.mean(steps), np.quantile(steps, 0.95), max(steps)])
        print(
            f"{width}x{height}, {rooms} rooms: a step takes {mean:.1f} ms of CPU "
            f"(p95 {p95:.1f}, worst {worst:.1f}, of {len(steps)}); connecting and the first "
            f"picture take {', '.join(f'{seconds:.1f}' for seconds in connecting)} s"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
