"""Instructions carried out in a home that the robot has patrolled on three days."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from robomem.agent import Agent
from robomem.errors import InputError
from robomem.evaluation.episode import Episode
from robomem.evaluation.metrics import Mean, Share
from robomem.evaluation.oracle import true_outlines
from robomem.evaluation.suite import OURS, Suite, Variant
from robomem.memory.config import MemoryConfig
from robomem.perception.vocabulary import load_vocabulary
from robomem.robot import verbs_of
from robomem.world import SimulatedRobot
from robomem_sim.engines.robot import EngineRobot
from robomem_sim.home.house.builder import ROOM_COUNTS
from robomem_sim.home.robot import HomeRobot
from robomem_sim.suites.chore_engine import ChoreEngine
from robomem_sim.suites.chore_home import ChoreHome
from robomem_sim.suites.chore_place import PATROLS, ChorePlace
from robomem_sim.suites.chores import KINDS, Chore, Chores
from robomem_sim.suites.explore import PATROL_CODE
from robomem_sim.suites.mishaps import Mishap
from robomem_sim.suites.remembering import MAPPING_CODE
from robomem_sim.suites.seeing import agent_config, perceiver_of

PER_HOME = 10  # seeds in a row share a home, since its patrols cost as much as five instructions
_BETWEEN_S = 600.0  # between two attempts
_AGAIN = {"again": True}


class Tasks(Suite):
    """A seed is an instruction, or a short exchange. One in each three is disturbed."""

    episodes = 60
    metrics = (
        Share("success", "instructions after which the home truly is as they ask"),
        *(Share(kind, f"of the {kind} ones") for kind in KINDS),
        Share("disturbed", "of those in which somebody moved the thing"),
        Share("false_success", "instructions that were reported as done, and are not"),
        Share("false_failure", "those that are done, and were not reported so"),
        Share("second_attempt", "successes when all is put back, and the memory is kept"),
        Mean("distance", "metres driven, where it succeeded"),
        Mean("replans", "new plans after a setback"),
    )
    variants = (
        Variant(OURS),
        Variant("no_memory", "begins with an empty memory", {}, {"forgetful": True}, True),
        Variant("no_short_term", "keeps no thing in mind", {"tasks.short_term": False}, {}, True),
        Variant("no_critic", "checks nothing, plans once", {"tasks.critic": False}, {}, True),
        Variant("twice", "ours, with a second attempt", {}, _AGAIN, True),
        Variant("no_experience", "learns nothing", {"tasks.experience": False}, _AGAIN, True),
    )

    def run(self, episode: Episode) -> Mapping[str, Any]:
        seed, options = episode.seed, episode.variant.options
        block = seed // PER_HOME
        # A seed chooses a home's number of rooms, and an engine's scene, by its remainder.
        home = block * PER_HOME + block % len(ROOM_COUNTS) if episode.robot == "home" else block
        episode = replace(episode, seed=home)
        if not options.get("forgetful"):
            (episode.scratch / "memory.db").write_bytes(_remember(episode))
        place, kind, turn = _connect(episode), KINDS[seed % 3], seed // 3
        rng = np.random.default_rng([seed, 9])
        place.begin_chores()
        chore = Chores(place, load_vocabulary(episode.config.vocabulary), rng).draw(kind, turn)
        if chore is None:
            return dict.fromkeys(metric.name for metric in self.metrics)
        disturbed = place.mishaps and (seed + turn + turn // 3) % 3 == 0
        mishap = str(rng.choice(place.mishaps)) if disturbed else None
        episode.details.update(kind=kind, form=chore.form, says=chore.says, mishap=mishap)
        sitting = _Sitting(episode, place, chore, mishap, seed)
        sitting.prepare()
        first = sitting.attempt()
        second = sitting.attempt() if options.get("again") and sitting.prepare() else None
        episode.details["attempts"] = [vars(each) for each in (first, second) if each]
        won = int(first.done), 1
        return {
            "success": won,
            **{each: won if each == kind else None for each in KINDS},
            "disturbed": won if first.disturbed else None,
            "false_success": (int(first.claimed and not first.done), 1),
            "false_failure": (int(first.done and not first.claimed), 1),
            "second_attempt": (int(second.done), 1) if second else None,
            "distance": first.distance if first.done else None,
            "replans": first.replans,
        }


@dataclass
class _Attempt:
    steps: list[str]
    claimed: bool = True
    done: bool = False
    disturbed: bool = False
    distance: float = 0.0
    replans: int = 0


class _Sitting:
    """The attempts at one chore, which share a memory."""

    def __init__(
        self, episode: Episode, place: ChorePlace, chore: Chore, mishap: str | None, seed: int
    ) -> None:
        self._place, self._chore, self._mishap, self._seed = place, chore, mishap, seed
        self._memory = episode.open_memory(config=agent_config(episode))
        self._perceiver = perceiver_of(episode, lambda: true_outlines(place.robot))
        self._policy = None if "pick" in verbs_of(place.robot) else episode.policy("home")

    def prepare(self) -> bool:
        """Whether the place and the robot are as they were before any attempt."""
        self._place.robot.world.pass_time(_BETWEEN_S)
        return self._place.restore(self._chore.first)

    def attempt(self) -> _Attempt:
        robot, attempt = self._place.robot, _Attempt([])
        rng, began = np.random.default_rng([self._seed, 10]), robot.now()
        mishap = Mishap(self._mishap, self._place, self._chore, rng) if self._mishap else None
        agent = Agent(self._memory, robot, perceiver=self._perceiver, policy=self._policy)
        for words in self._chore.says:
            attempt.steps.append(f"> {words}")
            self._place.before_each_step(None if words.endswith("?") else mishap)
            self._say(agent, words, attempt)
        self._place.before_each_step(None)
        attempt.done = bool(self._chore.is_done(began))
        attempt.disturbed = bool(mishap and mishap.happened)
        return attempt

    def _say(self, agent: Agent, words: str, attempt: _Attempt) -> None:
        if words.endswith("?"):
            answer = agent.ask(words)
            attempt.steps += *answer.steps, answer.answer
            attempt.distance += answer.distance
            return
        try:
            report = agent.do(words)
        except InputError as refusal:
            attempt.steps.append(refusal.cause)
            attempt.claimed = False
            return
        attempt.steps += *report.steps, report.summary
        attempt.claimed &= report.success
        attempt.distance += report.distance
        attempt.replans += report.replans


def _remember(episode: Episode) -> bytes:
    """The memory that the patrols leave, which all of a home's instructions start from."""
    config = agent_config(episode)

    def patrol() -> Path:
        place = _connect(episode)
        perceiver = perceiver_of(episode, lambda: true_outlines(place.robot))
        with place.robot, episode.open_memory("patrols", config) as memory:
            for day in range(PATROLS):
                place.begin_patrol(day)
                Agent(memory, place.robot, perceiver=perceiver).patrol()
            return memory.path

    names = *MemoryConfig.model_fields, "driving", "occupancy", "sights", "perception"
    code = (
        *PATROL_CODE,
        *MAPPING_CODE,
        __name__,
        *(c.__module__ for c in (ChorePlace, ChoreHome, ChoreEngine)),
    )
    settings = {name: getattr(config, name) for name in names}
    return episode.kept_file("patrols' memory", patrol, settings=settings, code=code)


def _connect(episode: Episode) -> ChorePlace:
    robot: SimulatedRobot = episode.connect()
    if isinstance(robot, HomeRobot):
        return ChoreHome(robot, episode.seed)
    if isinstance(robot, EngineRobot):
        return ChoreEngine(robot, episode.seed)
    return ChorePlace(robot, episode.seed)
