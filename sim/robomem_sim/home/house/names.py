"""Opaque ids, and the scrambling of labels that shows whether anything reads them."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from robomem_sim.home.scene import Scene, Thing


def opaque_ids(seed: int, scrambled: bool) -> Iterator[str]:
    """Endless ids that say nothing about their things, and use none of the home's randomness."""
    return (_digest(f"{seed} {scrambled} {number}") for number in count())


def scramble(scene: Scene) -> Scene:
    """With nonsense for every label and room name. What was named alike still is."""

    def disguised(things: tuple[Thing, ...]) -> tuple[Thing, ...]:
        return tuple(
            replace(thing, label=_digest(thing.label), room=thing.room and _digest(thing.room))
            for thing in things
        )

    rooms = tuple(replace(room, name=_digest(room.name)) for room in scene.rooms)
    return replace(scene, things=disguised(scene.things), cast=disguised(scene.cast), rooms=rooms)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
