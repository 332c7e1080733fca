"""A LeRobot data set on disk: steps in Parquet files, with pictures in them or in videos."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from robomem.errors import InputError, suggest
from robomem.frame import Frame
from robomem.geometry import Array
from robomem.policy.demonstrations import Demonstration
from robomem.policy.embodiment import Embodiment
from robomem.policy.formats import parquet, video
from robomem.policy.formats.common import stamp_of
from robomem.policy.formats.lerobot_meta import Feature, ListedEpisode, Meta, parquet_files
from robomem.policy.formats.reading import COPY_AGAIN, require_file
from robomem.policy.recipe import DataConfig
from robomem.robot import Observation

_CAMERAS = "observation.images."
_STATE, _ACTION = ("observation.state", "state"), ("action", "actions")  # LeRobot's, then openpi's
_PER_STEP = ("timestamp", "frame_index", "task_index")


class LeRobotSet:
    """An episode with several tasks has them all as its instruction, in order."""

    def __init__(self, path: Path, config: DataConfig) -> None:
        self._path, self._meta = path, Meta(path)
        info = self._meta.info
        usual = [key for key in _STATE if key in info.features][:1]
        self._states = tuple(dict.fromkeys(usual if config.state is None else config.state))
        self._action = next((key for key in _ACTION if key in info.features), _ACTION[0])
        numbers = {key: each for key, each in info.features.items() if each.is_numbers}
        sizes = dict.fromkeys(_PER_STEP, 1)
        for key in (*self._states, self._action):
            if key not in numbers:
                fix = suggest(key, numbers) if key in self._states else "Record the actions too."
                raise InputError(f"{path} has no feature '{key}' that holds numbers.", fix)
            sizes[key] = numbers[key].size
        self._numbers_in = lru_cache(maxsize=1)(partial(parquet.read_numbers, sizes=sizes))
        self._cameras = _cameras([key for key, each in info.features.items() if each.is_camera])
        self._rows = _find_rows(path / "data")
        used = {*sizes, *self._cameras.values(), "index", "episode_index"}
        self.unused = tuple(key for key in info.features if key not in used)
        self.embodiment = Embodiment(
            robot=None if info.robot_type in ("", "unknown") else info.robot_type,
            rate=info.fps,
            cameras=tuple(self._cameras),
            joints=_names(self._states, numbers),
            actions=_names([self._action], numbers),
        )

    def __len__(self) -> int:
        return len(self._meta.episodes)

    def stamp(self, index: int) -> str:
        episode = self._meta.episodes[index]
        videos = [clip.file for clip in episode.clips.values() if clip.file.is_file()]
        files = [self._meta.tasks_file, *self._rows.get(episode.number, ()), *videos]
        spans = [(clip.start, clip.end) for clip in episode.clips.values()]
        return f"{stamp_of(files)} {self._states} {episode.number} {spans}"

    def load(self, index: int, cameras: tuple[str, ...]) -> Demonstration:
        episode = self._meta.episodes[index]
        name = f"Episode {episode.number} of {self._path}"
        steps = self._steps(episode, name)
        times = steps["timestamp"][:, 0]
        keys = {camera: self._cameras[camera] for camera in cameras}
        for key in keys.values():
            self._check_clip(episode, name, key, times)

        def observations() -> Iterator[Observation]:
            streams = {camera: self._pictures(episode, key, times) for camera, key in keys.items()}
            for step in range(episode.length):
                time = step / self.embodiment.rate
                values = (value for key in self._states for value in steps[key][step].tolist())
                yield Observation(
                    time,
                    {each: Frame.from_color(time, next(streams[each]), each) for each in streams},
                    dict(zip(self.embodiment.joints, values, strict=True)),
                )

        instruction = self._instruction(name, steps["task_index"][:, 0])
        return Demonstration(name, observations, steps[self._action], instruction)

    def _steps(self, episode: ListedEpisode, name: str) -> dict[str, Array]:
        places = self._rows.get(episode.number, {})
        count = sum(map(len, places.values()))
        if not count or count != episode.length:
            raise InputError(
                f"{name} has {count} rows in data/, and a length of {episode.length} in meta/.",
                f"{COPY_AGAIN} If it is your own, leave that episode out.",
            )
        parts = [
            {key: column[rows] for key, column in self._numbers_in(file).items()}
            for file, rows in places.items()
        ]
        steps = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        if not (np.diff(steps["frame_index"][:, 0]) > 0).all():
            raise InputError(f"The rows of {name} are out of order.", "Sort them by frame_index.")
        return steps

    def _instruction(self, name: str, indices: Array) -> str:
        tasks, used = self._meta.tasks, dict.fromkeys(indices.tolist())
        for index in used.keys() - tasks.keys():
            raise InputError(
                f"{name} has the task_index {index:g}, which {self._meta.tasks_file} lacks.",
                "Add that task to the file.",
            )
        return "; ".join(tasks[index] for index in used)

    def _check_clip(self, episode: ListedEpisode, name: str, key: str, times: Array) -> None:
        """Past its end, a video would give the next episode's pictures."""
        if not (clip := episode.clips.get(key)):
            return
        require_file(clip.file)
        slack, seconds = 0.5 / self._meta.info.fps, clip.end - clip.start
        if not ((-slack < times) & (times < seconds - slack)).all():
            raise InputError(
                f"{name} has steps from {times.min():.3f} to {times.max():.3f} s, and too few "
                f"frames for them: {seconds:.3f} s of {key}.",
                "Leave out that episode, or that camera with senses.cameras.",
            )

    def _pictures(self, episode: ListedEpisode, key: str, times: Array) -> Iterator[Array]:
        if clip := episode.clips.get(key):
            yield from video.pictures_at(clip.file, clip.start + times, self._meta.info.fps)
        else:
            for file, rows in self._rows[episode.number].items():
                yield from parquet.read_pictures(file, key, rows)


def _find_rows(folder: Path) -> dict[int, dict[Path, Array]]:
    """Each episode's rows, by file. LeRobot's loader too goes by the rows, and not by `meta`."""
    found: dict[int, dict[Path, Array]] = {}
    for file in parquet_files(folder):
        numbers = parquet.read_numbers(file, {"episode_index": 1})["episode_index"][:, 0]
        order = np.argsort(numbers, kind="stable")
        episodes, starts = np.unique(numbers[order], return_index=True)
        for number, rows in zip(episodes.tolist(), np.split(order, starts)[1:], strict=True):
            found.setdefault(number, {})[file] = rows
    return found


def _cameras(keys: Sequence[str]) -> dict[str, str]:
    """The key of each, by its name. If two would share a name, the keys are the names."""
    names = [k.removeprefix(_CAMERAS) if k.startswith(_CAMERAS) else k.split(".")[-1] for k in keys]
    return dict(zip(names if len(set(names)) == len(keys) else keys, keys, strict=True))


def _names(keys: Sequence[str], features: dict[str, Feature]) -> tuple[str, ...]:
    """One for each value. If two features share a name, each starts with its feature's key."""
    pairs = []
    for key in keys:
        stem, feature = key.removeprefix("observation."), features[key]
        labels = feature.labels or [f"{stem}_{index}" for index in range(feature.size)]
        pairs += [(key, label) for label in labels]
    unique = len({label for _, label in pairs}) == len(pairs)
    return tuple(label if unique else f"{key}.{label}" for key, label in pairs)
