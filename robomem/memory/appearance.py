"""What an object looks like: its colour's name, its other labels, and its best pictures."""

import json

import cv2
import numpy as np

from robomem.geometry import Array, Vector, level_from_world
from robomem.memory.blobs import decode_embedding, decode_pose
from robomem.memory.pictures import decode_picture
from robomem.memory.store import Store
from robomem.models import Embedder
from robomem.perception.captions import caption
from robomem.perception.colors import color_gap

_SHADES = {  # RGB, in good light and in poor
    "black": [(15, 15, 15), (45, 45, 45)],
    "grey": [(95, 95, 95), (145, 145, 145)],
    "white": [(195, 195, 195), (240, 240, 240)],
    "red": [(210, 30, 30), (125, 25, 30)],
    "orange": [(240, 135, 25), (200, 100, 20)],
    "yellow": [(240, 215, 35), (180, 160, 30)],
    "green": [(45, 170, 65), (40, 85, 45), (135, 180, 90)],
    "blue": [(30, 75, 215), (30, 45, 105), (115, 165, 215)],
    "purple": [(130, 50, 165), (75, 40, 100)],
    "pink": [(240, 140, 180), (205, 80, 140)],
    "brown": [(145, 95, 50), (80, 52, 32), (190, 155, 115)],
}
COLORS = tuple(_SHADES)
_NAT = 25.0  # of `color_gap`. A median says little of a thing with several colours
_TRUST = 1.5  # in the embedder's logits
_CONTEXT = 0.5  # of a box's longer side, round it
_VIEWS = """SELECT sightings.time, keyframe, box, color, {} FROM tracks
    JOIN sightings ON track = tracks.id {} WHERE object = ? AND sightings.time BETWEEN ? AND ?
    ORDER BY quality DESC, sightings.id LIMIT ?"""
_EMBEDDED = _VIEWS.format("vector", "JOIN embeddings ON sighting = sightings.id AND model = ?")
_PICTURED = _VIEWS.format("jpeg", "JOIN pictures USING (keyframe)")
_LATEST = """SELECT track FROM stays JOIN tracks ON id = track WHERE object = ? AND shown
    ORDER BY first_seen DESC LIMIT 1"""
_BEST_POSE = f"""SELECT pose FROM sightings JOIN keyframes ON keyframes.id = keyframe
    WHERE track = ({_LATEST}) ORDER BY quality DESC, sightings.id LIMIT 1"""


def color_of(store: Store, embedded: Array, object_id: str) -> dict[str, float]:
    """Each colour's probability, by the measured colour and the embeddings of the best views."""
    rows = store.rows(_EMBEDDED, store.setting("embedder"), object_id, 0, float("inf"), 4)
    if not rows:
        return {}
    measured = np.array([json.loads(row["color"])[:3] for row in rows])
    shades = (cv2.cvtColor(np.array([rgb], "u1"), cv2.COLOR_RGB2Lab) for rgb in _SHADES.values())
    logits = np.array([-color_gap(measured[:, None], lab).min(1).mean() / _NAT for lab in shades])
    vectors = np.array([decode_embedding(row["vector"]) for row in rows], "f4")
    logits += _TRUST * (embedded @ vectors.T).mean(axis=1)
    chances = np.exp(logits - logits.max())
    return dict(zip(COLORS, (chances / chances.sum()).tolist(), strict=True))


def votes_of(store: Store, object_id: str) -> dict[str, float]:
    """The likeliest labels' probabilities; none for an object whose label a user has given."""
    sql = "SELECT votes, given_label FROM tracks WHERE object = ? AND shown ORDER BY number DESC"
    votes, given = store.rows(sql, object_id)[0]
    return {} if given else json.loads(votes)


def pictures_of(
    store: Store, object_id: str, since: float, until: float, most: int
) -> list[tuple[float, str, Array]]:
    """Its best views of a time, with some of what is round it: time, keyframe and RGB picture."""
    views = []
    for time, keyframe, box, _, jpeg in store.rows(_PICTURED, object_id, since, until, most):
        corners = np.reshape(json.loads(box), (2, 2))
        margin = _CONTEXT * np.ptp(corners, axis=0).max()
        (left, top), (right, bottom) = np.add(corners, [[-margin], [margin]]).clip(0).astype(int)
        if (picture := decode_picture(jpeg)[top:bottom, left:right]).size:
            views.append((time, keyframe, picture))
    return views


def best_eye(store: Store, object_id: str, up: Vector) -> Array:
    """Where the camera stood for its best view in its latest place, in the level frame."""
    pose = decode_pose(store.value(_BEST_POSE, object_id))
    return np.asarray(level_from_world(up) @ pose)[:3, 3]


def latest_track(store: Store, object_id: str) -> str:
    return str(store.value(_LATEST, object_id))


def embed_colors(embedder: Embedder) -> Array:
    """(colours, D), scaled so that a product with a crop's embedding is a logit."""
    return embedder.sharpness * embedder.embed_texts([caption(f"{c} object") for c in COLORS])
