"""Decoding colour and depth files."""

from collections.abc import Callable
from pathlib import Path
from warnings import catch_warnings, simplefilter

import cv2
import numpy as np
from PIL import Image

from robomem.geometry import Array
from robomem.logs.log import Dropped

COLOR_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".webp", ".tif", ".tiff")
DEPTH_SUFFIXES = (".npy", ".tiff", ".tif", ".png", ".pgm")
SATURATED = 65535  # what 16-bit sensors write for no reading, besides 0
HUGE = 1e9  # in any unit; some renderers write the largest float for no reading

_DEPTH_FIX = "Export depth as one channel: 16-bit PNG, or floats in metres as .npy or .tiff."


def read_color(path: Path) -> Array | Dropped:
    """An RGB picture (H, W, 3)."""
    return _read(path, "no_color", _rgb)


def read_depth(path: Path) -> Array | Dropped:
    """A depth image (H, W) in the file's own type and units, with 0 for no reading."""
    depth = _read(path, "no_depth", _channels)
    if isinstance(depth, Dropped):
        return depth
    if depth.ndim == 3 and 1 in (depth.shape[0], depth.shape[2]):
        depth = depth.squeeze()
    if depth.ndim != 2 or depth.dtype.kind not in "uif" or depth.dtype.itemsize == 1:
        return Dropped(
            "invalid_depth",
            f"{path} is {depth.dtype} of shape {depth.shape}, which cannot hold distances. "
            + _DEPTH_FIX,
        )
    valid = (depth > 0) & (depth < np.float64(HUGE)) & (depth != np.float64(SATURATED))
    if not valid.any():
        return Dropped(
            "empty_depth",
            f"{path} has no reading. Check that the sensor was uncovered and within its range.",
        )
    return np.where(valid, depth, 0)


def _read(path: Path, missing: str, decode: Callable[[Path], Array]) -> Array | Dropped:
    try:
        with catch_warnings():
            simplefilter("ignore")
            return decode(path)
    except FileNotFoundError:
        return Dropped(missing, f"{path} does not exist. Restore it to use this frame.")
    except Exception as error:  # the decoders raise a dozen unrelated types on damaged bytes
        return Dropped(
            "damaged_image",
            f"{path} cannot be decoded ({error}). Copy or export it again to use this frame.",
        )


def _rgb(path: Path) -> Array:
    with _open(path) as image:
        return np.array(image.convert("RGB"))


def _channels(path: Path) -> Array:
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    if path.suffix.lower() in (".tif", ".tiff"):
        return _tiff(path)
    with _open(path) as image:
        return np.array(image)


def _tiff(path: Path) -> Array:
    """Through OpenCV: Pillow reads no 64-bit floats, and lets libtiff print its complaints."""
    data = np.frombuffer(path.read_bytes(), np.uint8)
    logging = getattr(cv2.utils, "logging", cv2)  # where it lives depends on the version
    level = logging.setLogLevel(0)
    try:
        image = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if len(data) else None
    finally:
        logging.setLogLevel(level)
    if image is None:
        raise ValueError("not a whole TIFF file")
    return image


def _open(path: Path) -> Image.Image:
    # Decoding alone skips a PNG's checksums, and would turn a flipped bit into wrong depth.
    with Image.open(path) as image:
        image.verify()
    return Image.open(path)
