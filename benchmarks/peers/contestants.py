"""What every memory is given and asked in a patrol, and how that reaches a peer."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Protocol

from scipy.spatial.transform import Rotation

from peers.remote import Remote
from robomem.frame import Frame
from robomem.geometry import Vector
from robomem.perception.view import posed_depth
from robomem_sim.suites.outlines import Outline

_HELD = 1.0  # seconds between the frames of a held look: both peers' rate for a still camera


@dataclass(frozen=True)
class Thing:
    id: str
    label: str
    position: Vector
    size: Vector
    status: str = "present"


class Contestant(Protocol):
    def begin_patrol(self) -> None: ...

    def observe(self, frame: Frame, seen: Sequence[Outline] | None) -> list[float]:
        """The CPU seconds of each frame that it took in. `seen` is None if no detector looked."""

    def objects(self) -> list[Thing]: ...


class Peer:
    """It is never restarted, since neither peer brings its objects' places back from disk.

    Args:
        hold: How many frames a close look lasts. The peers confirm a thing over several frames of
            a video, and a patrol records one.
        glances: Whether it also gets the frames that no detector looked at.
    """

    def __init__(self, remote: Remote, hold: int, glances: bool) -> None:
        self._remote, self._hold, self._glances = remote, hold, glances
        self._known: dict[str, Thing] = {}
        self._delay = 0.0

    def begin_patrol(self) -> None:
        self._delay = 0.0

    def observe(self, frame: Frame, seen: Sequence[Outline] | None) -> list[float]:
        if seen is None and not self._glances:
            return []
        depth, pose = posed_depth(frame)
        sensed = {
            "color": frame.color,
            "depth": depth,
            "intrinsics": astuple(frame.intrinsics),
            "position": pose[:3, 3].astype("f4"),
            "quaternion": Rotation.from_matrix(pose[:3, :3]).as_quat().astype("f4"),
        }
        things = [
            {
                "label": outline.label,
                "box": outline.box,
                "mask": outline.mask(depth.shape),
                "embedding": outline.embedding.astype("f4"),
            }
            for outline in seen or ()
        ]
        seconds = []
        for again in range(1 if seen is None else self._hold):
            self._delay += _HELD * bool(again)
            stamped = sensed | {"time": frame.time + self._delay}
            seconds.append(self._remote.call("observe", frame=stamped, things=things))
        return seconds

    def objects(self) -> list[Thing]:
        """What it listed before and lists no more is missing."""
        self._known = {key: replace(old, status="missing") for key, old in self._known.items()}
        self._known |= {row[0]: Thing(*row) for row in self._remote.call("objects")}
        return list(self._known.values())
