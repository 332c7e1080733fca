"""Times the shipped head for the home, and LeRobot's default DiffusionPolicy beside it.

PYTHONPATH=benchmarks python benchmarks/action_head.py   (on an idle machine)

Both get two 160x120 cameras, as many joints and actions, and two threads. Ours replays
demonstrations of put_back, in which its banks are full. LeRobot's venv is made on the first run.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import torch
from peers.environments import RELEASES, python_with
from peers.remote import Remote

from robomem import Policy
from robomem.policy import encoders
from robomem.policy.checkpoint import load_checkpoint
from robomem.policy.demonstrations import Demonstration
from robomem.policy.planner import ChunkPlanner
from robomem_sim.home.tasks.lessons import Lessons

THREADS, EPISODES = 2, 4
PEER_CHUNKS = 5


def main() -> None:
    torch.set_num_threads(THREADS)
    wanted = [("put_back", f"timed {number}") for number in range(EPISODES)]
    lessons = list(Lessons().demonstrate(1000, wanted, None))
    policy = Policy.load("home", device="cpu")
    print(f"{'milliseconds':58}{'median':>9}{'p99':>9}{'worst':>9}{'count':>7}")
    time_parts(lessons)
    time_loop(policy, lessons)
    for ddim in (False, True):
        time_peer(policy, lessons[0], ddim)
    print("With one thread:")
    torch.set_num_threads(1)
    time_parts(lessons)


def time_parts(lessons: Sequence[Demonstration]) -> None:
    card, head = load_checkpoint("home")
    chunks, looks, encodings = [], [], []
    for lesson in lessons:
        planner = ChunkPlanner(card, head, 0)
        for step, seen in enumerate(lesson.observations()):
            took = seconds(partial(planner.take, step, seen, lesson.instruction))
            if step >= lesson.watched:
                chunks.append(seconds(partial(planner.chunk, None)))
            if step % card.recipe.senses.look_every == 0:
                pictures = [frame.color for frame in seen.frames.values()]
                encode = partial(encoders.encode_pictures, pictures, card.recipe.senses)
                looks.append(took)
                encodings.append(seconds(encode))
    report(f"robomem: a chunk ({sum(p.numel() for p in head.parameters()):,} weights)", chunks)
    report("robomem: a look, with geometry and banks", looks)
    report("robomem: the image encoder alone", encodings)


def time_loop(policy: Policy, lessons: Sequence[Demonstration]) -> None:
    """Observations come by the wall clock, so the work on the policy's thread has to keep up."""
    period, waits = 1 / policy.embodiment.rate, []
    for lesson in lessons:
        observations = list(lesson.observations())
        policy.reset()
        began = time.perf_counter()
        for step, seen in enumerate(observations):
            due = began + step * period
            time.sleep(max(due - time.perf_counter(), 0))
            if step < lesson.watched:
                policy.watch(seen)
            else:
                policy.act(seen, lesson.instruction)
                waits.append(time.perf_counter() - due)
    report(f"robomem: from observation to action, at {1 / period:g} Hz", waits)
    print(f"  steps that overran their period: {sum(wait > period for wait in waits)}")


def time_peer(policy: Policy, lesson: Demonstration, ddim: bool) -> None:
    body, frame = policy.embodiment, next(lesson.observations()).frames["head"]
    options = {
        "state": len(body.joints),
        "action": len(body.actions),
        "cameras": len(body.cameras),
        "picture": frame.color.shape[1::-1],
        "threads": THREADS,
        "ddim": ddim,
    }
    python, adapter = python_with("lerobot"), "peers.in_lerobot:Adapter"
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Remote(python, adapter, Path(folder), **options)) as peer,
    ):
        size, (_, *chunks) = peer.call("size"), [peer.call("chunk") for _ in range(PEER_CHUNKS + 1)]
    name = f"LeRobot {RELEASES['lerobot']}, {size['denoising_steps']} steps"
    weights = f"{size['parameters']:,} weights"
    report(f"{name}: a chunk ({weights})", [each["without_encoder"] for each in chunks])
    report(f"{name}: with its encoder", [each["whole"] for each in chunks])


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def report(name: str, times: Sequence[float]) -> None:
    figures = "".join(f"{1000 * each:9.1f}" for each in np.percentile(times, (50, 99, 100)))
    print(f"{name:58}{figures}{len(times):7}", flush=True)


if __name__ == "__main__":
    main()
