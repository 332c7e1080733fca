"""A log that is a folder of pictures."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from robomem.frame import Frame
from robomem.geometry import Array
from robomem.logs.agreement import Overlaps
from robomem.logs.clock import entry_times
from robomem.logs.depth_scale import MILLIMETRES, check_calibration, settle_scale
from robomem.logs.layouts import Layout, list_folder
from robomem.logs.log import Dropped, LogOptions
from robomem.logs.pairing import Entry
from robomem.logs.rig import find_rig
from robomem.logs.sampling import Sample, digest, read_images, size_of, take_sample
from robomem.logs.thinning import Shot
from robomem.logs.up import describe_up, estimate_up


class FolderLog:
    """A `Log` that calibrates itself on a sample of its frames and decodes the rest on demand."""

    def __init__(self, folder: Path, options: LogOptions) -> None:
        self.warnings: list[str] = []
        listing = list_folder(folder, self.warnings)
        sample = take_sample(listing)
        self.name = folder.resolve().name
        self.layout = listing.layout.name
        self.content = digest(listing)
        self.stamped = listing.stamps is not None
        self._entries = listing.entries
        self.first_stamp = listing.stamps[0] if listing.stamps else None
        self._stamps, self._options, self._time_warnings = listing.stamps, options, list[str]()
        self._set_times(options)

        self._rig = find_rig(listing, options, sample.color_size, sample.depth_size, self.warnings)
        views = {entry: self._view(entry, depth) for entry, depth in sample.depths.items()}
        overlaps = Overlaps([(views[one], views[other]) for one, other in sample.pairs])
        self._scale = self._calibrate(overlaps, sample, listing.layout, options)
        self.up = options.up or estimate_up(
            [replace(views[e], depth=depth / self._scale) for e, depth in sample.depths.items()]
        )
        if options.up is None:
            self.warnings.append(
                f"Up is estimated as {describe_up(self.up)} from the surfaces and the camera's "
                "path. Give --up if that is wrong."
            )

    def __len__(self) -> int:
        return len(self._entries)

    def shift(self, start: float) -> None:
        self._set_times(self._options.model_copy(update={"start": start}))

    def shots(self) -> list[Shot | None]:
        return [
            None if isinstance(entry, Dropped) else Shot(time, entry.world_from_camera)
            for entry, time in zip(self._entries, self._times, strict=True)
        ]

    def frames(self, skip: int = 0) -> Iterator[Frame | Dropped]:
        for index in range(skip, len(self)):
            entry = self._entries[index]
            yield entry if isinstance(entry, Dropped) else self._frame(entry, self._times[index])

    def _set_times(self, options: LogOptions) -> None:
        others = [warning for warning in self.warnings if warning not in self._time_warnings]
        self._time_warnings = []
        self._times = entry_times(self._stamps, len(self), options, self._time_warnings)
        self.start, self.end = self._times[0], self._times[-1]
        self.warnings = others + self._time_warnings

    def _frame(self, entry: Entry, time: float) -> Frame | Dropped:
        images = read_images(entry)
        if isinstance(images, Dropped):
            return images
        sizes = self._rig.color_size, self._rig.depth_size
        for path, image, size in zip((entry.color, entry.depth), images, sizes, strict=True):
            if size_of(image) != size:
                return Dropped(
                    "wrong_size",
                    f"{path} is {image.shape[1]}x{image.shape[0]}, and the others are "
                    f"{size[0]}x{size[1]}. Export every frame at one size.",
                )
        color, depth, intrinsics = self._rig.register(*images)
        metres = depth.astype(np.float32) / self._scale
        return Frame(time, color, metres, intrinsics, entry.world_from_camera)

    def _view(self, entry: Entry, depth: Array) -> Frame:
        """What the depth camera saw, in the file's units. Geometry needs no colour."""
        blank = np.broadcast_to(np.uint8(0), (*depth.shape, 3))
        return Frame(0.0, blank, depth.astype(np.float32), self._rig.depth, entry.world_from_camera)

    def _calibrate(
        self, overlaps: Overlaps, sample: Sample, layout: Layout, options: LogOptions
    ) -> float:
        """The depth units per metre, once the frames have been seen to agree under it."""
        depths = list(sample.depths.values())
        stated = options.depth_scale or self._rig.depth_scale
        if stated:
            expected, origin = stated, "as given" if options.depth_scale else "from the camera file"
        elif depths[0].dtype.kind == "f":
            expected, origin = 1.0, "metres"
        elif layout.depth_scale:
            expected, origin = layout.depth_scale, f"the {layout.name} convention"
        else:
            expected, origin = MILLIMETRES, "millimetres"
        scale = settle_scale(overlaps, expected, origin, bool(stated), self.warnings)

        assumed = ["--intrinsics"] * self._rig.assumed + ["--depth-scale"] * (not stated)
        median = float(np.median([np.median(depth[depth > 0]) for depth in depths]))
        check_calibration(overlaps, scale, median, assumed, self.warnings)
        return scale
