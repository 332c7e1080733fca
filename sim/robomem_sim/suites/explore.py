"""A robot maps a home that it has never seen, and its memory is judged against the truth."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from robomem.agent import Agent
from robomem.evaluation.episode import Episode
from robomem.evaluation.history import Record
from robomem.evaluation.metrics import Mean, Share, Total
from robomem.evaluation.oracle import true_outlines
from robomem.evaluation.suite import OURS, Suite, Variant
from robomem.frame import Frame
from robomem.perception.gate import Attention
from robomem.skills.motion import Pilot
from robomem.skills.patrol import Patrol
from robomem.world import TrueObject
from robomem_sim.suites.matching import judge_small_things
from robomem_sim.suites.seeing import Showing, agent_config

PATROL_CODE = (
    __name__,
    *(f"robomem.{name}" for name in ("geometry", "perception.view", "evaluation.oracle")),
    *(f"robomem_sim.{name}" for name in ("clock", "suites.seeing")),
    *(f"robomem_sim.{name}" for name in ("strokes", "home", "engines", "thor", "habitat")),
    *(f"robomem.skills.{name}" for name in ("motion", "patrol")),
    *(f"robomem.planning.{n}" for n in ("occupancy", "relief", "routes", "sights", "viewpoints")),
)
"""What decides the frames of a patrol."""


class Explore(Suite):
    metrics = (
        Share("coverage", "reachable floor that is open floor on the robot's map", trials=False),
        Share("recall", "small things in the open that have an object in their place"),
        Share("label_accuracy", "of those, the ones whose object has their name"),
        Share("duplicates", "further objects in their places, for each found", trials=False),
        Total("collisions", "times that the base ran into something"),
        Mean("distance", "metres driven"),
        Mean("seconds", "wall time of the patrol and the mapping", wall_time=True),
    )
    variants = (
        Variant(OURS),
        Variant("frontier", "frontier exploration alone", {"sights.close_looks": False}),
        Variant("no_detector", "depth clusters alone", {"models.detector": None}, ablation=True),
    )

    def run(self, episode: Episode) -> Mapping[str, Any]:
        began, config = episode.clock(), episode.config
        # In a new home the way depends on depth alone, so variants of perception share one patrol.
        history = episode.history(
            "patrol",
            lambda record: _patrol(episode, record),
            settings=[config.driving, config.occupancy, config.sights, config.perception],
            code=PATROL_CODE,
        )
        notes, memory = history.notes, episode.open_memory(config=agent_config(episode))
        showing = Showing(episode)
        agent = Agent(memory, perceiver=showing.perceiver, up=notes["up"])
        for frame, attention in showing.of(history):
            agent.observe(frame, attention=attention)
        seconds = episode.clock() - began
        truth = [TrueObject(**thing) for thing in notes["truth"]]
        verdict = judge_small_things(truth, memory.objects(), memory.vocabulary)
        episode.details |= asdict(verdict)
        found = len(verdict.named) + len(verdict.misnamed)
        return {
            **notes["metrics"],
            "recall": (found, found + len(verdict.missed)),
            "label_accuracy": (len(verdict.named), found),
            "duplicates": (len(verdict.duplicates), found),
            "seconds": seconds,
        }


def _patrol(episode: Episode, record: Record) -> dict[str, Any]:
    robot, config = episode.connect(), episode.config

    def remember(frame: Frame, /, *, attention: Attention) -> None:
        outlines = true_outlines(robot) if config.perception == "oracle" else []
        record(frame, attention=attention, true=outlines)

    pilot = Pilot(robot, remember, config.driving, config.occupancy)
    patrolled = Patrol(pilot, config.sights).run()
    mapped = pilot.occupancy.open_floor()[pilot.occupancy.cells(robot.world.reachable_floor())]
    return {
        "up": robot.up,
        "truth": [asdict(thing) for thing in robot.world.truth()],
        "metrics": {
            "coverage": (mapped.sum(), len(mapped)),
            "collisions": robot.world.collisions,
            "distance": patrolled.distance,
        },
    }
