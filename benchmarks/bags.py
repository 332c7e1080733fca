"""Large bags: how long `robomem inspect` takes, and how a replay's memory grows with the length.

python benchmarks/bags.py inspect RECORDING [GIGABYTES]
python benchmarks/bags.py memory RECORDING

The bags play a recording's frames forth and back, as raw images at 30 Hz.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from robomem.frame import Frame
from robomem.logs import open_log
from robomem.logs.ros import building

KINDS = "ros1", "ros1 lz4", "sqlite3", "mcap", "mcap zstd"
START, RATE = 1.7e9, 30.0
SHORT = 60  # frames


def messages(frames: Sequence[Frame], count: int) -> Iterator[tuple[str, float, Any]]:
    for number, frame in enumerate(islice(cycle([*frames, *frames[-2:0:-1]]), count)):
        assert frame.depth is not None and frame.world_from_camera is not None
        stamp = START + number / RATE
        yield "/tf", stamp, building.tf([(stamp, "map", "eye", frame.world_from_camera)])
        yield "/color/camera_info", stamp, building.camera_info(frame, "eye")
        yield "/color/image", stamp, building.image(frame.color, stamp, "eye")
        yield "/depth/image", stamp, building.image(frame.depth, stamp, "eye")


def write(folder: Path, kind: str, frames: Sequence[Frame], count: int, most: float) -> Path:
    """Until it has `count` frames or `most` bytes."""
    storage, _, packing = kind.partition(" ")
    store, path = get_typestore(Stores.ROS2_JAZZY), folder / ("a.bag" if storage == "ros1" else "a")
    writer: Any
    if storage == "ros1":
        writer = rosbag1.Writer(path)
        if packing:
            writer.set_compression(writer.CompressionFormat.LZ4)
    else:
        writer = rosbag2.Writer(
            path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()]
        )
        if packing:
            writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
    with writer:
        topics: dict[str, Any] = {}
        for topic, stamp, message in messages(frames, count):
            if topic == "/tf" and size_of(folder) >= most:
                break
            name = message.__msgtype__
            if topic not in topics:
                topics[topic] = writer.add_connection(topic, name, typestore=store)
            data = store.serialize_cdr(message, name)
            data = store.cdr_to_ros1(data, name) if storage == "ros1" else data
            writer.write(topics[topic], building.nanoseconds(stamp), data)
    return path


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def run(*arguments: object) -> tuple[dict[str, Any], float, float, float]:
    """A new process's JSON, its wall and CPU seconds, and its peak memory in MB."""
    command, began = [sys.executable, "-m", "robomem", *map(str, arguments), "--json"], time.time()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        document, usage = json.load(process.stdout), os.wait4(process.pid, 0)[2]
    return document, time.time() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def time_inspect(frames: Sequence[Frame], gigabytes: float) -> None:
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as folder:
            path = write(Path(folder), kind, frames, sys.maxsize, gigabytes * 1e9)
            report, wall, cpu, _ = run("inspect", path)
            print(
                f"{kind}: {size_of(Path(folder)) / 1e9:.2f} GB, {report['frames']} frames, usable "
                f"{report['usable']}, {wall:.1f} s ({cpu:.1f} s of CPU)",
                flush=True,
            )


def measure_memory(frames: Sequence[Frame]) -> None:
    for count in (SHORT, 10 * SHORT):
        with tempfile.TemporaryDirectory() as folder:
            path = write(Path(folder), "mcap zstd", frames, count, float("inf"))
            *_, reading = run("inspect", path, "--thorough")
            report, *_, replay = run("replay", path, "--memory", Path(folder, "memory.db"))
            print(f"{report['frames']} frames: reading {reading:.0f} MB, replay {replay:.0f} MB")


def main() -> None:
    if len(sys.argv) < 3 or sys.argv[1] not in ("inspect", "memory"):
        sys.exit(__doc__)
    frames = [item for item in open_log(sys.argv[2]).frames() if isinstance(item, Frame)]
    if sys.argv[1] == "inspect":
        time_inspect(frames, float(sys.argv[3]) if sys.argv[3:] else 1)
    else:
        measure_memory(frames)


if __name__ == "__main__":
    main()
