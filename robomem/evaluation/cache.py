"""A folder of things that can be computed again, shared by episodes, runs and processes.

An entry is an uncompressed zip of .npy arrays and one JSON record. It appears by a rename and is
checked before it is used, so it needs no lock: two processes at worst compute the same thing.
"""

import contextlib
import json
import os
import time
import uuid
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from robomem.errors import SetupError
from robomem.evaluation.provenance import plain
from robomem.geometry import Array

Shelf: TypeAlias = Literal["histories", "models"]

# Each has its own share of the size, so that bulky frames never push out costly model outputs.
_SHARES: dict[Shelf, float] = {"histories": 0.9, "models": 0.1}
_ABANDONED_AFTER_S = 3600.0  # without a write; its process was killed
_RECORD = "record.json"


@dataclass
class Usage:
    """How much the cache helped. `seconds_saved` is what the hits once took to compute."""

    hits: int = 0
    misses: int = 0
    seconds_saved: float = 0.0


class Entry:
    """An open entry. It stays readable even if another process removes it meanwhile."""

    def __init__(self, path: Path, *, reused: bool) -> None:
        self.reused = reused
        self._zip = zipfile.ZipFile(path)
        try:
            if reused and self._zip.testzip() is not None:
                raise zipfile.BadZipFile(f"{path} fails its checksum.")
            self.record, self.seconds = json.loads(self._zip.read(_RECORD))
        except BaseException:
            self.close()
            raise

    def array(self, name: str) -> Array:
        with self._zip.open(f"{name}.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    def close(self) -> None:
        self._zip.close()


Save: TypeAlias = Callable[[str, Array], None]


class Cache:
    """Entries by key, the least recently used of which `trim` removes.

    Args:
        clock: Times the making of an entry.
    """

    def __init__(
        self, folder: Path, gigabytes: float, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        self.folder, self._bytes, self._clock = folder, gigabytes * 1e9, clock
        self.usage = Usage()

    def get(self, shelf: Shelf, key: str, make: Callable[[Save], Any]) -> Entry:
        """The entry under `key`, for the caller to close.

        If there is none, or a damaged one, `make` saves its arrays and returns its JSON record.
        """
        path = self.folder / shelf / f"{key}.zip"
        try:
            entry = Entry(path, reused=True)
        except Exception:  # zipfile reports damage in many different ways
            self.usage.misses += 1
            return self._write(path, make)
        self.usage.hits += 1
        self.usage.seconds_saved += entry.seconds
        with contextlib.suppress(OSError):
            os.utime(path)
        return entry

    def trim(self) -> None:
        for shelf, share in _SHARES.items():
            entries = []
            for path in (self.folder / shelf).glob("*"):
                with contextlib.suppress(OSError):  # another process may be trimming too
                    status = path.stat()
                    if path.suffix == ".zip":
                        entries.append((status.st_mtime_ns, status.st_size, path))
                    elif path.suffix == ".partial" and (
                        time.time() - status.st_mtime > _ABANDONED_AFTER_S
                    ):
                        path.unlink()
            room = self._bytes * share
            for _, size, path in sorted(entries, reverse=True):
                room -= size
                if room < 0:
                    with contextlib.suppress(OSError):
                        path.unlink()

    def _write(self, path: Path, make: Callable[[Save], Any]) -> Entry:
        partial = path.with_name(f"{uuid.uuid4().hex}.partial")
        with self._writing():
            path.parent.mkdir(parents=True, exist_ok=True)
            archive = zipfile.ZipFile(partial, "w")

        def save(name: str, array: Array) -> None:
            with self._writing(), archive.open(f"{name}.npy", "w") as file:
                np.lib.format.write_array(file, np.asarray(array), allow_pickle=False)

        try:
            start = self._clock()
            record = json.dumps([plain(make(save)), self._clock() - start])
            with self._writing():
                archive.writestr(_RECORD, record)
                archive.close()
                entry = Entry(partial, reused=False)
                partial.replace(path)
            return entry
        finally:
            with contextlib.suppress(OSError):
                archive.close()
            partial.unlink(missing_ok=True)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SetupError(
                f"{self.folder} cannot be written: {error.strerror}.",
                "Make room there, lower --cache-size, or set ROBOMEM_CACHE to another folder.",
            ) from error
