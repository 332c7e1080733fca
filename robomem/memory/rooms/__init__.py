"""Rooms: found from the keyframes' depth, named from their contents, and kept in the file."""

from robomem.memory.rooms.config import RoomConfig
from robomem.memory.rooms.lookup import Room, RoomRef, Rooms

__all__ = ["Room", "RoomConfig", "RoomRef", "Rooms"]
