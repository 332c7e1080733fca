"""Rooms: found from the keyframes' depth, named from their contents, and kept in the file."""

from robomem.memory.rooms.config import RoomConfig
from robomem.memory.rooms.lookup import Room, RoomRef, Rooms
from robomem.memory.rooms.update import rename_room, update_rooms

__all__ = ["Room", "RoomConfig", "RoomRef", "Rooms", "rename_room", "update_rooms"]
