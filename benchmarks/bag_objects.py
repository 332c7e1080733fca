"""Whether a recording gives the same objects from each kind of bag as from its folder.

PYTHONPATH=tests python benchmarks/bag_objects.py RECORDING

The models answer from a cache where their input is bit for bit the same, so a kind takes seconds.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import bagging
import robomem
from robomem.evaluation.cache import Cache
from robomem.evaluation.cached_models import SharedModels
from robomem.logs import open_log


def objects_of(log: Path, file: Path, cache: Cache) -> list[robomem.Object]:
    with robomem.Memory(file, models=lambda config: SharedModels(config, cache, 1)) as memory:
        robomem.replay(log, memory)
        return sorted(memory.objects(), key=lambda thing: (thing.label, thing.position))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    recording = Path(sys.argv[1])
    frames = list(open_log(recording).frames())
    with tempfile.TemporaryDirectory() as shared:
        cache = Cache(Path(shared), 10)
        truth = objects_of(recording, Path(shared, "folder.db"), cache)
        for kind in bagging.KINDS:
            with tempfile.TemporaryDirectory() as folder:
                bag = bagging.write(Path(folder), bagging.of_frames(frames), kind)
                found = objects_of(bag, Path(folder, "bag.db"), cache)
            same = sum(
                a.label == b.label and np.allclose(a.position, b.position, atol=1e-3)
                for a, b in zip(found, truth, strict=False)
            )
            print(f"{kind}: {len(found)} objects; {same} of the folder's {len(truth)}", flush=True)


if __name__ == "__main__":
    main()
