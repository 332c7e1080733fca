"""A folder's cameras: according to the flag, else the files, else the layout's convention."""

from dataclasses import replace

from robomem.errors import InputError
from robomem.frame import Intrinsics
from robomem.logs.folders.camera_files import read_camera
from robomem.logs.folders.layouts import Listing
from robomem.logs.lenses import Camera, Size, same_shape
from robomem.logs.options import LogOptions
from robomem.logs.problems import Findings, Unusable
from robomem.logs.rig import OFF_CENTRE, Rig, as_flag, fit_rig, off_centre, pixels


def find_rig(
    listing: Listing, options: LogOptions, findings: Findings, color_size: Size, depth_size: Size
) -> Rig:
    stated, for_depth = _read_files(listing, required=options.intrinsics is None)
    depth = for_depth.resized(depth_size) if for_depth else None
    if depth and off_centre(depth.intrinsics, depth_size) > OFF_CENTRE:
        depth = None

    if options.intrinsics:
        color = Camera(Intrinsics(*options.intrinsics), lens=stated.lens if stated else None)
    elif camera := stated or for_depth:
        color = camera.resized(color_size)
        if camera is for_depth or off_centre(color.intrinsics, color_size) > OFF_CENTRE:
            fallback = depth or replace(camera, size=depth_size)
            centred = off_centre(fallback.intrinsics, depth_size) <= OFF_CENTRE
            if centred and same_shape(color_size, depth_size):
                color = fallback.resized(color_size)
                findings.note(
                    f"The calibration is for the depth images, so the colour camera is taken as "
                    f"{as_flag(color.intrinsics)}. Give --intrinsics if it differs."
                )
    else:
        color = _convention(listing, color_size, findings)

    # Exports of one size are aligned, though they often keep the raw depth camera's file.
    rig = fit_rig(
        color, color_size, depth if depth_size != color_size else None, depth_size, findings
    )
    scale = next((c.depth_scale for c in (for_depth, stated) if c and c.depth_scale), None)
    assumed = not (options.intrinsics or stated or for_depth)
    return replace(rig, depth=replace(rig.depth, depth_scale=scale), assumed=assumed)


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


def _convention(listing: Listing, size: Size, findings: Findings) -> Camera:
    camera = listing.layout.camera
    if camera is None or camera.size != size:
        raise Unusable(
            "no_intrinsics",
            f"{listing.folder} has no intrinsics for its {pixels(size)} pictures.",
            "Give --intrinsics fx,fy,cx,cy in pixels, or add the 3x3 matrix as intrinsics.txt.",
        )
    findings.warn(
        "assumed_intrinsics",
        f"No file gives the intrinsics, so the {listing.layout.name} default "
        f"{as_flag(camera.intrinsics)} is assumed. Give --intrinsics fx,fy,cx,cy if you know them.",
    )
    return camera
