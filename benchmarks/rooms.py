"""How well one patrol of a simulated home is cut into rooms. It loads no pretrained model.

    python benchmarks/rooms.py [FIRST_SEED [COUNT [FOLDER_FOR_MAPS]]]

No objects are detected. Names are judged from the true objects' labels, so they measure the
segmentation and the table, and not perception.
"""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import linear_sum_assignment

import robomem
from robomem.geometry import Array
from robomem.memory.rooms.naming import room_kind
from robomem.perception.gate import Attention
from robomem.showing.map import draw_map
from robomem.skills.motion import Pilot
from robomem.skills.patrol import Patrol
from robomem.world import World
from robomem_sim.home import connect


class Blind:
    """An Embedder for a memory that is shown no object."""

    sharpness = 1.0

    def embed_images(self, images: Sequence[Array]) -> Array:
        return np.ones((len(images), 1))

    def embed_texts(self, texts: Sequence[str]) -> Array:
        return np.ones((len(texts), 1))


def judge(memory: robomem.Memory, world: World) -> Counter[str]:
    """Found and true rooms are paired one to one, so that splits and merges both count as wrong."""
    found, names = memory.rooms.all(), [room.name for room in world.rooms()]
    things = [thing for thing in world.truth() if thing.room]
    held = [[t for t in things if memory.rooms.at(t.position) == room.ref] for room in found]
    shared = np.array([[sum(t.room == name for t in some) for name in names] for some in held])
    pairs = list(zip(*linear_sum_assignment(shared, maximize=True), strict=True))
    kinds = [
        room_kind({t.label: 1 for t in some}, np.inf, 0, memory.vocabulary, memory.config.rooms)
        for some in held
    ]
    return Counter(
        true_rooms=len(names),
        found_rooms=len(found),
        named_right=sum(kinds[i] == names[j] for i, j in pairs),
        objects=len(things),
        in_right_room=int(sum(shared[pair] for pair in pairs)),
        unchecked=len(memory.unchecked()),
    )


def patrol(seed: int, memory: robomem.Memory) -> Counter[str]:
    config = robomem.load_config()
    with connect(seed=seed) as robot:
        agent = robomem.Agent(memory, up=robot.up)

        def observe(frame: robomem.Frame, attention: Attention) -> None:
            agent.observe(frame, [], attention=attention)

        Patrol(Pilot(robot, observe, config.driving, config.occupancy), config.sights).run()
        seconds = []
        for _ in range(2):
            began = time.process_time()
            memory.conclusions().update_rooms()
            seconds.append(time.process_time() - began)
        counts = judge(memory, robot.world)
    print(f"seed {seed}: {dict(counts)}; update {seconds[0]:.2f} s, again {seconds[1]:.3f} s")
    return counts


def main(first: str = "1000", count: str = "4", maps: str | None = None) -> None:
    settings = {"models.embedder": "__main__:Blind", "models.detector": None}
    total = Counter[str]()
    for seed in range(int(first), int(first) + int(count)):
        config = robomem.load_config(None, settings)
        with TemporaryDirectory() as folder, robomem.Memory(Path(folder, "m.db"), config) as memory:
            total.update(patrol(seed, memory))
            if maps:
                draw_map(memory, Path(maps, f"{seed}.png"))
    print(f"in all: {dict(total)}")
    print(f"objects in the right room: {total['in_right_room'] / total['objects']:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
