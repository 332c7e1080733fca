"""Runs the demo on a range of seeds and judges each memory against the simulator's truth.

python benchmarks/demo_rooms.py FIRST_SEED COUNT [FOLDER]
"""

import math
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import robomem
from robomem.evaluation.demo import run_demo
from robomem.world import SimulatedRobot

NEAR = 0.15  # metres between a small thing and the object that stands for it


def judge(seed: int, folder: Path) -> Counter[str]:
    began, story = time.perf_counter(), list[str]()
    result = run_demo(folder / str(seed), seed, robomem.load_config(), story.append)
    seconds = time.perf_counter() - began
    with robomem.connect("home", seed=seed) as robot, robomem.Memory(result.memory) as memory:
        assert isinstance(robot, SimulatedRobot)
        robot.world.pass_time(0)  # the seed decides the move, so this is the demo's final room
        objects, counts = memory.objects(), Counter(rooms=1, succeeded=int(result.success))
        counts["missing"] = sum(thing.status == "missing" for thing in objects)
        for truth in (thing for thing in robot.world.truth() if thing.on):
            there = [o for o in objects if math.dist(o.position, truth.position) < NEAR]
            there = [o for o in there if max(o.size) < 2 * max(truth.size)]
            best = [match.id for match in memory.find(truth.label)[:1]]
            counts["small things"] += 1
            counts["remembered"] += bool(there)
            counts["remembered twice"] += len(there) > 1
            counts["found by name"] += any(thing.id in best for thing in there)
    print(f"seed {seed}: {seconds:.0f} s, {dict(counts)}", *story[1:], sep="\n  ", flush=True)
    return counts


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[3] if sys.argv[3:] else scratch)
        print(dict(sum((judge(first + i, folder) for i in range(count)), Counter[str]())))
