"""Reading the stored rooms."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone, tzinfo

import numpy as np

from robomem.errors import InputError, suggest
from robomem.geometry import Array, Vector, level_from_world, vector
from robomem.memory.rooms.config import RoomConfig
from robomem.memory.rooms.coverage import looked_over
from robomem.memory.rooms.naming import name_key
from robomem.memory.rooms.plans import Plan, locate
from robomem.memory.store import Store
from robomem.times import to_datetime


@dataclass(frozen=True)
class RoomRef:
    """The room that something is in."""

    id: str
    name: str


@dataclass(frozen=True)
class Room:
    """A part of the floor between walls and doorways.

    Attributes:
        name: The user's, or else its kind, numbered if need be. No two rooms share one.
        kind: What its contents suggest, such as "kitchen"; "room" when unsure.
        position: A point on the floor in its middle, in the input's world frame.
        area: Square metres that the camera saw over, furniture included.
        leads_to: The ids of the rooms that share a doorway with it.
    """

    id: str
    name: str
    kind: str
    position: Vector
    area: float
    first_seen: datetime
    leads_to: tuple[str, ...]

    @property
    def ref(self) -> RoomRef:
        return RoomRef(self.id, self.name)


class Rooms:
    """The rooms that the file holds now. Reading them computes nothing from the map."""

    def __init__(
        self, store: Store, config: RoomConfig | None = None, zone: tzinfo = timezone.utc
    ) -> None:
        self._store, self._config, self._zone = store, config or RoomConfig(), zone
        self._version: str | None = None
        self._rooms: list[Room] = []
        self._plans: list[Plan] = []
        self._refs: list[dict[int, RoomRef]] = []
        self._level_from_world: list[list[float]] = []

    def all(self) -> list[Room]:
        """In the order in which they were first seen."""
        self._catch_up()
        return list(self._rooms)

    def plans(self) -> list[tuple[Plan, dict[int, RoomRef]]]:
        """Each storey, from the top down, with its rooms by number."""
        self._catch_up()
        return list(zip(self._plans, self._refs, strict=True))

    def at(self, position: Array | Sequence[float]) -> RoomRef | None:
        """The room at a point of the world frame; one on a wall is in the room that it faces."""
        self._catch_up()
        if not self._plans:
            return None
        px, py, pz = position
        level = [a * px + b * py + c * pz for a, b, c in self._level_from_world]
        found = locate(self._plans, *level)
        return self._refs[found[0]][found[1]] if found else None

    def named(self, text: str) -> Room:
        """The room with this id or name, or the only one of this kind. A merged id still works."""
        rooms, key = self.all(), name_key(text)
        pin = self._store.value("SELECT position FROM room_ids WHERE id = ?", text)
        holder = pin and self.at(json.loads(pin))
        for found in (
            [room for room in rooms if room.id == text],
            [room for room in rooms if room.ref == holder],
            [room for room in rooms if name_key(room.name) == key],
            [room for room in rooms if name_key(room.kind) == key],
        ):
            if len(found) == 1:
                return found[0]
        raise InputError(
            f"No room is called '{text}'.",
            suggest(text, [room.name for room in rooms])
            if rooms
            else "This memory holds no rooms yet: they are found when a replay or a patrol ends.",
        )

    def unchecked(self, since: float = -math.inf, until: float = math.inf) -> list[RoomRef]:
        """The rooms of which the camera looked over too little between these times."""
        checked = set()
        with self._store.transaction(write=False):
            for plan, rooms in self.plans():
                numbers = looked_over(self._store, plan, since, until, self._config)
                checked |= {rooms[number] for number in numbers}
            return [room.ref for room in self._rooms if room.ref not in checked]

    def _catch_up(self) -> None:
        if self._store.kept(_version) == self._version:
            return
        store = self._store
        with store.transaction(write=False):
            version = self._store.kept(_version)
            rows = store.rows("SELECT * FROM rooms ORDER BY first_seen, rowid")
            doorways = store.rows("SELECT a, b FROM doorways UNION SELECT b, a FROM doorways")
            plans = store.rows("SELECT * FROM floor_plans ORDER BY floor DESC, id")
            up = store.setting("up")
        self._rooms = [
            Room(
                *(row["id"], row["name"], row["kind"], vector(json.loads(row["position"]))),
                *(row["area"], to_datetime(row["first_seen"], self._zone)),
                tuple(b for a, b in doorways if a == row["id"]),
            )
            for row in rows
        ]
        self._plans = [Plan.of(plan) for plan in plans]
        self._refs = [
            {r["number"]: RoomRef(r["id"], r["name"]) for r in rows if r["plan"] == plan["id"]}
            for plan in plans
        ]
        self._level_from_world = (level_from_world(up) if up else np.eye(4))[:3, :3].tolist()
        self._version = version


def _version(store: Store) -> str | None:
    version: str | None = store.value("SELECT value FROM settings WHERE key = 'rooms'")
    return version
