"""A week of daily patrols in one home, recorded once for every variant."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

import numpy as np

from robomem.errors import InputError
from robomem.evaluation.episode import Episode
from robomem.evaluation.history import History, Record
from robomem.evaluation.oracle import true_outlines
from robomem.frame import Frame
from robomem.perception.gate import Attention
from robomem.skills.motion import Pilot
from robomem.skills.patrol import Patrol
from robomem.world import Masking, TrueObject
from robomem_sim.clock import DAY_S, HOUR_S
from robomem_sim.suites.explore import PATROL_CODE
from robomem_sim.suites.seeing import Showing

DAYS = 7
_HOURS = 9.0, 23.0  # between which a patrol starts
WEEK_CODE = (*PATROL_CODE, __name__)


@dataclass(frozen=True)
class Day:
    start: float
    frames: int
    truth: list[TrueObject]


class Week:
    """The way depends on depth alone, so no variant's beliefs steer the robot."""

    def __init__(self, episode: Episode) -> None:
        self._episode, config = episode, episode.base_config
        self.settings = [config.driving, config.occupancy, config.sights]
        self.history: History = episode.history(
            "week", self._patrol, settings=self.settings, code=WEEK_CODE
        )
        self._showing = Showing(episode)
        self.perceiver = self._showing.perceiver
        if self.perceiver and not self.history.notes["masks"]:
            raise InputError("The robot gives no true masks.", "Set perception to 'real'.")
        self.up = self.history.notes["up"]
        self.metres: float = self.history.notes["metres"]  # of a patrol
        self.days = [
            Day(day["start"], day["frames"], [TrueObject(**thing) for thing in day["truth"]])
            for day in self.history.notes["days"]
        ]

    def patrols(self) -> Iterator[Iterator[tuple[Frame, Attention]]]:
        for _, frames in groupby(self.history, lambda entry: entry[1]["day"]):
            yield self._showing.of(frames)

    def _patrol(self, record: Record) -> dict[str, Any]:
        robot, config = self._episode.connect(), self._episode.base_config
        days: list[dict[str, Any]] = []
        masks = isinstance(robot, Masking)

        def remember(frame: Frame, /, *, attention: Attention) -> None:
            seen = masks and (attention != "glance" or not days[-1]["frames"])
            record(
                frame, attention=attention, day=len(days), true=true_outlines(robot) if seen else []
            )
            days[-1]["frames"] += 1

        pilot = Pilot(robot, remember, config.driving, config.occupancy)
        midnight = robot.now() // DAY_S * DAY_S
        for day, hour in enumerate(
            np.random.default_rng([self._episode.seed, 4]).uniform(*_HOURS, DAYS)
        ):
            robot.world.pass_time(max(0, midnight + day * DAY_S + hour * HOUR_S - robot.now()))
            truth = [asdict(thing) for thing in robot.world.truth()]
            days.append({"start": robot.now(), "frames": 0, "truth": truth})
            pilot.sense()
            Patrol(pilot, config.sights).run()
        return {"up": robot.up, "days": days, "metres": pilot.distance / DAYS, "masks": masks}
