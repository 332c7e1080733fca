"""Running a detector on a smaller picture, which costs less and still shows what is large."""

from dataclasses import replace

import cv2
import numpy as np

from robomem.detection import Detection
from robomem.geometry import Array
from robomem.models import Detector


class OnSmallPictures:
    """A Detector whose boxes and masks are those of the picture that it was given."""

    def __init__(self, detector: Detector, short_side: int) -> None:
        self._detector, self._short_side = detector, short_side

    def detect(self, image: Array) -> list[Detection]:
        scale = self._short_side / min(image.shape[:2])
        if scale >= 1:
            return self._detector.detect(image)
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return [_enlarged(found, scale, image) for found in self._detector.detect(small)]


def _enlarged(found: Detection, scale: float, image: Array) -> Detection:
    left, top, right, bottom = (edge / scale for edge in found.box)
    mask = found.mask
    if mask is not None:
        size = image.shape[1::-1]
        mask = cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
    return replace(found, box=(left, top, right, bottom), mask=mask)
