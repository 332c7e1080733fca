"""Query times of robomem and eMEM in the made-up memories of benchmarks/scale.py.

OMP_NUM_THREADS=1 PYTHONPATH=benchmarks python -m peers.queries

eMEM stores observations, so it gets each embedded sighting of a shown track: its label, place, time
and vector. Both get the same text vectors, whose making is not timed.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from scale import FREE_TEXT, SIZES
from scale_building import DAY, DAYS, PER_ROOM, ROOM_SECONDS, popularity, time_of
from scale_embedder import COLORS
from scale_file import open_memory, write

import robomem
from peers.environments import python_with
from peers.remote import Remote
from robomem.perception.captions import caption

_LIMIT = 50  # results: the default of `find`
_BATCH = 2000
_SIGHTINGS = """SELECT label, position, time, vector FROM embeddings
    JOIN sightings ON sighting = sightings.id JOIN tracks ON tracks.id = track WHERE shown"""


class Query(NamedTuple):
    kind: str
    text: str
    at: float | None


def ask(memory: robomem.Memory, count: int, rng: np.random.Generator) -> Iterator[Query]:
    names, shares = [e.name for e in memory.vocabulary.entries], popularity(memory.vocabulary)
    for name in map(str, rng.choice(names, count, p=shares)):
        yield Query("a name", name, None)
        yield Query("a name with details", f"{rng.choice(COLORS)} {name}", None)
        yield Query("free text", f"{rng.choice(FREE_TEXT)} {rng.integers(100)}", None)
        yield Query("a name, at a past time", name, time_of(0) + rng.uniform(1, DAYS) * DAY)


def fill(emem: Remote, memory: robomem.Memory) -> int:
    rows = memory.store.rows(_SIGHTINGS)
    emem.call("open")
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        emem.call(
            "add",
            rows=[(label, json.loads(position), when) for label, position, when, _ in batch],
            vectors=np.array([np.frombuffer(row["vector"], "<f2") for row in batch], "f4"),
        )
    emem.call("close")
    return len(rows)


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = call()
    return time.process_time() - start, result


def compare(path: Path, size: int, count: int, rng: np.random.Generator, scratch: Path) -> None:
    samples: dict[str, list[tuple[float, int, float, int]]] = defaultdict(list)

    def note(kind: str, ours: Callable[[], Any], theirs: tuple[float, list[str]]) -> None:
        seconds, found = timed(ours)
        samples[kind].append((1000 * seconds, len(found), 1000 * theirs[0], len(theirs[1])))

    opening, memory = timed(partial(open_memory, path))
    queries, embed = list(ask(memory, count, rng)), memory.models.embedder.embed_texts
    texts = {query.text: embed([caption(query.text)])[0] for query in queries}
    adapter = Remote(python_with("emem"), "peers.in_emem:Adapter", scratch, texts=texts)
    with memory, closing(adapter) as emem:
        print(f"\n{size:,} objects; eMEM holds {fill(emem, memory):,} observations.\n")
        first = emem.call("open") + emem.call("search", text=queries[0].text, limit=1, at=None)[0]
        seconds = opening + timed(partial(memory.find, queries[0].text, limit=1))[0]
        samples["opening, and a first search"].append((1000 * seconds, 1, 1000 * first, 1))
        memory.find(queries[2].text)  # the first free text builds its index
        for kind, text, at in queries:
            theirs = emem.call("search", text=text, limit=_LIMIT, at=at)
            note(kind, partial(memory.find, text, at, limit=_LIMIT), theirs)
        for day in rng.integers(1, DAYS, count).tolist():
            hour = time_of(day) + rng.random() * max(size / PER_ROOM * ROOM_SECONDS - 3600, 0)
            theirs = emem.call("between", since=hour, until=hour + 3600)
            note("what an hour brought", partial(memory.changes, hour, hour + 3600), theirs)
    print("| Query | robomem: p95, CPU ms | results | eMEM: p95, CPU ms | results |")
    print("|---" * 5 + "|")
    for kind, rows in samples.items():
        p95, mean = np.percentile(rows, 95, axis=0), np.mean(rows, axis=0)
        print(f"| {kind} | {p95[0]:.1f} | {mean[1]:.0f} | {p95[2]:.1f} | {mean[3]:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the same queries in robomem and eMEM.")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the made-up files for reuse")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--queries", type=int, default=100, help="of each kind")
    options = parser.parse_args()
    for size in SIZES:
        with TemporaryDirectory() as folder:
            path = (options.keep or Path(folder)) / f"{size}-{options.seed}.db"
            if not path.exists():
                write(path, size, options.seed)
            compare(path, size, options.queries, np.random.default_rng(options.seed), Path(folder))


if __name__ == "__main__":
    main()
