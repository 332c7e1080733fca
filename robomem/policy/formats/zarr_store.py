"""Diffusion Policy's replay buffer: all steps end to end in `data`, cut by `meta/episode_ends`."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from robomem.errors import InputError, suggest
from robomem.extras import import_extra
from robomem.frame import Frame
from robomem.geometry import Array
from robomem.policy.demonstrations import Demonstration
from robomem.policy.embodiment import Embodiment
from robomem.policy.formats.common import DEFAULT_RATE, stamp_of
from robomem.policy.recipe import DataConfig
from robomem.robot import Observation

_LAYOUT = "A store has data/action, and meta/episode_ends with the step after each episode's last."


def locate(path: Path) -> Path | None:
    """The store that `path` is, or the only one in it."""

    def is_store(folder: Path) -> bool:
        return any((folder / name).is_file() for name in (".zgroup", "zarr.json"))

    if path.is_file():
        return path if path.suffix.lower() == ".zip" else None
    stores = [path] if is_store(path) else [*filter(is_store, path.iterdir())]
    return stores[0] if len(stores) == 1 else None


class ZarrStore:
    """The columns of an array `state` are the joints `state_0`, `state_1` and so on."""

    def __init__(self, path: Path, config: DataConfig) -> None:
        self._path, zarr = path, import_extra("zarr", "A Zarr store")
        try:
            store = zarr.storage.ZipStore(path, mode="r") if path.is_file() else str(path)
            root = zarr.open_group(store, mode="r")
            self._arrays: dict[str, Any] = dict(root["data"].arrays())
            ends, steps = (
                np.asarray(root["meta"]["episode_ends"][:]),
                self._arrays["action"].shape[0],
            )
        except Exception as error:  # zarr and its codecs raise many kinds
            raise InputError(f"{path} cannot be read as a store: {error!r}.", _LAYOUT) from error
        whole = ends.ndim == 1 and ends.dtype.kind in "iu"
        self._bounds = np.concatenate([[0], ends]).astype(int) if whole else np.zeros(0)
        if not whole or (np.diff(self._bounds) < 0).any() or self._bounds[-1] != steps:
            raise InputError(
                f"The episode_ends of {path} do not rise to its {steps} steps.", _LAYOUT
            )
        cameras = [n for n, a in sorted(self._arrays.items()) if a.ndim == 4 and a.shape[3] == 3]
        states = config.state if config.state is not None else {"state"} & self._arrays.keys()
        self._check_shapes((*states, *cameras), steps)
        self._tables = {name: self._table(name) for name in (*states, "action")}
        columns = {n: [f"{n}_{i}" for i in range(t.shape[1])] for n, t in self._tables.items()}
        self._states = tuple(states)
        unused = sorted(self._arrays.keys() - {*self._tables, *cameras})
        self.unused = tuple(f"{name} {self._arrays[name].shape}" for name in unused)
        self.embodiment = Embodiment(
            rate=config.rate or DEFAULT_RATE,
            cameras=tuple(cameras),
            joints=tuple(column for name in states for column in columns[name]),
            actions=tuple(columns["action"]),
        )

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def stamp(self, index: int) -> str:
        return f"{self._stamp} {self._states} {index}"

    def load(self, index: int, cameras: tuple[str, ...]) -> Demonstration:
        span = slice(*self._bounds[index : index + 2].tolist())

        def observations() -> Iterator[Observation]:
            pictures = {name: self._pictures(name, span) for name in cameras}
            for step in range(span.stop - span.start):
                time = step / self.embodiment.rate
                values = (v for name in self._states for v in self._tables[name][span.start + step])
                yield Observation(
                    time,
                    {n: Frame.from_color(time, each[step], n) for n, each in pictures.items()},
                    dict(zip(self.embodiment.joints, values, strict=True)),
                )

        name = f"Episode {index} of {self._path}"
        return Demonstration(name, observations, self._tables["action"][span])

    @cached_property
    def _stamp(self) -> str:
        path = self._path
        files = (f for part in ("data", "meta") for f in (path / part).rglob("[!.]*"))
        return stamp_of([path] if path.is_file() else filter(Path.is_file, files))

    def _check_shapes(self, senses: tuple[str, ...], steps: int) -> None:
        for name in senses:
            if name not in self._arrays:
                raise InputError(
                    f"{self._path} has no array '{name}'.", suggest(name, self._arrays)
                )
            if self._arrays[name].shape[:1] != (steps,):
                raise InputError(
                    f"In {self._path}, {name} has the shape {self._arrays[name].shape}.",
                    f"Give it a row for each of the {steps} actions.",
                )
        if self._arrays["action"].ndim > 2 or 0 in self._arrays["action"].shape[1:]:
            raise InputError(
                f"The actions in {self._path} have the shape {self._arrays['action'].shape}.",
                "Give them the shape (steps, size).",
            )

    def _read(self, name: str, span: slice, dtype: type | None = None) -> Array:
        try:
            return np.asarray(self._arrays[name][span], dtype)
        except Exception as error:
            raise InputError(
                f"{name} in {self._path} cannot be read as numbers: {error!r}.",
                "Copy the store again if it is damaged, or install the codec that it names.",
            ) from error

    def _table(self, name: str) -> Array:
        values = self._read(name, slice(None), float)
        return values.reshape(len(values), int(np.prod(values.shape[1:])))

    def _pictures(self, name: str, span: slice) -> Array:
        pictures = self._read(name, span)
        if pictures.dtype.kind == "f":
            if not np.isfinite(pictures).all():
                raise InputError(f"{name} in {self._path} has NaN pixels.", "Repair the pictures.")
            pictures = np.rint(pictures * (255 if pictures.max(initial=0) <= 1 else 1))
        return np.asarray(pictures.clip(0, 255), np.uint8)
