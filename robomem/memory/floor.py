"""Whether an object stands on the floor, which is no object itself."""

import numpy as np

from robomem.geometry import level_from_world, transform
from robomem.memory.keyframes import Keyframes
from robomem.memory.memory import Memory
from robomem.memory.objects import Object
from robomem.memory.support import REACH


def is_on_floor(memory: Memory, thing: Object) -> bool:
    """Furniture is, even if its legs were not seen; other things when they reach down to it."""
    if thing.on or memory.up is None:
        return False
    if memory.vocabulary[thing.label].role == "furniture":
        return True
    bottom = np.dot(thing.position, memory.up) - np.dot(thing.size, np.abs(memory.up)) / 2
    level = level_from_world(memory.up)
    x, y, _ = transform(level, np.array(thing.position))
    floor = Keyframes(memory.store, level).floor(np.array([x, y, bottom + 1]))
    return floor is not None and bool(bottom < floor + REACH)
