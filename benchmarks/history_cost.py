"""CPU time to record, check and play back a 640x480 RGB-D frame through the benchmarks' cache."""

import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from robomem import Frame, Intrinsics
from robomem.evaluation.cache import Cache
from robomem.evaluation.history import Record, open_history

FRAMES = 200


def main() -> None:
    rng = np.random.default_rng(0)
    color = rng.integers(256, size=(480, 640, 3), dtype=np.uint8)
    frame = Frame(
        0, color, rng.uniform(1, 5, (480, 640)), Intrinsics(500, 500, 320, 240), np.eye(4)
    )

    def play(record: Record) -> None:
        for _ in range(FRAMES):
            record(frame)

    with TemporaryDirectory() as folder:
        cache, times = Cache(Path(folder), gigabytes=1), [time.process_time()]
        open_history(cache, "key", play).close()
        times.append(time.process_time())
        with closing(open_history(cache, "key", play)) as history:
            times.append(time.process_time())
            for _ in history:
                pass
            times.append(time.process_time())
        size = sum(path.stat().st_size for path in Path(folder).glob("*/*"))
    for step, seconds in zip(("record", "check", "play back"), np.diff(times), strict=True):
        print(f"{step}: {seconds / FRAMES * 1000:.1f} ms a frame")
    print(f"size: {size / FRAMES / 1e6:.2f} MB a frame")


if __name__ == "__main__":
    main()
