"""Pictures in the file: how they are encoded, and which may be kept."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal

import cv2
import numpy as np
from pydantic import Field

from robomem.detection import Box
from robomem.geometry import Array
from robomem.memory.damage import damaged
from robomem.memory.store import Store
from robomem.perception.view import BLANK
from robomem.settings import Settings

_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 85)
_DUE = """SELECT id FROM keyframes WHERE time >= :since AND time < :before UNION ALL
    SELECT id FROM keyframes
    WHERE ingest = (SELECT max(ingest) FROM keyframes) AND time < :before"""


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
    image = None
    with suppress(cv2.error, TypeError):
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if image is None:
        raise damaged("The memory file", "a picture in it cannot be decoded")
    return np.asarray(image)


def blanked(picture: Array, boxes: Iterable[Box]) -> Array:
    """A copy of the picture with these boxes painted grey."""
    picture = picture.copy()
    for box in boxes:
        left, top, right, bottom = (max(0, round(edge)) for edge in box)
        picture[top:bottom, left:right] = BLANK
    return picture


def stored_picture(store: Store, keyframe: str) -> bytes | None:
    """As a JPEG, if it is kept."""
    jpeg: bytes | None = store.value("SELECT jpeg FROM pictures WHERE keyframe = ?", keyframe)
    return jpeg


def best_crop(store: Store, object_id: str) -> bytes | None:
    """As a JPEG, if one is kept."""
    jpeg: bytes | None = store.value(
        """SELECT jpeg FROM tracks JOIN sightings ON track = tracks.id
        JOIN crops ON sighting = sightings.id
        WHERE object = ? ORDER BY quality DESC, sightings.id LIMIT 1""",
        object_id,
    )
    return jpeg


def stored_privacy(store: Store) -> Privacy:
    return Privacy(**store.setting("privacy") or {})


def set_privacy(store: Store, changes: Mapping[str, Any]) -> tuple[int, int]:
    """Change the file's settings, and delete what they rule out: so many pictures and crops."""
    old = stored_privacy(store)
    privacy = Privacy(**old.model_dump() | dict(changes))
    store.set("privacy", privacy.model_dump())
    if privacy == old:
        return 0, 0
    store.set("expired_before", 0)
    pictures, crops = expire(store, privacy)
    if privacy.pictures != "full":
        pictures += len(store.rows("DELETE FROM pictures RETURNING 1"))
    if privacy.pictures == "none":
        crops += len(store.rows("DELETE FROM crops RETURNING 1"))
    if pictures or crops:
        store.mark_for_scrubbing()
    return pictures, crops


def expire(store: Store, privacy: Privacy) -> tuple[int, int]:
    """Delete the pictures and crops that are too old, and count them. Their evidence stays.

    Call it once a keyframe is stored. It reads only the keyframes that have come of age since the
    last call, and that one, which may be from an old log.
    """
    if privacy.keep_days is None:
        return 0, 0
    before = (store.value("SELECT max(time) FROM keyframes") or 0) - privacy.keep_days * 86400
    times = {"since": store.setting("expired_before") or 0, "before": before}
    store.set("expired_before", before)
    pictures = store.rows(f"DELETE FROM pictures WHERE keyframe IN ({_DUE}) RETURNING 1", **times)
    sightings = f"SELECT id FROM sightings WHERE keyframe IN ({_DUE})"
    crops = store.rows(f"DELETE FROM crops WHERE sighting IN ({sightings}) RETURNING 1", **times)
    return len(pictures), len(crops)
