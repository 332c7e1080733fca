"""What a reader finds in a log, before any picture is decoded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from robomem.geometry import Array
from robomem.logs.lenses import Size
from robomem.logs.rig import Rig


@dataclass(frozen=True)
class Dropped:
    """An entry that gives no frame. `reason` is a stable key; `message` has the cause and fix."""

    reason: str
    message: str


class Picture(Protocol):
    """A file or a message. As a string, it says which."""

    def color(self) -> Array | Dropped:
        """(H, W, 3), RGB."""

    def depth(self) -> Array | Dropped:
        """(H, W) in its own type and units, with 0 for no reading."""

    def fingerprint(self, whole: bool) -> bytes:
        """What is quick to tell of it, or with `whole`, its bytes."""


@dataclass(frozen=True, eq=False, slots=True)
class Entry:
    """All that makes one frame, still undecoded. The pose is as the log gives it."""

    color: Picture
    depth: Picture
    pose: Array


@dataclass(frozen=True)
class Contents:
    """
    Attributes:
        layout: The format that it was read as.
        stamps: Each entry's time in seconds, if the log gives it.
        rig: The cameras, given the sizes of the colour and the depth pictures.
        usual_scale: The units per metre of integer depth, if the layout documents them.
        trajectory: If poses are stamped by themselves: those (N, 4, 4) at any times, NaN in gaps.
        pose_lags: Seconds by which the poses' clock seems to be off, to be tried.
        unread: How many entries were passed over, for a quick look at a large bag.
        choices: What was chosen to be read, by the name of the option that overrides it.
    """

    path: Path
    layout: str
    entries: Sequence[Entry | Dropped]
    stamps: list[float] | None
    rig: Callable[[Size, Size], Rig]
    usual_scale: float | None = None
    trajectory: Callable[[Array], Array] | None = None
    pose_lags: tuple[float, ...] = ()
    unread: int = 0
    choices: dict[str, str] = field(default_factory=dict)
