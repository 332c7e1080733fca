"""Rooms."""

from dataclasses import dataclass

from robomem.geometry import Vector
from robomem.memory.keyframes import Keyframes
from robomem.memory.store import Store
from robomem.perception.vocabulary import Vocabulary
from robomem.settings import Settings


class RoomConfig(Settings):
    pass


@dataclass(frozen=True)
class RoomRef:
    id: str
    name: str


class Rooms:
    def __init__(self, store: Store) -> None:
        self._store = store

    def at(self, position: Vector) -> RoomRef | None:
        return None

    def named(self, text: str) -> RoomRef:
        raise NotImplementedError

    def unchecked(self, since: float, until: float) -> list[RoomRef]:
        return []


def update_rooms(
    store: Store, keyframes: Keyframes, vocabulary: Vocabulary, config: RoomConfig
) -> None:
    pass
