"""The colour and depth cameras of a log, and bringing their pictures onto one grid."""

from dataclasses import dataclass

import cv2
import numpy as np

from robomem.errors import InputError
from robomem.frame import Intrinsics
from robomem.geometry import Array
from robomem.logs.camera_files import Camera, Size, read_camera
from robomem.logs.layouts import Listing
from robomem.logs.log import LogOptions

MAX_SIDE = 960  # px; perception gains nothing from larger pictures
ASPECT_TOLERANCE = 0.03  # relative; within it, one picture is a resized copy of the other
OFF_CENTRE = 0.15  # of the picture's size; a principal point further out is suspect
AT_EDGE = 0.45  # of the picture's size; one further out is for some other picture


@dataclass(frozen=True)
class Rig:
    """Two cameras that share a centre and axes.

    Attributes:
        assumed: Whether the intrinsics are the layout's convention and nothing more.
        depth_scale: Units per metre, if a calibration file states it.
    """

    color: Intrinsics
    color_size: Size
    depth: Intrinsics
    depth_size: Size
    assumed: bool
    depth_scale: float | None

    def register(self, color: Array, depth: Array) -> tuple[Array, Array, Intrinsics]:
        """Colour and depth on the same grid, at most `MAX_SIDE` long, and its intrinsics."""
        shrink = min(1.0, MAX_SIDE / max(self.color_size))
        size = round(self.color_size[0] * shrink), round(self.color_size[1] * shrink)
        camera = _resized(self.color, self.color_size, size)
        if size != self.color_size:
            color = cv2.resize(color, size, interpolation=cv2.INTER_AREA)
        if size != self.depth_size or camera != self.depth:
            # The nearest reading: a blend across an edge would be a surface that is not there.
            x = (np.arange(size[0]) - camera.cx) / camera.fx * self.depth.fx + self.depth.cx
            y = (np.arange(size[1]) - camera.cy) / camera.fy * self.depth.fy + self.depth.cy
            columns = np.clip(np.rint(x), -1, self.depth_size[0]).astype(int)
            rows = np.clip(np.rint(y), -1, self.depth_size[1]).astype(int)
            depth = np.pad(depth, 1)[np.ix_(rows + 1, columns + 1)]
        return color, depth, camera


def find_rig(
    listing: Listing, options: LogOptions, color_size: Size, depth_size: Size, warnings: list[str]
) -> Rig:
    """The cameras according to the flag, else the files, else the layout's convention."""
    stated, for_depth = _read_files(listing, required=options.intrinsics is None)
    depth = _for_size(for_depth, depth_size) if for_depth else None
    if depth and _off_centre(depth, depth_size) > OFF_CENTRE:
        depth = None

    if options.intrinsics:
        color = Intrinsics(*options.intrinsics)
    elif camera := stated or for_depth:
        color = _for_size(camera, color_size)
        if camera is for_depth or _off_centre(color, color_size) > OFF_CENTRE:
            fallback = depth or camera.intrinsics
            if _off_centre(fallback, depth_size) <= OFF_CENTRE:
                color = _resized(fallback, depth_size, color_size)
                warnings.append(
                    f"The calibration is for the depth images, so the colour camera is taken as "
                    f"{_text(color)}. Give --intrinsics if it differs."
                )
    else:
        color = _convention(listing, color_size, warnings)
    _check_centre(color, color_size, warnings)

    if depth is None or depth_size == color_size:
        if not _same_shape(color_size, depth_size):
            raise InputError(
                f"{listing.folder} has {_pixels(color_size)} colour and {_pixels(depth_size)} "
                "depth, so the two do not show the same view.",
                "Export depth aligned to colour, or add the depth camera's intrinsic_depth.txt.",
            )
        depth = _resized(color, color_size, depth_size)
    scale = next((c.depth_scale for c in (for_depth, stated) if c and c.depth_scale), None)
    assumed = not (options.intrinsics or stated or for_depth)
    return Rig(color, color_size, depth, depth_size, assumed, scale)


def _read_files(listing: Listing, required: bool) -> tuple[Camera | None, Camera | None]:
    """The first colour camera and the first depth camera that the files describe."""
    cameras: dict[bool, Camera] = {}
    errors = []
    for path in listing.camera_files:
        try:
            cameras.setdefault("depth" in path.name.lower(), read_camera(path))
        except InputError as error:
            errors.append(error)
    if errors and required and False not in cameras:
        raise errors[0]
    return cameras.get(False), cameras.get(True)


def _convention(listing: Listing, size: Size, warnings: list[str]) -> Intrinsics:
    camera = listing.layout.camera
    if camera is None or camera.size != size:
        raise InputError(
            f"{listing.folder} has no intrinsics for its {_pixels(size)} pictures.",
            "Give --intrinsics fx,fy,cx,cy in pixels, or add the 3x3 matrix as intrinsics.txt.",
        )
    warnings.append(
        f"No file gives the intrinsics, so the {listing.layout.name} default "
        f"{_text(camera.intrinsics)} is assumed. Give --intrinsics fx,fy,cx,cy if you know them."
    )
    return camera.intrinsics


def _check_centre(camera: Intrinsics, size: Size, warnings: list[str]) -> None:
    cause = (
        f"The intrinsics {_text(camera)} put the centre far from the middle of the "
        f"{_pixels(size)} pictures, as if they were for another size."
    )
    fix = "Give --intrinsics fx,fy,cx,cy in pixels of the pictures as they are stored."
    if _off_centre(camera, size) > AT_EDGE:
        raise InputError(cause, fix)
    if _off_centre(camera, size) > OFF_CENTRE:
        warnings.append(f"{cause} {fix}")


def _for_size(camera: Camera, size: Size) -> Intrinsics:
    """A file's intrinsics, scaled if it says that they are for a resized copy of this picture."""
    if camera.size and _same_shape(camera.size, size):
        return _resized(camera.intrinsics, camera.size, size)
    return camera.intrinsics


def _resized(camera: Intrinsics, old: Size, new: Size) -> Intrinsics:
    return camera if old == new else camera.scaled(new[0] / old[0], new[1] / old[1])


def _same_shape(one: Size, other: Size) -> bool:
    return abs(one[0] * other[1] / (one[1] * other[0]) - 1) <= ASPECT_TOLERANCE


def _off_centre(camera: Intrinsics, size: Size) -> float:
    return max(abs(camera.cx / size[0] - 0.5), abs(camera.cy / size[1] - 0.5))


def _text(camera: Intrinsics) -> str:
    return f"{camera.fx:g},{camera.fy:g},{camera.cx:g},{camera.cy:g}"


def _pixels(size: Size) -> str:
    return f"{size[0]}x{size[1]}"
