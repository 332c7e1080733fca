"""A colour or depth file."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from robomem.geometry import Array
from robomem.logs.contents import Dropped
from robomem.logs.images import as_depth, decode
from robomem.logs.limits import MAX_MESSAGE, check_bytes, check_picture

COLOR_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".webp", ".tif", ".tiff")
DEPTH_SUFFIXES = (".npy", ".tiff", ".tif", ".png", ".pgm")


@dataclass(frozen=True, slots=True)
class PictureFile:
    """A `Picture`."""

    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def color(self) -> Array | Dropped:
        return self._read("no_color", _color)

    def depth(self) -> Array | Dropped:
        image = self._read("no_depth", _channels)
        fix = "Export depth as one channel: 16-bit PNG, or floats in metres as .npy or .tiff."
        return image if isinstance(image, Dropped) else as_depth(image, str(self), fix)

    def fingerprint(self, whole: bool) -> bytes:
        with suppress(OSError):  # reported when the frame is read
            size = self.path.stat().st_size
            data = self.path.read_bytes() if whole and size <= MAX_MESSAGE else b""
            return size.to_bytes(8, "little") + data
        return b""

    def _read(self, missing: str, read: Callable[[Path], Array]) -> Array | Dropped:
        try:
            check_bytes("it", self.path.stat().st_size, MAX_MESSAGE)
            return read(self.path)
        except FileNotFoundError:
            return Dropped(missing, f"{self} does not exist. Restore it to use this frame.")
        except Exception as error:  # NumPy and OpenCV raise unrelated types on damaged bytes
            return Dropped(
                "damaged_image",
                f"{self} cannot be decoded ({error}). Copy or export it again to use this frame.",
            )


def _color(path: Path) -> Array:
    with path.open("rb") as file:
        return decode(file, "RGB")


def _channels(path: Path) -> Array:
    if path.suffix.lower() == ".npy":
        image = np.load(path, mmap_mode="r", allow_pickle=False)  # which checks the stated shape
    elif path.suffix.lower() in (".tif", ".tiff"):
        image = _tiff(path)
    else:
        with path.open("rb") as file:
            return decode(file)
    check_picture(*sorted((1, 1, *image.shape))[-2:])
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
