"""What is settled before a visit may add evidence to a memory."""

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Vector
from robomem.memory.memory import Memory
from robomem.memory.pictures import set_privacy
from robomem.memory.poses import SAME_UP


def prepare_to_write(memory: Memory, up: Vector) -> Vector:
    """Settle what must hold for all of the file's evidence, and return the file's "up"."""
    memory.store.begin_visit()
    _ = memory.models.embedder  # one that cannot be loaded must not become the file's
    with memory.store.transaction():
        known = (memory.up if memory.store.value("SELECT 1 FROM visits") else None) or up
        if np.dot(known, up) < SAME_UP:
            raise InputError(
                f"Up is {np.round(up, 2)} in this input, but {np.round(known, 2)} in "
                f"{memory.path}, so the two are not in one world frame.",
                "Give --memory a new file, or --up if the input's direction is wrong.",
            )
        set_privacy(memory.store, memory.config.privacy.model_dump(exclude_unset=True))
        memory.store.set("embedder", memory.models.embedder_name)
        memory.store.set("up", known)
    memory.store.scrub()
    return known
