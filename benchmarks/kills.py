"""Kill a replay at random moments: the file must open, and resume to an unbroken run's memory.

The log is two visits to the tests' ray-cast stage, with supplied detections, so no model loads.
Every row of every table is compared. It needs fork, so it does not run on Windows.
"""

import argparse
import os
import signal
import sys
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import robomem
from robomem.perception.view import View

sys.path.append(str(Path(__file__).parents[1] / "tests"))
stage = import_module("stage")


class Outlines:
    """A Perceiver that supplies each block's box, label and mask, told by its colour."""

    def detect(self, view: View, planes: object) -> list[robomem.Detection]:
        detections = []
        for label in sorted(stage.COLORS.keys() - {"wall", "floor"}):
            mask = (view.frame.color == stage.COLORS[label]).all(axis=-1)
            if mask.any():
                box = stage.detection_of(view.frame, label).box
                detections.append(robomem.Detection(box, label, mask=mask))
        return detections


def write_logs(folder: Path) -> list[Path]:
    """Between the two visits the mug moves and the book goes."""
    later = stage.DESK, stage.SIDEBOARD, stage.MUG.at(-1.4, 0.2, 0.6)
    visits = {"monday": stage.ROOM, "tuesday": later}
    return [stage.write_log(folder / day, stage.tour(blocks)) for day, blocks in visits.items()]


def play(logs: Sequence[Path], file: Path) -> dict[str, list[str]]:
    with stage.open_memory(file, perceiver=f"{__name__}:Outlines") as memory:
        for day, log in enumerate(logs):
            start = stage.START + day * 86400
            robomem.replay(log, memory, up="+z", depth_scale=1000, start=start, fps=1)
        tables: dict[str, list[str]] = stage.dump(memory)
        return tables


def play_in_a_child(logs: Sequence[Path], file: Path, seconds: float | None) -> bool:
    """Kill it after this time, if one is given. Says whether the kill came before its end."""
    if (child := os.fork()) == 0:
        try:
            play(logs, file)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status > 0:
        sys.exit("The replay failed by itself.")
    return status == -signal.SIGKILL


def frames_in(file: Path) -> int | None:
    """Open what a kill left, as a reader does. None if the file had not been made yet."""
    if not file.exists():
        return None
    with robomem.Memory(file, create=False) as memory:
        memory.objects()
        memory.changes()
        if (verdict := memory.store.value("PRAGMA integrity_check")) != "ok":
            sys.exit(f"{file} is damaged: {verdict}")
        return int(memory.store.value("SELECT total(frames) FROM visits"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1000)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    stored: Counter[int | None] = Counter()
    failures = 0
    with TemporaryDirectory() as scratch:
        logs = write_logs(Path(scratch))
        unbroken = play(logs, Path(scratch, "unbroken.db"))  # which also imports all that is used
        began = time.perf_counter()
        play_in_a_child(logs, Path(scratch, "timed.db"), None)
        length = time.perf_counter() - began
        while stored.total() < arguments.kills:
            with TemporaryDirectory() as folder:
                file, moment = Path(folder, "home.db"), rng.uniform(0, length)
                if not play_in_a_child(logs, file, moment):
                    length = max(moment, 0.9 * length)  # too late to be a kill, so not counted
                    continue
                stored[frames := frames_in(file)] += 1
                resumed = play(logs, file)
                if differing := [table for table in unbroken if resumed[table] != unbroken[table]]:
                    failures += 1
                    print(f"Killed with {frames} frames stored; differs in {', '.join(differing)}.")
                print(f"{stored.total()} kills, {failures} failed", end="\r", file=sys.stderr)
    print(f"Killed before the file was made: {stored.pop(None, 0)}")
    print(f"Kills by frames stored: {dict(sorted(stored.items(), key=lambda item: item[0] or 0))}")
    print(f"{arguments.kills - failures} of {arguments.kills} resumed to the same memory.")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
