"""A CameraInfo message as a camera."""

import re
from typing import Any

from robomem.frame import Intrinsics
from robomem.logs.lenses import Camera, distortion


def camera_of(info: Any, image_topic: str) -> Camera:
    """Raises ValueError if it is uncalibrated. A topic's name tells if its images are rectified."""
    k, p, d = (getattr(info, name if hasattr(info, name) else name.upper()) for name in "kpd")
    rectified = bool(re.search(r"(^|[_/])rect(ified)?([_/]|$)", image_topic))
    fx, fy, cx, cy = (p[0], p[5], p[2], p[6]) if rectified and p[0] else (k[0], k[4], k[2], k[5])
    if not fx:
        raise ValueError("its K is all zeros, as from a camera that was never calibrated")
    region, size = info.roi, (int(info.width), int(info.height))
    if region.width and region.height:
        cx, cy, size = cx - region.x_offset, cy - region.y_offset, (region.width, region.height)
    lens = None if rectified else distortion(info.distortion_model, d)
    return Camera(
        Intrinsics(*map(float, (fx, fy, cx, cy))), size if all(size) else None, None, lens
    )
