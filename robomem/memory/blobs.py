"""How the file holds poses, sightings' points and embeddings. Pictures are in `pictures`."""

from collections.abc import Iterable

import numpy as np

from robomem.geometry import Array


def encode_pose(pose: Array) -> bytes:
    return pose.astype("<f8").tobytes()


def decode_pose(stored: bytes) -> Array:
    """(4, 4), read-only."""
    return np.frombuffer(stored, "<f8").reshape(4, 4)


def decode_poses(stored: Iterable[bytes]) -> Array:
    """(N, 4, 4), read-only."""
    return np.frombuffer(b"".join(stored), "<f8").reshape(-1, 4, 4)


def encode_points(metres: Array) -> bytes:
    """As whole millimetres, which reach 32 m from the camera."""
    millimetres: Array = np.rint(metres * 1000)
    return millimetres.clip(-32767, 32767).astype("<i2").tobytes()


def decode_points(stored: bytes) -> Array:
    """(N, 3) in metres."""
    return np.asarray(np.frombuffer(stored, "<i2").reshape(-1, 3) / 1000)


def encode_embedding(embedding: Array) -> bytes:
    return embedding.astype("<f2").tobytes()


def decode_embedding(stored: bytes) -> Array:
    """(D,) in half precision, read-only."""
    return np.frombuffer(stored, "<f2")
