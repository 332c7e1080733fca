"""The hit and false-alarm rates that the value of information counts on, and a decision's time.

    PYTHONPATH=benchmarks robomem eval rates:Rates --seed 8 --episodes 2 --threads 1

After a week of patrols, the robot goes to look once at each thing, at two times of the next day.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from robomem.agent import Agent
from robomem.evaluation.episode import Episode
from robomem.evaluation.metrics import Mean, Share
from robomem.evaluation.suite import Suite
from robomem.memory.appearance import pictures_of
from robomem.memory.keyframes import Keyframes
from robomem.memory.memory import Memory
from robomem.planning.language import Query
from robomem.planning.language.query import Mention
from robomem.planning.recall.pictures import prompt_for
from robomem.planning.recall.scene import Scene
from robomem.planning.sites import Beliefs
from robomem.planning.value import load_rule
from robomem.skills.motion import Pilot
from robomem.skills.patrol import Patrol
from robomem.skills.search import Search
from robomem.world import SimulatedRobot, TrueObject
from robomem_sim.suites.appearance import MATERIALS
from robomem_sim.suites.matching import pair
from robomem_sim.suites.questions import find_truths
from robomem_sim.suites.remembering import remember
from robomem_sim.suites.week import Week

_HOURS = 12, 21
_STAYED = 6  # things that have not moved, at each time
_PICTURES = 2  # of each thing


class Rates(Suite):
    episodes = 2
    metrics = (
        Share("found_in_place", "things in their remembered spot that one look finds"),
        Share("found_on_top", "things that are new on a top, and that one look at it finds"),
        Share("false_in_place", "things that have gone, and that one look still finds there"),
        Share("vlm_hits", "pictures with a yes, when that is right"),
        Share("vlm_false_alarms", "pictures with a yes, when that is wrong"),
        Mean(
            "decision_ms",
            "the slowest first decision in a search for each small thing",
            wall_time=True,
        ),
    )

    def run(self, episode: Episode) -> Mapping[str, Any]:
        week, robot, trials = Week(episode), episode.connect(), defaultdict(list)
        materials, file = find_truths(episode, week, robot).materials, remember(episode, week)

        def fresh() -> Memory:
            (episode.scratch / "tried.db").write_bytes(file)
            return episode.open_memory("tried")

        before = week.days[-1].truth
        with fresh() as memory:
            objects = memory.objects()
            ids = {before[i].id: objects[j].id for i, j in pair(before, objects).items()}
            for name, hit in _pictures(memory, before, ids, materials):
                trials[name].append(hit)
            decision = max(_decisions_ms(episode, robot, memory))
        for hour in _HOURS:
            now = week.days[-1].start // 86400 * 86400 + 86400 + hour * 3600
            for name, thing in _trials(before, _at(episode, robot, now), ids):
                _at(episode, robot, now)
                with fresh() as memory:
                    known = None if name == "found_on_top" else ids[thing.id]
                    trials[name].append(_look(episode, robot, memory, thing, known))
        values = {m.name: (sum(trials[m.name]), len(trials[m.name])) for m in self.metrics}
        return values | {"decision_ms": decision}


def _at(episode: Episode, robot: SimulatedRobot, now: float) -> list[TrueObject]:
    robot.world.reset(episode.seed)
    robot.world.pass_time(now - robot.now())
    return robot.world.truth()


def _trials(
    before: Sequence[TrueObject], after: Sequence[TrueObject], ids: Mapping[str, str]
) -> list[tuple[str, TrueObject]]:
    old, new = ({t.id: t for t in things if t.small and t.on} for things in (before, after))
    same = {n for n in old.keys() & new.keys() if math.dist(old[n].position, new[n].position) == 0}
    return [
        *[("found_in_place", t) for t in old.values() if t.id in same and t.id in ids][:_STAYED],
        *[("found_on_top", t) for t in new.values() if t.id not in same],
        *[("false_in_place", t) for t in old.values() if t.id not in same and t.id in ids],
    ]


def _look(
    episode: Episode, robot: SimulatedRobot, memory: Memory, thing: TrueObject, known: str | None
) -> bool:
    """At the remembered spot of the object `known`, or else at the top where the thing is."""
    config, began = episode.config, robot.now()
    pilot = _pilot(episode, robot, memory)
    beliefs = Beliefs(Scene(memory, began), config.questions, lambda _: {})
    sites = beliefs.about(Query(kind="which", thing=Mention(words="thing"))).sites
    site = min(
        (site for site in sites if (site.thing and site.thing.id) == known),
        key=lambda site: math.dist(site.point, thing.position),
    )
    Patrol(pilot, config.sights).inspect(site.point, site.stand)
    return bool(pair([thing], [o for o in memory.objects() if o.last_seen.timestamp() > began]))


def _pictures(
    memory: Memory,
    truth: Sequence[TrueObject],
    ids: Mapping[str, str],
    materials: Mapping[str, str],
) -> Iterator[tuple[str, bool]]:
    rng = np.random.default_rng(0)
    for thing in (t for t in truth if t.id in ids and t.id in materials):
        right = materials[thing.id]
        wrong = rng.choice([material for material in MATERIALS if material != right])
        for *_, picture in pictures_of(memory.store, ids[thing.id], 0, math.inf, _PICTURES):
            for name, material in (("vlm_hits", right), ("vlm_false_alarms", wrong)):
                prompt = prompt_for(f"is the {thing.label} made of {material}?", ("Yes", "No"))
                yes, no = memory.models.vlm.score(prompt, ("Yes", "No"), [picture])
                yield name, bool(yes > no)


def _decisions_ms(episode: Episode, robot: SimulatedRobot, memory: Memory) -> Iterator[float]:
    """CPU time to find the routes, cost the actions and weigh them, given a belief."""
    config = episode.config
    patrol = Patrol(_pilot(episode, robot, memory), config.sights)
    search = Search(memory, patrol, config.questions, load_rule(config.questions))
    beliefs = Beliefs(Scene(memory, robot.now()), config.questions, lambda _: {})
    for label in {thing.label for thing in memory.objects() if thing.on}:
        belief = beliefs.about(Query(kind="where", thing=Mention(words=label)))
        began = time.process_time()
        search.weigh(belief)
        yield 1000 * (time.process_time() - began)


def _pilot(episode: Episode, robot: SimulatedRobot, memory: Memory) -> Pilot:
    config = episode.config
    pilot = Pilot(robot, Agent(memory, up=robot.up).observe, config.driving, config.occupancy)
    pilot.recall(Keyframes(memory.store, pilot.level_from_world))
    return pilot
