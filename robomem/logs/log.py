"""A recording of one posed RGB-D camera, whatever its format."""

from collections.abc import Iterator
from functools import cached_property

from robomem.frame import Frame
from robomem.logs.calibration import calibrate
from robomem.logs.clock import entry_times
from robomem.logs.contents import Contents, Dropped
from robomem.logs.options import LogOptions
from robomem.logs.problems import Findings
from robomem.logs.sampling import digest
from robomem.logs.thinning import Shot


class Log:
    """It calibrates and checks itself on a sample of its frames, and decodes the rest on demand.

    Attributes:
        name: What to call it in messages.
        layout: The format that it was read as.
        stamped: Whether it has stamps of its own.
        first_stamp: The first of them, wherever `start` has been put.
        start, end: The first and the last entry's time, in seconds since 1970.
        up: The unit vector against gravity, in its world frame.
    """

    def __init__(self, contents: Contents, options: LogOptions, findings: Findings) -> None:
        self.contents, self.findings, self._options = contents, findings, options
        self.name, self.layout = contents.path.resolve().name, contents.layout
        self.stamped = contents.stamps is not None
        self.first_stamp = contents.stamps[0] if contents.stamps else None
        self.calibration = calibrate(contents, options, findings)
        self.up = self.calibration.up
        self._set_times(options)

    def __len__(self) -> int:
        """The number of entries, unusable ones included."""
        return len(self.contents.entries)

    @cached_property
    def content(self) -> str:
        """A digest that stays the same when the log is moved or renamed."""
        return digest(self.contents)

    @property
    def warnings(self) -> list[str]:
        """All that was assumed, estimated or found doubtful, with the flags that apply."""
        return self.findings.messages + self.time_notes

    def shift(self, start: float) -> None:
        """Put the first entry at this time, as the option `start` would have."""
        self._set_times(self._options.model_copy(update={"start": start}))

    def shots(self) -> list[Shot | None]:
        """Each entry's time and pose, with nothing decoded; None if it is known to be unusable."""
        pose_of = self.calibration.reading.world_from_camera
        return [
            None if isinstance(entry, Dropped) else Shot(time, pose_of(entry.pose))
            for entry, time in zip(self.contents.entries, self._times, strict=True)
        ]

    def frames(self, skip: int = 0) -> Iterator[Frame | Dropped]:
        """One item for each entry after the first `skip`, in time order. Every frame has depth
        and a pose."""
        for index in range(skip, len(self)):
            entry, time = self.contents.entries[index], self._times[index]
            yield entry if isinstance(entry, Dropped) else self.calibration.frame(entry, time)

    def _set_times(self, options: LogOptions) -> None:
        self.time_notes: list[str] = []
        self._times = entry_times(self.contents.stamps, len(self), options, self.time_notes)
        self.start, self.end = self._times[0], self._times[-1]
