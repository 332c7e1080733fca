"""What every recording offers, whatever its format."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from pydantic import BeforeValidator, Field, PositiveFloat, ValidationError, field_validator

from robomem.errors import InputError, suggest
from robomem.frame import Frame, Intrinsics
from robomem.geometry import Vector, direction
from robomem.logs.thinning import Shot
from robomem.settings import Settings
from robomem.times import LATEST

Pinhole = tuple[float, float, float, float]

_EXPECTED = {
    "intrinsics": "fx,fy,cx,cy in pixels, with focal lengths other than 0",
    "depth_scale": "the depth units per metre, above 0: 1000 for millimetres",
    "up": "an axis, as in --up=+z, or a vector, as in --up=0,-0.98,-0.2",
    "start": "a time from 1970 on, such as 2026-03-02T09:30",
    "fps": "the frames per second, above 0",
}


class LogOptions(Settings):
    """What the user knows about a log. Each value overrides the files and the layout.

    Attributes:
        intrinsics: fx, fy, cx, cy in pixels, for the colour pictures as they are stored.
        depth_scale: Depth units per metre.
        up: The direction against gravity, in the log's world frame.
        start: The first frame's time, in seconds since 1970.
        fps: Frames per second of a log without stamps.
    """

    intrinsics: Pinhole | None = None
    depth_scale: PositiveFloat | None = None
    up: Annotated[Vector, BeforeValidator(direction)] | None = None
    start: Annotated[float, Field(ge=0, lt=LATEST)] | None = None
    fps: PositiveFloat | None = None

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            if name not in _EXPECTED:
                raise InputError(f"'{name}' is no log option.", suggest(name, _EXPECTED)) from error
            flag = "--" + name.replace("_", "-")
            raise InputError(
                f"{flag} cannot be {values[name]}.", f"Give {flag} {_EXPECTED[name]}."
            ) from error

    @field_validator("intrinsics")
    @classmethod
    def _is_a_camera(cls, values: Pinhole | None) -> Pinhole | None:
        if values is not None:
            Intrinsics(*values)
        return values


@dataclass(frozen=True)
class Dropped:
    """An entry that gives no frame. `reason` is a stable key; `message` has the cause and fix."""

    reason: str
    message: str


class Log(Protocol):
    """A recording of one posed RGB-D camera.

    Attributes:
        name: What to call it in messages.
        layout: The format that it was read as.
        content: A digest that stays the same when the log is moved or renamed.
        stamped: Whether it has stamps of its own.
        first_stamp: The first of them, wherever `start` has been put.
        start: The first entry's time, in seconds since 1970.
        end: The last entry's time.
        up: The unit vector against gravity, in its world frame.
        warnings: All that was assumed, estimated or found doubtful, with the flags that apply.
    """

    name: str
    layout: str
    content: str
    stamped: bool
    first_stamp: float | None
    start: float
    end: float
    up: Vector
    warnings: list[str]

    def __len__(self) -> int:
        """The number of entries, unusable ones included."""

    def shift(self, start: float) -> None:
        """Put the first entry at this time, as the option `start` would have."""

    def shots(self) -> list[Shot | None]:
        """Each entry's time and pose, with nothing decoded; None if it is known to be unusable."""

    def frames(self, skip: int = 0) -> Iterator[Frame | Dropped]:
        """One item for each entry after the first `skip`, in time order. Every frame has depth
        and a pose."""
