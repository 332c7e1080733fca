"""THOR's metadata as the truth that evaluation reads."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from robomem.geometry import Array, vector
from robomem.world import TrueObject, TrueRoom
from robomem_sim.thor.conventions import Record, point_of, size_of

TOPS = frozenset(
    [
        "ArmChair",
        "Bed",
        "CoffeeTable",
        "CounterTop",
        "Desk",
        "DiningTable",
        "Dresser",
        "Ottoman",
        "Shelf",
        "SideTable",
        "Sofa",
        "TVStand",
    ]
)
"""The types of furniture that residents leave things on."""
_BUILDING = "Floor", "Wall", "Ceiling"
_LABELS = {  # where its words are not the usual ones
    "ArmChair": "armchair",
    "BasketBall": "basketball",
    "BathtubBasin": "bathtub",
    "CounterTop": "counter",
    "DishSponge": "sponge",
    "HandTowel": "towel",
    "HousePlant": "potted plant",
    "KeyChain": "keys",
    "SinkBasin": "sink",
}
_ROOMS = {0: "kitchen", 2: "living room", 3: "bedroom", 4: "bathroom"}  # by iTHOR's hundreds
_RESTING_M = 0.03


class Truth:
    """Objects go by their `name`, since an `objectId` may be made anew when they move."""

    def __init__(self, objects: Sequence[Record], scene: str | Record) -> None:
        self.rooms = _house_rooms(scene) if isinstance(scene, Mapping) else _room(scene, objects)
        self._shut: dict[str, Array] = {}

    def things(self, objects: Sequence[Record]) -> list[TrueObject]:
        """A thing that has been sliced stays in the metadata, though only its slices are there."""
        by_id = {each["objectId"]: each for each in objects}
        present = (o for o in objects if o["objectType"] not in _BUILDING and not o["isSliced"])
        things = [_supported(self._thing(each), each, by_id) for each in present]
        return _with_basins_joined(things, wholes_of(objects))

    def _thing(self, record: Record) -> TrueObject:
        box, state = _box(record), {}
        if record["openable"]:
            state["open"] = record["isOpen"]
            if not record["pickupable"]:  # its box takes in an open door
                box = self._shut.setdefault(record["name"], box)
        if record["toggleable"]:
            state["on"] = record["isToggled"]
        centre = box.mean(axis=0)
        room = max(self.rooms, key=lambda room: _depth_in(room, centre), default=None)
        return TrueObject(
            record["name"],
            words(record["objectType"]),
            vector(centre),
            vector(box[1] - box[0]),
            None,
            room.name if room else None,
            state=state,
            small=record["pickupable"],
        )


def words(name: str) -> str:
    """ "TVStand" is a "tv stand", and "AppleSliced" an "apple slice"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower()
    return _LABELS.get(name) or re.sub(r" sliced$", " slice", spaced)


def wholes_of(objects: Sequence[Record]) -> dict[str, str]:
    """By name, the sink or bathtub that each basin is a part of. Its id begins with that one's."""
    names = {each["objectId"]: each["name"] for each in objects}
    basins = (each for each in objects if each["objectType"].endswith("Basin"))
    wholes = {each["name"]: names.get(each["objectId"].rpartition("|")[0]) for each in basins}
    return {basin: whole for basin, whole in wholes.items() if whole}


def _with_basins_joined(things: list[TrueObject], wholes: Mapping[str, str]) -> list[TrueObject]:
    joined = {thing.id: replace(thing, on=wholes.get(thing.on or "", thing.on)) for thing in things}
    for basin, whole in wholes.items():
        parts = joined.pop(basin), joined[whole]
        corners = np.vstack(
            [t.position + np.outer((-0.5, 0.5), t.size) for t in parts if max(t.size)]
        )
        low, high = corners.min(axis=0), corners.max(axis=0)
        joined[whole] = replace(
            parts[1], position=vector((low + high) / 2), size=vector(high - low)
        )
    return list(joined.values())


def _supported(thing: TrueObject, record: Record, by_id: Mapping[str, Record]) -> TrueObject:
    """THOR lists every receptacle whose trigger it touches, such as the chairs round its table."""
    parents = [by_id[name] for name in record["parentReceptacles"] or () if name in by_id]
    floors = [_box(each)[1, 2] for each in parents if each["objectType"] == "Floor"]
    parents = [each for each in parents if each["objectType"] != "Floor"]
    centre, bottom = np.array(thing.position), _box(record)[0, 2]
    if record["isPickedUp"] or not parents or not (thing.small or record["moveable"]):
        return thing

    def misfit(parent: Record) -> tuple[bool, float]:
        low, high = _box(parent)
        return bool(((centre < low) | (centre > high))[:2].any()), abs(high[2] - bottom)

    parent = min(parents, key=misfit)
    if parent["openable"] and not misfit(parent)[0] and _lies_in(centre, parent):
        return replace(thing, inside=parent["name"])
    if floors and bottom < max(floors) + _RESTING_M and misfit(parent)[1] > _RESTING_M:
        return thing
    return replace(thing, on=parent["name"])


def _lies_in(centre: Array, container: Record) -> bool:
    """A toilet opens too, but what stands on its tank is in plain sight."""
    return container["objectType"] != "Toilet" and bool(centre[2] < _box(container)[1, 2])


def _box(record: Record) -> Array:
    box = record["axisAlignedBoundingBox"]
    return np.asarray(point_of(box["center"]) + np.outer((-0.5, 0.5), size_of(box["size"])))


def _room(scene: str, objects: Sequence[Record]) -> list[TrueRoom]:
    floors = [_box(each) for each in objects if each["objectType"] == "Floor"]
    if not floors:
        return []
    number = re.match(r"FloorPlan(\d+)", scene)
    name = _ROOMS.get(int(number[1]) // 100, "room") if number else "room"
    corners = np.concatenate(floors)[:, :2]
    (west, south), (east, north) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return [TrueRoom(scene, name, ((west, south), (east, south), (east, north), (west, north)))]


def _house_rooms(house: Record) -> list[TrueRoom]:
    rooms = []
    for room in house["rooms"]:
        corners = np.array([point_of(corner)[:2] for corner in room["floorPolygon"]])
        if cv2.contourArea(corners.astype(np.float32), oriented=True) < 0:
            corners = corners[::-1]
        outline = tuple((x, y) for x, y in corners.tolist())
        rooms.append(TrueRoom(room["id"], words(room["roomType"]), outline))
    return rooms


def _depth_in(room: TrueRoom, point: Array) -> float:
    outline = np.array(room.outline, np.float32)
    return cv2.pointPolygonTest(outline, (float(point[0]), float(point[1])), True)
