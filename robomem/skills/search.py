"""Looking round, checking a remembered place, and searching for what has gone."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from pydantic import Field

from robomem.geometry import Array, transform
from robomem.memory.graph import gap
from robomem.memory.keyframes import Keyframes
from robomem.memory.memory import Memory
from robomem.memory.objects import Object
from robomem.planning.answers import Recall
from robomem.planning.floor_map import FloorConfig, FloorMap
from robomem.planning.language import Query
from robomem.settings import Settings
from robomem.skills.motion import Pilot


class LookConfig(Settings):
    distance: float = Field(1.0, gt=0)
    """Metres from which a thing is looked at."""
    dwell: int = Field(2, ge=1)
    """Frames taken of a place once the camera is on it."""
    timeout: float = Field(60, gt=0)
    """Seconds that one command may take."""


class Search:
    """`steps` tells what has been done, in sentences."""

    def __init__(
        self, memory: Memory, pilot: Pilot, config: LookConfig, floor: FloorConfig
    ) -> None:
        self._memory, self._pilot, self._config, self._floor = memory, pilot, config, floor
        self.steps: list[str] = []

    def look_round(self) -> None:
        """Turn on the spot, looking out and then at the near floor, and visit the furniture."""
        pilot = self._pilot
        pilot.sense()
        for distance, height in ((2.0, 0.75), (1.0, 0.0)):
            pilot.look_at(pilot.ahead(distance, height))
            for _ in range(3):
                pilot.go(pilot.position, pilot.heading + 2 * np.pi / 3)
        for furniture in self._furniture():
            self._inspect(furniture)

    def locate(self, query: Query) -> str:
        """Check the remembered places, then each piece of furniture. Returns why it stopped."""
        began, recall = self._pilot.robot.now(), Recall(self._memory)
        remembered = recall.subjects(query)
        self._pilot.sense()

        def sighted() -> Object | None:
            present = (t for t in Recall(self._memory).subjects(query) if t.status == "present")
            return next((t for t in present if t.last_seen.timestamp() > began), None)

        for thing in remembered:
            if verdict := self._check(thing, recall.place(thing), began):
                return verdict
        searched, furniture = filter(self._inspect, self._furniture()), None
        while not (found := sighted()):
            if furniture:
                self.steps.append(f"I search the {furniture.label}: not there.")
            furniture = next(searched, None)
            if furniture is None and not sighted():
                return "searched"
        if furniture and found.on and found.on.id == furniture.id:
            self.steps.append(f"I search the {furniture.label}: there it is.")
        else:
            self.steps.append("I catch sight of it on my way.")
        return "found"

    def _check(self, thing: Object, place: str, began: float) -> str | None:
        """Why the search can stop at a remembered place; None if the thing is not there."""
        if thing.status == "missing":
            self.steps.append(f"I have seen that the {thing.label} is no longer {place}.")
            return None
        self.steps.append(f"I remember the {thing.label} {place}, so I go to check.")
        self._inspect(thing)
        now = self._memory.get(thing.id) or thing
        if now.status == "missing" or gap(now, thing) > 0:
            self.steps.append(f"It is no longer {place}.")
            return None
        if now.last_seen.timestamp() <= began:
            self.steps.append("I cannot get a clear view of that place.")
            return "unreachable"
        self.steps.append("It is still there.")
        return "confirmed"

    def _furniture(self) -> Iterator[Object]:
        """Each piece once, the nearest next, taking in those that turn up on the way."""
        done: list[Object] = []
        while True:
            visited = {(self._memory.get(thing.id) or thing).id for thing in done}
            left = [
                thing
                for thing in self._memory.objects()
                if self._memory.vocabulary[thing.label].role == "furniture"
                and thing.status == "present"
                and thing.id not in visited
            ]
            if not left:
                return
            here = self._pilot.position
            done.append(min(left, key=lambda t: float(np.linalg.norm(self._top(t) - here))))
            yield done[-1]

    def _inspect(self, thing: Object) -> bool:
        """Drive to where a thing's top can be seen whole, and look closely."""
        pilot, target = self._pilot, self._top(thing)
        keyframes = Keyframes(self._memory.store, pilot.level_from_world)
        stood = np.vstack([pilot.position, *keyframes.paths()])[:, :2]
        floor = FloorMap.build(keyframes, pilot.position[2], stood, self._floor)
        distance = max(self._config.distance, 0.8 * max(thing.size))
        route = floor.route(pilot.position[:2], target[:2], pilot.robot.radius, distance)
        if route is None:
            return False
        stops = route if len(route) else pilot.position[None, :2]
        for stop, following in pairwise([*stops, target[:2]]):
            dx, dy = following - stop
            if not pilot.go(stop, float(np.arctan2(dy, dx))):
                break  # look from wherever it got to
        if not pilot.look_at(target):
            return False
        for frame in range(self._config.dwell):
            pilot.sense(closely=frame == 0)
        return True

    def _top(self, thing: Object) -> Array:
        level_from_world = self._pilot.level_from_world
        height = np.abs(level_from_world[2, :3]) @ thing.size
        top: Array = transform(level_from_world, np.array(thing.position)) + np.array(
            [0, 0, height / 2]
        )
        return top
