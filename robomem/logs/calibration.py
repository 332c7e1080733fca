"""From a log's sample to how its frames are to be read, with every check on the way."""

from dataclasses import dataclass

import numpy as np

from robomem.frame import Frame
from robomem.geometry import Vector
from robomem.logs.contents import Contents, Dropped, Entry
from robomem.logs.depth_scale import MILLIMETRES, check_calibration, check_steps, settle_scale
from robomem.logs.edges import check_registration
from robomem.logs.frozen import check_frozen
from robomem.logs.lenses import size_of
from robomem.logs.options import LogOptions
from robomem.logs.problems import Findings
from robomem.logs.readings import Reading
from robomem.logs.rig import Rig, pixels
from robomem.logs.rivals import try_rivals
from robomem.logs.sampling import Sample, read_images, take_sample
from robomem.logs.trial import Trial
from robomem.logs.up import describe_up, estimate_up

_EDGE_FRAMES = 12


@dataclass(frozen=True)
class Calibration:
    """`scale` is the depth units per metre. `sampled` frames were decoded to find all this."""

    rig: Rig
    reading: Reading
    scale: float
    up: Vector
    sampled: int

    def frame(self, entry: Entry, time: float) -> Frame | Dropped:
        if isinstance(images := read_images(entry), Dropped):
            return images
        sizes = self.rig.color_size, self.rig.depth_size
        for picture, image, size in zip((entry.color, entry.depth), images, sizes, strict=True):
            if size_of(image) != size:
                return Dropped(
                    "wrong_size",
                    f"{picture} is {pixels(size_of(image))}, and the others are {pixels(size)}. "
                    "Give every frame at one size.",
                )
        color, depth, camera = self.rig.register(images[0], images[1].astype("f4") / self.scale)
        if not depth.any():
            fix = "Check the two cameras' calibrations, and the transform between them."
            return Dropped("empty_depth", f"{entry.depth} shows none of what colour does. {fix}")
        return Frame(time, color, depth, camera, self.reading.world_from_camera(entry.pose))


def calibrate(contents: Contents, options: LogOptions, findings: Findings) -> Calibration:
    sample = take_sample(contents)
    check_frozen(contents, bool(options.camera_axes), findings)
    trial = Trial.of(
        sample, contents.rig(sample.color_size, sample.depth_size), Reading.of(options)
    )
    scale = _scale(trial, sample, contents, options, findings)
    check_steps([*sample.depths.values()], scale, findings)
    up = options.up or _up(trial, scale, findings)
    calibration = Calibration(trial.cameras, trial.reading, scale, up, len(sample.depths))
    stride = max(1, len(sample.depths) // _EDGE_FRAMES)
    entries = [contents.entries[i] for i in sample.depths][::stride]
    frames = [calibration.frame(entry, 0.0) for entry in entries if isinstance(entry, Entry)]
    check_registration([frame for frame in frames if isinstance(frame, Frame)], findings)
    return calibration


def _scale(
    trial: Trial, sample: Sample, contents: Contents, options: LogOptions, findings: Findings
) -> float:
    """The depth units per metre, once the frames have been seen to agree under it."""
    stated = options.depth_scale or trial.rig.depth.depth_scale
    if stated:
        expected, origin = stated, "as given" if options.depth_scale else "from the camera file"
    elif next(iter(sample.depths.values())).dtype.kind == "f":
        expected, origin = 1.0, "metres"
    elif contents.usual_scale:
        expected, origin = contents.usual_scale, f"the {contents.layout} convention"
    else:
        expected, origin = MILLIMETRES, "millimetres"
    explained = try_rivals(trial, contents, options, expected, findings)
    scale = settle_scale(trial.overlaps, expected, origin, bool(stated), findings)
    if contents.usual_scale == expected != scale:
        findings.warn(
            "depth_scale",
            f"The frames agree at {scale:g} depth units per metre, not at the usual {expected:g}. "
            f"If the fault is in the poses, give --pose-scale {expected / scale:g}.",
        )
    if not explained:
        assumed = ["--intrinsics"] * trial.rig.assumed + ["--depth-scale"] * (not stated)
        check_calibration(trial.overlaps, scale, trial.median_depth, assumed, findings)
    return scale


def _up(trial: Trial, scale: float, findings: Findings) -> Vector:
    frames, camera = [], trial.cameras.depth.intrinsics
    for index, view in trial.views.items():
        blank = np.broadcast_to(np.uint8(0), (*view.depth.shape, 3))
        frames.append(Frame(0.0, blank, view.depth / scale, camera, trial.world_from_depth(index)))
    up = estimate_up(frames)
    findings.note(
        f"Up is estimated as {describe_up(up)} from the surfaces and the camera's path. "
        "Give --up if that is wrong."
    )
    return up
