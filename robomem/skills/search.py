"""Checking a remembered place, and searching for what has gone."""

import numpy as np

from robomem.geometry import Array, transform
from robomem.memory.graph import gap
from robomem.memory.memory import Memory
from robomem.memory.objects import Object
from robomem.planning.answers import Recall
from robomem.planning.language import Query
from robomem.skills.patrol import Patrol


class Search:
    """`steps` tells what has been done, in sentences."""

    def __init__(self, memory: Memory, patrol: Patrol) -> None:
        self._memory, self._patrol = memory, patrol
        self._began = patrol.pilot.robot.now()
        self.steps: list[str] = []

    def locate(self, query: Query) -> str:
        """Check the remembered places, then every top. Returns why it stopped."""
        recall = Recall(self._memory)
        for thing in recall.subjects(query):
            if verdict := self._check(thing, recall.place(thing)):
                return verdict
        if self._sighted(query):
            self.steps.append("I catch sight of it on my way.")
            return "found"
        searched: list[str] = []
        for _ in self._patrol.stops():
            for aim in self._patrol.looks():
                if self._sighted(query):
                    self.steps.append(f"{_searched(searched)}I keep looking, and there it is.")
                    return "found"
                if aim.attention == "close":
                    searched += self._furniture_at(aim.point)
        self.steps.append(f"{_searched(searched)}There is nowhere left to look.")
        return "searched"

    def _sighted(self, query: Query) -> bool:
        return any(
            thing.status == "present" and thing.last_seen.timestamp() > self._began
            for thing in Recall(self._memory).subjects(query)
        )

    def _check(self, thing: Object, place: str) -> str | None:
        """Why the search can stop at a remembered place; None if the thing is not there."""
        if thing.status == "missing":
            self.steps.append(f"I have seen that the {thing.label} is no longer {place}.")
            return None
        self.steps.append(f"I remember the {thing.label} {place}, so I go to check.")
        centre, size = self._level(thing)
        self._patrol.inspect(centre + size * (0, 0, 0.5))
        now = self._memory.get(thing.id) or thing
        if now.status == "missing" or gap(now, thing) > 0:
            self.steps.append(f"It is no longer {place}.")
            return None
        if now.last_seen.timestamp() <= self._began:
            self.steps.append("I cannot get a clear view of that place.")
            return "unreachable"
        self.steps.append("It is still there.")
        return "confirmed"

    def _furniture_at(self, point: Array) -> list[str]:
        return [
            thing.label
            for thing in self._memory.objects()
            if self._memory.vocabulary[thing.label].role == "furniture"
            and (np.abs(point - (box := self._level(thing))[0]) < box[1] / 2 + 0.1)[:2].all()
        ]

    def _level(self, thing: Object) -> tuple[Array, Array]:
        """Its centre and size in the level frame."""
        level_from_world = self._patrol.pilot.level_from_world
        centre = transform(level_from_world, np.array(thing.position))
        return centre, np.abs(level_from_world[:3, :3]) @ thing.size


def _searched(labels: list[str]) -> str:
    return f"It is not on the {' or the '.join(dict.fromkeys(labels))}. " if labels else ""
