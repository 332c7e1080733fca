"""Writing rooms to the file: their shapes, their ids and their names."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from robomem.errors import InputError
from robomem.geometry import Array, invert, transform
from robomem.memory.keyframes import Keyframes
from robomem.memory.rooms import pins, upkeep
from robomem.memory.rooms.config import RoomConfig
from robomem.memory.rooms.lookup import Room, Rooms
from robomem.memory.rooms.naming import distinct_names, name_key, room_kind
from robomem.memory.rooms.plans import Plan, locate
from robomem.memory.rooms.survey import Storey, survey
from robomem.memory.store import Store, stable_id
from robomem.perception.vocabulary import Vocabulary

_PRESENT = """SELECT coalesce(given_label, label),
    CASE WHEN given_label IS NULL THEN confidence ELSE 1.0 END AS sure, position
    FROM tracks WHERE shown AND gone_at IS NULL ORDER BY sure"""


def update_rooms(
    store: Store, keyframes: Keyframes, vocabulary: Vocabulary, config: RoomConfig
) -> None:
    """Find the rooms anew, unless the keyframes leave them as they are; and name them anew."""
    with store.transaction():
        if upkeep.survey_is_due(store, keyframes, config):
            pins.follow_keyframes(store, "room_ids")
            pins.follow_keyframes(store, "room_names")
            _replace(store, survey(store, keyframes, config), keyframes.level_from_world)
            upkeep.note_survey(store, config)
            _announce(store)
        _judge_kinds(store, vocabulary, config)
        _give_names(store)


def rename_room(store: Store, room: str, name: str) -> Room:
    """Give the room with this id or name a name of the user's, which later visits keep."""
    name = " ".join(name.split())
    if not name:
        raise InputError("The room's new name is empty.", 'Give a name, such as "study".')
    with store.transaction():
        rooms = Rooms(store)
        target = rooms.named(room)
        for other, given in _given_names(store, rooms).items():
            if other != target.id and name_key(given) == name_key(name):
                raise InputError(
                    f"Another room is already called '{given}'.",
                    "Choose another name, or rename that room first.",
                )
        for pin, position in pins.positions(store, "room_names").items():
            if rooms.at(position) == target.ref:
                store.rows("DELETE FROM room_names WHERE id = ?", pin)
        store.insert("room_names", name=name, **pins.Pinner(store).above(target.position))
        _give_names(store)
        return rooms.named(target.id)


def _replace(store: Store, storeys: Sequence[Storey], level: Array) -> None:
    for table in ("doorways", "rooms", "floor_plans"):
        store.rows(f"DELETE FROM {table}")
    plans = [Plan(s.floor, s.found.grid, s.found.rooms, s.found.seen > 0) for s in storeys]
    held, pinner = defaultdict(list), pins.Pinner(store)
    for pin, position in pins.positions(store, "room_ids").items():
        held[locate(plans, *transform(level, np.array(position)))].append(pin)
    for index, (storey, plan) in enumerate(zip(storeys, plans, strict=True)):
        found, plan_id, ids = storey.found, plan.save(store), {}
        areas = np.bincount(found.seen.ravel()) * plan.grid.cell**2
        for number, (width, first) in enumerate(
            zip(found.widths, found.first_scans, strict=True), start=1
        ):
            keyframe, time = storey.keyframes[first]
            middle = transform(invert(level), plan.middle(number))
            ids[number] = _identify(store, held[index, number], keyframe, pinner.above(middle))
            store.insert(
                "rooms",
                id=ids[number],
                plan=plan_id,
                number=number,
                name="room",
                kind="room",
                position=pins.to_json(middle),
                area=round(areas[number], 2),
                width=round(width, 2),
                first_seen=time,
            )
        for doorway in found.doorways:
            a, b = (ids[number] for number in doorway.rooms)
            place = transform(invert(level), np.append(doorway.position, plan.floor))
            store.insert(
                "doorways", a=a, b=b, position=pins.to_json(place), width=round(doorway.width, 2)
            )


def _identify(store: Store, held: Sequence[str], first_keyframe: str, pin: dict[str, str]) -> str:
    """The oldest id that a room holds, or a new one."""
    if not held:
        fresh = (stable_id("room", first_keyframe, n) for n in count())
        sql = "SELECT 1 FROM room_ids WHERE id = ?"
        room = next(candidate for candidate in fresh if not store.value(sql, candidate))
        store.insert("room_ids", id=room, **pin)
        return room
    if len(held) == 1:  # the pins of merged rooms stay put, in case the rooms part again
        store.update("room_ids", held[0], pin)
    return held[0]


def _judge_kinds(store: Store, vocabulary: Vocabulary, config: RoomConfig) -> None:
    rooms = Rooms(store)
    contents: dict[str, dict[str, float]] = defaultdict(dict)
    for label, confidence, position in store.rows(_PRESENT):
        if holder := rooms.at(json.loads(position)):
            contents[holder.id][label] = confidence
    for room in rooms.all():
        width = store.value("SELECT width FROM rooms WHERE id = ?", room.id)
        kind = room_kind(contents[room.id], width, len(room.leads_to), vocabulary, config)
        if kind != room.kind:
            store.update("rooms", room.id, {"kind": kind})
    _announce(store)


def _given_names(store: Store, rooms: Rooms) -> dict[str, str]:
    """The newest name that the user gave in each room, by the room's id."""
    rows = store.rows("SELECT name, position FROM room_names ORDER BY id")
    newest = {name_key(row["name"]): row for row in rows}.values()
    placed = ((rooms.at(json.loads(position)), name) for name, position in newest)
    return {room.id: name for room, name in placed if room}


def _give_names(store: Store) -> None:
    rooms = Rooms(store)
    every, given = rooms.all(), _given_names(store, rooms)
    names = distinct_names([room.kind for room in every], [given.get(room.id) for room in every])
    for room, name in zip(every, names, strict=True):
        if name != room.name:
            store.update("rooms", room.id, {"name": name})
    _announce(store)


def _announce(store: Store) -> None:
    """Readers load the rooms again when this setting changes."""
    rows = [tuple(row) for row in store.rows("SELECT id, name, kind FROM rooms ORDER BY id")]
    if (version := stable_id(store.setting("rooms_map"), rows)) != store.setting("rooms"):
        store.set("rooms", version)
