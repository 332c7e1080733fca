"""A week of daily patrols in one home, recorded once for every variant."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

import numpy as np

from robomem.evaluation.episode import Episode
from robomem.evaluation.history import History, Record
from robomem.frame import Frame
from robomem.perception.describer import Describer
from robomem.perception.gate import Attention
from robomem.perception.perceiver import BoxesAndClusters
from robomem.perception.segments import extent, lift, thin
from robomem.perception.structure import find_planes
from robomem.perception.view import View
from robomem.skills.motion import Pilot
from robomem.skills.patrol import Patrol
from robomem.world import TrueObject
from robomem_sim.suites.change_baselines import Kept

DAYS = 7
_HOURS = 9.0, 23.0  # between which a patrol starts
_DAY = 86400.0
_PORTABLE = 0.7  # metres; the baselines are spared furniture, which never moves here
_DRIVING = (
    *("robomem_sim.home", "robomem_sim.suites.week", "robomem.skills.motion", "robomem.skills.patrol"),
    *(f"robomem.planning.{m}" for m in ("occupancy", "relief", "routes", "sights", "viewpoints")),
    "robomem.perception.view",
)
_SEEING = (*_DRIVING, "robomem.perception", "robomem.models")


@dataclass(frozen=True)
class Day:
    start: float
    frames: int
    truth: list[TrueObject]


class Week:
    """The way depends on depth alone, so no variant's beliefs steer the robot."""

    def __init__(self, episode: Episode) -> None:
        self._episode, config = episode, episode.base_config
        self._settings = [config.driving, config.occupancy, config.sights]
        self._history: History = episode.history(
            "week", self._patrol, settings=self._settings, code=_DRIVING
        )
        self.up = self._history.notes["up"]
        self.days = [
            Day(day["start"], day["frames"], [TrueObject(**thing) for thing in day["truth"]])
            for day in self._history.notes["days"]
        ]

    def patrols(self) -> Iterator[Iterator[tuple[Frame, Attention]]]:
        for _, frames in groupby(self._history, lambda entry: entry[1]["day"]):
            yield ((frame, note["attention"]) for frame, note in frames)

    def outlines(self) -> dict[float, list[Kept]]:
        """The small things in each close look, by its time."""
        settings = [*self._settings, self._episode.config]
        found = self._episode.history("outlines", self._outline, settings=settings, code=_SEEING)
        return {
            time: [Kept(label, np.array(xyz), np.array(vector)) for label, xyz, vector in things]
            for time, things in found.notes
        }

    def _patrol(self, record: Record) -> dict[str, Any]:
        robot, config = self._episode.connect(), self._episode.base_config
        days: list[dict[str, Any]] = []

        def remember(frame: Frame, /, *, attention: Attention) -> None:
            record(frame, attention=attention, day=len(days))
            days[-1]["frames"] += 1

        pilot = Pilot(robot, remember, config.driving, config.occupancy)
        midnight = robot.now() // _DAY * _DAY
        for day, hour in enumerate(np.random.default_rng([self._episode.seed, 4]).uniform(*_HOURS, DAYS)):
            robot.world.pass_time(max(0, midnight + day * _DAY + hour * 3600 - robot.now()))
            truth = [asdict(thing) for thing in robot.world.truth()]
            days.append({"start": robot.now(), "frames": 0, "truth": truth})
            pilot.sense()
            Patrol(pilot, config.sights).run()
        return {"up": robot.up, "days": days}

    def _outline(self, _: Record) -> list[Any]:
        memory, config = self._episode.open_memory("models"), self._episode.config
        perceiver = BoxesAndClusters(memory.models.detector, config.clusters)
        describer = Describer(memory.models, memory.vocabulary, config.labels)
        found = []
        for frame, note in self._history:
            if note["attention"] == "close":
                view = View(frame, self.up, config.view, floor=0.0)
                planes = find_planes(view, config.structure)
                segments = [
                    segment
                    for segment in lift(view, planes, perceiver.detect(view, planes), config.segments)
                    if segment.quality >= config.association.min_quality
                    and extent(segment.points) < _PORTABLE
                    and not segment.cut_off
                ]
                things = []
                for segment in describer.describe(view.frame.color, segments, keep_labels=False):
                    seen = segment.description
                    if seen and memory.vocabulary[label := next(iter(seen.labels))].role == "thing":
                        things.append((label, thin(segment.points, 100)[0].round(3), seen.embedding))
                found.append((frame.time, things))
        return found
