"""A person films a home twice, and both recordings are replayed against the clock."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from robomem.evaluation.episode import Episode
from robomem.evaluation.metrics import Mean, Metric, Share, Total
from robomem.evaluation.suite import OURS, Suite, Variant
from robomem.evaluation.timed_replay import STAGES, timed_replay
from robomem.memory.memory import Memory
from robomem_sim.clock import DAY_S
from robomem_sim.home.settings import HomeSettings
from robomem_sim.home.world import HomeWorld
from robomem_sim.suites.change_scores import as_reported, tally, true_changes
from robomem_sim.suites.matching import judge_small_things
from robomem_sim.suites.speed_recording import Recording, film
from robomem_sim.suites.speed_walk import walk
from robomem_sim.suites.week import Day

_ROOMS = 5  # about as many as a minute's walk can show
_SECONDS = 60.0
_MOVES = 3  # the revisit is on the first day on which so many things have moved
_DAYS = 7  # or after this many


class _Most(Mean):
    def pool(self, values: Sequence[float]) -> float:
        return max(values)


def _timing(prefix: str, visit: str) -> list[Metric]:
    about = f"seconds of the {visit} for each second of its replay"
    return [
        Share(f"{prefix}realtime_factor", about, wall_time=True, trials=False),
        Mean(f"{prefix}frames_used", "frames that were decoded and mapped"),
        Mean(f"{prefix}close_looks", "frames that the models saw"),
        *(Mean(f"{prefix}seconds_{stage}", f"of the {visit}", wall_time=True) for stage in STAGES),
    ]


class Speed(Suite):
    episodes, robot, cached = 1, None, False
    metrics = (
        Share("recall", "small things that the first visit showed, and that have an object"),
        Share("duplicates", "further objects in their places, for each found", trials=False),
        Share("moves_reported", "moves between places that both visits showed, told as moves"),
        Total("false_changes", "reported changes that did not happen"),
        _Most("peak_gigabytes", "the most memory that a replay held", wall_time=True),
        *_timing("", "first visit"),
        *_timing("revisit_", "revisit"),
    )
    variants = (
        Variant(OURS, options={"revisit": True}),
        Variant(
            "every_frame",
            "the same models on each frame of the first visit",
            {"gate.enabled": False, "thinning.enabled": False},
            {"revisit": False},
        ),
    )

    def run(self, episode: Episode) -> Mapping[str, Any]:
        world = HomeWorld(HomeSettings(seed=episode.seed, rooms=_ROOMS))
        values: dict[str, Any] = dict.fromkeys(metric.name for metric in self.metrics)
        file, peaks = episode.scratch / "memory.db", list[float]()

        def visit(prefix: str) -> Recording:
            rng = np.random.default_rng([episode.seed, 5, len(peaks)])
            recording = self.record(episode.scratch / f"{prefix}walk", world, rng)
            timed = timed_replay(recording.folder, file, episode.config)
            peaks.append(timed.gigabytes)
            values[f"{prefix}realtime_factor"] = recording.seconds, timed.seconds
            values[f"{prefix}frames_used"] = timed.calls["gate"]
            values[f"{prefix}close_looks"] = timed.calls["geometry"]
            values.update({f"{prefix}seconds_{stage}": s for stage, s in timed.stages.items()})
            walked = {"seconds": recording.seconds, "metres": recording.metres}
            episode.details[f"{prefix}walk"] = walked
            return recording

        first = visit("")
        with Memory(file, episode.config, timezone="UTC") as memory:
            values |= judge_things(first, memory, episode.details)
        if episode.variant.options["revisit"]:
            let_things_move(world)
            second = visit("revisit_")
            with Memory(file, episode.config, timezone="UTC") as memory:
                values |= judge_changes(first, second, memory, episode.details)
        return values | {"peak_gigabytes": max(peaks)}

    def record(self, folder: Path, world: HomeWorld, rng: np.random.Generator) -> Recording:
        poses = walk(world.scene, world.reachable_floor(), _SECONDS, rng)
        return film(folder, world.scene, poses, world.time, rng)


def let_things_move(world: HomeWorld) -> None:
    before = world.truth()
    for _ in range(_DAYS):
        world.pass_time(DAY_S)
        changes = true_changes([before, world.truth()])
        if sum(change.kind == "moved" and change.required for change in changes) >= _MOVES:
            return


def judge_things(visit: Recording, memory: Memory, details: dict[str, Any]) -> dict[str, Any]:
    shown = [thing for thing in visit.truth if thing.id in visit.shown]
    verdict = judge_small_things(shown, memory.objects(), memory.vocabulary)
    details |= asdict(verdict)
    found = len(shown) - len(verdict.missed)
    return {"recall": (found, len(shown)), "duplicates": (len(verdict.duplicates), found)}


def judge_changes(
    first: Recording, second: Recording, memory: Memory, details: dict[str, Any]
) -> dict[str, Any]:
    days = [Day(visit.start, 0, visit.truth) for visit in (first, second)]
    truth = list(true_changes([first.truth, second.truth]))
    counts = tally(truth, [as_reported(change, days) for change in memory.changes()])
    shown = first.shown & second.shown
    right, missed = (
        [c for c in changes if c.kind == "moved" and c.old and c.old.id in shown]
        for changes in (counts.right, counts.missed)
    )
    details |= {"missed_changes": counts.missed, "false_changes": counts.false}
    return {"moves_reported": (len(right), len(right + missed)), "false_changes": len(counts.false)}
