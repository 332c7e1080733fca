"""Pictures in the file: how they are encoded, and which may be kept."""

from collections.abc import Iterable
from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from robomem.detection import Box
from robomem.geometry import Array
from robomem.memory.store import Store
from robomem.perception.view import BLANK
from robomem.settings import Settings

_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 85)


class Privacy(Settings):
    """Kept in the file once given, so that a later run without them stores no more."""

    pictures: Literal["full", "crops", "none"] = "full"
    keep_days: float | None = Field(None, gt=0)
    """Pictures and crops that are this much older than the newest keyframe are deleted."""


def encode_picture(rgb: Array) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()


def encode_depth(metres: Array) -> bytes:
    millimetres = np.where(metres < 65, np.rint(metres * 1000), 0).astype(np.uint16)
    return cv2.imencode(".png", millimetres)[1].tobytes()


def decode_picture(jpeg: bytes) -> Array:
    return cv2.cvtColor(_decode(jpeg), cv2.COLOR_BGR2RGB)


def decode_depth(png: bytes) -> Array:
    return _decode(png).astype(np.float32) / 1000


def _decode(data: bytes) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))


def blanked(picture: Array, boxes: Iterable[Box]) -> Array:
    """A copy of the picture with these boxes painted grey."""
    picture = picture.copy()
    for box in boxes:
        left, top, right, bottom = (max(0, round(edge)) for edge in box)
        picture[top:bottom, left:right] = BLANK
    return picture


def expire(store: Store, privacy: Privacy, now: float) -> None:
    """Delete the pictures that are too old to keep. The evidence drawn from them stays."""
    before = 0 if privacy.keep_days is None else now - privacy.keep_days * 86400
    # None is older than this. An older log lowers it, so its pictures are not passed over.
    if before != (since := store.setting("expired") or 0):
        old = "SELECT id FROM keyframes WHERE time >= ? AND time < ?"
        store.rows(f"DELETE FROM pictures WHERE keyframe IN ({old})", since, before)
        old = f"SELECT id FROM sightings WHERE keyframe IN ({old})"
        store.rows(f"DELETE FROM crops WHERE sighting IN ({old})", since, before)
        store.set("expired", before)
