"""Hit rates of the replacement policies on seeded streams. perception: oracle.

The changes are the simulator's. The questions are made up here: see docs/benchmarks.md.
"""

import argparse
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from robomem.evaluation.metrics import Share
from robomem.memory.short_term import ShortTermConfig
from robomem_sim.home.settings import HomeSettings
from robomem_sim.home.world import HomeWorld

DAY, DAYS = 86400, 14
BURSTS = 12  # a day
AGAIN = 0.5  # the chance of one more question in a burst
SAME = 0.5  # the chance that it is about a thing that the burst has already asked about
NEWS = 0.25  # the chance that any other question is about one of the last few things to change
FEW = 5
SCANS = 2  # a day
CAPACITIES = 4, 8, 16
POLICIES = "fifo", "lru", "w-tinylfu"


class Touch(NamedTuple):
    time: float
    kind: Literal["change", "question", "scan"]
    id: str


def stream(seed: int) -> list[Touch]:
    """One home's changes, questions and scans, in order of time."""
    world, rng = HomeWorld(HomeSettings(seed=seed)), np.random.default_rng([seed, 2])
    start, things = world.time, rng.permutation([thing.id for thing in world.truth()]).tolist()
    world.pass_time(DAYS * DAY)
    changes = [Touch(event.time, "change", event.id) for event in world.events(start, world.time)]
    zipf = 1 / np.arange(1, len(things) + 1)
    touches = list(changes)
    for time in rng.uniform(start, world.time, BURSTS * DAYS):
        news = [change.id for change in changes if change.time < time][-FEW:]
        asked: list[str] = []
        for _ in range(rng.geometric(1 - AGAIN)):
            if asked and rng.random() < SAME:
                asked.append(rng.choice(asked))
            elif news and rng.random() < NEWS:
                asked.append(rng.choice(news))
            else:
                asked.append(rng.choice(things, p=zipf / zipf.sum()))
        touches += [Touch(time, "question", thing) for thing in asked]
    for time in rng.uniform(start, world.time, SCANS * DAYS):
        touches += [Touch(time, "scan", thing) for thing in rng.permutation(things)]
    return sorted(touches, key=lambda touch: touch.time)


def hits(touches: Sequence[Touch], config: ShortTermConfig) -> tuple[int, int]:
    """The questions whose object was already in mind, and all questions."""
    kept, found = config.replacement(), []
    for touch in touches:
        if touch.kind == "question":
            found.append(touch.id in set(kept))
        kept.touch(touch.id)
    return sum(found), len(found)


def cell(homes: Sequence[Sequence[Touch]], policy: str, capacity: int) -> str:
    config = ShortTermConfig.model_validate({"policy": policy, "capacity": capacity})
    metric, values = Share("hit_rate"), [hits(touches, config) for touches in homes]
    interval = metric.interval(values)
    return f"{metric.pool(values):.3f}" + (
        " ({:.3f} to {:.3f})".format(*interval) if interval else ""
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000, help="the first home's")
    parser.add_argument("--homes", type=int, default=20)
    options = parser.parse_args()
    scanned = [stream(options.seed + i) for i in range(options.homes)]
    plain = [[touch for touch in touches if touch.kind != "scan"] for touches in scanned]
    questions = sum(touch.kind == "question" for touches in plain for touch in touches)
    print(f"perception: oracle; {options.homes} homes from seed {options.seed}; ", end="")
    print(f"{questions} questions, {sum(map(len, plain)) - questions} changes\n")
    print(f"| Stream | Capacity | {' | '.join(POLICIES)} |\n|---|---|---|---|---|")
    for name, homes in (("plain", plain), ("with scans", scanned)):
        for capacity in CAPACITIES:
            cells = (cell(homes, policy, capacity) for policy in POLICIES)
            print(f"| {name} | {capacity} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
