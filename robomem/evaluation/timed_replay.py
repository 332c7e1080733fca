"""A replay in a process of its own, with its seconds by stage and its peak memory.

The stages are timed from outside, by wrapping the functions that do them.
"""

import pkgutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from robomem.config import Config
from robomem.errors import SetupError
from robomem.memory.memory import Memory
from robomem.playback import replay

_FUNCTIONS = {
    "open": ("playback._open_all", "aligning.place"),
    "decode": ("logs.prefetch.Prefetched.__next__",),
    "gate": ("mapper.Mapper.observe",),
    "poses": ("anchoring.Anchor.judge",),
    "absence": ("memory.checking.Checker.check",),
    "geometry": ("looking.Looker.look",),
    "states": ("memory.watching.Watcher.read",),
    "update": ("memory.update.Updater.update",),
    "rooms": ("mapper.Mapper.finish",),
}
STAGES = (*_FUNCTIONS, "detector", "embedder", "other")


class Timed(BaseModel):
    """`stages` are wall seconds, and add up to `seconds`. `calls` counts how often each ran."""

    seconds: float
    stages: dict[str, float]
    calls: dict[str, int]
    gigabytes: float


class _Task(BaseModel):
    log: Path
    memory: Path
    settings: dict[str, Any]


def timed_replay(log: Path, memory: Path, config: Config) -> Timed:
    """`robomem.replay` as a user would run it, with no cache of the models' outputs."""
    task = _Task(log=log, memory=memory, settings=config.model_dump(exclude_unset=True))
    command = [sys.executable, "-m", __name__]
    done = subprocess.run(command, input=task.model_dump_json(), capture_output=True, text=True)
    if done.returncode:
        raise SetupError(
            f"The replay of {log} ended with status {done.returncode}: {done.stderr[-500:]}",
            "Check that `robomem replay` works with these settings.",
        )
    return Timed.model_validate_json(done.stdout.splitlines()[-1])


class _Stopwatch:
    """Time in a stage that another calls counts for the inner one alone."""

    def __init__(self) -> None:
        self.seconds, self.calls = dict.fromkeys(STAGES, 0.0), dict.fromkeys(STAGES, 0)
        self._running, self._since = ["other"], time.perf_counter()

    def wrap(self, stage: str, owner: Any, name: str) -> None:
        function: Callable[..., Any] = getattr(owner, name)

        def timed(*arguments: Any, **named: Any) -> Any:
            self._lap()
            self._running.append(stage)
            self.calls[stage] += 1
            try:
                return function(*arguments, **named)
            finally:
                self._lap()
                self._running.pop()

        setattr(owner, name, timed)

    def _lap(self) -> None:
        before, self._since = self._since, time.perf_counter()
        self.seconds[self._running[-1]] += self._since - before


def _run(task: _Task) -> Timed:
    watch = _Stopwatch()
    for stage, functions in _FUNCTIONS.items():
        for owner, name in (function.rsplit(".", 1) for function in functions):
            watch.wrap(stage, pkgutil.resolve_name(f"robomem.{owner}"), name)
    with Memory(task.memory, Config.model_validate(task.settings), timezone="UTC") as memory:
        memory.models.embedder.embed_images([np.zeros((32, 32, 3), np.uint8)])  # loads it
        watch.wrap("embedder", memory.models.embedder, "embed_images")
        if memory.models.detector:
            watch.wrap("detector", memory.models.detector, "detect")
        seconds = replay(task.log, memory).seconds
    stages = watch.seconds | {"other": 0.0}
    stages["other"] = max(0.0, seconds - sum(stages.values()))
    return Timed(seconds=seconds, stages=stages, calls=watch.calls, gigabytes=_peak_bytes() / 1e9)


def _peak_bytes() -> int:
    """On Linux, `ru_maxrss` would start from the parent's size."""
    if (status := Path("/proc/self/status")).exists():
        return 1024 * int(status.read_text().split("VmHWM:")[1].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    print(_run(_Task.model_validate_json(sys.stdin.read())).model_dump_json())
