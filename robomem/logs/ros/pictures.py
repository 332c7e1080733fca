"""Image and CompressedImage messages as arrays. Each decoder raises ValueError, and only that."""

import io
import struct
from typing import Any

import cv2
import numpy as np

from robomem.geometry import Array
from robomem.logs.images import decode
from robomem.logs.limits import check_picture
from robomem.logs.ros import rvl

# Each encoding's sample type, its samples to a pixel, and OpenCV's way from it to RGB.
_COLORS: dict[str, tuple[str, int, int | None]] = {
    "rgb8": ("u1", 3, None),
    "rgb16": ("u2", 3, None),
    "bgr16": ("u2", 3, cv2.COLOR_BGR2RGB),
    "rgba8": ("u1", 4, cv2.COLOR_RGBA2RGB),
    **dict.fromkeys(("bgr8", "8uc3"), ("u1", 3, cv2.COLOR_BGR2RGB)),
    **dict.fromkeys(("bgra8", "8uc4"), ("u1", 4, cv2.COLOR_BGRA2RGB)),
    **dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, cv2.COLOR_YUV2RGB_YUY2)),
    # OpenCV names a Bayer pattern by its second row, from the second pixel on.
    "bayer_rggb8": ("u1", 1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": ("u1", 1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": ("u1", 1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": ("u1", 1, cv2.COLOR_BayerGB2RGB),
}
GRAYS = dict.fromkeys(("mono8", "8uc1"), ("u1", 1, cv2.COLOR_GRAY2RGB))
DEPTHS = {"16uc1": "u2", "mono16": "u2", "16sc1": "i2", "32sc1": "i4", "32fc1": "f4", "64fc1": "f8"}
_DEPTH_HEADER = struct.Struct("<iff")
_PNG = b"\x89PNG"


def encoding_of(message: Any) -> str:
    """In lower case. A compressed picture that names none is looked into."""
    if not _is_compressed(message):
        return str(message.encoding).lower()
    encoding, separator, _ = message.format.lower().partition(";")
    if separator:
        return str(encoding.strip())
    if "depth" in encoding:
        return "16uc1"
    image = decode(io.BytesIO(message.data))
    return "16uc1" if image.dtype.itemsize > 1 else "rgb8" if image.ndim == 3 else "mono8"


def color_of(message: Any) -> Array:
    """(H, W, 3) uint8, RGB."""
    known = _COLORS | GRAYS
    if _is_compressed(message):
        encoding, _, stored = message.format.lower().partition(";")
        image = decode(io.BytesIO(message.data), "RGB")
        if encoding.startswith("bayer") and encoding in known:
            return _converted(image[..., 0], known[encoding][2])
        # Such a file was written by OpenCV from RGB, which it took for BGR.
        return _converted(image, cv2.COLOR_BGR2RGB if "compressed rgb" in stored else None)
    if (encoding := encoding_of(message)) not in known:
        raise ValueError(f"its encoding {encoding[:20]!r} is none of {', '.join(known)}")
    kind, samples, conversion = known[encoding]
    image = _raw(message, kind, samples)
    return _converted((image >> 8).astype(np.uint8) if kind == "u2" else image, conversion)


def depth_of(message: Any) -> Array:
    """The image in its own type and units: by convention, millimetres or floats in metres."""
    if _is_compressed(message):
        return _compressed_depth(message.format.lower(), bytes(message.data))
    if (encoding := encoding_of(message)) in DEPTHS:
        return _raw(message, DEPTHS[encoding], 1)[..., 0]
    return color_of(message)  # which can hold no distances, and is refused as such


def _is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def _raw(message: Any, kind: str, samples: int) -> Array:
    width, height = message.width, message.height
    check_picture(width, height)
    stored = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
    data, row = np.frombuffer(message.data, np.uint8), width * samples * stored.itemsize
    # Hand-written publishers often leave the step at 0, or give it in pixels.
    step = row if len(data) == row * height else message.step
    if step < row or len(data) < step * height:
        raise ValueError(f"it has {len(data)} bytes, too few for {width}x{height} pixels")
    rows = np.ascontiguousarray(data[: step * height].reshape(height, step)[:, :row])
    return rows.view(stored).astype(kind).reshape(height, width, samples)


def _converted(image: Array, conversion: int | None) -> Array:
    try:
        return image if conversion is None else cv2.cvtColor(image, conversion)
    except cv2.error as error:
        raise ValueError("its size does not suit its encoding") from error


def _compressed_depth(form: str, data: bytes) -> Array:
    if "compresseddepth" not in form or data.startswith(_PNG):
        return decode(io.BytesIO(data))
    if len(data) < _DEPTH_HEADER.size + 8:
        raise ValueError("it is too short for compressedDepth")
    (_, a, b), data = _DEPTH_HEADER.unpack_from(data), data[_DEPTH_HEADER.size :]
    if "rvl" in form:
        width, height = struct.unpack_from("<II", data)
        check_picture(width, height)
        image = rvl.decode(data[8:], width * height).reshape(height, width)
    else:
        image = decode(io.BytesIO(data))
    if not form.startswith("32f"):
        return image
    with np.errstate(all="ignore"):  # floats are stored as inverse depth
        return np.where(image > 0, a / (image.astype(np.float32) - b), 0).astype(np.float32)
