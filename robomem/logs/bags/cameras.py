"""A bag's cameras: according to the flag, else its CameraInfo and tf."""

from dataclasses import replace

import numpy as np

from robomem.frame import Intrinsics
from robomem.geometry import Array
from robomem.logs.bags.bag import Bag
from robomem.logs.bags.streams import Stream, Streams
from robomem.logs.lenses import Camera, Size, same_shape
from robomem.logs.options import LogOptions
from robomem.logs.problems import Findings, Unusable
from robomem.logs.rig import Rig, fit_rig, pixels
from robomem.logs.ros.camera_info import camera_of
from robomem.logs.ros.messages import CAMERA_INFO
from robomem.logs.ros.tf import TfTree

_SAME_VIEW = 0.01  # of the picture's width, by which two calibrations of one view may differ
_SAME_PLACE = 1e-4  # m and radians
_ASIDE = 0.5  # the cosine between two views that can share nothing
_GIVE = "give --intrinsics fx,fy,cx,cy in pixels"


class Cameras:
    """Whatever they lack goes to the findings as soon as they are made."""

    def __init__(
        self, bag: Bag, streams: Streams, tree: TfTree, options: LogOptions, findings: Findings
    ) -> None:
        self._bag, self._findings, self._options = bag, findings, options
        color, depth = streams.color, streams.depth
        stated = self._read(streams.color_info, color, required=options.intrinsics is None)
        self._depth = self._read(streams.depth_info, depth, required=False)
        self._color = stated
        self._offset: Array | None = None
        if options.intrinsics:
            self._color = Camera(
                Intrinsics(*options.intrinsics), lens=stated.lens if stated else None
            )
        elif (image := color or depth) and not (streams.color_info if color else self._depth):
            cause = f"{bag.path} has no CameraInfo for {image.name}."
            fix = f"Record the camera_info topic beside it, name it with --info-topic, or {_GIVE}."
            findings.refuse(Unusable("no_intrinsics", cause, fix))
        elif not (image or bag.of_kind(CAMERA_INFO)):
            fix = f"Record the camera's camera_info topic too, or {_GIVE}."
            findings.refuse(Unusable("no_intrinsics", f"{bag.path} has no CameraInfo.", fix))
        if color and depth:
            self._relate(color, depth, stated, tree)

    def rig(self, color_size: Size, depth_size: Size) -> Rig:
        assert self._color
        if not same_shape(stated := self._color.size or color_size, color_size):
            self._findings.warn(
                "wrong_intrinsics",
                f"The CameraInfo is for {pixels(stated)}, and the pictures are "
                f"{pixels(color_size)}. If they were cropped, {_GIVE}.",
            )
        fits = self._depth and same_shape(self._depth.size or depth_size, depth_size)
        depth = self._depth if fits else None
        rig = fit_rig(self._color, color_size, depth, depth_size, self._findings)
        return replace(rig, color_from_depth=self._offset)

    def _relate(self, color: Stream, depth: Stream, stated: Camera | None, tree: TfTree) -> None:
        alike = not (stated and self._depth) or _same_view(stated, self._depth)
        apart, linked = color.frame != depth.frame, tree.route(color.frame, depth.frame) is not None
        if apart and linked:
            self._offset = _offset(tree, color.frame, depth.frame)
        if self._offset is not None and self._offset[2, 2] < _ASIDE:
            self._offset[:3, :3] = np.eye(3)
            self._findings.warn(
                "camera_axes",
                f"'{color.frame}' and '{depth.frame}' look different ways, so one is taken to be "
                "no optical frame, and the cameras to be parallel. Stamp both with optical frames.",
            )
        if self._depth is None and apart and (self._offset is not None or not linked):
            self._findings.warn(
                "unregistered_depth",
                f"{depth.name} is in the frame '{depth.frame}', not in '{color.frame}', and has no "
                "CameraInfo, so the colour camera's is used. Record its own and tf, or depth "
                "aligned to colour.",
            )
        elif not (alike or (apart and linked)):
            self._findings.warn(
                "unregistered_depth",
                f"{depth.name} is not aligned to {color.name}: their calibrations differ, and no "
                "tf says how far apart the two cameras are, so they are taken to share a centre. "
                "Record aligned depth, or give that link with --static-tf.",
            )
        elif alike and stated and self._depth and self._options.intrinsics and self._offset is None:
            self._depth = None  # it follows the flag

    def _read(self, info: Stream | None, image: Stream | None, required: bool) -> Camera | None:
        if info is None or image is None:
            return None
        rows = sorted({0, len(info.topic) // 2, len(info.topic) - 1})
        try:
            cameras = [camera_of(each, image.name) for _, each in self._bag.whole(info.topic, rows)]
            if not cameras:
                raise ValueError("its messages are damaged")
        except ValueError as error:
            cause = (
                f"{info.name} cannot be used: {getattr(error, 'cause', error)}".rstrip(".") + "."
            )
            if required:
                self._findings.refuse(
                    Unusable("no_intrinsics", cause, f"Calibrate it, or {_GIVE}.")
                )
            elif image.is_depth:
                self._findings.warn("no_intrinsics", f"{cause} The colour camera's is used.")
            return None
        if not all(_same_view(cameras[0], other) for other in cameras):
            self._findings.warn(
                "changing_intrinsics",
                f"{info.name} changes within the bag, and its first is used throughout. "
                "Turn off zoom and autofocus, or split the bag where it changes.",
            )
        return cameras[0]


def _same_view(one: Camera, other: Camera | None) -> bool:
    assert other
    ours, theirs = one.intrinsics, (other.resized(one.size) if one.size else other).intrinsics
    gaps = np.subtract([*vars(ours).values()], [*vars(theirs).values()])
    return bool(abs(gaps).max() <= _SAME_VIEW * 2 * abs(ours.cx))


def _offset(tree: TfTree, color: str, depth: str) -> Array | None:
    """The two cameras are taken to be fixed to each other. None if they are in one place."""
    stamps = [link.poses.stamps[:50] for link in tree.route(color, depth) or ()]
    known = [p for p in tree.lookup(color, depth, np.concatenate(stamps)) if np.isfinite(p).all()]
    return known[0] if known and abs(known[0] - np.eye(4)).max() > _SAME_PLACE else None
