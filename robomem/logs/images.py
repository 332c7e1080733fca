"""Decoding picture files, and telling whether an image is depth."""

from typing import IO
from warnings import catch_warnings, simplefilter

import numpy as np
from PIL import Image, UnidentifiedImageError

from robomem.geometry import Array
from robomem.logs.contents import Dropped
from robomem.logs.limits import check_picture

_FORMATS = "PNG", "JPEG", "BMP", "PPM", "WEBP", "TIFF"
_SATURATED = 65535  # what 16-bit sensors write for no reading, besides 0
_HUGE = 1e9  # in any unit; some renderers write the largest float for no reading


def decode(file: IO[bytes], mode: str | None = None) -> Array:
    """In a mode of Pillow's, or as it is stored. Raises ValueError if it is damaged or too big."""
    try:
        with catch_warnings():
            simplefilter("ignore")
            image = Image.open(file, formats=_FORMATS)
            check_picture(*image.size)
            image.verify()  # decoding skips a PNG's checksums, and would make a flipped bit depth
            file.seek(0)
            image = Image.open(file, formats=_FORMATS)
            return np.array(image.convert(mode) if mode else image)
    except UnidentifiedImageError as error:
        raise ValueError(f"it is none of {', '.join(_FORMATS)}") from error
    except Exception as error:  # Pillow raises a dozen unrelated types on damaged bytes
        raise ValueError(str(error)) from error


def as_depth(image: Array, name: str, fix: str) -> Array | Dropped:
    """(H, W) in the image's own type and units, with 0 for no reading."""
    if image.ndim == 3 and 1 in (image.shape[0], image.shape[2]):
        image = image.squeeze()
    if image.ndim != 2 or image.dtype.kind not in "uif" or image.dtype.itemsize == 1:
        what = "has 8 bits" if image.dtype.itemsize == 1 else f"is {image.dtype} {image.shape}"
        return Dropped("invalid_depth", f"{name} {what}, which cannot hold distances. {fix}")
    with np.errstate(invalid="ignore"):
        valid = (image > 0) & (image < np.float64(_HUGE)) & (image != np.float64(_SATURATED))
    if not valid.any():
        return Dropped(
            "empty_depth",
            f"{name} has no reading. Check that the sensor was uncovered and within its range.",
        )
    return np.where(valid, image, 0)
