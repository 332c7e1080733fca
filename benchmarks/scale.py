"""How the time for a frame and for a query grows from 1,000 to 10,000 objects.

    OMP_NUM_THREADS=1 python benchmarks/scale.py

It writes two made-up memories (see scale_file.py) and uses them through the public API. No network
runs, so a frame's time is that of geometry and the file alone. The two memories take turns at each
frame and query, so that a busy machine slows both alike. The files are in the system's cache.
"""

import argparse
import shutil
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scale_building import DAY, DAYS, PER_ROOM, ROOM_SECONDS, popularity, time_of
from scale_embedder import COLORS, stage
from scale_file import open_memory, write

import robomem
from robomem.perception.captions import caption

SIZES = 1000, 10_000
FREE_TEXT = "something to drink from", "what I write with", "a shiny round thing", "zorblax"


class Timings:
    """Wall and CPU milliseconds, and the number of results, by measure and size of memory."""

    def __init__(self) -> None:
        self.samples: dict[str, dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))

    @staticmethod
    def take(call: Callable[[], Any]) -> tuple[float, float, int]:
        wall, cpu = time.perf_counter(), time.process_time()
        result = call()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        return 1000 * wall, 1000 * cpu, len(result) if isinstance(result, list) else 1

    def add(self, measure: str, size: int, call: Callable[[], Any]) -> None:
        self.samples[measure][size].append(self.take(call))

    def print(self) -> None:
        print("\nMilliseconds of wall time, with CPU time in brackets. Growth is of the mean.\n")
        columns = [f"{size:,}: {what}" for size in SIZES for what in ("mean", "p95", "results")]
        print("| Measure | Samples |", " | ".join(columns), "| Growth |")
        print("|---" * (len(columns) + 3) + "|")
        for measure, by_size in self.samples.items():
            cells, means = [measure, str(len(by_size[SIZES[-1]]))], []
            for size in SIZES:
                mean, p95 = np.mean(by_size[size], axis=0), np.percentile(by_size[size], 95, axis=0)
                cells += [f"{wall:.1f} ({cpu:.1f})" for wall, cpu, _ in (mean, p95)]
                cells.append(f"{mean[2]:.0f}")
                means.append(mean[:2])
            print("|", " | ".join(cells), "| {:.2f} ({:.2f}) |".format(*means[-1] / means[0]))
        print(flush=True)


def opening(timings: Timings, size: int, path: Path) -> None:
    """Loading the embedder is left out."""
    print(f"{size:,} objects", end=": ")
    for _ in range(5):
        timings.add("open and close", size, lambda: open_memory(path).close())
    with open_memory(path) as memory:
        _ = memory.models.embedder
        timings.add("first find", size, lambda: memory.find("mug"))
        timings.add("objects()", size, memory.objects)
        count = "SELECT count(*) FROM {}".format
        tables = "tracks", "sightings", "embeddings", "readings", "keyframes", "waypoints"
        print(", ".join(f"{memory.store.value(count(t)):,} {t}" for t in tables), end="; ")
    with open_memory(path) as memory:
        _ = memory.models.embedder
        tracemalloc.start()
        memory.find("mug")
        kept, peak = np.divide(tracemalloc.get_traced_memory(), 1e6)
        tracemalloc.stop()
    print(f"{path.stat().st_size / 1e6:.0f} MB of file", end="; ")
    print(f"the first find allocates {peak:.0f} MB at its peak and keeps {kept:.0f} MB")


def queries(
    memory: robomem.Memory, size: int, count: int, seed: int
) -> Iterator[tuple[str, Callable[[], Any]]]:
    """A name is asked for as often as such things are there, so most searches find many."""
    rng, vocabulary = np.random.default_rng(seed), memory.vocabulary
    ids = [row[0] for row in memory.store.rows("SELECT id FROM tracks WHERE shown")]
    memory.find("mug")  # the first is timed apart
    shares = popularity(vocabulary)
    patrol = size / PER_ROOM * ROOM_SECONDS
    for _ in range(count):
        name = vocabulary.entries[rng.choice(len(vocabulary.entries), p=shares)].name
        texts = {
            "name": name,
            "name with details": f"{rng.choice(COLORS)} {name}",
            "free text": f"{rng.choice(FREE_TEXT)} {rng.integers(100)}",
        }
        day, thing = time_of(int(rng.integers(1, DAYS))), ids[int(rng.random() * len(ids))]
        at, hour = day + rng.random() * DAY, day + rng.random() * max(patrol - 3600, 0)
        for kind, text in texts.items():
            memory.models.embedder.embed_texts([caption(text), caption(name)])  # it keeps them
            yield f"find: {kind}", partial(memory.find, text)
            yield f"find: {kind}, at", partial(memory.find, text, at)
            yield f"find: {kind}, every match", partial(memory.find, text, limit=None)
        yield "get(id, at)", partial(memory.get, thing, at)
        yield "history", partial(memory.history, thing)
        yield "changes: an hour of patrol", partial(memory.changes, hour, hour + 3600)
        yield "changes: a day", partial(memory.changes, day, day + DAY - 1)
    for _ in range(count):
        hour = time_of(int(rng.integers(1, DAYS))) + rng.random() * max(patrol - 3600, 0)
        memory.store.next_ingest()  # as each frame does, so that nothing is kept from the last
        yield "changes: an hour, after a write", partial(memory.changes, hour, hour + 3600)


def visits(count: int, seed: int) -> Iterator[list[robomem.Frame]]:
    """Daily tours of the stage room. Each night the mug moves, and the book or a box goes.

    The first half lie between the building's last patrols, so that hindsight has those to get past.
    """
    rng = np.random.default_rng(seed)
    box = stage.Block("cardboard box", (0, 0, 0), (0.2, 0.2, 0.2))
    for day in range(count):
        x, z = ((1.4, 0.7), (-1.4, 0.6))[day % 2]
        things = stage.MUG.at(x, rng.uniform(0.1, 0.45), z), (stage.BOOK, box)[day % 2]
        room = stage.DESK, stage.SIDEBOARD, things[0], things[1].at(x, rng.uniform(-0.45, -0.2), z)
        start = (DAYS - count // 2 + day + 0.5) * DAY
        yield [frame for lap in range(3) for frame in stage.tour(room, start + 6 * lap)]


def frames(timings: Timings, memories: dict[int, robomem.Memory], count: int, seed: int) -> None:
    """The first visit is not timed, as it pays for imports and for loading the search index."""
    for number, visit in enumerate(visits(count + 1, seed)):
        agents = {size: robomem.Agent(memory) for size, memory in memories.items()}
        for frame in visit:
            for size, agent in agents.items():
                sample = timings.take(partial(agent.observe, frame))
                kept = agent.memory.store.value(
                    "SELECT 1 FROM keyframes WHERE time = ?", frame.time
                )
                for kind in ("all", "keyframes" if kept else "others") if number else ():
                    timings.samples[f"frames: {kind}"][size].append(sample)
        for size, memory in memories.items():
            sample = timings.take(partial(memory.find, "mug", limit=10))
            if number:
                timings.samples["find after a visit, limit=10"][size].append(sample)
    for size, memory in memories.items():
        changes = memory.changes(time_of(DAYS - count // 2 - 1))
        kinds = [c.kind for c in changes if np.abs(c.object.position).max() < 3]
        found = ", ".join(f"{kinds.count(kind)} {kind}" for kind in sorted(set(kinds)))
        print(f"{size:,} objects: the frames showed {found}")


def revisit(timings: Timings, size: int, path: Path, seed: int) -> None:
    """The made-up files hold no rooms, so the first close finds them all. This one has them."""
    with open_memory(path) as memory:
        agent, later = robomem.Agent(memory), 3 * DAYS * DAY
        for frame in next(visits(1, seed)):
            agent.observe(replace(frame, time=frame.time + later))
        timings.add("close after one more visit", size, memory.close)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time frames and queries in large memories.")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the made-up files for reuse")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--queries", type=int, default=100, help="of each kind")
    parser.add_argument("--visits", type=int, default=12, help="of 18 frames each")
    options, timings = parser.parse_args(), Timings()
    with TemporaryDirectory() as folder, ExitStack() as stack:
        paths = {size: Path(folder, f"{size}-{options.seed}.db") for size in SIZES}
        for size, path in paths.items():
            source = options.keep / path.name if options.keep else path
            if not source.exists():
                wall, cpu, _ = timings.take(partial(write, source, size, options.seed))
                print(f"Wrote {source.name} in {wall / 1000:.0f} s ({cpu / 1000:.0f} s of CPU).")
            if options.keep:
                shutil.copy(source, path)
        memories = {size: stack.enter_context(open_memory(path)) for size, path in paths.items()}
        frames(timings, memories, options.visits, options.seed)
        timings.print()
        timings = Timings()
        for size, path in paths.items():
            timings.add("close after the visits", size, memories[size].close)
            revisit(timings, size, path, options.seed)
            opening(timings, size, path)
            memories[size] = stack.enter_context(open_memory(path))
        asked = [queries(memories[size], size, options.queries, options.seed) for size in SIZES]
        for turn in zip(*asked, strict=True):
            for size, (measure, call) in zip(SIZES, turn, strict=True):
                timings.add(measure, size, call)
    timings.print()


if __name__ == "__main__":
    main()
