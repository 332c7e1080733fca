"""The default models' files, read without transformers, which takes seconds to import."""

import hashlib
import json
from pathlib import Path

import numpy as np

from robomem.geometry import Array

WEIGHTS = "model.safetensors"


class Checkpoint:
    """A folder with float32 weights. A weight is in memory only for as long as it is held."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with (folder / WEIGHTS).open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            self._start, self._index = 8 + length, json.loads(file.read(length))

    def __getitem__(self, name: str) -> Array:
        entry = self._index[name]
        offset = self._start + entry["data_offsets"][0]
        return np.asarray(
            np.memmap(self.folder / WEIGHTS, "<f4", "c", offset, tuple(entry["shape"]))
        )

    def layer(self, name: str) -> tuple[Array, Array]:
        return self[f"{name}.weight"], self[f"{name}.bias"]


def find(name: str, files: tuple[str, ...], fingerprint: str) -> Checkpoint | None:
    """The checkpoint in this folder or cached under this hub name, if it is the one expected."""
    try:
        folder = Path(name) if Path(name).is_dir() else _cached(name)
        if folder and sample(folder, files) == fingerprint:
            return Checkpoint(folder)
    except (OSError, ValueError):
        pass  # transformers will say what is wrong
    return None


def sample(folder: Path, files: tuple[str, ...]) -> str:
    """A digest of some small files and of stretches from all through the weights."""
    size = (folder / WEIGHTS).stat().st_size
    digest = hashlib.sha256(str(size).encode())
    for name in files:
        digest.update((folder / name).read_bytes())
    with (folder / WEIGHTS).open("rb") as file:
        for i in range(64):
            file.seek(size * i // 64)
            digest.update(file.read(1024))
    return digest.hexdigest()[:16]


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(name, WEIGHTS)
    return Path(found).parent if isinstance(found, str) else None
