"""A recorded episode into a memory: the frames that its agent used, as it used them."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from pydantic import TypeAdapter

from robomem.config import Config
from robomem.geometry import vector
from robomem.logs.episodes.episode import Event, RecordedEpisode
from robomem.memory import visits
from robomem.memory.memory import Memory
from robomem.observing import Observer
from robomem.perception.gate import Attention

_ATTENTION: TypeAdapter[Attention] = TypeAdapter(Attention)


def remap(
    episode: RecordedEpisode, memory: Memory, on_event: Callable[[int], None]
) -> Iterator[tuple[visits.Visit, bool]]:
    """Gives each of its visits once it is in the memory, and whether it was begun there before."""
    visit = None
    for number, event in enumerate(episode.events(), 1):
        if event.kind == "agent":
            yield from visit.end() if visit else ()
            visit = _Visit(episode, memory)
        elif visit:
            visit.hear(event)
        on_event(number)
    yield from visit.end() if visit else ()


class _Visit:
    def __init__(self, episode: RecordedEpisode, memory: Memory) -> None:
        self._episode, self._store = episode, memory.store
        with episode.sound():
            name, up = str(episode.robot["name"]), vector(episode.robot["up"])
        self._observer = Observer(memory, Config(**dict(memory.config)), name, up)
        self._latest: Event | None = None
        self._visit: visits.Visit | None = None
        self._stored, self._unfinished = -math.inf, False

    def hear(self, event: Event) -> None:
        observer, facts = self._observer, event.facts
        if event.kind == "observation":
            self._latest = event
            if event.time > self._stored:
                observer.holding.feel(self._episode.observation(event, cameras=()))
        elif event.kind == "grip" and event.time > self._stored:
            with self._episode.sound():
                grip = float(facts["time"]), np.array(vector(facts["point"])), facts["holding"]
            observer.holding.note(*grip)
        elif event.kind == "finish":
            self._finish()
        elif event.kind == "used" or (event.kind == "call" and facts.get("method") == "observe"):
            self._use(event)

    def end(self) -> Iterator[tuple[visits.Visit, bool]]:
        self._finish()
        if self._visit:
            yield self._visit, self._stored > -math.inf

    def _use(self, event: Event) -> None:
        with self._episode.sound():
            if self._latest is None:
                raise ValueError("it uses a frame before it has one")
            facts, pictured = (
                event.facts.get("arguments", event.facts),
                self._latest.facts["frames"],
            )
            attention: Attention = _ATTENTION.validate_python(facts["attention"])
            mappable = [f for f in pictured.values() if f["has_depth"] and f["world_from_camera"]]
            used = [f for f in mappable if f["camera"] == facts.get("camera", f["camera"])]
        if not used:
            return
        if self._visit is None:
            self._visit = self._observer.begin(used[0]["time"], used[0]["camera"])
            self._stored = visits.latest_of(self._store, self._visit) or -math.inf
        if used[0]["time"] <= self._stored:
            return
        seen, self._unfinished = self._episode.observation(self._latest), True
        if event.kind == "call":
            self._observer.take_in(seen, None, attention)
            return
        for frame in self._observer.feel(seen).mappable:
            if frame.camera == facts["camera"]:
                self._observer.map(frame, attention=attention)

    def _finish(self) -> None:
        if self._unfinished:
            self._observer.finish()
        self._unfinished = False
