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
from robomem.evaluation.suite import OURS, Suite, Variant
from robomem.memory.config import MemoryConfig
from robomem.memory.memory import Memory
from robomem.perception.vocabulary import load_vocabulary
from robomem_sim.home.arm import Arm
from robomem_sim.home.house.builder import ROOM_COUNTS
from robomem_sim.home.robot import HomeRobot
from robomem_sim.suites.chore_home import PATROLS, ChoreHome
from robomem_sim.suites.chores import KINDS, Chore, Chores
from robomem_sim.suites.explore import PATROL_CODE
from robomem_sim.suites.mishaps import MISHAPS, Mishap
from robomem_sim.suites.remembering import MAPPING_CODE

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
        episode = replace(episode, seed=block * PER_HOME + block % len(ROOM_COUNTS))
        if not options.get("forgetful"):
            (episode.scratch / "memory.db").write_bytes(_remember(episode))
        robot, kind, turn = _connect(episode), KINDS[seed % 3], seed // 3
        home, rng = ChoreHome(robot), np.random.default_rng([seed, 9])
        home.begin_chores()
        chore = Chores(home, load_vocabulary(episode.config.vocabulary), rng).draw(kind, turn)
        if chore is None:
            return dict.fromkeys(metric.name for metric in self.metrics)
        mishap = str(rng.choice(MISHAPS)) if (seed + turn + turn // 3) % 3 == 0 else None
        episode.details.update(kind=kind, form=chore.form, says=chore.says, mishap=mishap)
        sitting = _Sitting(episode, robot, episode.open_memory(), home, chore, mishap, seed)
        first = sitting.attempt()
        second = sitting.attempt() if options.get("again") else None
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
    """Each attempt finds the home and the robot as the first did."""

    def __init__(
        self,
        episode: Episode,
        robot: HomeRobot,
        memory: Memory,
        home: ChoreHome,
        chore: Chore,
        mishap: str | None,
        seed: int,
    ) -> None:
        self._robot, self._memory, self._home, self._chore = robot, memory, home, chore
        self._mishap, self._seed, self._policy = mishap, seed, episode.policy("home")
        self._scene, self._posture = robot.world.scene, robot.world.posture

    def attempt(self) -> _Attempt:
        world, attempt = self._robot.world, _Attempt([])
        world.pass_time(_BETWEEN_S)
        world.scene, world.posture, world.arm = self._scene, self._posture, Arm()
        world.displace({self._chore.first.id: self._chore.first.world_from_model})
        rng, began = np.random.default_rng([self._seed, 10]), world.time
        mishap = Mishap(self._mishap, self._home, self._chore, rng) if self._mishap else None
        agent = Agent(self._memory, self._robot, policy=self._policy)
        for words in self._chore.says:
            attempt.steps.append(f"> {words}")
            world.meddler = None if words.endswith("?") else mishap
            self._say(agent, words, attempt)
        world.meddler = None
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
    config = episode.config

    def patrol() -> Path:
        with _connect(episode) as robot, episode.open_memory("patrols") as memory:
            home = ChoreHome(robot)
            for day in range(PATROLS):
                home.begin_patrol(day)
                Agent(memory, robot).patrol()
            return memory.path

    names = *MemoryConfig.model_fields, "driving", "occupancy", "sights"
    code = *PATROL_CODE, *MAPPING_CODE, ChoreHome.__module__
    settings = {name: getattr(config, name) for name in names}
    return episode.kept_file("patrols' memory", patrol, settings=settings, code=code)


def _connect(episode: Episode) -> HomeRobot:
    if not isinstance(robot := episode.connect(), HomeRobot):
        raise InputError("The instructions are set up in the built-in home.", "Leave out --robot.")
    return robot
