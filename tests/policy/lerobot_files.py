"""Small LeRobot data sets, in which each picture's colour tells its episode, step and camera.

The v3.0 files have the columns and types that LeRobot 0.4.4 writes, but for its statistics.
"""

import io
import json
from itertools import accumulate

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

FPS, SIZE = 30, (64, 96)
CAMERAS = ("front", "wrist")
KEYS = tuple(f"observation.images.{camera}" for camera in CAMERAS)
JOINTS, ACTIONS = ("shoulder", "elbow", "gripper"), ("reach", "grip")
LENGTHS, TASKS = (7, 11, 5, 8, 6), ("pick up the cube", "open the drawer")
_FILES = ((0, 1), (2,), (3, 4))  # the episodes in each; a chunk has two files
_PLACE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_ENCODERS = {"h264": ("libx264", {"crf": "12", "bf": "2"}), "av1": ("libsvtav1", {"preset": "12"})}
_INDICES = ("frame_index", "episode_index", "index", "task_index")


def colour(episode, step, camera):
    return 30 + 40 * episode, 20 + 20 * step, 60 + 120 * CAMERAS.index(camera)


def picture(episode, step, camera):
    return np.full((*SIZE, 3), colour(episode, step, camera), np.uint8)


def state(episode, step):
    return [episode, step / 4, -1.0]


def action(episode, step):
    return [step / 2, episode + 0.5]


def write_set(root, kind="h264"):
    """Version 3.0, without statistics. `kind` is h264, av1 or image."""
    ends, listed = list(accumulate(LENGTHS)), []
    for number, episodes in enumerate(_FILES):
        place = dict(zip(("chunk_index", "file_index"), divmod(number, 2), strict=True))
        name, start = _PLACE.format(**place), 0
        _write_steps(root / f"data/{name}.parquet", episodes, kind)
        for key in KEYS if kind != "image" else ():
            _write_video(root / f"videos/{key}/{name}.mp4", episodes, key, kind)
        for episode in episodes:
            length = LENGTHS[episode]
            clip = place | {"from_timestamp": start / FPS, "to_timestamp": (start + length) / FPS}
            start += length
            listed.append(
                _episode(episode)
                | {f"data/{field}": value for field, value in place.items()}
                | {"dataset_from_index": ends[episode] - length, "dataset_to_index": ends[episode]}
                | {f"videos/{k}/{f}": v for k in KEYS for f, v in clip.items() if kind != "image"}
                | {"meta/episodes/chunk_index": 0, "meta/episodes/file_index": 0}
            )
    episodes_file = _made(root / "meta/episodes/chunk-000/file-000.parquet")
    pq.write_table(pa.Table.from_pylist(listed), episodes_file)
    _write_tasks(root / "meta/tasks.parquet")
    _write_info(root, "v3.0", kind, f"{_PLACE}.parquet", f"{{video_key}}/{_PLACE}.mp4")
    return root


def write_old_set(root):
    """Version 2.1."""
    chunk, name = "chunk-{episode_chunk:03d}", "episode_{episode_index:06d}"
    data, video = f"{chunk}/{name}.parquet", f"{chunk}/{{video_key}}/{name}.mp4"
    for episode in range(len(LENGTHS)):
        place = {"episode_chunk": episode // 2, "episode_index": episode}
        _write_steps(root / "data" / data.format(**place), [episode], "h264")
        for key in KEYS:
            file = root / "videos" / video.format(video_key=key, **place)
            _write_video(file, [episode], key, "h264")
    for file, rows in (
        ("episodes", map(_episode, range(len(LENGTHS)))),
        ("tasks", ({"task_index": index, "task": task} for index, task in enumerate(TASKS))),
    ):
        _made(root / f"meta/{file}.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in rows))
    _write_info(root, "v2.1", "h264", data, video)
    return root


def _made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _episode(episode):
    return {"episode_index": episode, "tasks": [TASKS[episode % 2]], "length": LENGTHS[episode]}


def _png(pixels, step):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return {"bytes": file.getvalue(), "path": f"frame-{step:06d}.png"}


def _write_steps(path, episodes, kind):
    steps = [(episode, step) for episode in episodes for step in range(LENGTHS[episode])]
    columns = {
        key: pa.array([values(*each) for each in steps], pa.list_(pa.float32(), size))
        for key, values, size in (("observation.state", state, 3), ("action", action, 2))
    }
    for key, camera in zip(KEYS, CAMERAS, strict=True) if kind == "image" else ():
        columns[key] = [_png(picture(episode, step, camera), step) for episode, step in steps]
    columns["timestamp"] = pa.array([step / FPS for _, step in steps], pa.float32())
    indices = [(step, e, sum(LENGTHS[:e]) + step, e % 2) for e, step in steps]
    columns |= dict(zip(_INDICES, zip(*indices, strict=True), strict=True))
    pq.write_table(pa.table(columns), _made(path), row_group_size=5)


def _write_video(path, episodes, key, kind):
    encoder, options = _ENCODERS[kind]
    with av.open(str(_made(path)), "w") as container:
        stream = container.add_stream(encoder, FPS, options=options | {"g": "4"})
        stream.height, stream.width = SIZE
        for episode in episodes:
            for step in range(LENGTHS[episode]):
                pixels = picture(episode, step, CAMERAS[KEYS.index(key)])
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())


def _write_tasks(path):
    """The text is the index of a pandas table."""
    index = "__index_level_0__"
    columns = [
        {"name": name, "field_name": field, "pandas_type": kind, "numpy_type": dtype}
        for name, field, kind, dtype in (
            ("task_index", "task_index", "int64", "int64"),
            (None, index, "unicode", "object"),
        )
    ]
    pandas = json.dumps({"index_columns": [index], "columns": columns})
    table = pa.table({"task_index": range(len(TASKS)), index: TASKS}, metadata={"pandas": pandas})
    pq.write_table(table, path)


def _write_info(root, version, kind, data_path, video_path):
    def feature(dtype, shape=(1,), names=None):
        return {"dtype": dtype, "shape": shape, "names": names}

    stored = "image" if kind == "image" else "video"
    info = {
        "codebase_version": version,
        "robot_type": "toy_arm",
        "total_episodes": len(LENGTHS),
        "total_frames": sum(LENGTHS),
        "total_tasks": len(TASKS),
        "chunks_size": 2,
        "data_files_size_in_mb": 100,
        "video_files_size_in_mb": 200,
        "fps": FPS,
        "splits": {"train": f"0:{len(LENGTHS)}"},
        "data_path": f"data/{data_path}",
        "video_path": None if kind == "image" else f"videos/{video_path}",
        "features": {
            "observation.state": feature("float32", [3], JOINTS),
            "action": feature("float32", [2], ACTIONS),
            **{key: feature(stored, [*SIZE, 3], ["height", "width", "channels"]) for key in KEYS},
            "timestamp": feature("float32"),
            **{name: feature("int64") for name in _INDICES},
        },
    }
    (root / "meta/info.json").write_text(json.dumps(info, indent=4))
