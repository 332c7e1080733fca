"""A stream of frames, recorded bit for bit so that several variants can watch the same one."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

from robomem.evaluation.cache import Cache, Entry, Save
from robomem.evaluation.provenance import plain
from robomem.frame import Frame, Intrinsics


class Record(Protocol):
    def __call__(self, frame: Frame, /, **note: Any) -> None:
        """Add a frame to the history, with any JSON values that belong to it."""


class History:
    """Iterates over `(frame, note)`, as often as wanted.

    Attributes:
        notes: What the recording function returned, as it reads back from JSON.
        reused: Whether it came from the cache, so that the recording function did not run.
    """

    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._frames: list[dict[str, Any]] = entry.record["frames"]
        self.notes: Any = entry.record["notes"]
        self.reused = entry.reused

    def __len__(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Iterator[tuple[Frame, dict[str, Any]]]:
        for i, stored in enumerate(self._frames):
            frame = Frame(
                stored["time"],
                self._entry.array(f"color/{i}"),
                self._entry.array(f"depth/{i}") if stored["has_depth"] else None,
                Intrinsics(**stored["intrinsics"]),
                stored["world_from_camera"],
                stored["camera"],
            )
            yield frame, stored["note"]

    def close(self) -> None:
        self._entry.close()


def open_history(cache: Cache, key: str, play: Callable[[Record], Any]) -> History:
    """The history under `key`, which `play` records if the cache lacks it."""

    def make(save: Save) -> dict[str, Any]:
        frames: list[dict[str, Any]] = []

        # Uncompressed, which is quickest; noisy depth would hardly shrink.
        def record(frame: Frame, /, **note: Any) -> None:
            save(f"color/{len(frames)}", frame.color)
            if frame.depth is not None:
                save(f"depth/{len(frames)}", frame.depth)
            stored = {
                "time": frame.time,
                "has_depth": frame.depth is not None,
                "intrinsics": frame.intrinsics,
                "world_from_camera": frame.world_from_camera,
                "camera": frame.camera,
                "note": note,
            }
            frames.append(plain(stored))

        return {"notes": play(record), "frames": frames}

    return History(cache.get("histories", key, make))
