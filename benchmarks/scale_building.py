"""A made-up building of any size, and what happens in it, for benchmarks/scale.py.

Rooms like the stage's lie in a grid, each with 25 objects. A patrol passes through them all on each
of 21 days. Overnight some things are moved, and some are taken away while others are brought. The
room in the middle is left for real frames.
"""

import math
from dataclasses import dataclass

import numpy as np
from scale_embedder import stage

from robomem.geometry import Array
from robomem.memory.store import stable_id
from robomem.perception.vocabulary import Vocabulary

DAYS = 21
DAY = 86400
PER_ROOM = 25
ROOM_SECONDS = 60
_PITCH = 6.2  # metres from one room to the next
_MOVES, _GOES = 0.02, 0.002  # a thing's chances in one night
_COMMON = "chair", "book", "mug", "cardboard box", "bottle", "desk", "cabinet", "bowl", "laptop"


@dataclass
class Stay:
    """A thing in a place, from day `first` until before day `end`. It becomes one track."""

    number: int
    thing: int
    label: int
    room: int
    first: int
    end: int = DAYS
    leader: "Stay | None" = None
    shown: bool = True

    @property
    def id(self) -> str:
        return stable_id("track", self.number)

    @property
    def object(self) -> str:
        return self.leader.object if self.leader else self.id


def time_of(day: int, room: int = 0, second: float = 0) -> float:
    """When the patrol is in a room."""
    return float(stage.START + day * DAY + room * ROOM_SECONDS + second)


def centres(rooms: int) -> Array:
    """The rooms nearest to the middle one, in the order of the patrol."""
    side = range(-math.isqrt(rooms), math.isqrt(rooms) + 1)
    cells = sorted(((x, y, 0) for x in side for y in side), key=lambda cell: math.hypot(*cell))
    return np.asarray(_PITCH * np.array(sorted(cells[1 : rooms + 1])))


def popularity(vocabulary: Vocabulary) -> Array:
    """Each label's share of the objects, by Zipf's law: 5% are chairs and 4% are books."""
    entries = vocabulary.entries
    ranks = np.random.default_rng(0).permutation(len(entries)) + float(len(_COMMON))
    ranks[[entries.index(vocabulary[label]) for label in _COMMON]] = range(len(_COMMON))
    shares = [entry.role in ("thing", "furniture", "fixture") for entry in entries] / (ranks + 5)
    return np.asarray(shares / shares.sum())


def live(objects: int, vocabulary: Vocabulary, rng: np.random.Generator) -> list[Stay]:
    """As in real memories, each object also has a track of background beside it."""
    rooms, entries, shares = objects // PER_ROOM, vocabulary.entries, popularity(vocabulary)
    labels = rng.choice(len(entries), objects, p=shares).tolist()
    portable = shares * [entry.role == "thing" for entry in entries]
    stays = [Stay(i + 1, i, label, i // PER_ROOM, 0) for i, label in enumerate(labels)]
    wall = entries.index(vocabulary["wall"])
    stays += [
        Stay(objects + s.number, objects + s.thing, wall, s.room, 0, shown=False) for s in stays
    ]
    for day in range(1, DAYS):
        things = [s for s in stays if s.end == DAYS and entries[s.label].role == "thing"]
        for stay, luck in zip(things, rng.random(len(things)), strict=True):
            if luck < _MOVES + _GOES:
                stay.end, number = day, len(stays) + 1
                room = stay.room if rng.random() < 0.5 else int(rng.integers(rooms))
                if luck < _MOVES:
                    stays.append(Stay(number, stay.thing, stay.label, room, day, leader=stay))
                else:
                    label = int(rng.choice(len(entries), p=portable / portable.sum()))
                    stays.append(Stay(number, number - 1, label, room, day))
    return stays
