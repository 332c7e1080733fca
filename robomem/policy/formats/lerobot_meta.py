"""The `meta` folder of a LeRobot data set: its features, its episodes and its tasks."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from robomem.errors import InputError
from robomem.policy.formats import parquet
from robomem.policy.formats.reading import COPY_AGAIN, reading

_VERSIONS = ("v2.0", "v2.1", "v3.0")
_REPAIR = f"{COPY_AGAIN} If it is your own, repair that file."
_TASK_COLUMNS = ("task", "__index_level_0__")  # pandas gives an unnamed index the second


class Feature(BaseModel):
    dtype: str
    shape: tuple[NonNegativeInt, ...]
    names: Any = None
    info: dict[str, Any] | None = None
    video_info: dict[str, Any] | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_numbers(self) -> bool:
        return self.dtype.startswith(("float", "int", "uint", "bool")) and self.size > 0

    @property
    def is_camera(self) -> bool:
        facts = self.info or self.video_info or {}
        depth = facts.get("video.is_depth_map") or facts.get("is_depth_map")
        return self.dtype in ("video", "image") and 3 in self.shape and not depth

    @property
    def labels(self) -> list[str] | None:
        """None unless `names` has a different one for each value."""
        labels = list(_flattened(self.names))
        return labels if len(labels) == len(set(labels)) == self.size else None


class Info(BaseModel):
    codebase_version: str
    fps: float = Field(gt=0, allow_inf_nan=False)
    features: dict[str, Feature]
    robot_type: str | None = None
    total_episodes: int = 0
    chunks_size: PositiveInt = 1000
    video_path: str | None = None


@dataclass(frozen=True)
class Clip:
    """The part of a video that one episode has, in seconds."""

    file: Path
    start: float = 0.0
    end: float = math.inf


@dataclass(frozen=True)
class ListedEpisode:
    number: int
    length: int
    clips: dict[str, Clip]


class Meta:
    """Version 3 has tables, and many episodes to a file. Version 2 has JSON lines, and one."""

    def __init__(self, root: Path) -> None:
        self._root, self._folder = root, root / "meta"
        self.info = _read_info(self._folder / "info.json")
        self._packed = self.info.codebase_version == "v3.0"
        self.tasks_file = self._folder / ("tasks.parquet" if self._packed else "tasks.jsonl")
        self.episodes = sorted(self._read_episodes(), key=lambda episode: episode.number)
        numbers = {episode.number for episode in self.episodes}
        if not self.info.total_episodes <= len(numbers) == len(self.episodes):
            raise InputError(
                f"{self._folder} lists {len(numbers)} episodes in {len(self.episodes)} entries, "
                f"and total_episodes in its info.json is {self.info.total_episodes}.",
                f"{COPY_AGAIN} If you took episodes out, correct that number.",
            )
        self.tasks = self._read_tasks() if self.episodes else {}

    def _read_episodes(self) -> Iterator[ListedEpisode]:
        lines = self._folder.glob("episodes.jsonl")
        for file in parquet_files(self._folder / "episodes") if self._packed else lines:
            with reading(file, "a list of episodes", _REPAIR):
                for row in _rows(file):
                    clips = {
                        key: self._clip(key, row)
                        for key, feature in self.info.features.items()
                        if feature.is_camera and feature.dtype == "video"
                    }
                    yield ListedEpisode(int(row["episode_index"]), int(row["length"]), clips)

    def _clip(self, key: str, row: dict[str, Any]) -> Clip:
        if not self._packed:
            number = int(row["episode_index"])
            chunk = number // self.info.chunks_size
            return Clip(self._video(video_key=key, episode_chunk=chunk, episode_index=number))
        chunk, file = (int(row[f"videos/{key}/{part}_index"]) for part in ("chunk", "file"))
        start, end = (float(row[f"videos/{key}/{part}_timestamp"]) for part in ("from", "to"))
        return Clip(self._video(video_key=key, chunk_index=chunk, file_index=file), start, end)

    def _video(self, **fields: str | int) -> Path:
        template = self.info.video_path
        if template:
            with suppress(LookupError, ValueError, AttributeError, TypeError):
                return self._root / template.format(**fields)
        raise InputError(
            f"The video_path in {self._folder / 'info.json'} is {template!r}.",
            f"Give the videos' path, with these in braces: {', '.join(fields)}.",
        )

    def _read_tasks(self) -> dict[int, str]:
        rows = _rows(self.tasks_file)
        with reading(self.tasks_file, "a list of tasks", _REPAIR):
            column = next((name for name in _TASK_COLUMNS if rows and name in rows[0]), "task")
            return {int(row["task_index"]): str(row[column] or "") for row in rows}


def parquet_files(folder: Path) -> list[Path]:
    """Without the hidden twins that macOS leaves on other file systems."""
    return sorted(folder.glob("*/[!.]*.parquet"))


def _read_info(path: Path) -> Info:
    with reading(path, "LeRobot's metadata", _REPAIR):
        values = json.loads(path.read_bytes())
        version = values.get("codebase_version") if isinstance(values, dict) else None
        if version and version not in _VERSIONS:
            raise InputError(
                f"{path} is of LeRobot's format {version}.",
                f"Convert it with LeRobot to one of these: {', '.join(_VERSIONS)}.",
            )
        return Info.model_validate(values)


def _rows(path: Path) -> list[dict[str, Any]]:
    if path.suffix == ".jsonl":
        with reading(path, "JSON lines", _REPAIR):
            return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    with parquet.opened(path) as file:
        columns = [name for name in file.schema_arrow.names if not name.startswith("stats/")]
        return list(file.read(columns).to_pylist())


def _flattened(names: Any) -> Iterator[str]:
    """From a list, from lists by group such as {"motors": [...]}, or from indices by name."""
    if isinstance(names, dict):
        indexed = all(isinstance(value, int) for value in names.values())
        names = sorted(names, key=names.__getitem__) if indexed else list(names.values())
    if isinstance(names, list):
        for each in names:
            yield from _flattened(each)
    elif isinstance(names, str) and names:
        yield names
